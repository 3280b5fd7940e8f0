package tabular

import (
	"regexp"
	"strings"
	"sync"
)

// PeriodForm is one way in which producers spell a period.
type PeriodForm struct {
	Frequency string
	// Pattern matches a whole value in any case, and the same value as a column's name
	// without its leading underscore. Both Go and DuckDB read it.
	Pattern string
	// Start is SQL for the period's first day. It names the value as %[1]s.
	Start string
}

// PeriodForms is the one list of the spellings of years, quarters, months and their kin.
func PeriodForms() []PeriodForm {
	const (
		gap     = `( ?[-_ /.:] ?)?`
		month   = `(0?[1-9]|1[0-2])`
		named   = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\.?`
		year    = `(1[5-9]|2[01])\d\d`
		theYear = `regexp_extract(%[1]s, '\d{4}')::INTEGER`
		// What is left without the year holds one number.
		theRest = `regexp_extract(regexp_replace(%[1]s, '\d{4}', ''), '\d+')::INTEGER`
	)
	startingIn := func(month string) string { return "make_date(" + theYear + ", " + month + ", 1)" }
	return []PeriodForm{
		{"annual", year + `(年|年度|년)?`, startingIn("1")},
		{"half-yearly", year + gap + `[sh][12]|[sh][12]` + gap + year, startingIn("6 * " + theRest + " - 5")},
		{"quarterly", year + gap + `([qtk][1-4]|[1-4]q)|(q[1-4]|[1-4]q)` + gap + year + `|` + year + `年第?[1-4]季度`,
			startingIn("3 * " + theRest + " - 2")},
		{"monthly", year + `([-_/]|` + gap + `m)` + month + `|` + month + `[-_/]` + year + `|` + year + `[年년][ _]?` + month + `[月월]`,
			startingIn(theRest)},
		{"monthly", year + gap + named + `|` + named + gap + year,
			startingIn(`month(strptime(regexp_extract(%[1]s, '[A-Za-z]{3}'), '%%b'))`)},
		{"weekly", year + gap + `w[0-5]\d`, `strptime(concat(` + theYear + `, ' ', ` + theRest + `, ' 1'), '%%G %%V %%u')::DATE`},
		{"daily", year + `[-_]\d\d[-_]\d\d`, `replace(ltrim(%[1]s, '_'), '_', '-')::DATE`},
		// Japan counts years from the start of an era, as in R4.5.31.
		{"daily", `[shr][1-6]?\d\.` + month + `\.[0-3]?\d`, `make_date(CASE upper(%[1]s[1]) WHEN 'S' THEN 1925 WHEN 'H' THEN 1988 ELSE 2018 END + ` +
			`split_part(%[1]s[2:], '.', 1)::INTEGER, split_part(%[1]s, '.', 2)::INTEGER, split_part(%[1]s, '.', 3)::INTEGER)`},
	}
}

// periodPattern is compiled at its first use, which keeps it out of every command's start.
//
//nolint:gochecknoglobals // It never changes, and is asked about every cell of a sketch.
var periodPattern = sync.OnceValue(func() *regexp.Regexp {
	pattern := `(1[89]|20)\d\d ?[-–/] ?(\d\d)?\d\d` // a span, such as 2010-2012 or 2010/11
	for _, form := range PeriodForms() {
		pattern += "|" + form.Pattern
	}
	return regexp.MustCompile(`(?i)^(` + pattern + `)$`)
})

// isPeriod reports whether a tidy cell is a date, a year or another period.
func isPeriod(cell string) bool {
	const shortest, longest = 4, 48
	if len(cell) < shortest || len(cell) > longest {
		return false
	}
	if !strings.ContainsAny(cell, "0123456789") {
		return false
	}
	return valueShape(cell)&(dates|year) != 0 || periodPattern().MatchString(cell)
}
