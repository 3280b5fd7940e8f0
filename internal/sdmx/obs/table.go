// Package obs holds the observations of one message, whatever its format, in
// batches of dictionary-coded text that spill to a temporary file. Applying
// actions, sorting and hashing are written here, once, in bounded memory.
package obs

import (
	"context"
	"slices"
)

// The ids that the time dimension and the primary measure always have.
const (
	TimePeriod = "TIME_PERIOD"
	Value      = "OBS_VALUE"
	// StructureID is an Extra, but a Dimension in a message that mixes structures.
	StructureID = "STRUCTURE_ID"
)

// Role is what a column does. Columns are listed in this order.
type Role uint8

// The roles.
const (
	Dimension Role = iota
	Time
	Measure
	Attribute
	// Extra is no component: DATAFLOW, STRUCTURE, STRUCTURE_ID, LAST UPDATE, KEY
	// and other bookkeeping, which tables and hashes leave out.
	Extra
)

func (r Role) String() string {
	return [...]string{"dimension", "time", "measure", "attribute", "extra"}[r]
}

// Action is what a message says to do with a row: its letter in SDMX-CSV, or 0.
type Action byte

// The actions. All but Replace and the deletions merge.
const (
	Information Action = 'I'
	Append      Action = 'A'
	Merge       Action = 'M'
	Replace     Action = 'R'
	Delete      Action = 'D'
	// DeleteAbove is a deletion stated on a series, group or data set, and so no observation.
	DeleteAbove Action = 'd'
)

// Deletes tells whether a is one of the deletions.
func (a Action) Deletes() bool { return a == Delete || a == DeleteAbove }

func (a Action) String() string {
	switch a {
	case 0:
		return ""
	case DeleteAbove:
		return "D"
	}
	return string(rune(a))
}

// Column is one component, or a piece of bookkeeping.
type Column struct {
	ID   string
	Role Role
	// Inherited tells that no observation states it itself.
	Inherited bool
}

func (c Column) isKey() bool { return c.Role <= Time }

// Vector is one column of a batch. Equal indexes mean equal text, but the same
// text may have several indexes. An absent value is empty.
type Vector struct {
	Index []uint16 // by row
	data  []byte
	ends  []uint32 // entry i is data[ends[i]:ends[i+1]], and entry 0 is empty
}

// Entries counts the texts that Index may point to. Work done once for each
// entry costs far less than work done for each row.
func (v *Vector) Entries() int { return len(v.ends) - 1 }

// Entry returns the text with this index.
func (v *Vector) Entry(i int) []byte { return v.data[v.ends[i]:v.ends[i+1]] }

// EachText visits the entries that some row uses, but not the empty ones.
func (v *Vector) EachText(visit func([]byte)) {
	seen := make([]bool, v.Entries())
	for _, e := range v.Index {
		if !seen[e] && len(v.Entry(int(e))) > 0 {
			visit(v.Entry(int(e)))
		}
		seen[e] = true
	}
}

func (v *Vector) reset() {
	v.Index, v.data, v.ends = v.Index[:0], v.data[:0], append(v.ends[:0], 0, 0)
}

func (v *Vector) add(text []byte) uint16 {
	v.data = append(v.data, text...)
	v.ends = append(v.ends, uint32(len(v.data)))
	return uint16(len(v.ends) - 2)
}

// Batch is some consecutive rows. Its memory is reused for the next batch.
type Batch struct {
	Len     int
	Columns []Vector // as in Table.Columns
	Actions []Action // by row

	order  []uint32 // each row's place in the message, while sorting
	buf    []uint32
	stored []Vector
	zeros  []uint16
}

// Value returns the source text of one cell.
func (b *Batch) Value(column, row int) []byte {
	v := &b.Columns[column]
	return v.Entry(int(v.Index[row]))
}

// Table is a list of observations. It can be read many times, also at once.
type Table struct {
	Columns []Column
	Rows    int64
	// HasActions tells that the message states an action.
	HasActions bool
	// Guessed tells that nothing says which columns are dimensions, so that
	// every column that could be one has that role.
	Guessed bool

	spool    *spool
	layout   []int // where each column is stored; -1 for nowhere
	rewrites map[int]func(dst, text []byte) []byte
	groups   []group
	datasets []int64 // the first row of each
}

// Close frees the table's temporary file.
func (t *Table) Close() error { return t.spool.close() }

// Column returns the place of a column, or -1.
func (t *Table) Column(id string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.ID == id })
}

// Batches counts the table's batches.
func (t *Table) Batches() int { return len(t.spool.blocks) }

// BatchLen counts the rows of batch i.
func (t *Table) BatchLen(i int) int { return t.spool.blocks[i].rows }

// Load reads batch i into b.
func (t *Table) Load(i int, b *Batch) error {
	if err := t.spool.load(i, b); err != nil {
		return err
	}
	b.Columns = b.Columns[:0]
	for column, at := range t.layout {
		if at < 0 || at >= len(b.stored) {
			if len(b.zeros) < b.Len {
				b.zeros = make([]uint16, b.Len)
			}
			b.Columns = append(b.Columns, Vector{Index: b.zeros[:b.Len], ends: []uint32{0, 0}})
			continue
		}
		v := b.stored[at]
		if rewrite := t.rewrites[column]; rewrite != nil {
			v = Vector{Index: v.Index, ends: make([]uint32, 2, len(v.ends))}
			for e := 1; e < b.stored[at].Entries(); e++ {
				v.data = rewrite(v.data, b.stored[at].Entry(e))
				v.ends = append(v.ends, uint32(len(v.data)))
			}
		}
		b.Columns = append(b.Columns, v)
	}
	return nil
}

// Each calls visit with every batch in order.
func (t *Table) Each(ctx context.Context, visit func(*Batch) error) error {
	var b Batch
	for i := range t.Batches() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := t.Load(i, &b); err != nil {
			return err
		}
		if err := visit(&b); err != nil {
			return err
		}
	}
	return nil
}

// EachText calls visit with every text of a column at least once, in no order.
func (t *Table) EachText(ctx context.Context, column int, visit func(text []byte)) error {
	return t.Each(ctx, func(b *Batch) error {
		b.Columns[column].EachText(visit)
		return nil
	})
}

// Arrange gives the table new columns: column i is the former column from[i],
// or empty where that is -1. It comes before any Rewrite.
func (t *Table) Arrange(columns []Column, from []int) {
	layout := make([]int, len(from))
	for i, old := range from {
		layout[i] = -1
		if old >= 0 {
			layout[i] = t.layout[old]
		}
	}
	for _, g := range t.groups {
		for i := range g.cells {
			g.cells[i].column = slices.Index(from, g.cells[i].column)
		}
	}
	t.Columns, t.layout = columns, layout
}

// Rewrite replaces each text of a column with what rewrite appends to dst. It
// may be called once for a column, and rewrite from many goroutines.
func (t *Table) Rewrite(column int, rewrite func(dst, text []byte) []byte) {
	if t.rewrites == nil {
		t.rewrites = map[int]func(dst, text []byte) []byte{}
	}
	t.rewrites[column] = rewrite
	for _, g := range t.groups {
		for i, c := range g.cells {
			if c.column == column {
				g.cells[i].text = rewrite(nil, c.text)
			}
		}
	}
}
