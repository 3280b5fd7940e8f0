// Package sqltext splits DuckDB's SQL into tokens and statements. It parses no
// grammar: DuckDB does that, but tells nobody where a statement starts.
package sqltext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the sort of a token.
type Kind int

// The kinds of token. Comments and spaces give none.
const (
	Word   Kind = iota // a keyword, name or number
	Quoted             // a name in double quotes
	String
	Symbol
)

// Token is a piece of SQL.
type Token struct {
	Kind       Kind
	Text       string // without quotes; a Word's is in lower case
	Start, End int
	Line       int
	Depth      int // of the brackets around it; a bracket is outside itself
}

// Is reports whether t is one of these keywords, given in lower case, or symbols.
func (t Token) Is(texts ...string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && slices.Contains(texts, t.Text)
}

// IsNumber reports whether t is a number, or the part of one before or after its point.
func (t Token) IsNumber() bool { return t.Kind == Word && t.Text[0] >= '0' && t.Text[0] <= '9' }

// Name is the name that t could be, in lower case, or "".
func (t Token) Name() string {
	if t.Kind == Word || t.Kind == Quoted {
		return strings.ToLower(t.Text)
	}
	return ""
}

// Tokenize splits text, whose first line has that number. An unclosed quote
// or comment runs to the end, for DuckDB to report.
func Tokenize(text string, line int) []Token {
	var tokens []Token
	depth := 0
	for at := 0; at < len(text); {
		token, size, isToken := next(text[at:])
		if isToken {
			if token.Is(")", "]", "}") {
				depth--
			}
			token.Start, token.End, token.Line, token.Depth = at, at+size, line, depth
			if token.Is("(", "[", "{") {
				depth++
			}
			tokens = append(tokens, token)
		}
		line += strings.Count(text[at:at+size], "\n")
		at += size
	}
	return tokens
}

func next(text string) (token Token, size int, isToken bool) {
	r, width := utf8.DecodeRuneInString(text)
	switch {
	case isSpace(r):
		return token, width, false
	case strings.HasPrefix(text, "--"):
		return token, indexOrEnd(text, func(r rune) bool { return r == '\n' || r == '\r' }), false
	case strings.HasPrefix(text, "/*"):
		return token, commentSize(text), false
	case r == '"':
		return quoted(Quoted, text, 0)
	case r == '\'':
		return quoted(String, text, 0)
	case strings.HasPrefix(text, "e'") || strings.HasPrefix(text, "E'"):
		return quoted(String, text, 1)
	case r == '$':
		if end := 1 + indexOrEnd(text[1:], func(r rune) bool { return r == '$' || !inWord(r) }); strings.HasPrefix(text[end:], "$") {
			tag := text[:end+1]
			body, _, _ := strings.Cut(text[len(tag):], tag)
			return Token{Kind: String, Text: body}, min(len(text), len(body)+2*len(tag)), true
		}
	case inWord(r):
		size = indexOrEnd(text, func(r rune) bool { return !inWord(r) })
		return Token{Kind: Word, Text: strings.ToLower(text[:size])}, size, true
	case strings.HasPrefix(text, ":=") || strings.HasPrefix(text, "=>"):
		width = 2
	}
	return Token{Kind: Symbol, Text: text[:width]}, width, true
}

func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == '\u2060' || r >= '\u200b' && r <= '\u200f'
}

func inWord(r rune) bool {
	if r >= utf8.RuneSelf {
		return !isSpace(r)
	}
	return r == '_' || r == '$' || unicode.IsDigit(r) || unicode.IsLetter(r)
}

func indexOrEnd(text string, stop func(rune) bool) int {
	if i := strings.IndexFunc(text, stop); i >= 0 {
		return i
	}
	return len(text)
}

func commentSize(text string) int {
	open := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			open++
			i++
		case "*/":
			open--
			if open == 0 {
				return i + 2
			}
			i++
		}
	}
	return len(text)
}

// quoted reads from the quote at text[at]. One that follows an E knows backslashes.
func quoted(kind Kind, text string, at int) (Token, int, bool) {
	quote := text[at : at+1]
	end := at + 1
	for ; end < len(text); end++ {
		if at > 0 && text[end] == '\\' || strings.HasPrefix(text[end:], quote+quote) {
			end++
		} else if text[end] == quote[0] {
			break
		}
	}
	end = min(end, len(text))
	return Token{Kind: kind, Text: strings.ReplaceAll(text[at+1:end], quote+quote, quote)}, min(end+1, len(text)), true
}
