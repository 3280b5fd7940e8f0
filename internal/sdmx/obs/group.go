package obs

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sort"
)

// MaxGroupBytes bounds the groups and partial deletions of a message, which are held in memory.
const MaxGroupBytes = 1 << 30

// maxShapes bounds the sets of dimensions that groups name, since each row is looked up in each.
const maxShapes = 1000

type cell struct {
	column int
	text   []byte
}

// group is a statement about every observation with some key values.
type group struct {
	cells   []cell // key values and attributes
	dataset int
	order   int64 // the rows before it
	inherit bool  // its data set's observations take its attributes
	revises bool  // so do those stated earlier, when actions are applied
	deletes bool
}

// budget counts the bytes of the groups that are held in memory.
type budget int

func (b *budget) spend(g group) error {
	*b += 64
	for _, c := range g.cells {
		*b += budget(32 + len(c.text))
	}
	if *b > MaxGroupBytes {
		return fmt.Errorf("the message's groups and partial deletions take more than the limit of %d MB", MaxGroupBytes>>20)
	}
	return nil
}

// StartDataSet begins a data set, within which groups apply.
func (b *Builder) StartDataSet() { b.table.datasets = append(b.table.datasets, b.table.Rows) }

// Group records the values pushed since mark as a partial key and attributes,
// for the observations of this data set before and after it.
func (b *Builder) Group(mark int) { b.group(mark, true) }

// Revise is Group for a series: its attributes reach only the observations of
// earlier data sets, and only when actions are applied.
func (b *Builder) Revise(mark int) { b.group(mark, false) }

func (b *Builder) group(mark int, inherit bool) {
	t := b.table
	g := group{dataset: len(t.datasets), order: t.Rows, inherit: inherit, revises: len(t.datasets) > 1 || b.deleted}
	if !g.inherit && !g.revises || mark == len(b.undo) {
		return
	}
	if len(t.datasets) > 1 {
		g.order = t.datasets[len(t.datasets)-1]
	}
	if column, named := b.ids[StructureID]; named {
		g.cells = append(g.cells, cell{column, bytes.Clone(b.Get(column))})
	}
	for _, c := range b.undo[mark:] {
		g.cells = append(g.cells, cell{c.column, bytes.Clone(b.Get(c.column))})
	}
	b.fail(b.groupBytes.spend(g))
	if b.err == nil {
		t.groups = append(t.groups, g)
	}
}

// matcher finds the groups that an observation belongs to.
type matcher struct {
	shapes []*shape // the most specific first
	key    []byte
	found  []*group
}

// shape holds the groups whose keys name the same columns.
type shape struct {
	columns []int
	groups  map[string][]*group
}

// add files g under its key, and leaves it with its other cells.
func (m *matcher) add(g group, roles []Column) error {
	cells := slices.SortedStableFunc(slices.Values(g.cells), func(a, b cell) int { return a.column - b.column })
	var columns []int
	m.key, g.cells = m.key[:0], nil
	for _, c := range cells {
		if roles[c.column].isKey() {
			columns, m.key = append(columns, c.column), append(append(m.key, c.text...), 0)
		} else if roles[c.column].Role != Extra {
			g.cells = append(g.cells, c)
		}
	}
	if len(g.cells) == 0 && !g.deletes {
		return nil
	}
	at := slices.IndexFunc(m.shapes, func(s *shape) bool { return slices.Equal(s.columns, columns) })
	if at < 0 {
		if len(m.shapes) == maxShapes {
			return fmt.Errorf("groups and partial deletions name more sets of dimensions than the limit of %d", maxShapes)
		}
		at = sort.Search(len(m.shapes), func(i int) bool { return len(m.shapes[i].columns) < len(columns) })
		m.shapes = slices.Insert(m.shapes, at, &shape{columns, map[string][]*group{}})
	}
	m.shapes[at].groups[string(m.key)] = append(m.shapes[at].groups[string(m.key)], &g)
	return nil
}

// match returns the groups of a row: the most specific first, and of those the latest.
func (m *matcher) match(b *Batch, row int) []*group {
	m.found = m.found[:0]
	for _, s := range m.shapes {
		m.key = m.key[:0]
		for _, column := range s.columns {
			m.key = append(append(m.key, b.Value(column, row)...), 0)
		}
		for _, g := range slices.Backward(s.groups[string(m.key)]) {
			m.found = append(m.found, g)
		}
	}
	return m.found
}

// Inherit gives each observation the attributes of its groups. It comes after
// Arrange, since only the columns' roles tell a group's key from its attributes.
func (t *Table) Inherit(ctx context.Context) error {
	if !slices.ContainsFunc(t.groups, func(g group) bool { return g.inherit }) {
		return nil
	}
	columns, err := t.groupKeys(ctx)
	if err != nil {
		return err
	}
	matchers := make([]matcher, len(t.datasets)+1)
	out, dataset := NewBuilder(t.Columns...), 0
	for _, g := range t.groups {
		if g.inherit && out.err == nil {
			out.fail(matchers[g.dataset].add(g, columns))
		}
	}
	err = t.Each(ctx, func(b *Batch) error {
		for row, action := range b.Actions {
			for dataset < len(t.datasets) && t.datasets[dataset] <= out.Rows() {
				dataset++
			}
			out.copyRow(b, row, -1)
			for _, g := range matchers[dataset].match(b, row) {
				for _, c := range g.cells {
					if len(out.Get(c.column)) == 0 && !action.Deletes() {
						out.Set(c.column, c.text)
					}
				}
			}
			out.Emit(action)
		}
		return out.Err()
	})
	out.fail(err)
	whole, err := out.Table()
	if err != nil {
		return err
	}
	t.spool.close()
	t.spool, t.layout = whole.spool, whole.layout
	t.groups = slices.DeleteFunc(t.groups, func(g group) bool { return !g.revises })
	return nil
}

// groupKeys tells which columns can be part of a group's key. Where dimensions are
// guessed, a column that is empty in some observation must be an attribute after all.
func (t *Table) groupKeys(ctx context.Context) ([]Column, error) {
	columns := slices.Clone(t.Columns)
	if !t.Guessed {
		return columns, nil
	}
	return columns, t.Each(ctx, func(b *Batch) error {
		for column, c := range columns {
			for row, entry := range b.Columns[column].Index {
				if c.Role == Dimension && entry == 0 && !b.Actions[row].Deletes() {
					columns[column].Role = Attribute
				}
			}
		}
		return nil
	})
}
