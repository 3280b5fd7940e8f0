// Package series reads a grapher table as one series for each indicator and entity.
//
// DuckDB sorts the rows, within its memory limit, and Go only cuts them where the entity changes.
package series

import (
	"context"
	"fmt"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
)

// Series is one entity's values, in order of time and without nulls.
type Series struct {
	Entity  string
	Times   []int32
	Numbers []float64 // nil in an indicator of text
	// Texts is nil where Numbers says it all: it holds text, and numbers too long for a float64.
	Texts []string
	// Statuses, such as "Forecast value", and Periods, such as "2026-Q1", are nil where no value has one. Otherwise "" stands for none.
	Statuses, Periods []string
}

// Bytes is roughly the memory that a series takes.
func (s Series) Bytes() int {
	const ownSize, timeAndNumber, textHeader = 150, 12, 16
	size := ownSize + timeAndNumber*len(s.Times)
	for _, texts := range [][]string{s.Texts, s.Statuses, s.Periods} {
		for _, text := range texts {
			size += textHeader + len(text)
		}
	}
	return size
}

// Data is an indicator's values, or a piece of them, in order of entity.
type Data struct {
	indicator.Selector
	Series []Series
	// Frequency is annual, quarterly and so on: see [period.Period.Frequency].
	// It is "" unless the table has a period column, and all of this indicator's periods are of one kind.
	Frequency string
	// More says that the next piece belongs to the same indicator. Only its last piece has Labels and Frequency.
	More bool
	// Done is roughly how much of the table has been given so far, from 0 to 1.
	Done float64
}

// Extent counts the values, and gives the earliest and latest time.
func (d Data) Extent() (values int, first, last int32) {
	for i, s := range d.Series {
		from, to := s.Times[0], s.Times[len(s.Times)-1]
		if i == 0 {
			first, last = from, to
		}
		values += len(s.Times)
		first, last = min(first, from), max(last, to)
	}
	return values, first, last
}

// ThreadBytes is the memory that each of DuckDB's threads needs for Stream.
const ThreadBytes = 64 << 20

// columnsPerSort is the most columns that share one sort. More would make DuckDB hold more at once.
const columnsPerSort = 16

// Stream calls each for every indicator of a grapher table, whose Parquet file is at path: column by column, and then
// in order of the extra key columns. A combination of those in which a column has no value is no indicator.
//
// A large indicator comes in pieces of a few megabytes, which end between entities. each may keep them, but must not
// use conn. Beyond one piece and the distinct names, all memory is conn's, so give it a limit and a folder to spill to.
func Stream(ctx context.Context, conn *duck.Conn, t *dataset.Table, path string, each func(Data) error) error {
	layout, err := indicator.LayoutOf(t)
	if err != nil {
		return err
	}
	s := &sorter{conn: conn, table: t, layout: layout, file: duck.ReadParquet(path)}
	s.rows = s.file
	return s.stream(ctx, each)
}

func (s *sorter) stream(ctx context.Context, each func(Data) error) error {
	t, layout, conn := s.table, s.layout, s.conn
	defer s.clear(ctx)
	if err := s.readNames(ctx); err != nil {
		return fmt.Errorf("reading the key of table %s: %w", t.Name, err)
	}
	c := &cutter{table: t.Name, layout: layout, names: s.names, each: each}
	for left, width := layout.Values, columnsPerSort; len(left) > 0; {
		width = min(width, len(left))
		columns, err := s.sort(ctx, left[:width])
		if duck.IsOutOfMemory(err) && width > 1 { // Their texts are long.
			width /= 2
			continue
		}
		left = left[width:]
		if err != nil {
			return fmt.Errorf("reading table %s: %w", t.Name, err)
		}
		for _, column := range columns {
			if err := c.cut(ctx, conn, column); err != nil {
				return err
			}
		}
	}
	return nil
}
