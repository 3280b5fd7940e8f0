package tabular

import (
	"slices"
	"strings"
)

// extent is where a table is in a sketch, as positions in its rows.
type extent struct {
	top, bottom int  // the header; top is -1 if there is none
	first, last int  // the data
	next        int  // the header of another table below, or 0
	isUnsure    bool // the header could be a row of data
}

// find returns the first table, if there are numbers to find it by.
func (k *sketch) find() (extent, bool) {
	for from := 0; len(k.usual) > 0; {
		anchor := k.anchor(from)
		if anchor < 0 {
			break
		}
		e := extent{first: anchor}
		k.findHeader(&e, from)
		k.findEnd(&e, anchor)
		// One or two rows such as "Year, 2020" above a longer table are details of it.
		if e.next == 0 || e.last-e.first >= 2 {
			return e, true
		}
		from = e.last + 1
	}
	return extent{}, false
}

// anchor returns the first row that is surely data, or -1.
func (k *sketch) anchor(from int) int {
	isData := func(i int) bool { return k.isData(i) && !k.lacksPeriod(i) }
	hasHeading, fallback := false, -1
	for i := from; i < len(k.rows); i++ {
		hasHeading = hasHeading || k.isHeading(i) && k.isWide(i)
		if !isData(i) {
			continue
		}
		if k.numbersColumns(i) || !hasHeading && k.countsUp(i) && k.kind(i, k.left) != periodCell {
			hasHeading = true
			continue
		}
		startsRun := i+2 < len(k.rows) && isData(i+1) && isData(i+2)
		if hasHeading || startsRun {
			return i
		}
		if fallback < 0 {
			fallback = i
		}
	}
	return fallback
}

// findHeader goes up from the first row that is surely data.
func (k *sketch) findHeader(e *extent, from int) {
	anchor := e.first
	isHeading := func(i int) bool {
		isUnit := hasOneValue(k.rows[i]) && k.count(i, wordCell, numberCell) == 1 && k.kind(i, k.left) == emptyCell
		return k.isHeading(i) || k.countsUp(i) || isUnit
	}
	bottom := anchor - 1
	for bottom >= from && !isHeading(bottom) {
		bottom--
	}
	if bottom < from {
		e.top = -1
		for e.first > from && !k.rows[e.first].gap && k.isWide(e.first-1) {
			e.first--
		}
		// A header whose names are numbers has a word above the labels, or nothing.
		if k.lacksPeriod(e.first) || k.kind(e.first, k.left) == emptyCell {
			e.top, e.bottom, e.first = e.first, e.first, e.first+1
		}
		return
	}
	e.first = bottom + 1
	if top := k.seriesTop(from, bottom); top >= 0 {
		e.top, e.bottom = top, top
		for e.first < anchor && k.lacksPeriod(e.first) {
			e.first++
		}
		return
	}
	top, isWide := bottom, k.isWide(bottom)
	for top > from && (!k.rows[top].gap || !isWide) && k.rows[top-1].broken == nil && (isHeading(top-1) || k.headsGroups(top-1)) {
		top--
		isWide = isWide || k.isWide(top)
	}
	if bottom > top && k.numbersColumns(bottom) && !k.headsGroups(bottom-1) {
		bottom--
	}
	e.top, e.bottom = k.chooseHeadings(top, bottom)
	// Where the word Time stands before the periods, the next row has the names of the labels, and no values.
	namesPeriods := k.headsPeriods(e.bottom) && namesTime(k.rows[e.bottom].firstValue())
	if namesPeriods && e.first < anchor && e.first == e.bottom+1 && k.values(e.first) == 0 {
		e.first++
	}
	e.isUnsure = k.mayBeData(*e)
}

// mayBeData reports whether a heading could be a row of data below the real header. Among
// names, "Chad, unknown" below the header is just like the header below "Source, WHO".
func (k *sketch) mayBeData(e extent) bool {
	if k.usual[k.left] != wordCell || k.headsPeriods(e.bottom) && k.namesAll(e.bottom) {
		return false
	}
	label := func(i int) string { return tidyAt(k.rows[i].cells, k.left) }
	for i := e.bottom; i > 0 && !k.rows[i].gap && label(i) != ""; i-- {
		recurs := slices.ContainsFunc(k.rows[i+1:], func(r row) bool { return tidyAt(r.cells, k.left) == label(i) })
		isUnits := e.top == i-1 && e.bottom == i && countValues(k.kinds[i]) == 0 && !recurs
		if k.namesAll(i-1) && label(i-1) != label(i) && !isUnits {
			return true
		}
	}
	return false
}

// seriesTop returns the row that names the series, if rows about them follow it, each with a label such as Unit; or else -1.
func (k *sketch) seriesTop(from, bottom int) int {
	const fewestAbout = 2
	label := tidyAt(k.rows[bottom].cells, k.left)
	isPlainHeader := k.namesAll(bottom) && (k.rows[bottom].gap || namesTime(label))
	if k.usual[k.left] != periodCell || isPlainHeader {
		return -1
	}
	top, labelled, about := -1, 0, 0
	for i := bottom; i >= from; i-- {
		if k.isWide(i) {
			top, about = i, labelled
		}
		if top == i && k.namesAll(i) && namesTime(tidyAt(k.rows[i].cells, k.left)) && labelled > 0 && labelled == bottom-i {
			return i
		}
		if k.kind(i, k.left) == wordCell && !hasOneValue(k.rows[i]) {
			labelled++
		}
		if k.rows[i].gap && (i == from || !k.isWide(i-1) || len(k.usual) == 2) {
			break
		}
	}
	if about < fewestAbout {
		return -1
	}
	return top
}

func namesTime(heading string) bool {
	return slices.Contains([]string{
		"year", "yr", "date", "time", "period", "time_period", "month", "quarter", "week", "day",
		"jahr", "datum", "annee", "ano", "anno", "fecha", "data", "periodo", "jaar",
	}, SnakeCase(heading))
}

// headsGroups reports whether a row has several cells over the numbers, each for the columns up to the next.
func (k *sketch) headsGroups(i int) bool {
	groups := k.count(i, wordCell, numberCell) + k.count(i, periodCell, numberCell)
	return groups > 1 && 2*k.count(i, emptyCell, numberCell) >= groups
}

// chooseHeadings narrows a block of rows to those that the names need.
func (k *sketch) chooseHeadings(top, bottom int) (int, int) {
	for i := bottom; i >= top; i-- {
		if k.headsPeriods(i) && k.namesAll(i) {
			return i, i
		}
	}
	// "Region, Canada" above the header is a detail of the whole table.
	isDetail := func(i int) bool {
		named, used := k.named(i)
		label := tidyAt(k.rows[i].cells, k.left)
		isOther := func(r row) bool { return tidyAt(r.cells, k.left) != "" && tidyAt(r.cells, k.left) != label }
		return named <= 2 && used > 2 && label != "" && slices.ContainsFunc(k.rows[i+1:bottom+1], isOther)
	}
	for top < bottom && isDetail(top) {
		top++
	}
	for i := bottom; i > top; i-- {
		isUnits := k.namesAll(i-1) && len(k.usual) > 2 && !namesTime(tidyAt(k.rows[i].cells, k.left))
		if k.namesAll(i) && !k.headsGroups(i-1) && !isUnits {
			return i, bottom
		}
	}
	return top, bottom
}

// findEnd goes down to the notes, or to another table.
func (k *sketch) findEnd(e *extent, anchor int) {
	e.last = anchor
	isApart, heading := false, 0
	for i := anchor + 1; i < len(k.rows); i++ {
		isApart = isApart || k.rows[i].gap || hasOneValue(k.rows[i]) || e.top >= 0 && slices.Equal(k.rows[i].cells, k.rows[e.top].cells)
		switch {
		case heading == 0 && isApart && k.isHeading(i) && k.isWide(i):
			heading = i
		case k.isData(i) && heading > 0:
			e.next = heading
		case k.isData(i):
			e.last, isApart = i, false
		}
		if e.next > 0 {
			break
		}
	}
	for e.last+1 < len(k.rows) && e.last+1 != heading && !k.startsNotes(e.last+1, e.last) {
		e.last++
	}
	// A total or a mean below a series is no period of it.
	for e.last > anchor && k.lacksPeriod(e.last) && isTotal(k.rows[e.last].firstValue()) {
		e.last--
	}
}

// hasSparseLabels reports whether the first column names each group of rows only once,
// as a year does beside its quarters, while the second column repeats in every group.
func (k *sketch) hasSparseLabels(e extent) bool {
	labels, seconds := map[string]bool{}, map[string]bool{}
	for i := e.first; i <= e.last; i++ {
		label, second := tidyAt(k.rows[i].cells, k.left), tidyAt(k.rows[i].cells, k.left+1)
		if second == "" || label == "" && i == e.first || label != "" && labels[label] {
			return false
		}
		labels[label], seconds[second] = true, true
	}
	rows, groups := e.last-e.first+1, len(labels)-1
	return labels[""] && groups > 1 && 2*groups <= rows+1 && 3*len(seconds) <= 2*rows
}

// startsNotes judges a row with few values, below the last one that is rich in them.
func (k *sketch) startsNotes(i, above int) bool {
	r := k.rows[i]
	count, _, _ := r.filled()
	isWhole := !r.gap && (!k.isText || r.fields == k.rows[above].fields)
	switch {
	case r.broken != nil || startsNote(r.firstValue()):
		return true
	case isWhole && !k.lacksPeriod(i) && (count > 2 || k.usual[k.left] == periodCell):
		return false
	case isWhole && count == 2 && k.usual[k.left] == wordCell && k.kind(i, k.left) == wordCell:
		isProse := k.hasWords(i) && slices.ContainsFunc(r.cells, func(cell string) bool { return mayBeNote(tidy(cell)) })
		return (isProse || mayBeNote(r.firstValue())) && !k.continues(i)
	case k.isHeading(i):
		return true
	case k.isText && r.fields < k.rows[above].fields:
		// A line that is cut short is for the reader to refuse.
		return r.gap || count == 1 && len(strings.Fields(r.firstValue())) > 1 || mayBeNote(r.firstValue()) ||
			slices.ContainsFunc(r.cells[1:], isSentence)
	case count == 1:
		return k.kind(i, k.left) < numberCell && (r.gap || mayBeNote(r.firstValue()) || k.lacksPeriod(i))
	}
	return count == 2 && k.values(i) <= 1 && (r.gap && k.values(i) == 0 || slices.ContainsFunc(r.cells, isSentence))
}
