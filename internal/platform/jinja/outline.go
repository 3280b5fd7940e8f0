package jinja

import (
	"slices"
	"strings"
)

// Names lists the names that a template takes from outside, in order.
func (t *Template) Names() []string { return t.names }

// alwaysWrites reports whether a tag outside any block or condition starts with name.
func (t *Template) alwaysWrites(name string) bool {
	depth := 0
	for _, p := range t.pieces {
		depth += p.nesting()
		if depth == 0 && p.kind == output && p.tokens[0] == name && !slices.Contains(p.tokens, "if") {
			return true
		}
	}
	return false
}

func (t *Template) namesIn(pieces []piece) (names []string) {
	own := []string{"loop"}
	for _, p := range t.pieces {
		if p.kind == block && len(p.tokens) > 1 && (p.tokens[0] == "set" || p.tokens[0] == "for") {
			own = append(own, p.tokens[1])
		}
	}
	for _, p := range pieces {
		padded := slices.Concat([]string{""}, p.tokens, []string{""})
		for i, token := range p.tokens {
			before, after := padded[i], padded[i+2]
			isTest := before == "is" || before == "not" && padded[i-1] == "is"
			isValue := !isTest && before != "." && before != "|" && after != "(" && after != "=" && (i > 0 || p.kind == output)
			// A template may set a name from the value of the same name, which it then still takes from outside.
			isOwn := slices.Contains(own, token) && (len(p.tokens) < 2 || p.tokens[0] != "set" || p.tokens[1] != token)
			if isValue && isName(token) && !isOwn && !slices.Contains(names, token) {
				names = append(names, token)
			}
		}
	}
	return names
}

// Outline is the text that a template always gives, with names in brackets for the parts that vary: "Deaths, (sex)".
func (t *Template) Outline() string {
	var out strings.Builder
	depth, start := 0, 0
	for i, p := range t.pieces {
		if depth == 0 {
			start = i
		}
		depth += p.nesting()
		first := t.pieces[start]
		switch {
		case depth > 0, first.kind == block && (first.tokens[0] == "macro" || first.tokens[0] == "set"):
		case p.kind == plain:
			out.WriteString(p.text)
		case p.kind == output && len(p.tokens) == 1 && isString(p.tokens[0]):
			out.WriteString(unquote(p.tokens[0]))
		default:
			names := t.namesIn(t.pieces[start : i+1])
			if len(names) == 0 {
				names = []string{"…"}
			}
			out.WriteString("(" + strings.Join(names, ", ") + ")")
		}
	}
	return strings.TrimSpace(out.String())
}

// nesting is 1 for a tag that opens a block, and -1 for one that closes it.
func (p piece) nesting() int {
	if p.kind != block {
		return 0
	}
	switch name := p.tokens[0]; {
	case strings.HasPrefix(name, "end"):
		return -1
	case name == "elif", name == "else", name == "set" && slices.Contains(p.tokens, "="):
		return 0
	}
	return 1
}
