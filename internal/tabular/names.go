package tabular

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// SnakeCase turns a name into lower-case words joined by underscores. Latin
// letters lose their accents, signs that tell columns apart become words, and a
// leading digit gets an underscore, so that SQL needs no quotes.
func SnakeCase(name string) string {
	const latinEnd = 0x250 // In other scripts a mark can be a vowel, so it stays.
	signWords := map[rune]string{'%': "pct", '+': "plus", '<': "lt", '>': "gt", '≤': "le", '≥': "ge"}
	var letters []rune
	for _, r := range norm.NFKD.String(name) {
		switch {
		case r == '\'' || r == '’':
		case unicode.IsMark(r) && (len(letters) == 0 || letters[len(letters)-1] < latinEnd):
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			letters = append(letters, r)
		default:
			letters = append(letters, []rune(" "+signWords[r]+" ")...)
		}
	}
	var spaced strings.Builder
	for i, r := range letters {
		if unicode.IsUpper(r) && startsWord(letters, i) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	snake := norm.NFC.String(strings.Join(strings.Fields(spaced.String()), "_"))
	if snake != "" && isDigit(snake[0]) {
		return "_" + snake
	}
	return snake
}

// startsWord splits incomeLevel, countryID, iso2Code and GDPGrowth at the
// capital at i, but not kWh, DALYs or 2020Q1.
func startsWord(letters []rune, i int) bool {
	lower := func(j int) bool { return j >= 0 && j < len(letters) && unicode.IsLower(letters[j]) }
	return lower(i-1) && lower(i-2) || lower(i+1) && lower(i+2)
}

// namer gives out column names, each once.
type namer map[string]int

// name returns the name of the column at a position from 0.
func (taken namer) name(heading string, position int) string {
	base := SnakeCase(heading)
	if base == "" {
		base = "column_" + strconv.Itoa(position+1)
	}
	name := base
	for taken[name] > 0 {
		taken[base]++
		name = base + "_" + strconv.Itoa(taken[base])
	}
	taken[name] = 1
	return name
}
