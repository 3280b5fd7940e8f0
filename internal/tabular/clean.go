package tabular

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/plainparquet"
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

// stretch yields some rows of a table that follow each other, with the value of the source column for each.
// The cells need not outlast the call.
type stretch func(yield func(origin string, r row) error) error

// allRows is the whole table as one stretch.
func (s *tableScan) allRows(yield func(origin string, r row) error) error {
	for _, src := range s.sources {
		if err := src.rows(func(r row) error { return yield(src.origin, r) }); err != nil {
			return err
		}
	}
	return nil
}

// groupSize is about the bytes of the rows that are written at a time. Each column of each group is
// described in the file's footer, so a wide table needs larger groups.
func (o *opener) groupSize(columns int) int { return o.blockSize * max(16, min(columns/32, 128)) }

// writeClean gives DuckDB the typed values of a scanned table, so that the rules for values exist once, in Go.
// The stretches make up the table, and are read side by side. What DuckDB sees does not depend on the cores.
func (o *opener) writeClean(ctx context.Context, s *tableScan, sourceColumn string, stretches ...stretch) (Table, error) {
	t := s.describe()
	if sourceColumn != "" {
		t.Columns = slices.Insert(t.Columns, 0, duck.Column{Name: sourceColumn, Type: typeText})
	}
	if len(t.Columns) == 0 {
		return t, fmt.Errorf("%s: no record has a field, so there is no table; get the file from its producer again", s.label)
	}
	var columns []plainparquet.Column
	for _, c := range t.Columns {
		columns = append(columns, plainparquet.Column{Name: c.Name, Type: c.Type})
	}
	file, err := o.create()
	if err != nil {
		return t, err
	}
	t.Query = "SELECT *" + fromParquet(file.Name())
	w := &cleanWriter{scan: s, hasOrigin: sourceColumn != "", groupSize: o.groupSize(len(columns))}
	w.file, err = plainparquet.NewWriter(file, columns)
	if err == nil {
		err = parallel.For(ctx, parallel.Cores(), len(stretches), func(ctx context.Context, i int) error {
			return w.write(ctx, i, stretches[i])
		})
	}
	if err == nil {
		err = w.file.Close()
	}
	return t, errors.Join(err, file.Close())
}

type cleanWriter struct {
	scan      *tableScan
	hasOrigin bool
	groupSize int
	file      *plainparquet.Writer
	spare     sync.Pool // of empty *plainparquet.Rows
}

func (w *cleanWriter) write(ctx context.Context, position int, rows stretch) error {
	out, isSpare := w.spare.Get().(*plainparquet.Rows)
	if !isSpare {
		out = w.file.NewRows()
	}
	count := 0
	err := rows(func(origin string, r row) error {
		if err := w.addRow(out, origin, r); err != nil {
			return err
		}
		const rowsBetweenLooks = 16
		count++
		if count%rowsBetweenLooks != 0 {
			return nil
		}
		// A stretch of about the size of a group should not leave a small one over.
		if out.Size() < 2*w.groupSize {
			return ctx.Err()
		}
		return w.file.Write(position, out)
	})
	if err != nil {
		return err
	}
	defer w.spare.Put(out)
	return w.file.Write(position, out)
}

func (w *cleanWriter) addRow(out *plainparquet.Rows, origin string, r row) error {
	at := 0
	if w.hasOrigin {
		if origin == "" {
			out.Null(at)
		} else {
			out.Columns[at].Text(origin)
		}
		at++
	}
	for i, c := range w.scan.columns {
		if !c.kept() {
			continue
		}
		cell, stored := "", r.storage(i)
		if i < len(r.cells) {
			cell = r.cells[i]
		}
		if c.seen&untidy != 0 && stored == asText {
			cell = tidy(cell)
		}
		if cell == "" || c.seen&(declared|marker) != 0 && c.isMissing(cell) {
			out.Null(at)
		} else if !c.addValue(&out.Columns[at], cell, stored) {
			return fmt.Errorf("%s: %s in column %s is no %s; if the file changed while it was read, try again",
				w.scan.label, excerpt(cell), c.name, c.sqlType)
		}
		at++
	}
	out.End()
	return nil
}

func (c *column) isMissing(cell string) bool {
	return c.seen&declared != 0 && slices.Contains(c.missing, cell) || c.seen&marker != 0 && c.sqlType != typeText && isMarker(cell)
}

// addValue reports whether the cell has the column's type, as the scan found that it does.
func (c *column) addValue(values *plainparquet.Values, cell string, stored storage) bool {
	switch c.sqlType {
	case typeText, typeJSON:
		values.Text(cell)
		return true
	case typeBoolean:
		values.Boolean(equalASCII(cell, "true"))
		return equalASCII(cell, "true") || equalASCII(cell, "false")
	case typeDate:
		t, fits := c.timeOf(cell)
		values.Date(t)
		return fits
	case typeTimestamp:
		t, fits := c.timeOf(cell)
		values.Timestamp(t)
		return fits
	}
	if stored != asNumber && (c.seen&respelled != 0 || c.mark == ',') {
		var space [32]byte
		cell = string(appendNumber(space[:0], cell, c.mark))
	}
	if c.sqlType == typeInteger {
		if c.seen&(pointMark|commaMark) != 0 || stored == asNumber {
			cell, _, _ = strings.Cut(cell, ".") // Only zeros follow.
		}
		n, err := strconv.Atoi(cell) // It is quicker than ParseInt, and DuckDB runs only where an int has 64 bits.
		values.Integer(int64(n))
		return err == nil
	}
	x, err := strconv.ParseFloat(cell, 64)
	values.Number(x)
	return err == nil
}

func (c *column) timeOf(cell string) (t time.Time, ok bool) {
	var fits shape
	if c.dateLayout != "" {
		t, fits = parseFormatted(cell, c.dateLayout)
	}
	if fits == 0 {
		t, fits = parseDate(cell, c.monthIsFirst)
	}
	return t, fits != 0
}
