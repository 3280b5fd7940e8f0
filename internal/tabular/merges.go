package tabular

import "slices"

// merge is a range of cells that is shown as one, and spans several rows.
type merge struct {
	area
	order  int // among the merges of its sheet
	label  string
	stored storage
}

// withMerges gives a merged label to each row that it spans. An amount stays in the first, so that it counts once.
// A sheet lists its merges after its cells, so this is done as the rows are gone through again.
func withMerges(all rows, startingAt map[int][]merge, spanned cellCount) rows {
	return func(yield func(row) error) error {
		var open []merge
		count := spanned
		return all(func(r row) error {
			open = slices.DeleteFunc(open, func(m merge) bool { return r.at > m.bottom || r.at <= m.top })
			if starting := startingAt[r.at]; starting != nil {
				// Whether a cell is an amount depends on the labels that earlier merges put beside it.
				open = append(open, starting...)
				slices.SortFunc(open, func(a, b merge) int { return a.order - b.order })
			}
			stillOpen := open[:0]
			for _, m := range open {
				switch {
				case r.at > m.top:
					if err := count.set(&r, m.left, m.label, m.stored); err != nil {
						return err
					}
				case m.left >= len(r.cells) || isAmount(r, m.left):
					continue
				default:
					m.label, m.stored = r.cells[m.left], r.stored[m.left]
				}
				stillOpen = append(stillOpen, m)
			}
			open = stillOpen
			return yield(r)
		})
	}
}

// isAmount reports whether a cell is a measurement, rather than a year or a code that labels its row.
func isAmount(r row, i int) bool {
	isFigure := func(cell string) bool { return isNumber(tidy(cell)) && valueShape(tidy(cell))&zeroLed == 0 }
	if !isFigure(r.cells[i]) {
		return false
	}
	_, first, end := r.filled()
	isYear := isPeriod(tidy(r.cells[i]))
	next := tidyAt(r.cells, i+1)
	// Labels come first, so a number after the first that is neither a year nor named by its neighbour is none.
	isLabel := i == first || isYear || next != "" && valueShape(next) == text && slices.ContainsFunc(r.cells[i+1:], isFigure)
	return !isLabel || i == end-1 && i > first
}
