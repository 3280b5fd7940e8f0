package steptest

import (
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// maxRows bounds each table of a test, since matching rows within a tolerance may take quadratic time.
const maxRows = 10_000

// cell is a value as it is written. Only a column's type gives it a meaning, so that 01 and NO can stay text.
type cell struct {
	text   string
	valid  bool // it is not null
	quoted bool // it is text beyond doubt
	list   bool
}

// rows is a table in a test.
type rows struct {
	file    string
	columns []string
	cells   [][]cell
	lines   []int // of each row
}

func (l loader) rows(node *yaml.Node) (r rows, err error) {
	switch {
	case node.Kind == yaml.SequenceNode:
		r, err = l.listedRows(node)
	case node.Kind != yaml.ScalarNode || yamlfile.IsNull(node):
		return r, l.errorf(node.Line, "give rows as a list, as CSV text after |, or as a CSV file's name; no rows is []")
	case strings.Contains(node.Value, "\n"):
		r, err = csvRows(l.file, node.Value, node.Line)
	default:
		r, err = l.fileRows(node)
	}
	if len(r.cells) > maxRows {
		return r, l.errorf(node.Line, "a table in a test has at most %d rows; keep those that show something", maxRows)
	}
	return r, err
}

func (l loader) listedRows(list *yaml.Node) (rows, error) {
	r := rows{file: l.file}
	for _, row := range list.Content {
		if yamlfile.Resolve(row).Kind != yaml.MappingNode || len(yamlfile.Resolve(row).Content) == 0 {
			return r, l.errorf(row.Line, "write a row as {column: value, other: value}")
		}
		// Decoding refuses a column that is there twice.
		if err := yamlfile.Decode(l.file, yamlfile.Resolve(row), &map[string]yaml.Node{}); err != nil {
			return r, err
		}
		for key := range yamlfile.Pairs(row) {
			if !slices.Contains(r.columns, key.Value) {
				r.columns = append(r.columns, key.Value)
			}
		}
	}
	for _, row := range list.Content {
		cells := make([]cell, len(r.columns))
		for key, value := range yamlfile.Pairs(row) {
			cells[slices.Index(r.columns, key.Value)] = cellOf(value)
		}
		r.cells, r.lines = append(r.cells, cells), append(r.lines, row.Line)
	}
	return r, nil
}

func cellOf(node *yaml.Node) cell {
	switch {
	case yamlfile.IsNull(node):
		return cell{}
	case node.Kind == yaml.ScalarNode:
		return cell{text: node.Value, valid: true, quoted: node.Style != 0}
	}
	return cell{text: nested(node), valid: true, list: node.Kind == yaml.SequenceNode}
}

// nested spells a list or a mapping as the text that DuckDB casts to a list or a struct.
func nested(node *yaml.Node) string {
	var parts []string
	switch node = yamlfile.Resolve(node); {
	case yamlfile.IsNull(node):
		return "NULL"
	case node.Kind == yaml.ScalarNode:
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(node.Value) + "'"
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, nested(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for key, value := range yamlfile.Pairs(node) {
		parts = append(parts, nested(key)+": "+nested(value))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (l loader) fileRows(name *yaml.Node) (rows, error) {
	stem := l.step.URI.Source()
	file := path.Join(path.Dir(stem), name.Value)
	if !build.IsTestRows(stem, file) || path.Dir(file) != path.Dir(stem) {
		return rows{}, l.errorf(name.Line, "a file of rows lies beside the step, with a name like %s.test.rows.csv, "+
			"so that it is no side table; rename %s", l.step.URI.Name(), name.Value)
	}
	text, err := readText(l.sources, file)
	if errors.Is(err, fs.ErrNotExist) {
		err = l.errorf(name.Line, "there is no file %s; write it, or correct the name", file)
	}
	if err != nil {
		return rows{}, err
	}
	return csvRows(file, text, 0)
}

// csvRows reads CSV text that starts below a line of a file. An empty cell is null, and "" is empty text.
func csvRows(file, text string, below int) (r rows, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(text, "\n")
	reader := csv.NewReader(strings.NewReader(text))
	r.file = file
	r.columns, err = reader.Read()
	if err != nil || len(r.columns) == 1 && strings.ContainsAny(r.columns[0], ";\t|") {
		return r, yamlfile.Errorf(file, below+1, "the first line must name the columns, with commas between them")
	}
	for i, name := range r.columns {
		r.columns[i] = strings.TrimSpace(name)
	}
	for len(r.cells) <= maxRows {
		record, err := reader.Read()
		var bad *csv.ParseError
		switch {
		case errors.Is(err, io.EOF):
			return r, nil
		case errors.As(err, &bad):
			return r, yamlfile.Errorf(file, below+bad.Line, "%v; give each row %d cells, and quote any that holds a comma or a quote",
				bad.Err, len(r.columns))
		}
		cells := make([]cell, len(record))
		for i, value := range record {
			line, column := reader.FieldPos(i)
			cells[i] = cell{text: value, valid: value != "" || strings.HasPrefix(lines[line-1][column-1:], `"`)}
		}
		line, _ := reader.FieldPos(0)
		r.cells, r.lines = append(r.cells, cells), append(r.lines, below+line)
	}
	return r, nil
}
