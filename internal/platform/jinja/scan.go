package jinja

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// The second character of a tag says its kind.
const (
	plain   = 0
	output  = '<'
	block   = '%'
	comment = '#'
)

// piece is a stretch of plain text, or a tag.
type piece struct {
	kind   byte
	text   string
	tokens []string
}

type patterns struct{ start, token, raw, endRaw, percentField, braceField *regexp.Regexp }

//nolint:gochecknoglobals // It never changes, and compiling it on first use keeps start-up quick.
var syntax = sync.OnceValue(func() patterns {
	return patterns{
		start: regexp.MustCompile(`<[<%#][-+]?`),
		token: regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?|` +
			`[\pL_][\pL\d_]*|[=!<>]=|//|\*\*|[-+*/%~|.,:=<>()\[\]{}])`),
		raw:    regexp.MustCompile(`^\s*raw\s*(?:-%>\s*|%>)`),
		endRaw: regexp.MustCompile(`(<%[-+]?)\s*endraw\s*[-+]?%>`),
		// Each of these ends by matching what is left of its syntax, so that it can be refused.
		percentField: regexp.MustCompile(`%(?:%|s|\+?\d{0,2}(?:d|(?:\.\d\d?)?f))?`),
		braceField:   regexp.MustCompile(`\{\{|\}\}|\{(\d?)(?::(,?)(d|\.\d\d?f)?)?\}|[{}]`),
	}
})

// scan splits a template, and removes the white space that Jinja2 would.
func scan(text string) (pieces []piece) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	at := 0
	addPlain := func(end int, opening string) {
		startsLine := at == 0 || text[at-1] == '\n'
		pieces = append(pieces, piece{text: trimBefore(text[at:end], opening, startsLine)})
	}
	for {
		found := syntax().start.FindStringIndex(text[at:])
		if found == nil {
			return append(pieces, piece{text: text[at:]})
		}
		opening := text[at+found[0] : at+found[1]]
		addPlain(at+found[0], opening)
		at += found[1]
		kind := opening[1]
		switch raw := syntax().raw.FindString(text[at:]); {
		case kind == comment:
			at += lengthThrough(text[at:], "#>")
		case kind == block && raw != "":
			at += len(raw)
			end := syntax().endRaw.FindStringSubmatchIndex(text[at:])
			if end == nil {
				fail("not valid Jinja: raw has no endraw")
			}
			addPlain(at+end[0], text[at+end[2]:at+end[3]])
			at += end[1]
		default:
			tokens, rest := scanTag(text[at:], kind)
			pieces = append(pieces, piece{kind: kind, tokens: tokens})
			at = len(text) - len(rest)
		}
		switch sign := text[at-3]; {
		case sign == '-':
			at = len(text) - len(strings.TrimLeftFunc(text[at:], unicode.IsSpace))
		case sign != '+' && kind != output && strings.HasPrefix(text[at:], "\n"):
			at++
		}
	}
}

func lengthThrough(text, closing string) int {
	end := strings.Index(text, closing)
	if end < 0 {
		fail("not valid Jinja: a comment has no %s", closing)
	}
	return end + len(closing)
}

// trimBefore removes what a tag takes from the text before it.
func trimBefore(text, opening string, startsLine bool) string {
	lastLine := strings.LastIndexByte(text, '\n') + 1
	isIndent := (lastLine > 0 || startsLine) && strings.TrimSpace(text[lastLine:]) == ""
	switch {
	case strings.HasSuffix(opening, "-"):
		return strings.TrimRightFunc(text, unicode.IsSpace)
	case isIndent && (opening == "<%" || opening == "<#"):
		return text[:lastLine]
	}
	return text
}

// scanTag returns the tokens of a tag, and the text after it.
func scanTag(text string, kind byte) (tokens []string, rest string) {
	const maxTokens = 20_000
	closings := []string{"%>", "-%>", "+%>"}
	if kind == output {
		closings = []string{">>", "->>"}
	}
	for rest = text; len(tokens) < maxTokens; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		for _, closing := range closings {
			if after, closed := strings.CutPrefix(rest, closing); closed && len(tokens) > 0 {
				return tokens, after
			}
		}
		token := syntax().token.FindString(rest)
		if token == "" {
			break
		}
		tokens, rest = append(tokens, token), rest[len(token):]
	}
	fail("not valid Jinja: the tag that starts %.40q does not close with %s", "<"+string(kind)+text, closings[0])
	return nil, ""
}

func isString(token string) bool { return token[0] == '"' || token[0] == '\'' }

func isName(token string) bool {
	keywords := []string{"and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "True", "False", "None"}
	first := []rune(token)[0]
	return (first == '_' || unicode.IsLetter(first)) && !slices.Contains(keywords, token)
}

// unquote reads a string literal as Python does, which keeps a backslash that starts no escape.
func unquote(token string) string {
	var out strings.Builder
	for rest := token[1 : len(token)-1]; rest != ""; {
		quote := byte('"')
		if strings.HasPrefix(rest, `\'`) || rest[0] == '"' {
			quote = '\''
		}
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		switch {
		case strings.HasPrefix(rest, "\\\n"):
			rest = rest[2:]
		case err != nil:
			out.WriteByte(rest[0])
			rest = rest[1:]
		default:
			out.WriteRune(r)
			rest = tail
		}
	}
	return out.String()
}
