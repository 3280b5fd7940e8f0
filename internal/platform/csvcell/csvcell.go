// Package csvcell writes the cells of every CSV file that etl makes.
//
// A file for people may be opened in a spreadsheet, which would run a
// provider's text if it looked like a formula, so its text goes through Escape
// or EscapeSQL first. A file that etl reads back must keep each value exactly,
// so its cells are only quoted.
package csvcell

import (
	"bytes"
	"fmt"
	"strings"
)

// A spreadsheet runs text that matches formula, unless it matches number.
// isFormula and the charts' downloads follow the same rule, and a test holds them to it.
const (
	formula = `^\s*[=+@-][\s\S]`
	number  = `^[+-][0-9.]+([eE][+-]?[0-9]+)?$`
)

// Append adds a cell to line exactly, in quotes if it needs them.
func Append(line, cell []byte) []byte {
	if !needsQuotes(cell) {
		return append(line, cell...)
	}
	return AppendQuoted(line, string(cell))
}

// AppendQuoted adds a cell to line in quotes, which tell empty text from null.
func AppendQuoted(line []byte, cell string) []byte {
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(line, '"')
}

// AppendRow adds cells to line exactly, with commas between them and no line end.
func AppendRow(line []byte, cells ...string) []byte {
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = Append(line, []byte(cell))
	}
	return line
}

// Quote returns a cell as Append writes it. It copies only a cell that needs quotes.
func Quote(cell []byte) []byte {
	if !needsQuotes(cell) {
		return cell
	}
	return AppendQuoted(nil, string(cell))
}

// Escape puts an apostrophe before text that a spreadsheet would take for a formula.
func Escape(text []byte) []byte {
	if !isFormula(text) {
		return text
	}
	return append([]byte{'\''}, text...)
}

// EscapeSQL is Escape for an expression of DuckDB's that gives text.
func EscapeSQL(text string) string {
	return fmt.Sprintf(`CASE WHEN regexp_matches(%[1]s, '%[2]s') AND NOT regexp_matches(%[1]s, '%[3]s') THEN '''' || %[1]s ELSE %[1]s END`,
		text, formula, number)
}

func needsQuotes(cell []byte) bool {
	for _, c := range cell {
		if c == ',' || c == '"' || c == '\n' || c == '\r' {
			return true
		}
	}
	return false
}

// isFormula uses no regular expression, since it is asked about millions of cells.
func isFormula(text []byte) bool {
	for i, c := range text {
		switch c {
		case ' ', '\t', '\n', '\f', '\r':
		case '=', '@', '+', '-':
			return i+1 < len(text) && !isSignedNumber(text)
		default:
			return false
		}
	}
	return false
}

func isSignedNumber(text []byte) bool {
	unsigned := withoutSign(text)
	rest := bytes.TrimLeft(unsigned, "0123456789.")
	if len(unsigned) == len(text) || len(rest) == len(unsigned) {
		return false
	}
	if len(rest) == 0 {
		return true
	}
	exponent := withoutSign(rest[1:])
	isDigits := len(exponent) > 0 && len(bytes.TrimLeft(exponent, "0123456789")) == 0
	return isDigits && (rest[0] == 'e' || rest[0] == 'E')
}

func withoutSign(text []byte) []byte {
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}
