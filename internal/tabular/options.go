package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/textfile"
)

// Options are a descriptor's `read:` keys. Most files need none.
type Options struct {
	Layout `yaml:",inline"`
	Tables map[string]Layout `yaml:"tables" json:"tables,omitempty" doc:"Several tables in one file, by name. Each takes the other keys of read, and inherits those set beside tables."`
}

// Layout says where one table is in a file, and how its values are spelled.
type Layout struct {
	Format       string            `yaml:"format" json:"format,omitempty" doc:"csv, tsv, json, jsonl, parquet or xlsx, where the extension does not say; document reads JSON as one value."`
	Member       string            `yaml:"member" json:"member,omitempty" doc:"The file inside a zip. A glob stacks its matches."`
	Sheet        string            `yaml:"sheet" json:"sheet,omitempty" doc:"The sheet of a workbook. A glob stacks its matches."`
	SourceColumn string            `yaml:"source_column" json:"source_column,omitempty" doc:"The name of the column that says which match of a glob a row came from. Default: sheet or member."`
	Range        string            `yaml:"range" json:"range,omitempty" doc:"The cells of the table, such as B4:F120, B4:F, B:F or 4:120."`
	Header       *int              `yaml:"header" json:"header,omitempty" doc:"The number of the row or line that holds the column names; 0 if there is none."`
	HeaderRows   int               `yaml:"header_rows" json:"header_rows,omitempty" doc:"How many rows the header takes. Their texts are joined. Default: 1."`
	Footer       *int              `yaml:"footer" json:"footer,omitempty" doc:"How many rows of notes or totals to leave out at the end, not counting empty rows."`
	Records      string            `yaml:"records" json:"records,omitempty" doc:"Where the list of records is in a JSON document: keys, and positions from 0, joined by /, such as data/items."`
	Delimiter    string            `yaml:"delimiter" json:"delimiter,omitempty" doc:"The character between the fields of a CSV file."`
	Encoding     string            `yaml:"encoding" json:"encoding,omitempty" doc:"The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252, such as shift_jis."`
	Decimal      string            `yaml:"decimal" json:"decimal,omitempty" doc:"The decimal mark, '.' or ','. The other one then groups thousands."`
	DateFormat   string            `yaml:"date_format" json:"date_format,omitempty" doc:"How dates are spelled, such as '%d/%m/%Y', or excel for a spreadsheet's day numbers."`
	Missing      []string          `yaml:"missing" json:"missing,omitempty" doc:"Texts that stand for no value in any column, such as '-' or '-999'."`
	Types        map[string]string `yaml:"types" json:"types,omitempty" doc:"Types by snake-case column name: text, integer, number, boolean, date or timestamp."`
}

// layouts returns each table's layout by name; only is the name of a lone table.
func (o Options) layouts(only string) map[string]Layout {
	if len(o.Tables) == 0 {
		return map[string]Layout{only: o.Layout}
	}
	all := map[string]Layout{}
	for name, l := range o.Tables {
		if l.Missing == nil {
			l.Missing = o.Missing
		}
		if l.Types == nil {
			l.Types = o.Types
		}
		all[name] = Layout{
			cmp.Or(l.Format, o.Format), cmp.Or(l.Member, o.Member), cmp.Or(l.Sheet, o.Sheet),
			cmp.Or(l.SourceColumn, o.SourceColumn), cmp.Or(l.Range, o.Range), cmp.Or(l.Header, o.Header),
			cmp.Or(l.HeaderRows, o.HeaderRows), cmp.Or(l.Footer, o.Footer), cmp.Or(l.Records, o.Records),
			cmp.Or(l.Delimiter, o.Delimiter), cmp.Or(l.Encoding, o.Encoding), cmp.Or(l.Decimal, o.Decimal),
			cmp.Or(l.DateFormat, o.DateFormat), l.Missing, l.Types,
		}
	}
	return all
}

// Validate reports every value that is wrong whatever the file holds.
func (o Options) Validate() error {
	var errs []error
	all := o.layouts("")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		key := "read"
		if len(o.Tables) > 0 {
			key += ".tables." + name
			if name == "" || name != SnakeCase(name) {
				errs = append(errs, fmt.Errorf("%s: a table's name must be snake case, such as %s", key, cmp.Or(SnakeCase(name), "data")))
			}
		}
		for _, problem := range all[name].problems() {
			errs = append(errs, fmt.Errorf("%s.%s", key, problem))
		}
	}
	return errors.Join(errs...)
}

func (l Layout) problems() (problems []string) {
	expect := func(holds bool, key, value, what string) {
		if !holds {
			problems = append(problems, fmt.Sprintf("%s is %q; it must be %s", key, value, what))
		}
	}
	_, rangeOK := parseRange(l.Range)
	_, datesOK := dateLayout(l.DateFormat)
	expect(l.Format == "" || formatOf(l.Format) != "", "format", l.Format, "csv, tsv, json, jsonl, document, parquet or xlsx")
	expect(rangeOK, "range", l.Range, "like B4:F120, B4:F, B:F or 4:120")
	expect(l.Delimiter == "" || l.delimiter() != 0, "delimiter", l.Delimiter, "one ASCII character other than a quote or a line end")
	expect(l.Encoding == "" || textfile.Named(l.Encoding) != nil, "encoding", l.Encoding, "a name such as utf-8, windows-1251 or shift_jis")
	expect(l.Decimal == "" || l.Decimal == "." || l.Decimal == ",", "decimal", l.Decimal, `"." or ","`)
	expect(datesOK, "date_format", l.DateFormat, "excel, or a year and a month spelled with %Y %y %m %b %B %d %H %I %p %M %S %z")
	expect(l.SourceColumn == SnakeCase(l.SourceColumn), "source_column", l.SourceColumn, "snake case")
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

// delimiter is 0 unless the key holds a usable one.
func (l Layout) delimiter() byte {
	switch d := l.Delimiter; {
	case d == `\t` || d == "tab":
		return '\t'
	case len(d) == 1 && d[0] < 0x80 && !strings.Contains("\"\r\n", d):
		return d[0]
	}
	return 0
}

// unusedKey names a key that is set but means nothing for a format, since
// ignoring it would read something other than what was asked for.
func (l Layout) unusedKey(f format) string {
	text, cells := f != formatXLSX && f != formatParquet, f == formatCSV || f == formatTSV || f == formatXLSX
	values := f != formatParquet && f != formatDocument
	for _, k := range []struct {
		key       string
		set, used bool
	}{
		{"sheet", l.Sheet != "", f == formatXLSX},
		{"records", l.Records != "", f == formatJSON},
		{"delimiter", l.Delimiter != "", text && cells},
		{"encoding", l.Encoding != "", text},
		{"range", l.Range != "", cells},
		{"header", l.Header != nil, cells},
		{"header_rows", l.HeaderRows != 0, cells},
		{"footer", l.Footer != nil, cells},
		{"decimal", l.Decimal != "", values},
		{"date_format", l.DateFormat != "", values},
		{"missing", len(l.Missing) > 0, values},
		{"types", len(l.Types) > 0, values},
	} {
		if k.set && !k.used {
			return k.key
		}
	}
	return ""
}
