package tabular

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/platform/duck"
)

// kept reports whether a column is part of the table.
func (c *column) kept() bool { return !c.optional || c.seen&(kinds|marker) != 0 }

// describe returns a scanned table without its query.
func (s *tableScan) describe() Table {
	t := Table{Rows: s.count, Headings: map[string]string{}}
	for _, c := range s.columns {
		t.Headings[c.name] = c.heading
		if c.kept() {
			t.Columns = append(t.Columns, duck.Column{Name: c.name, Type: c.sqlType})
		}
	}
	return t
}

// writeClean copies a scanned table as CSV that DuckDB can read in only one
// way, so that the rules for values exist once, in Go.
func (o *opener) writeClean(ctx context.Context, s *tableScan, sourceColumn string) (Table, error) {
	t := s.describe()
	if sourceColumn != "" {
		t.Columns = slices.Insert(t.Columns, 0, duck.Column{Name: sourceColumn, Type: typeText})
	}
	if len(t.Columns) == 0 {
		return t, fmt.Errorf("%s: no record has a field, so there is no table; get the file from its producer again", s.label)
	}
	file := csvFile{delimiter: ',', newline: `\n`}
	var err error
	file.path, err = o.save(func(out io.Writer) error {
		w := bufio.NewWriterSize(out, 64<<10)
		var line []byte
		for _, src := range s.sources {
			err := src.rows(func(r row) error {
				line = line[:0]
				if sourceColumn != "" {
					line = append(csvcell.AppendQuoted(line, src.origin), ',')
				}
				line = s.appendRow(line, r)
				file.longest = max(file.longest, len(line))
				file.size += int64(len(line))
				if _, err := w.Write(line); err != nil {
					return err
				}
				return ctx.Err()
			})
			if err != nil {
				return err
			}
		}
		return w.Flush()
	})
	t.Query = "SELECT * FROM " + file.read(t.Columns)
	return t, err
}

func (s *tableScan) appendRow(line []byte, r row) []byte {
	for i, c := range s.columns {
		if !c.kept() {
			continue
		}
		if i < len(r.cells) {
			line = c.appendValue(line, r.cells[i], r.storage(i))
		}
		line = append(line, ',')
	}
	if len(line) == 1 {
		return append(line[:0], "\"\"\n"...) // an empty line would be no row
	}
	return append(line[:len(line)-1], '\n')
}

func (c *column) appendValue(line []byte, cell string, stored storage) []byte {
	if c.seen&untidy != 0 && stored == asText {
		cell = tidy(cell)
	}
	switch {
	case cell == "" || c.seen&declared != 0 && slices.Contains(c.missing, cell):
		return line
	case c.sqlType == typeText:
		return csvcell.AppendQuoted(line, cell)
	case c.seen&marker != 0 && slices.Contains(markers(), cell):
		return line
	case c.sqlType == typeJSON:
		return csvcell.AppendQuoted(line, cell)
	case !c.needsRespelling() || c.sqlType == typeBoolean || stored == asNumber && c.mark != 0:
		return append(line, cell...)
	case c.mark != 0:
		return appendNumber(line, cell, c.mark)
	}
	var t time.Time
	var fits shape
	if c.dateLayout != "" {
		t, fits = parseFormatted(cell, c.dateLayout)
	}
	if fits == 0 {
		t, _ = parseDate(cell, c.monthIsFirst)
	}
	if c.sqlType == typeDate {
		return t.AppendFormat(line, time.DateOnly)
	}
	return t.AppendFormat(line, "2006-01-02 15:04:05.999999")
}

// needsRespelling reports whether DuckDB would misread the values as they are written.
func (c *column) needsRespelling() bool {
	unusualValues := c.sqlType != typeText && c.seen&(respelled|fitsFormat) != 0
	datesWithTimes := c.sqlType == typeDate && c.seen&midnight != 0
	return unusualValues || datesWithTimes || c.mark == ','
}

// csvFile is a file of which nothing is left for DuckDB to detect.
type csvFile struct {
	path      string
	delimiter byte
	newline   string
	header    bool
	longest   int // no record has more bytes
	size      int64
	// keepsEmptyText makes "" a text and not null.
	keepsEmptyText bool
}

func (f csvFile) read(columns []duck.Column) string {
	var fields []string
	for _, c := range columns {
		fields = append(fields, duck.Literal(c.Name)+": '"+c.Type+"'")
	}
	// DuckDB's own buffer takes longer to set up than a small file to read.
	line := int64(f.longest) + 1024
	buffer := max(4*line, min(f.size+line, 8<<20))
	return fmt.Sprintf(`read_csv(%s, auto_detect=false, header=%t, delim=%s, quote='"', escape='"', new_line='%s', `+
		`compression='none', hive_partitioning=false, max_line_size=%d, buffer_size=%d, allow_quoted_nulls=%t, columns={%s})`,
		duck.File(f.path), f.header, duck.Literal(string(f.delimiter)), f.newline, line, buffer, !f.keepsEmptyText,
		strings.Join(fields, ", "))
}
