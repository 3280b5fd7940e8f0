package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/textfile"
)

// Validate reports every value that is wrong whatever the file holds.
func Validate(o readopts.Options) error {
	var errs []error
	all := o.Layouts("")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		key := "read"
		if len(o.Tables) > 0 {
			key += ".tables." + name
			if name == "" || name != SnakeCase(name) {
				errs = append(errs, fmt.Errorf("%s: a table's name must be snake case, such as %s", key, cmp.Or(SnakeCase(name), "data")))
			}
		}
		for _, problem := range layoutProblems(all[name]) {
			errs = append(errs, fmt.Errorf("%s.%s", key, problem))
		}
	}
	return errors.Join(errs...)
}

func layoutProblems(l readopts.Layout) (problems []string) {
	expect := func(holds bool, key, value, what string) {
		if !holds {
			problems = append(problems, fmt.Sprintf("%s is %q; it must be %s", key, value, what))
		}
	}
	_, rangeOK := parseRange(l.Range)
	_, datesOK := dateLayout(l.DateFormat)
	expect(l.Format == "" || formatOf(l.Format) != nil, "format", l.Format, formatIDs())
	expect(rangeOK, "range", l.Range, "like B4:F120, B4:F, B:F or 4:120")
	expect(l.Delimiter == "" || statedDelimiter(l) != 0, "delimiter", l.Delimiter,
		"one ASCII character other than a quote or a line end")
	expect(l.Encoding == "" || textfile.Known(l.Encoding), "encoding", l.Encoding,
		"a name such as windows-1252, utf-16le or shift_jis")
	expect(l.Decimal == "" || l.Decimal == "." || l.Decimal == ",", "decimal", l.Decimal, `"." or ","`)
	expect(datesOK, "date_format", l.DateFormat, "excel, or a year and a month spelled with %Y %y %m %b %B %d %H %I %p %M %S %z")
	expect(l.SourceColumn == SnakeCase(l.SourceColumn), "source_column", l.SourceColumn, "snake case")
	expect(l.Sections == SnakeCase(l.Sections), "sections", l.Sections, "snake case")
	for i, count := range []*int{l.Header, &l.HeaderRows, l.Footer} {
		if count != nil {
			expect(*count >= 0, []string{"header", "header_rows", "footer"}[i], fmt.Sprint(*count), "0 or more")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Types)) {
		expect(sqlType(l.Types[name]) != "", "types."+name, l.Types[name], "text, integer, number, boolean, date or timestamp")
	}
	return problems
}

// statedDelimiter returns read.delimiter, or 0 if that holds no usable one.
func statedDelimiter(l readopts.Layout) byte {
	switch d := l.Delimiter; {
	case d == `\t` || d == "tab":
		return '\t'
	case len(d) == 1 && d[0] < 0x80 && !strings.Contains("\"\r\n", d):
		return d[0]
	}
	return 0
}
