package tabular

import (
	"context"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
)

// column is what is known of one column: first its shapes, then its type.
type column struct {
	name, heading string
	missing       []string
	dateLayout    string // for time.Parse, or excelDays
	seen          shape
	examples      [32]*example // a value of each shape
	optional      bool         // left out if it has no values
	hasFlags      bool         // read.flags takes them from its values

	// These are the one way in which all of its values are read.
	sqlType      string
	mark         byte // the decimal mark
	monthIsFirst bool

	// If the values can be read in two ways, these are the likelier one and whether the file shows it.
	remedy       change
	remedyIsSure bool
}

// example is a value and where it stands, for messages.
type example struct {
	row
	value string
}

func (c *column) example(of shape) *example {
	return c.examples[bits.TrailingZeros32(uint32(c.seen&of))]
}

func (c *column) shapeAt(r row, i int) shape {
	if i >= len(r.cells) {
		return blank
	}
	if r.storage(i) == asJSON {
		return nested
	}
	s := c.shapeOf(r.cells[i], c.seen&text != 0 && !c.hasFlags)
	if r.storage(i) == asNumber {
		if s&pointOrGroup != 0 {
			s |= fraction
		}
		s &^= pointOrGroup | pointMark
	}
	return s
}

// source is the rows that one file, member or sheet gives to a table, with
// their cells in the order of the table's columns.
type source struct {
	rows      rows
	pieces    []piece // the same rows, if they are records that can be read side by side
	origin    string  // the value of the source column
	delimiter byte
	header    *header // nil for records that name their own fields
	positions []int   // the table's column for each of the header's
	margins   margins
	align     func(row) (row, error) // puts a grid's cells in the table's columns

	// The first and last rows may be units or notes, so they are kept aside and compared with the rest.
	first *row
	last  []row // the last row, or the last run of rows with one value each
}

// tableScan is the first pass over a table, which finds its columns and their types.
type tableScan struct {
	label   string
	layout  readopts.Layout
	columns []*column
	index   map[string]int
	sources []*source
	fields  *fields // of the last JSON source
	count   int64

	typeGlobs []string // the keys of read.types that are globs
	flagged   []string // the columns that read.flags matches

	// onGrid, if set, gets each grid in place of the scan, for Propose to look at.
	onGrid func(grid)
}

func newTableScan(label string, l readopts.Layout) *tableScan {
	l.Types = maps.Clone(l.Types)
	return &tableScan{label: label, layout: l, index: map[string]int{}, typeGlobs: globsOf(l.Types)}
}

// column returns the position of a column, adding it if it is new.
func (s *tableScan) column(name string) int {
	if i, ok := s.index[name]; ok {
		return i
	}
	s.stateTypeByGlob(name)
	c := &column{name: name, hasFlags: slices.Contains(s.flagged, name), missing: s.layout.Missing}
	stated := sqlType(s.layout.Types[name])
	layout, _ := dateLayout(s.layout.DateFormat)
	// Any whole number fits a spreadsheet's days, so that format is only for columns that are called dates.
	mayBeDate := stated == "" && (layout != excelDays || namesDate(name))
	if stated == typeDate || stated == typeTimestamp || mayBeDate {
		c.dateLayout = layout
	}
	s.index[name] = len(s.columns)
	s.columns = append(s.columns, c)
	return len(s.columns) - 1
}

func namesDate(name string) bool { return slices.Contains(strings.Split(name, "_"), "date") }

// addGrid finds a grid's header and lines its columns up with the table's, by name.
func (s *tableScan) addGrid(g grid, origin string) (*source, error) {
	if s.onGrid != nil {
		s.onGrid(g)
		return &source{}, nil
	}
	found, err := g.header(s.layout)
	if err != nil {
		return nil, err
	}
	h := found
	var divider divider
	divider, h.cells = s.newDivider(found)
	divides := s.layout.Split != "" || len(s.layout.Flags) > 0
	src := &source{origin: origin, delimiter: g.delimiter, header: &h}
	names, inOrder := namer{}, true
	widen := func(width int) {
		for i := len(src.positions); i < width; i++ {
			heading := tidyAt(h.cells, i)
			position := i
			if heading == "" && divides {
				position = divider.position(i)
			}
			at := s.column(names.name(heading, position))
			s.columns[at].heading = heading
			s.columns[at].optional = heading == "" && h.end > 0
			src.positions = append(src.positions, at)
			inOrder = inOrder && at == i
		}
	}
	widen(len(h.cells))
	src.align = func(r row) (row, error) {
		if divides {
			divided, err := divider.divide(r)
			if err != nil {
				return r, err
			}
			r = divided
		}
		if inOrder && len(r.cells) <= len(src.positions) {
			return r, nil
		}
		cells, stored := make([]string, len(s.columns)), make([]storage, len(s.columns))
		for i, cell := range r.cells[:min(len(r.cells), len(src.positions))] {
			cells[src.positions[i]], stored[src.positions[i]] = cell, r.storage(i)
		}
		r.cells, r.stored = cells, stored
		return r, nil
	}
	added := len(h.cells) - len(found.cells)
	src.rows = func(yield func(row) error) error {
		var above row
		return g.body(found, s.layout, &src.margins, func(r row) error {
			widen(len(r.cells) + added)
			r, err := src.align(r)
			if err != nil {
				return err
			}
			if len(s.layout.Fill) > 0 {
				r = s.fill(r, above)
				above = r
			}
			return yield(r)
		})
	}
	if name := s.layout.Sections; name != "" {
		at := s.column(name)
		if slices.Contains(src.positions, at) {
			return nil, h.errorf("read.sections is %s, but the header has a column of that name; choose another", name)
		}
		src.rows = withSections(src.rows, at)
	}
	s.sources = append(s.sources, src)
	return src, nil
}

// fill gives a row the labels of the one above it, in the columns of read.fill where it has none.
func (s *tableScan) fill(r, above row) row {
	r = r.clone()
	for _, name := range s.layout.Fill {
		i, ok := s.index[name]
		if ok && tidyAt(r.cells, i) == "" {
			r.set(i, tidyAt(above.cells, i), above.storage(i))
		}
	}
	return r
}

// read scans every row of every source.
func (s *tableScan) read(ctx context.Context) error {
	for _, src := range s.sources {
		if src.pieces != nil {
			if err := s.scanPieces(ctx, src.pieces); err != nil {
				return err
			}
			continue
		}
		err := src.rows(func(r row) error {
			s.add(src, r)
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *tableScan) add(src *source, r row) {
	s.count++
	switch {
	case src.header == nil:
		s.addShapes(r)
	case src.first == nil:
		first := r
		src.first = &first
	case src.continuesNotes(r):
		src.last = append(src.last, r)
	default:
		s.addShapes(src.last...)
		src.last = append(src.last[:0], r)
	}
}

// continuesNotes reports whether r joins a run of rows that may be notes below the table.
func (src *source) continuesNotes(r row) bool {
	if len(src.last) == 0 || len(src.last) >= maxNotes {
		return false
	}
	return hasOneValue(r) && hasOneValue(src.last[0]) && (src.last[0].gap || !r.gap)
}

func hasOneValue(r row) bool {
	count := 0
	for _, cell := range r.cells {
		if cell != "" && tidy(cell) != "" {
			count++
			if count > 1 {
				return false
			}
		}
	}
	return true
}

// addShapes adds the shapes of rows to their columns.
func (s *tableScan) addShapes(rows ...row) {
	for _, r := range rows {
		for i, c := range s.columns {
			found := c.shapeAt(r, i)
			for fresh := found &^ c.seen &^ blank; fresh != 0; fresh &= fresh - 1 {
				c.examples[bits.TrailingZeros32(uint32(fresh))] = &example{row{in: r.in, at: r.at}, strings.Clone(r.cells[i])}
			}
			c.seen |= found
		}
	}
}
