package tabular

import (
	"slices"
	"strings"
)

// sections turns the labels that stand in rows of their own into a column, as read.sections asks.
type sections struct {
	column int
	yield  func(row) error

	held    []row           // rows of one label, until a row with values shows what they are
	levels  []string        // the labels in force, the outermost first
	started map[string]bool // the sections so far
	isRow   map[string]bool // the labels of rows with values
}

func withSections(all rows, column int) rows {
	return func(yield func(row) error) error {
		s := &sections{column: column, yield: yield, started: map[string]bool{}, isRow: map[string]bool{}}
		if err := all(s.add); err != nil {
			return err
		}
		return s.finish()
	}
}

func (s *sections) current() string { return strings.Join(s.levels, " / ") }

func (s *sections) pass(r row) error {
	r = r.clone()
	r.set(s.column, s.current(), asText)
	return s.yield(r)
}

func (s *sections) add(r row) error {
	const remedy = "if that row only lacks its values, remove read.sections and carry the labels down in SQL"
	if hasOneValue(r) && mayBeSection(r) {
		s.held = append(s.held, r)
		return nil
	}
	label := r.firstValue()
	if s.started[label] && !isPeriod(label) {
		return r.errorf("%s has values here, but stands alone above, where it was taken for a section; "+remedy, excerpt(label))
	}
	var labels []string
	for _, next := range append(s.held, r) {
		// A year among years, or a place that has values in another section, only lacks its values.
		name := next.firstValue()
		isData := next.at == r.at || isPeriod(name) && isPeriod(label) || s.isRow[name]
		if !isData {
			labels = append(labels, name)
			continue
		}
		// Fewer labels than before replace only the innermost.
		s.levels = append(s.levels[:max(len(s.levels)-len(labels), 0)], labels...)
		if len(labels) > 0 && s.started[s.current()] {
			return next.errorf("the section %s starts a second time, just above; "+remedy, excerpt(s.current()))
		}
		s.started[s.current()], labels = true, nil
		if err := s.pass(next); err != nil {
			return err
		}
	}
	s.held, s.isRow[label] = nil, true
	return nil
}

// finish passes on the labels that head nothing. They stay as they are, for the checks for notes to see.
func (s *sections) finish() error {
	for _, r := range s.held {
		pass := s.yield
		if isPeriod(r.firstValue()) || s.isRow[r.firstValue()] {
			pass = s.pass
		}
		if err := pass(r); err != nil {
			return err
		}
	}
	return nil
}

// mayBeSection reports whether a row's only value is a label. Beside an empty first column, 2020 is an amount.
func mayBeSection(r row) bool {
	_, at, _ := r.filled()
	kind := kindOf(r.firstValue())
	return kind == wordCell || kind == periodCell && at == 0
}

// sectionRows returns the rows of a table that head sections. It returns none where they could be rows
// that lack their values: among names, that is unless the sections list the same ones.
func (k *sketch) sectionRows(e extent) (heads []int) {
	isSeries := k.usual[k.left] == periodCell
	sectionOf := map[string]int{}
	var labelled, repeated int
	for i := e.first; i <= e.last; i++ {
		r := k.rows[i]
		label := r.firstValue()
		earlier, seen := sectionOf[label]
		isHead := func(head int) bool { return k.rows[head].firstValue() == label }
		switch {
		case !hasOneValue(r):
			labelled++
			if seen && earlier != len(heads) {
				repeated++
			}
			sectionOf[label] = len(heads)
		case seen || !mayBeSection(r) || isSeries && isPeriod(label): // It only lacks its values.
		case k.labels[label] || slices.ContainsFunc(heads, isHead):
			return nil
		default:
			heads = append(heads, i)
		}
	}
	if len(heads) == 0 || heads[0] != e.first || 2*len(heads) > labelled+1 {
		return nil
	}
	areYears := isPeriod(k.rows[e.first].firstValue()) && k.usual[k.left] == wordCell
	firstColumnRepeats := 3*repeated >= labelled && k.usual[k.left] == wordCell
	if isSeries || areYears || firstColumnRepeats {
		return heads
	}
	return nil
}

// findSections returns a name for the column of a table's section labels, or "" if it has none.
// Where they are periods, a section that is none, such as "Percent change", is another table.
func (k *sketch) findSections(e *extent) string {
	heads := k.sectionRows(*e)
	if len(heads) == 0 {
		return ""
	}
	isOther := func(i int) bool { return !isPeriod(k.rows[i].firstValue()) }
	other := slices.IndexFunc(heads, isOther)
	if other == 0 {
		return "section"
	}
	if other > 0 {
		e.next, e.last = heads[other], heads[other]-1
		for e.last > e.first+1 && isTotal(k.rows[e.last].firstValue()) {
			e.last--
		}
	}
	if valueShape(k.rows[e.first].firstValue())&year != 0 {
		return "section_year"
	}
	return "section_period"
}
