// Package readopts holds a descriptor's `read:` keys as plain data, so that the
// packages that only store or hash them link no file reader. Package tabular
// validates and obeys them.
package readopts

import (
	"reflect"
	"strings"
)

// Options are a descriptor's `read:` keys. Most files need none.
type Options struct {
	Layout `yaml:",inline"`
	Tables map[string]Layout `yaml:"tables" json:"tables,omitempty" doc:"Several tables in one file, by name. Each takes the other keys of read, and inherits those set beside tables."`
}

// Layout says where one table is in a file, and how its values are spelled.
// Its JSON goes into keys, and keeps an empty list, since that stops a table from inheriting one.
type Layout struct {
	Format       string            `yaml:"format" json:"format,omitempty" doc:"The usual extension of what the file holds, such as csv, where its own does not say; document reads JSON as one value."`
	Member       string            `yaml:"member" json:"member,omitempty" doc:"The file inside a zip. A glob stacks its matches."`
	Sheet        string            `yaml:"sheet" json:"sheet,omitempty" doc:"The sheet of a workbook. A glob stacks its matches."`
	SourceColumn string            `yaml:"source_column" json:"source_column,omitempty" doc:"The name of the column that says which match of a glob a row came from. Default: sheet or member."`
	Range        string            `yaml:"range" json:"range,omitempty" doc:"The cells of the table, such as B4:F120, B4:F, B:F or 4:120."`
	Header       *int              `yaml:"header" json:"header,omitempty" doc:"The number of the row or line that holds the column names; 0 if there is none."`
	HeaderRows   int               `yaml:"header_rows" json:"header_rows,omitempty" doc:"How many rows the header takes. Their texts are joined. Default: 1."`
	Footer       *int              `yaml:"footer" json:"footer,omitempty" doc:"How many rows of notes or totals to leave out at the end, not counting empty rows."`
	Partial      bool              `yaml:"partial" json:"partial,omitempty" doc:"Range or footer leaves data out on purpose. Without it, data just past them is an error."`
	Comment      string            `yaml:"comment" json:"comment,omitempty" doc:"Rows that start with this text, such as '#', are left out."`
	Split        string            `yaml:"split" json:"split,omitempty" doc:"The first column holds several, with their names and their values joined by this text, such as ','."`
	Fill         []string          `yaml:"fill" json:"fill,omitzero" doc:"Columns of labels in which an empty cell repeats the one above it."`
	Sections     string            `yaml:"sections" json:"sections,omitempty" doc:"A name for a new column. A row that holds only a label is left out, and the rows below it get the label in that column."`
	Flags        []string          `yaml:"flags" json:"flags,omitzero" doc:"Columns, by name or glob, whose values may have a flag or a footnote mark, as '3.2 p' has. The flags go to <name>_flag."`
	Records      string            `yaml:"records" json:"records,omitempty" doc:"Where the list of records is in a JSON document: keys, and positions from 0, joined by /, such as data/items."`
	Delimiter    string            `yaml:"delimiter" json:"delimiter,omitempty" doc:"The character between the fields of a CSV file."`
	Encoding     string            `yaml:"encoding" json:"encoding,omitempty" doc:"The encoding of a text file that is not UTF-8 and has no byte order mark, such as windows-1252."`
	Decimal      string            `yaml:"decimal" json:"decimal,omitempty" doc:"The decimal mark, '.' or ','. The other one then groups thousands."`
	DateFormat   string            `yaml:"date_format" json:"date_format,omitempty" doc:"How dates are spelled, such as '%d/%m/%Y', or excel for a spreadsheet's day numbers."`
	Missing      []string          `yaml:"missing" json:"missing,omitzero" doc:"Texts that stand for no value in any column, such as '-' or '-999'."`
	Types        map[string]string `yaml:"types" json:"types,omitzero" doc:"Types by snake-case column name or glob: text, integer, number, boolean, date or timestamp."`
}

// Layouts returns each table's layout by name, with the keys that it inherits.
// Without Tables there is one layout, which gets the name only.
func (o Options) Layouts(only string) map[string]Layout {
	if len(o.Tables) == 0 {
		return map[string]Layout{only: o.Layout}
	}
	all := map[string]Layout{}
	for name, layout := range o.Tables {
		for field, value := range reflect.ValueOf(&layout).Elem().Fields() {
			if value.IsZero() {
				value.Set(reflect.ValueOf(o.Layout).FieldByIndex(field.Index))
			}
		}
		all[name] = layout
	}
	return all
}

// MayGive reports, without reading the file, whether the snapshot of that name may have a table, given in lower case.
// A file of several tables that are not listed names each after itself, as in prices_2020.
func (o Options) MayGive(snapshot, table string) bool {
	_, listed := o.Tables[table]
	return listed || strings.HasPrefix(table, strings.ToLower(snapshot))
}

// Keys returns the names of the keys that are set. An empty list or map does not count.
func (l Layout) Keys() []string {
	var keys []string
	for field, value := range reflect.ValueOf(l).Fields() {
		isCollection := value.Kind() == reflect.Slice || value.Kind() == reflect.Map
		if value.IsZero() || isCollection && value.Len() == 0 {
			continue
		}
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}
