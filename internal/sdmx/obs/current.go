package obs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrConflict means that a message gives one observation two values.
var ErrConflict = errors.New("the message does not say which value is right")

// Current applies the actions in order, and returns a new table with one row
// for each observation that is left, sorted by its dimensions (as bytes) and
// then by the start of its period. It fails with [ErrConflict] if a row gives
// an observation another value without saying that it revises it.
func (t *Table) Current(ctx context.Context) (current *Table, warnings []string, err error) {
	return t.current(ctx, maxRuns)
}

func (t *Table) current(ctx context.Context, fanIn int) (*Table, []string, error) {
	a := &applier{t: t, out: NewBuilder(t.Columns...)}
	for _, g := range t.groups {
		// A statement with no key is about its own data set's observations, and revises no earlier ones.
		isKey := func(c cell) bool { return a.isKey(c.column) && t.Columns[c.column].ID != StructureID }
		if g.revises && slices.ContainsFunc(g.cells, isKey) {
			a.out.fail(a.edits.add(g, t.Columns))
		}
	}
	s := newSorter(t.Columns)
	var first int64
	s.out.fail(t.Each(ctx, func(b *Batch) error {
		rows := make([]uint16, 0, b.Len)
		for row, action := range b.Actions {
			if !action.Deletes() || !a.addPartial(b, row, first+int64(row)) {
				rows = append(rows, uint16(row))
			}
		}
		s.add(b, rows, first)
		first += int64(b.Len)
		return cmp.Or(s.out.Err(), a.out.Err())
	}))
	a.out.fail(s.each(ctx, fanIn, a.apply))
	a.finish()
	if a.conflicts > 0 {
		a.out.fail(fmt.Errorf("%s (rows like this: %d), and %w; leave that series out of the key, or tell the provider. "+
			"'etl sdmx read' lists every row", a.conflict, a.conflicts, ErrConflict))
	}
	current, err := a.out.Table()
	if err != nil {
		return nil, nil, err
	}
	current.Guessed = t.Guessed
	var warnings []string
	if t.Guessed && (a.deletions || len(t.datasets) > 1) {
		warnings = append(warnings, "revisions were matched without a data structure, on every column that could be a dimension; "+
			"give the structure to be sure")
	}
	return current, warnings, nil
}

// applier folds the statements about one observation, which arrive together
// and in order, into the current row of out.
type applier struct {
	t         *Table
	out       *Builder
	edits     matcher
	editBytes budget

	started, exists bool
	key             []byte
	pending         []*group
	copied          *cursor // whose previous row out still holds unchanged

	deletions bool
	conflicts int
	conflict  string
}

func (a *applier) isKey(column int) bool { return a.t.Columns[column].isKey() }

// deletion returns a deleting row's key values and the values that it names.
func (a *applier) deletion(b *Batch, row int) (g group, partial bool) {
	g.deletes = true
	for column, c := range a.t.Columns {
		text := b.Value(column, row)
		switch {
		case len(text) == 0:
			partial = partial || c.isKey()
		case c.Role == Extra, !c.isKey() && c.Inherited && b.Actions[row] != DeleteAbove:
		default:
			g.cells = append(g.cells, cell{column, bytes.Clone(text)})
		}
	}
	return g, partial
}

// addPartial keeps a deletion with blank dimensions, which has no one place in the order.
func (a *applier) addPartial(b *Batch, row int, order int64) bool {
	a.deletions = true
	g, partial := a.deletion(b, row)
	if !partial {
		return false
	}
	g.order = order
	a.out.fail(a.editBytes.spend(g))
	a.out.fail(a.edits.add(g, a.t.Columns))
	return true
}

func (a *applier) apply(c *cursor) {
	b, row := &c.batch, c.row
	if !a.started || !bytes.Equal(a.key, c.key) {
		a.finish()
		a.started, a.key = true, append(a.key[:0], c.key...)
		a.pending = a.edits.match(b, row)
		if len(a.pending) > 1 {
			slices.Reverse(a.pending)
			slices.SortStableFunc(a.pending, func(x, y *group) int { return cmp.Compare(x.order, y.order) })
		}
	}
	for len(a.pending) > 0 && a.pending[0].order <= int64(c.order()) {
		a.edit(a.pending[0])
		a.pending = a.pending[1:]
	}
	switch action := b.Actions[row]; {
	case action.Deletes():
		g, _ := a.deletion(b, row)
		g.cells = slices.DeleteFunc(g.cells, func(c cell) bool { return a.isKey(c.column) })
		a.edit(&g)
	case !a.exists:
		if a.copied == c {
			a.out.copyRow(b, row, row-1)
		} else {
			a.out.copyRow(b, row, -1)
		}
		a.exists, a.copied = true, c
	default:
		a.copied = nil
		if action == 0 || action == Information {
			a.noteConflict(b, row)
		}
		for column, c := range a.t.Columns {
			if text := b.Value(column, row); len(text) > 0 || action == Replace && !c.Inherited {
				a.out.Set(column, text)
			}
		}
	}
}

func (a *applier) edit(g *group) {
	a.copied = nil
	if g.deletes && len(g.cells) == 0 {
		a.exists = false
	}
	for _, c := range g.cells {
		if g.deletes {
			c.text = nil
		}
		a.out.Set(c.column, c.text)
	}
}

func (a *applier) finish() {
	for _, g := range a.pending {
		a.edit(g)
	}
	if a.exists {
		a.out.Emit(0)
	}
	a.exists, a.pending = false, nil
}

func (a *applier) noteConflict(b *Batch, row int) {
	for column, c := range a.t.Columns {
		old, text := a.out.Get(column), b.Value(column, row)
		if c.Role != Measure || len(old) == 0 || len(text) == 0 || sameValue(old, text) {
			continue
		}
		a.conflicts++
		if a.conflicts == 1 {
			var key []string
			for column := range a.t.Columns {
				if a.isKey(column) {
					key = append(key, string(b.Value(column, row)))
				}
			}
			a.conflict = fmt.Sprintf("the observation %.200q is both %.40q and %.40q", strings.Join(key, "."), old, text)
		}
		return
	}
}

func sameValue(a, b []byte) bool {
	x, isNumber := Number(a)
	y, alsoNumber := Number(b)
	return bytes.Equal(a, b) || isNumber && alsoNumber && x == y || Missing(a) && Missing(b)
}
