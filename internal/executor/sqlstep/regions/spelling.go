package regions

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// fold removes what never tells two countries apart: case, accents, spacing and the shape of an apostrophe.
func fold(name string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r == '’' || r == '‘' || r == '`' || r == '´':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))), " ")
}

// joinInitials turns "u.s." into "us." and "d. p. r." into "dpr.".
func joinInitials(name string) string {
	if !strings.Contains(name, ".") {
		return name
	}
	initials := regexp.MustCompile(`\b(?:[a-z]\. ?)+[a-z]\b`)
	return initials.ReplaceAllStringFunc(name, strings.NewReplacer(".", "", " ", "").Replace)
}

// wordsOf returns the words of a name that carry its meaning, with abbreviations written out.
// It drops no word such as "Republic" or "former", which tell states apart, nor "and",
// without which "China and Hong Kong" would be "China, Hong Kong".
func wordsOf(name string) (words []string) {
	name = strings.NewReplacer("'", "", "&", " and ", "/", " and ").Replace(fold(name))
	// A plus sign stays, since EU27+ is more than EU27.
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' }
	for _, word := range strings.FieldsFunc(joinInitials(name), separates) {
		words = append(words, strings.Fields(writtenOut(word))...)
	}
	return words
}

// writtenOut gives the full form of a word, and "" for one that only joins others.
func writtenOut(word string) string {
	for _, forms := range [][]string{
		{"", "the", "of"},
		{"saint", "st"},
		{"islands", "island", "is", "isl", "isls", "isds", "isles"},
		{"territory", "territories", "ter", "terr"},
		{"north", "n"}, {"south", "s"}, {"east", "e"}, {"west", "w"},
		{"republic", "rep"}, {"democratic", "dem"}, {"peoples", "people"}, {"states", "state", "sts"},
		{"federal", "fed", "federated"}, {"former", "fmr"}, {"including", "incl"}, {"excluding", "excl"}, {"equatorial", "eq"},
		{"democratic republic", "dr"}, {"democratic peoples republic", "dpr", "pdr"}, {"peoples republic", "pr"},
		{"special administrative region", "sar"},
		{"united states", "us", "usa"}, {"united kingdom", "uk"}, {"new zealand", "nz"},
		{"british", "br", "brit"}, {"french", "fr"}, {"netherlands", "neth"},
	} {
		if slices.Contains(forms[1:], word) {
			return forms[0]
		}
	}
	return word
}

// wordKey is the same for the same words in any order.
func wordKey(words []string) string { return strings.Join(slices.Sorted(slices.Values(words)), " ") }

func withoutAnd(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "and" })
}

// doubtfulKey is that of "Germany, Federal Republic of", which tables that list both German states use for West Germany.
const doubtfulKey = "federal germany republic"

// isEnglish reports whether a code of three letters, in lower case, is also a word or a usual abbreviation.
func isEnglish(code string) bool {
	const words = "ago and ant are arm bra can cod cog col com cub est fin gab geo gin gum " +
		"guy ind jam lie mar nor pan per pry sen sun ton vat"
	return slices.Contains(strings.Fields(words), code)
}
