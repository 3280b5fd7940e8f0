package tabular

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
)

// guessRows sets the keys that say where the table is, unless a person has.
func (o *opener) guessRows(ctx context.Context, parts []part, t *trial) (*sketch, error) {
	var grids []grid
	s := newTableScan(o.Label, t.layout)
	s.onGrid = func(g grid) { grids = append(grids, g) }
	if err := o.addParts(ctx, s, parts[:1]); err != nil || len(grids) == 0 {
		return nil, err
	}
	g, l := grids[0], &t.layout
	rows, err := g.ends(*l)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	all := &sketch{rows: rows}
	if t.hasRows {
		return all, nil
	}
	if l.Comment == "" && l.Header == nil && countComments(rows) > 0 {
		l.Comment = "#"
		return o.guessRows(ctx, parts, t) // Without them, the delimiter may be another.
	}
	t.hasRows = true
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.isComment(*l) })
	k := newSketch(rows, g.delimiter != 0)
	e, found := k.find()
	if !found {
		return all, nil
	}
	isStated := l.Header != nil || l.HeaderRows > 0 || l.Range != ""
	if l.Sections == "" && !isStated {
		l.Sections = k.findSections(&e)
	}
	if !isStated {
		k.stateHeader(g, e, l)
	}
	if e.isUnsure && !isStated {
		t.questions = append(slices.Clone(t.questions), rows[e.bottom].errorf(
			"%s could be the header, or data below an earlier one. Say which with read.header", rows[e.bottom].excerpt()))
	}
	switch {
	case e.next > 0 && !isStated && l.Footer == nil:
		l.Range = fmt.Sprintf("%d:%d", rows[e.first].at, rows[e.last].at)
		l.Header = new(0)
		if e.top >= 0 {
			l.Header = &rows[e.top].at
		}
		t.questions = append(slices.Clone(t.questions), rows[e.next].errorf(
			"another table starts here. Choose one with read.range and read.header, or list several under read.tables"))
	case e.next == 0 && l.Footer == nil && e.last < len(rows)-1:
		l.Footer = new(len(rows) - 1 - e.last)
	}
	if l.Fill == nil && k.hasSparseLabels(e) {
		t.sparse = &k.left
	}
	if e.top >= 0 && e.top == e.bottom && g.delimiter != ',' && l.Split == "" && joinsColumns(rows[e.top], rows[e.first:e.last+1]) {
		l.Split = ","
	}
	return all, nil
}

// ends returns the first and the last rows that have a value, comments included.
func (g grid) ends(l readopts.Layout) (rows []row, err error) {
	a, _ := parseRange(l.Range)
	comments := 0
	err = g.within(area{0, a.bottom, a.left, a.right}, readopts.Layout{}, &margins{}, func(r row) error {
		if len(rows) == comments && comments < 10*sketchRows && r.isComment(l) {
			comments++
		}
		if len(rows) == comments+3*sketchRows {
			rows = slices.Delete(rows, comments+sketchRows, comments+2*sketchRows)
		}
		rows = append(rows, r)
		return nil
	})
	return rows, err
}

// countComments returns how many rows at the start begin with #, if no row of data does.
// A header can begin with it too, and then has as many values as the row below it.
func countComments(rows []row) int {
	isComment := func(r row) bool { return r.isComment(readopts.Layout{Comment: "#"}) }
	n := slices.IndexFunc(rows, func(r row) bool { return !isComment(r) })
	switch {
	case n < 0:
		return len(rows)
	case n == 0:
		return 0
	}
	hasDataFields := func(r row) bool { return isComment(r) && !hasOneValue(r) && r.fields == rows[n].fields }
	hasOwnHeader := !slices.ContainsFunc(rows[n].cells, func(cell string) bool { return kindOf(cell) == numberCell })
	if slices.ContainsFunc(rows[n:], hasDataFields) || hasDataFields(rows[n-1]) && !hasOwnHeader {
		return 0
	}
	return n
}

// stateHeader writes down what the reader would not find by itself. A header that it does
// find is left to it, so that a producer may add a line to the title.
func (k *sketch) stateHeader(g grid, e extent, l *readopts.Layout) {
	first := k.rows[e.first].at
	if e.top < 0 {
		l.Header = new(0)
		if e.first > 0 {
			l.Range = fmt.Sprintf("%d:", first)
		}
		return
	}
	top := k.rows[e.top].at
	h, err := g.header(*l)
	isPlain := e.top == e.bottom && e.first == e.bottom+1
	named, used := k.named(e.top)
	hasNames := named == used || named == used-1 && k.kind(e.top, k.left) == emptyCell
	looksLikeData := slices.ContainsFunc(k.rows[e.top].cells, func(cell string) bool {
		return tidy(cell) != "" && valueShape(tidy(cell))&(numbers|dates)&^year != 0
	})
	if err == nil && h.at == top && isPlain && hasNames && !looksLikeData {
		return
	}
	l.Header = &top
	if e.bottom > e.top {
		l.HeaderRows = k.rows[e.bottom].at - top + 1
	}
	if e.first > e.bottom+1 {
		l.Range = fmt.Sprintf("%d:", first)
	}
}

// joinsColumns reports whether the first column is several, as in "unit,geo\time".
func joinsColumns(header row, data []row) bool {
	heading := tidyAt(header.cells, 0)
	commas := strings.Count(heading, ",")
	differs := func(r row) bool { return strings.Count(tidyAt(r.cells, 0), ",") != commas }
	isJoined := commas > 0 && !strings.Contains(heading, " ") || strings.Contains(heading, `\`)
	return isJoined && !slices.ContainsFunc(data, differs)
}
