package obs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/etl/etl/internal/sdmx/period"
)

const (
	// A merge holds one short batch of each run, so these two bound its memory.
	runBatchRows = 1 << 10
	maxRuns      = 512
)

// run is a range of batches whose rows are in order.
type run struct{ from, to int }

// sorter orders rows by series, period and place in the message: each batch by
// counting sorts over its dictionaries, then all of them by merging.
type sorter struct {
	columns []Column
	key     []int // the dimensions, then time
	starts  map[string]int64

	out   *Builder
	runs  []run
	part  Batch
	moved *[1 << 16]uint16 // where gather put each entry
}

func newSorter(columns []Column) *sorter {
	s := &sorter{columns: columns, starts: map[string]int64{}, moved: new([1 << 16]uint16)}
	s.part.Columns = make([]Vector, len(columns))
	for _, role := range [...]Role{Dimension, Time} {
		for i, c := range columns {
			if c.Role == role {
				s.key = append(s.key, i)
			}
		}
	}
	s.startPass()
	return s
}

func (s *sorter) startPass() {
	s.out, s.runs = NewBuilder(s.columns...), nil
	s.out.maxRows = runBatchRows
}

// appendKey appends the bytes by which a value sorts. Text that is no period comes last.
func (s *sorter) appendKey(dst []byte, column int, text []byte) []byte {
	if s.columns[column].Role == Time {
		start, known := s.starts[string(text)]
		if !known {
			start = math.MaxInt64
			if p, ok := period.Parse(string(text)); ok {
				start = p.Start.Unix()
			}
			if len(s.starts) == 1<<17 {
				clear(s.starts)
			}
			s.starts[string(text)] = start
		}
		dst = binary.BigEndian.AppendUint64(dst, uint64(start)^1<<63)
	}
	return append(append(dst, text...), 0)
}

// ranks returns each entry's place among the distinct texts of a vector.
func (s *sorter) ranks(column int, v *Vector) []int32 {
	var keys Vector
	keys.ends = append(keys.ends, 0)
	entries := make([]int, v.Entries())
	for e := range entries {
		keys.data = s.appendKey(keys.data, column, v.Entry(e))
		keys.ends, entries[e] = append(keys.ends, uint32(len(keys.data))), e
	}
	slices.SortFunc(entries, func(a, b int) int { return bytes.Compare(keys.Entry(a), keys.Entry(b)) })
	ranks := make([]int32, len(entries))
	for i := 1; i < len(entries); i++ {
		ranks[entries[i]] = ranks[entries[i-1]]
		if !bytes.Equal(keys.Entry(entries[i]), keys.Entry(entries[i-1])) {
			ranks[entries[i]]++
		}
	}
	return ranks
}

// add makes a run of these rows of a batch, which starts at row first of its message.
func (s *sorter) add(b *Batch, rows []uint16, first int64) {
	next := make([]uint16, len(rows))
	for _, column := range slices.Backward(s.key) {
		v := &b.Columns[column]
		ranks, at := s.ranks(column, v), make([]int32, v.Entries()+1)
		for _, row := range rows {
			at[ranks[v.Index[row]]+1]++
		}
		if slices.Contains(at, int32(len(rows))) {
			continue // one value throughout
		}
		for i := 1; i < len(at); i++ {
			at[i] += at[i-1]
		}
		for _, row := range rows {
			rank := ranks[v.Index[row]]
			next[at[rank]] = row
			at[rank]++
		}
		rows, next = next, rows
	}
	part := &s.part
	for some := range slices.Chunk(rows, runBatchRows) {
		part.Len, part.Actions, part.order = len(some), part.Actions[:0], part.order[:0]
		for _, row := range some {
			part.Actions, part.order = append(part.Actions, b.Actions[row]), append(part.order, uint32(first)+uint32(row))
		}
		for column := range b.Columns {
			s.gather(&part.Columns[column], &b.Columns[column], some)
		}
		s.out.fail(s.out.table.spool.store(part))
	}
	s.endRun()
}

// gather makes a vector of some rows of another, with only the entries that they use.
func (s *sorter) gather(to, from *Vector, rows []uint16) {
	to.reset()
	to.Index = slices.Grow(to.Index, len(rows))[:len(rows)]
	moved := s.moved
	for i, row := range rows {
		entry := from.Index[row]
		if entry != 0 && moved[entry] == 0 {
			moved[entry] = to.add(from.Entry(int(entry)))
		}
		to.Index[i] = moved[entry]
	}
	for _, row := range rows {
		moved[from.Index[row]] = 0
	}
}

func (s *sorter) emit(c *cursor) {
	s.out.copyRow(&c.batch, c.row, -1)
	s.out.batch.order = append(s.out.batch.order, c.order())
	s.out.Emit(c.batch.Actions[c.row])
}

func (s *sorter) endRun() {
	s.out.flush()
	r := run{to: s.out.table.Batches()}
	if len(s.runs) > 0 {
		r.from = s.runs[len(s.runs)-1].to
	}
	if r.from < r.to {
		s.runs = append(s.runs, r)
	}
}

// each visits every row in order, merging at most fanIn runs at a time.
func (s *sorter) each(ctx context.Context, fanIn int, visit func(*cursor)) error {
	runs := s.runs
	t, err := s.out.Table()
	if err != nil {
		return err
	}
	defer t.Close()
	if len(runs) <= fanIn {
		return s.merge(ctx, t, runs, visit)
	}
	s.startPass()
	for some := range slices.Chunk(runs, fanIn) {
		s.out.fail(s.merge(ctx, t, some, s.emit))
		s.endRun()
	}
	t.Close()
	return s.each(ctx, fanIn, visit)
}

// cursor is a place in a run.
type cursor struct {
	run
	batch Batch
	row   int
	key   []byte
	ends  []int // of each column's part of key
}

func (c *cursor) order() uint32 { return c.batch.order[c.row] }

func (s *sorter) advance(t *Table, c *cursor) (more bool, err error) {
	same := 0
	c.row++
	if c.row >= c.batch.Len {
		if c.from == c.to {
			return false, nil
		}
		if err := t.Load(c.from, &c.batch); err != nil {
			return false, err
		}
		c.from, c.row = c.from+1, 0
	} else {
		for ; same < len(s.key); same++ {
			if index := c.batch.Columns[s.key[same]].Index; index[c.row] != index[c.row-1] {
				break
			}
		}
	}
	c.ends = c.ends[:same+1]
	c.key = c.key[:c.ends[same]]
	for _, column := range s.key[same:] {
		c.key = s.appendKey(c.key, column, c.batch.Value(column, c.row))
		c.ends = append(c.ends, len(c.key))
	}
	return true, nil
}

func (s *sorter) merge(ctx context.Context, t *Table, runs []run, visit func(*cursor)) error {
	var queue []*cursor
	for _, r := range runs {
		c := &cursor{run: r, ends: []int{0}}
		if _, err := s.advance(t, c); err != nil {
			return err
		}
		queue = append(queue, c)
	}
	slices.SortFunc(queue, compareCursors)
	for len(queue) > 0 {
		c := queue[0]
		if c.row == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		visit(c)
		switch more, err := s.advance(t, c); {
		case err != nil:
			return err
		case !more:
			queue = queue[1:]
		case len(queue) > 1 && compareCursors(c, queue[1]) > 0: // Usually one run stays ahead for a whole series.
			at, _ := slices.BinarySearchFunc(queue[1:], c, compareCursors)
			copy(queue, queue[1:at+1])
			queue[at] = c
		}
	}
	return nil
}

func compareCursors(a, b *cursor) int {
	if by := bytes.Compare(a.key, b.key); by != 0 {
		return by
	}
	return cmp.Compare(a.order(), b.order())
}
