package tabular

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
)

// place is a file, member or sheet, as messages name it.
type place struct {
	label string
	unit  string // line, row or record
}

// row is one record. Cells past its end are empty.
type row struct {
	in     *place
	at     int
	cells  []string
	stored []storage // nil where a format holds only text
	gap    bool      // an empty row comes before it
	fields int       // its cells before read.range cut it
	broken error     // why its line could not be split into cells
}

// storage is what a format itself says about a cell.
type storage uint8

const (
	asText storage = iota
	asNumber
	asJSON
)

func (r row) storage(i int) storage {
	if i < len(r.stored) {
		return r.stored[i]
	}
	return asText
}

// clone returns a copy whose cells may be set.
func (r row) clone() row {
	stored := make([]storage, len(r.cells))
	copy(stored, r.stored)
	r.cells, r.stored = slices.Clone(r.cells), stored
	return r
}

func (r row) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s %d: %w", r.in.label, r.in.unit, r.at, fmt.Errorf(format, args...))
}

// filled counts the cells with a value, and finds the first and the end of the last.
func (r row) filled() (count, first, end int) {
	for i, cell := range r.cells {
		if tidy(cell) != "" {
			count++
			if count == 1 {
				first = i
			}
			end = i + 1
		}
	}
	return count, first, end
}

// firstValue returns the first cell that is not blank.
func (r row) firstValue() string { return firstValue(r.cells) }

func firstValue(cells []string) string {
	for _, cell := range cells {
		cell = tidy(cell)
		if cell != "" {
			return cell
		}
	}
	return ""
}

// excerpt quotes the start of a row.
func (r row) excerpt() string {
	_, first, end := r.filled()
	return excerpt(strings.Join(r.cells[first:end], ", "))
}

// isComment reports whether read.comment leaves the row out.
func (r row) isComment(l readopts.Layout) bool {
	return l.Comment != "" && len(r.cells) > 0 && strings.HasPrefix(tidy(r.cells[0]), l.Comment)
}

// rows yields rows in order until yield fails. It can be called again, and the
// rows may be kept.
type rows func(yield func(row) error) error

var errEnough = errors.New("no more rows are needed")

// grid is a sheet or a CSV file: cells, not yet a table.
type grid struct {
	*place
	delimiter byte // 0 for a sheet
	rows      rows
}

// area is a range of cells: rows from 1 and columns from 0, both inclusive.
type area struct{ top, bottom, left, right int }

func parseRange(text string) (area, bool) {
	a := area{0, math.MaxInt, 0, maxColumns}
	from, to, ok := strings.Cut(strings.ToUpper(strings.ReplaceAll(text, "$", "")), ":")
	left, top, fromOK := parseCell(from)
	right, bottom, toOK := parseCell(to)
	a.top, a.left = top, max(left-1, 0)
	if bottom > 0 {
		a.bottom = bottom
	}
	if right > 0 {
		a.right = right - 1
	}
	inOrder := a.top <= a.bottom && a.left <= a.right
	return a, text == "" || ok && fromOK && toOK && inOrder
}

// parseCell reads B4, B or 4 as numbers from 1, with 0 for what is left out.
func parseCell(name string) (column, row int, ok bool) {
	for name != "" && name[0] >= 'A' && name[0] <= 'Z' && column <= maxColumns {
		column, name = column*26+int(name[0]-'A')+1, name[1:]
	}
	if name == "" {
		return column, 0, column <= maxColumns
	}
	row, err := strconv.Atoi(name)
	return column, row, err == nil && row > 0 && column <= maxColumns
}

// within yields the rows that have a value in the area, cut to its columns. The
// rows of a header above it come too. It notes in m what lies next to the area.
func (g grid) within(a area, l readopts.Layout, m *margins, yield func(row) error) error {
	last, header := 0, 0
	if l.Header != nil {
		header = *l.Header
	}
	gap := false
	err := g.rows(func(r row) error {
		if r.isComment(l) {
			return nil
		}
		inHeader := header > 0 && r.at >= header && r.at < header+max(l.HeaderRows, 1)
		if last == 0 || inHeader {
			m.beside = tidyAt(r.cells, a.right+1)
		}
		r.fields = len(r.cells)
		if r.broken == nil {
			r.cells = r.cells[min(a.left, len(r.cells)):min(a.right+1, len(r.cells))]
			r.stored = r.stored[min(a.left, len(r.stored)):]
		}
		isEmpty := r.firstValue() == ""
		switch {
		case r.at > a.bottom:
			if !isEmpty && !gap && (g.delimiter != 0 || r.at == last+1) {
				m.below = []row{r}
			}
			return errEnough
		case r.at < a.top && !inHeader:
			if last > 0 && !isEmpty {
				m.above = append(m.above[:min(len(m.above), 1)], r)
			}
			return nil
		case isEmpty:
			gap = true
			return nil
		}
		// A sheet leaves its empty rows out.
		r.gap = gap || g.delimiter == 0 && r.at > last+1
		gap = false
		last = r.at
		return yield(r)
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// body yields the rows between the header and the footer.
func (g grid) body(h header, l readopts.Layout, m *margins, yield func(row) error) error {
	a, _ := parseRange(l.Range)
	var (
		held    []row // the latest rows, which may turn out to be the footer
		width   int   // how many fields each line must have
		ragged  row   // the first line that has another number
		after   int   // how many rows have come from that one on
		resumes bool  // one of them has the right number again
	)
	cut := a.left > 0 || a.right < maxColumns
	*m = margins{}
	err := g.within(a, l, m, func(r row) error {
		if r.at <= h.end {
			return nil
		}
		if l.Footer != nil {
			held = append(held, r)
			if len(held) <= *l.Footer {
				return nil
			}
			r, held = held[0], held[1:]
		}
		if r.broken != nil && after == 0 {
			return r.broken
		}
		if width == 0 && cut {
			width = max(h.fields, r.fields)
		} else if width == 0 {
			width = h.fieldsLike(r)
		}
		wrongWidth := r.fields != width && r.fields != h.fields && (!cut || r.fields > width)
		switch {
		case after > maxNotes:
			return errEnough
		case after > 0:
			after++
			resumes = resumes || r.fields == width
		case g.delimiter != 0 && wrongWidth:
			ragged, after = r, 1
		case h.repeatedIn(r.cells):
			return r.errorf("the header comes again; read one table with read: {range: \"%d:%d\"}, or several with read.tables",
				h.at, r.at-1)
		default:
			return yield(r)
		}
		return nil
	})
	m.footer = held
	if after == 0 {
		return err
	}
	remedy := "a field that holds the delimiter needs quotes, and no field may be left out; " +
		"if the delimiter is another, set read.delimiter"
	startsNotes := ragged.fields < width && after <= maxNotes && !resumes
	if startsNotes {
		remedy = fmt.Sprintf("if the file is whole and this starts notes below the table, set read: {footer: %d}", after+len(held))
	} else if width == 1 {
		remedy = "if the file has one column, set read.delimiter to a character that it lacks"
	}
	err = ragged.errorf("the table has %d fields separated by %q, but %s has %d; %s",
		width, g.delimiter, excerpt(strings.Join(ragged.cells, string(g.delimiter))), ragged.fields, remedy)
	if startsNotes && (ragged.gap || mayBeNote(ragged.firstValue())) {
		return withGuess(err, setFooter(after+len(held)))
	}
	return err
}

// excerpt quotes the start of a text.
func excerpt(text string) string {
	const most = 60
	if runes := []rune(text[:min(len(text), 4*most+4)]); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return strconv.Quote(text)
}
