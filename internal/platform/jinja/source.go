package jinja

import (
	"slices"
	"strconv"
	"strings"
)

// source is a template in the form that gonja is given. All its text and strings are numbers in quotes,
// so that gonja neither trims nor unescapes them.
type source struct {
	text    strings.Builder
	strings []string
	// gonja binds "in" too tightly, so it is written as ==. This holds the real operator at each such offset.
	operators map[int]string
}

func newSource(pieces []piece) *source {
	tags := []string{"if", "elif", "else", "for", "set", "macro", "call", "with", "filter"}
	s := &source{operators: map[int]string{}}
	depth, inMacros := 0, 0
	for _, p := range pieces {
		depth += p.nesting()
		if p.kind == block && slices.Contains([]string{"macro", "call", "endmacro", "endcall"}, p.tokens[0]) {
			// gonja keeps one caller at a time.
			if p.tokens[0] == "call" && inMacros > 0 {
				fail("call cannot be inside a macro or another call here; pass its text as an argument")
			}
			inMacros += p.nesting()
		}
		switch {
		case depth > maxDepth:
			fail("tags are nested more than %d deep; flatten them", maxDepth)
		case p.kind == plain && p.text != "":
			s.text.WriteString("<< " + s.number(p.text) + " >>")
		case p.kind == output:
			s.write("<<", expression(p.tokens, 0), ">>")
		case p.kind == plain:
		case !slices.Contains(tags, strings.TrimPrefix(p.tokens[0], "end")):
			fail("there is no tag %s here, only %s and raw", p.tokens[0], strings.Join(tags, ", "))
		case p.tokens[0] == "for" && slices.Contains(p.tokens, "in"):
			// The loop's own "in" and "if" are no operators.
			in := slices.Index(p.tokens, "in")
			s.write("<% "+strings.Join(p.tokens[:in+1], " "), brackets(p.tokens[in+1:], 0), "%>")
		default:
			s.write("<% "+p.tokens[0], expression(p.tokens[1:], 0), "%>")
		}
	}
	return s
}

func (s *source) number(text string) string {
	s.strings = append(s.strings, text)
	return `"` + strconv.Itoa(len(s.strings)-1) + `"`
}

func (s *source) write(opening string, tokens []string, closing string) {
	s.text.WriteString(opening + " ")
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		switch {
		case isString(token):
			text := unquote(token)
			for ; i+1 < len(tokens) && isString(tokens[i+1]); i++ {
				text += unquote(tokens[i+1])
			}
			token = s.number(text)
		case token == "none":
			token = "None"
		case token == "not" && i+1 < len(tokens) && tokens[i+1] == "in":
			s.operators[s.text.Len()], token = "not in", "=="
			i++
		case token == "in":
			s.operators[s.text.Len()], token = "in", "=="
		}
		s.text.WriteString(token + " ")
	}
	s.text.WriteString(closing)
}

// expression writes out each "a if b else c", which gonja reads only as a whole tag.
func expression(tokens []string, depth int) []string {
	if depth > maxDepth {
		fail("an expression is nested more than %d deep; flatten it", maxDepth)
	}
	var out []string
	for at := find(tokens, ",", "=", ":"); at >= 0; at = find(tokens, ",", "=", ":") {
		out = append(append(out, expression(tokens[:at], depth)...), tokens[at])
		tokens = tokens[at+1:]
	}
	at := find(tokens, "if")
	if at < 0 {
		return append(out, brackets(tokens, depth)...)
	}
	value, condition, other := tokens[:at], tokens[at+1:], []string{`""`}
	if at := find(condition, "else"); at >= 0 {
		condition, other = condition[:at], condition[at+1:]
	}
	// A list of one item is true, whatever the item.
	return slices.Concat(out, []string{"(", "("}, brackets(condition, depth), []string{")", "and", "["}, brackets(value, depth),
		[]string{"]", "or", "["}, expression(other, depth+1), []string{"]", ")", "[", "0", "]"})
}

// brackets treats what is inside each pair of brackets as an expression.
// gonja's tree does not show parentheses that only group, so (x) becomes [x][0].
func brackets(tokens []string, depth int) (out []string) {
	for i := 0; i < len(tokens); i++ {
		if !strings.Contains("([{", tokens[i]) {
			out = append(out, tokens[i])
			continue
		}
		length := find(tokens[i+1:], ")", "]", "}")
		if length < 0 {
			fail("not valid Jinja: a %s is not closed", tokens[i])
		}
		inside, closing := tokens[i+1:i+1+length], tokens[i+1+length]
		isCall := i > 0 && (isName(tokens[i-1]) || strings.Contains(")]", tokens[i-1]))
		if tokens[i]+closing == "()" && !isCall && length > 0 && find(inside, ",") < 0 {
			out = slices.Concat(out, []string{"["}, expression(inside, depth+1), []string{"]", "[", "0", "]"})
		} else {
			out = slices.Concat(out, tokens[i:i+1], expression(inside, depth+1), []string{closing})
		}
		i += length + 1
	}
	return out
}

// find returns the index of the first wanted token outside brackets, or -1.
func find(tokens []string, wanted ...string) int {
	depth := 0
	for i, token := range tokens {
		switch {
		case depth == 0 && slices.Contains(wanted, token):
			return i
		case strings.Contains("([{", token):
			depth++
		case strings.Contains(")]}", token):
			depth--
		}
	}
	return -1
}
