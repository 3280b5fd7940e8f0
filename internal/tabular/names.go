package tabular

import (
	"strings"
	"unicode"
)

// SnakeCase turns a column's name into lower-case words joined by underscores.
func SnakeCase(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_")
}
