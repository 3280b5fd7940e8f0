package tabular

import (
	"context"
	"path"
	"slices"
	"strings"
)

// format is one kind of file that holds a table. It has one of the two readers.
type format struct {
	name       string   // as messages give it
	id         string   // the value of read.format that selects it, as any of its extensions does
	extensions []string // without the dot
	keys       []string // the read keys that it takes, besides those that every format does
	delimiter  byte     // the usual one, if the file is delimited text
	isZip      bool     // the file itself is a zip, as a workbook is
	// onDemand marks a format whose files are often pinned only for a script step. See IsReadOnDemand.
	onDemand bool
	// actual, if set, names the format that a file with these first four bytes really has.
	actual func(head string) string

	// addRows reads a format whose types must be found from its values.
	// If the format takes the key encoding, its file has been turned into UTF-8 by then.
	addRows func(o *opener, ctx context.Context, s *tableScan, p part) error
	// readTyped reads files that state their own types, and stacks them.
	readTyped func(o *opener, ctx context.Context, parts []part, sourceColumn string) (Table, error)
}

// formats is the one list of formats. A new one is an entry here and a file with its reader.
func formats() []format {
	values := []string{"decimal", "date_format", "missing", "types"}
	cells := slices.Concat(values, []string{
		"range", "header", "header_rows", "footer", "partial", "comment", "split", "flags", "fill", "sections",
	})
	delimited := slices.Concat(cells, []string{"encoding", "delimiter"})
	return []format{
		{name: "CSV", id: "csv", extensions: []string{"csv"}, keys: delimited, delimiter: ',', addRows: (*opener).addCSV},
		{name: "TSV", id: "tsv", extensions: []string{"tsv", "tab"}, keys: delimited, delimiter: '\t', addRows: (*opener).addCSV},
		{
			name: "JSON", id: "json", extensions: []string{"json", "geojson"},
			keys: slices.Concat(values, []string{"encoding", "records"}), addRows: (*opener).addJSON,
		},
		{
			name: "JSON Lines", id: "jsonl", extensions: []string{"jsonl", "ndjson"},
			keys: slices.Concat(values, []string{"encoding"}), addRows: (*opener).addJSONLines,
		},
		{name: "a JSON document", id: "document", keys: []string{"encoding"}, addRows: (*opener).addJSON},
		{name: "Parquet", id: "parquet", extensions: []string{"parquet", "pq"}, readTyped: (*opener).readParquet},
		{
			name: "xlsx", id: "xlsx", extensions: []string{"xlsx", "xlsm"},
			keys: slices.Concat(cells, []string{"sheet"}), isZip: true, addRows: (*opener).addSheets,
		},
		{
			name: "xls", id: "xls", extensions: []string{"xls"}, onDemand: true, actual: xlsFormat,
			keys: slices.Concat(cells, []string{"sheet"}), addRows: (*opener).addSheets,
		},
		{name: "an HTML table", id: "htmltable", keys: slices.Concat(cells, []string{"encoding"}), addRows: (*opener).addHTMLTable},
		{name: "Feather", id: "feather", extensions: []string{"feather", "arrow"}, onDemand: true, readTyped: (*opener).readFeather},
		{
			name: "JSON-stat", id: "jsonstat", extensions: []string{"jsonstat"}, onDemand: true,
			keys: slices.Concat(values, []string{"encoding", "records"}), addRows: (*opener).addJSONStat,
		},
		{name: "PxWeb JSON", id: "pxjson", keys: slices.Concat(values, []string{"encoding"}), addRows: (*opener).addPX},
		{name: "text", id: "txt", extensions: []string{"txt", "dat"}, onDemand: true, keys: delimited, addRows: (*opener).addText},
	}
}

// takes reports whether a read key means anything for this format.
func (f *format) takes(key string) bool {
	return slices.Contains([]string{"format", "member", "source_column"}, key) || slices.Contains(f.keys, key)
}

// formatOf reads a file's name or a value of read.format. It returns nil for an unknown one.
func formatOf(name string) *format {
	ext := path.Ext(strings.TrimSuffix("."+strings.ToLower(name), ".gz"))
	ext = strings.TrimPrefix(ext, ".")
	for _, f := range formats() {
		if ext == f.id || slices.Contains(f.extensions, ext) {
			return &f
		}
	}
	return nil
}

// IsReadOnDemand reports whether a file is one that is often pinned only for a script step, and has no read keys
// to say that it is a table. What is wrong with it as a table then matters only to SQL that names it.
func IsReadOnDemand(f File) bool {
	if len(f.Read.Keys()) > 0 || len(f.Read.Tables) > 0 {
		return false
	}
	names := []string{f.Ext}
	if strings.EqualFold(path.Ext("."+f.Ext), ".zip") {
		names = memberNames(f.Path)
	}
	isKnown := func(name string) bool { return formatOf(name) != nil }
	return slices.ContainsFunc(names, isKnown) && !slices.ContainsFunc(names, isAlwaysRead)
}

func isAlwaysRead(name string) bool {
	f := formatOf(name)
	return f != nil && !f.onDemand
}

// Extensions returns the extension of every format, without the dot.
func Extensions() []string {
	var all []string
	for _, f := range formats() {
		all = append(all, f.extensions...)
	}
	return all
}

// formatIDs lists the values of read.format for a message.
func formatIDs() string {
	var ids []string
	for _, f := range formats() {
		ids = append(ids, f.id)
	}
	last := len(ids) - 1
	return strings.Join(ids[:last], ", ") + " or " + ids[last]
}
