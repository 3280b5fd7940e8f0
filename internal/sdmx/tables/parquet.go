package tables

import (
	"context"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/sdmx/obs"
)

const (
	groupBatches = 4 // in one row group
	maxWorkers   = 4 // each holds a row group in memory
)

// ordered is a group whose fields keep their order; parquet.Group sorts them.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

func (t *Table) schema() *parquet.Schema {
	root := ordered{Group: parquet.Group{}}
	for _, c := range t.Columns {
		node := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
		switch c.Type {
		case Number:
			node = parquet.Leaf(parquet.DoubleType)
		case Date:
			node = parquet.Encoded(parquet.Date(), &parquet.RLEDictionary)
		}
		root.Group[c.Name] = parquet.Optional(node)
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()[0])
	}
	return parquet.NewSchema("observations", root)
}

// WriteParquet writes the table. The same rows give the same bytes on any number of cores.
func (t *Table) WriteParquet(ctx context.Context, out io.Writer) error {
	w := parquet.NewWriter(out, t.schema(),
		parquet.Compression(&parquet.Snappy), parquet.CreatedBy("etl", "1", ""), parquet.DataPageVersion(1))
	groups := (t.rows.Batches() + groupBatches - 1) / groupBatches
	workers := min(parallel.Cores(), maxWorkers, groups)
	// The workers take the row groups in turn, and pass on the right to commit.
	encoders := make([]*encoder, workers)
	for i := range encoders {
		encoders[i] = &encoder{t: t, group: w.BeginRowGroup(), turn: make(chan struct{}, 1)}
	}
	err := parallel.For(ctx, workers, workers, func(ctx context.Context, i int) error {
		e := encoders[i]
		for g := i; g < groups; g += workers {
			if err := e.encode(g*groupBatches, min((g+1)*groupBatches, t.rows.Batches())); err != nil {
				return err
			}
			if g > 0 {
				select {
				case <-e.turn:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			if _, err := e.group.Commit(); err != nil {
				return err
			}
			encoders[(i+1)%workers].turn <- struct{}{}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.Close()
}

// encoder fills one row group at a time.
type encoder struct {
	t       *Table
	group   *parquet.ConcurrentRowGroupWriter
	turn    chan struct{}
	batch   obs.Batch
	vector  vector
	entries []parquet.Value
	values  []parquet.Value
}

func (e *encoder) encode(from, to int) error {
	writers := e.group.ColumnWriters()
	for i := from; i < to; i++ {
		if err := e.t.rows.Load(i, &e.batch); err != nil {
			return err
		}
		for column, w := range writers {
			if err := e.column(column, w); err != nil {
				return err
			}
		}
	}
	return e.group.Flush()
}

func (e *encoder) column(column int, w *parquet.ColumnWriter) error {
	c := e.t.Columns[column]
	c.fill(&e.batch, &e.vector)
	e.entries = e.entries[:0]
	for _, v := range e.vector.values {
		var entry parquet.Value
		switch {
		case len(v.text) == 0:
		case c.Type == Number:
			entry = parquet.DoubleValue(v.number).Level(0, 1, column)
		case c.Type == Date:
			entry = parquet.Int32Value(int32(v.number)).Level(0, 1, column)
		default:
			entry = parquet.ByteArrayValue(v.text).Level(0, 1, column)
		}
		e.entries = append(e.entries, entry)
	}
	for index := range slices.Chunk(e.vector.index, 1024) {
		e.values = slices.Grow(e.values[:0], len(index))[:len(index)]
		for row, entry := range index {
			e.values[row] = e.entries[entry]
		}
		if _, err := w.WriteRowValues(e.values); err != nil {
			return err
		}
	}
	return nil
}
