package tabular

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
)

// header is the column names of a grid.
type header struct {
	row          // several rows are joined into one
	end     int  // the number of its last row; 0 if there is no header
	stated  bool // by read.header or read.range, so it is not second-guessed
	skipped bool // rows above it were taken for titles
}

// fieldsLike returns how many fields each line must have, given the first. Some
// programs end only the header, or only the other lines, with a delimiter.
func (h header) fieldsLike(first row) int {
	_, _, named := h.filled()
	_, _, end := first.filled()
	differsInEmptyFields := end <= named && len(first.cells) >= named && len(first.cells) <= len(h.cells)+1
	if h.end == 0 || differsInEmptyFields {
		return len(first.cells)
	}
	return len(h.cells)
}

func (h *header) repeatedIn(cells []string) bool {
	return len(cells) > 1 && len(cells) == len(h.cells) && cells[0] == h.cells[0] && !h.stated && slices.Equal(cells, h.cells)
}

func (g grid) header(l readopts.Layout) (header, error) {
	a, _ := parseRange(l.Range)
	h := header{row: row{in: g.place}, stated: l.Header != nil || a.top > 0 || l.HeaderRows > 0}
	var head []row
	err := g.within(a, l, &margins{}, func(r row) error {
		if l.Header == nil || r.at >= *l.Header {
			head = append(head, r)
		}
		if len(head) >= headRows {
			return errEnough
		}
		return nil
	})
	switch {
	case len(head) == 0 && err != nil:
		return h, err
	case len(head) == 0 && h.stated:
		return h, fmt.Errorf("%s: no cell has a value where read.range or read.header points", g.label)
	case len(head) == 0:
		return h, fmt.Errorf("%s: no cell has a value", g.label)
	case l.Header != nil && *l.Header == 0:
		return h, nil
	case l.Header != nil && head[0].at != *l.Header:
		return h, fmt.Errorf("%s: read.header is %d, but that %s is empty; the next with a value is %d",
			g.label, *l.Header, g.unit, head[0].at)
	case l.Header == nil && a.top == 0:
		titles := countTitles(head)
		h.at = head[titles].at
		for _, title := range head[:titles] {
			if title.broken != nil {
				return h, withGuess(fmt.Errorf("%w. If this is a title, set read: {header: %d}", title.broken, h.at),
					func(l *readopts.Layout) { l.Header = &h.at })
			}
		}
		head, h.skipped = head[titles:], titles > 0
		if err := checkSecondStart(head); err != nil {
			return h, err
		}
	}
	h.row, h.end = head[0], head[0].at
	if l.HeaderRows > 1 {
		h.end += l.HeaderRows - 1
		h.cells = joinHeadings(slices.DeleteFunc(slices.Clone(head), func(r row) bool { return r.at > h.end }))
	}
	if h.broken != nil {
		return h, fmt.Errorf("%w. If this is a title, say where the header is with read.header", h.broken)
	}
	return h, checkSeriesRows(h, slices.DeleteFunc(head, func(r row) bool { return r.at <= h.end }), l)
}

// countTitles returns how many rows stand above the table: those too narrow to
// be its header.
func countTitles(head []row) int {
	width, left := 0, 0
	for _, r := range head {
		if count, first, _ := r.filled(); count > width {
			width, left = count, first
		}
	}
	for i := 0; i < len(head); i++ {
		count, first, end := head[i].filled()
		switch {
		case count == width:
			return i
		case count == 1 && (width > 2 || first <= left): // not ",value", which heads an unnamed index
		case count == 2 && end <= left+2 && width > 4: // "Exported on, 2 May"
		case strings.HasPrefix(head[i].firstValue(), "#") && end < left+width:
		default:
			block := narrowBlock(head[i:])
			if block == 0 {
				return i
			}
			i += block - 1
		}
	}
	return 0
}

// narrowBlock counts the rows before the first empty one, if a wider row follows it.
func narrowBlock(head []row) int {
	widest := 0
	for i, r := range head {
		_, _, end := r.filled()
		if i > 0 && r.gap {
			if end > widest {
				return i
			}
			break
		}
		widest = max(widest, end)
	}
	return 0
}

// checkSecondStart refuses a row of words after an empty row and above values:
// either the real header, below notes as wide as the table, or a second table.
func checkSecondStart(head []row) error {
	for i := 2; i+1 < len(head); i++ {
		r, next := head[i], head[i+1]
		if !r.gap {
			continue
		}
		words, overValue := 0, false
		for j := range r.cells {
			cell := tidyAt(r.cells, j)
			if cell != "" && valueShape(cell) == text {
				words++
				below := tidyAt(next.cells, j)
				overValue = overValue || below != "" && valueShape(below).typed()
			}
		}
		if count, _, _ := r.filled(); count > 1 && words == count && overValue {
			return r.errorf("this looks like a header, and so does %s %d; choose with read: {header: %d}, or with read.range",
				r.in.unit, head[0].at, r.at)
		}
	}
	return nil
}

// joinHeadings names each column by the cells above it. A group's name covers
// the empty cells to its right, as a merged cell does, until a group above ends.
func joinHeadings(rows []row) []string {
	width := 0
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	names, groups := make([]string, width), make([]string, len(rows))
	for i := range names {
		var words []string
		own := false
		for level, r := range rows {
			cell := tidyAt(r.cells, i)
			own = own || cell != ""
			if own || level == len(rows)-1 {
				groups[level] = cell
			}
			words = append(words, groups[level])
		}
		if own {
			names[i] = strings.Join(slices.Compact(words), " ")
		}
	}
	return names
}
