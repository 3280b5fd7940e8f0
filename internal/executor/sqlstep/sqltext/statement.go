package sqltext

import (
	"cmp"
	"slices"
	"strings"
)

// Statement is SQL from its first token to its last.
type Statement struct {
	File   string
	Line   int
	Text   string
	Tokens []Token // with offsets into Text
}

// Split cuts a file at its semicolons, leaving out empty statements.
func Split(file, text string, line int) []Statement {
	var statements []Statement
	tokens := Tokenize(text, line)
	for len(tokens) > 0 {
		end := slices.IndexFunc(tokens, func(t Token) bool { return t.Is(";") })
		if end < 0 {
			end = len(tokens)
		}
		if end > 0 {
			statements = append(statements, statement(file, text[tokens[0].Start:tokens[end-1].End], tokens[0].Line))
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	return statements
}

func statement(file, text string, line int) Statement {
	return Statement{file, line, text, Tokenize(text, line)}
}

// At returns the i-th token or, out of range, one that is nothing.
func (s Statement) At(i int) Token {
	if i < 0 || i >= len(s.Tokens) {
		return Token{Kind: Symbol, Start: len(s.Text), End: len(s.Text), Line: s.Line, Depth: -1}
	}
	return s.Tokens[i]
}

// From returns the rest of the statement, from its i-th token.
func (s Statement) From(i int) Statement {
	return statement(s.File, s.Text[s.At(i).Start:], s.At(i).Line)
}

// Has reports whether any token is one of these keywords.
func (s Statement) Has(keywords ...string) bool {
	return slices.ContainsFunc(s.Tokens, func(t Token) bool { return t.Is(keywords...) })
}

// Call is a function call.
type Call struct {
	First, Last int // the tokens of its name and of its closing bracket
	Args        []Arg
}

// Arg is one argument, on one line unless a string in it has several.
type Arg struct {
	Name string // before :=, if any
	SQL  string
	// Written is the argument as it stands, after the line breaks since the call's bracket or the last comma.
	Written string
}

// CallAt returns the call whose name is the i-th token, if it is one.
func (s Statement) CallAt(i int) (Call, bool) {
	if s.At(i).Name() == "" || !s.At(i+1).Is("(") {
		return Call{}, false
	}
	call, depth, start := Call{First: i}, s.At(i).Depth, i+2
	for j := start; j < len(s.Tokens); j++ {
		t := s.Tokens[j]
		closes := t.Depth == depth
		separates := t.Depth == depth+1 && t.Is(",")
		if closes || separates {
			if j > start {
				call.Args = append(call.Args, s.arg(start, j))
			}
			start = j + 1
			if closes {
				call.Last = j
				return call, true
			}
		}
	}
	return Call{}, false
}

// CallsTableFunctionAt reports whether the i-th token is called in a place where a table may stand.
// An alias or a WITH query that lists its columns looks like a call, but is none.
func (s Statement) CallsTableFunctionAt(i int) bool {
	call, ok := s.CallAt(i)
	if !ok || !s.At(i-1).Is("from", "join", "lateral", "using", "pivot", "unpivot", "pivot_wider", "pivot_longer", ",", ".", "(") {
		return false
	}
	namesQuery := s.At(call.Last+1).Is("as") && s.At(call.Last+2).Is("(", "materialized", "not")
	return !namesQuery
}

func (s Statement) arg(start, end int) Arg {
	first := s.Tokens[start]
	arg := Arg{Written: strings.Repeat("\n", first.Line-s.Tokens[start-1].Line) + s.Text[first.Start:s.Tokens[end-1].End]}
	if s.At(start+1).Is(":=", "=>") {
		arg.Name = s.At(start).Name()
		start += 2
	}
	var text strings.Builder
	for i := start; i < end; i++ {
		if i > start && s.Tokens[i].Start > s.Tokens[i-1].End {
			text.WriteByte(' ')
		}
		text.WriteString(s.Text[s.Tokens[i].Start:s.Tokens[i].End])
	}
	arg.SQL = text.String()
	return arg
}

// Edit replaces a range of a statement's text.
type Edit struct {
	Start, End int
	With       string
}

// Apply makes edits that do not overlap. What follows each stays on its line,
// so that errors still point into the file.
func (s Statement) Apply(edits ...Edit) Statement {
	if len(edits) == 0 {
		return s
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) })
	var text strings.Builder
	at := 0
	for _, e := range edits {
		lost := strings.Count(s.Text[e.Start:e.End], "\n") - strings.Count(e.With, "\n")
		text.WriteString(s.Text[at:e.Start] + e.With + strings.Repeat("\n", max(0, lost)))
		at = e.End
	}
	return statement(s.File, text.String()+s.Text[at:], s.Line)
}
