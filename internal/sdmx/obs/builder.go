package obs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

const (
	// MaxColumns is the most components that a message may have.
	MaxColumns = 4096
	// MaxRows is the most observations that a message may have.
	MaxRows = math.MaxUint32

	batchRows  = 1 << 15
	batchCells = 1 << 20
	batchBytes = 4 << 20
	cacheSize  = 1 << 12
)

// ErrEncoding means that a value is not text.
var ErrEncoding = errors.New("the text is not UTF-8; save the file as UTF-8, or ask the provider for XML")

// Builder makes a Table. It holds a current row, whose values stay until they
// are set again or restored, so that a series states its own only once.
// After an error it does nothing more; Err and Table return it.
type Builder struct {
	Columns []Column

	table   *Table
	ids     map[string]int
	batch   Batch
	spare   Vector
	current []uint16
	caches  []*[cacheSize]uint16 // by hash, an entry that may hold the same text
	undo    []change
	added   int // bytes of text since the batch began
	maxRows int
	err     error

	groupBytes budget
	deleted    bool
}

type change struct {
	column int
	entry  uint16
}

// NewBuilder starts a table with these columns.
func NewBuilder(columns ...Column) *Builder {
	b := &Builder{table: &Table{spool: &spool{}}, ids: map[string]int{}, maxRows: batchRows}
	for _, c := range columns {
		b.add(c)
	}
	return b
}

// Err returns the first error.
func (b *Builder) Err() error { return b.err }

func (b *Builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// Rows counts the rows so far.
func (b *Builder) Rows() int64 { return b.table.Rows }

// Column returns the place of a column, adding it as an inherited attribute if it is new.
func (b *Builder) Column(id []byte) int {
	if column, known := b.ids[string(id)]; known {
		return column
	}
	if len(b.Columns) == MaxColumns {
		b.fail(fmt.Errorf("the message has more components than the limit of %d", MaxColumns))
		return 0
	}
	if !isText(id) {
		b.fail(ErrEncoding)
	}
	return b.add(Column{ID: string(id), Role: Attribute, Inherited: true})
}

func (b *Builder) add(c Column) int {
	b.ids[c.ID] = len(b.Columns)
	b.Columns = append(b.Columns, c)
	b.batch.Columns = append(b.batch.Columns, Vector{Index: make([]uint16, b.batch.Len), ends: []uint32{0, 0}})
	b.current = append(b.current, 0)
	b.caches = append(b.caches, new([cacheSize]uint16))
	return len(b.Columns) - 1
}

// Get returns a value of the current row, valid until the next change.
func (b *Builder) Get(column int) []byte {
	return b.batch.Columns[column].Entry(int(b.current[column]))
}

// Set changes a value of the current row.
func (b *Builder) Set(column int, text []byte) {
	if len(text) == 0 {
		b.current[column] = 0
		return
	}
	v := &b.batch.Columns[column]
	if bytes.Equal(v.Entry(int(b.current[column])), text) {
		return
	}
	cached := &b.caches[column][xxh3.Hash(text)%cacheSize]
	if int(*cached) >= v.Entries() || !bytes.Equal(v.Entry(int(*cached)), text) {
		if v.Entries() > math.MaxUint16 || b.added > batchBytes {
			b.flush()
		}
		*cached = v.add(text)
		b.added += len(text)
	}
	b.current[column] = *cached
}

// Mark opens a scope, such as a series.
func (b *Builder) Mark() int { return len(b.undo) }

// Push is Set until the scope is restored. An empty text changes nothing.
func (b *Builder) Push(column int, text []byte) {
	if len(text) == 0 {
		return
	}
	if len(b.undo) == 4*MaxColumns {
		b.fail(fmt.Errorf("one observation has more values than the limit of %d", 4*MaxColumns))
		return
	}
	b.undo = append(b.undo, change{column, b.current[column]})
	b.Set(column, text)
}

// Restore undoes each Push since mark.
func (b *Builder) Restore(mark int) {
	for i := len(b.undo) - 1; i >= mark; i-- {
		b.current[b.undo[i].column] = b.undo[i].entry
	}
	b.undo = b.undo[:mark]
}

// Emit adds the current row to the table.
func (b *Builder) Emit(action Action) {
	for column, entry := range b.current {
		v := &b.batch.Columns[column]
		v.Index = append(v.Index, entry)
	}
	b.batch.Actions = append(b.batch.Actions, action)
	b.table.HasActions = b.table.HasActions || action != 0
	b.deleted = b.deleted || action.Deletes()
	b.table.Rows++
	b.batch.Len++
	if b.batch.Len >= b.maxRows || b.batch.Len*len(b.current) >= batchCells {
		b.flush()
	}
}

// copyRow makes a row of from the current row. If the current row is already a copy
// of another row of from, pass that row as held, and only the differences are set. Otherwise pass -1.
func (b *Builder) copyRow(from *Batch, row, held int) {
	for column := range from.Columns {
		if v := &from.Columns[column]; held < 0 || v.Index[row] != v.Index[held] {
			b.Set(column, v.Entry(int(v.Index[row])))
		}
	}
}

// Append adds all rows of another table, without their actions. Columns are matched by id.
func (b *Builder) Append(ctx context.Context, t *Table) error {
	clear(b.current)
	places := make([]int, len(t.Columns))
	for i, c := range t.Columns {
		places[i] = b.Column([]byte(c.ID))
		b.Columns[places[i]].Role = c.Role
	}
	return t.Each(ctx, func(from *Batch) error {
		for row := range from.Len {
			for column, place := range places {
				if v := &from.Columns[column]; row == 0 || v.Index[row] != v.Index[row-1] {
					b.Set(place, v.Entry(int(v.Index[row])))
				}
			}
			b.Emit(0)
		}
		return b.err
	})
}

// isText also refuses zero bytes, which end the parts of a sort key.
func isText(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

// flush stores the batch, and carries the texts still in use over to the next.
func (b *Builder) flush() {
	for _, v := range b.batch.Columns {
		if !isText(v.data) {
			b.fail(ErrEncoding)
		}
	}
	if b.table.Rows > MaxRows {
		b.fail(fmt.Errorf("the message has more observations than the limit of %d", int64(MaxRows)))
	}
	if b.batch.Len > 0 && b.err == nil {
		b.fail(b.table.spool.store(&b.batch))
	}
	for column := range b.batch.Columns {
		old := &b.batch.Columns[column]
		b.spare.reset()
		carry := func(entry *uint16) {
			if *entry != 0 {
				*entry = b.spare.add(old.Entry(int(*entry)))
			}
		}
		carry(&b.current[column])
		for i := range b.undo {
			if b.undo[i].column == column {
				carry(&b.undo[i].entry)
			}
		}
		old.Index, old.data, old.ends = old.Index[:0], append(old.data[:0], b.spare.data...), append(old.ends[:0], b.spare.ends...)
	}
	b.batch.Len, b.batch.Actions, b.batch.order, b.added = 0, b.batch.Actions[:0], b.batch.order[:0], 0
}

// Discard frees what a builder holds that will make no table.
func (b *Builder) Discard() { b.table.Close() }

// Table ends the building.
func (b *Builder) Table() (*Table, error) {
	b.flush()
	if b.err != nil {
		b.Discard()
		return nil, b.err
	}
	t := b.table
	t.Columns, t.spool.buf = b.Columns, nil
	for column := range t.Columns {
		t.layout = append(t.layout, column)
	}
	return t, nil
}
