package tabular

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// sheetReader turns the cells of one sheet into the rows that have a value.
type sheetReader struct {
	*workbook
	in         *place
	yield      func(row) error
	row        row // the one being filled, whose cells the next one reuses
	spanned    cellCount
	merges     map[int][]merge // by their first row
	mergeCount int
	space      textSpace

	at, column int // of the current cell, from 1
	kind       string
	styleID    int
	cellContent
}

// sheetGrid parses a sheet once, by calling read, which gives its cells and merges to s.
func (o *opener) sheetGrid(ctx context.Context, s *sheetReader, read func() error) (grid, error) {
	saved, err := o.spooled(ctx, s.in, func(yield func(row) error) error { return s.collect(read, yield) })
	if len(s.merges) > 0 {
		saved = withMerges(saved, s.merges, s.spanned)
	}
	return grid{place: s.in, rows: saved}, err
}

// collect yields the rows whose cells read gives to s. They must not be kept.
func (s *sheetReader) collect(read func() error, yield func(row) error) error {
	s.yield = yield
	if err := read(); err != nil {
		return err
	}
	return s.endRow()
}

func (s *sheetReader) endRow() (err error) {
	if len(s.row.cells) > 0 {
		err = s.yield(s.row)
	}
	s.row = row{in: s.in, at: s.at, cells: s.row.cells[:0], stored: s.row.stored[:0]}
	return err
}

func (s *sheetReader) merge(a area) {
	if a.bottom <= a.top {
		return
	}
	if s.merges == nil {
		s.merges = map[int][]merge{}
	}
	s.merges[a.top] = append(s.merges[a.top], merge{area: a, order: s.mergeCount})
	s.mergeCount++
}

func (s *sheetReader) endCell() error {
	cell, stored := s.space.keep(s.value), asText
	switch {
	case cell == "" && s.hasFormula && (!s.hasValue || s.kind != "str"):
		return row{in: s.in, at: s.at}.errorf("the formula in column %d has no saved result; "+
			"open the workbook in a spreadsheet program and save it", s.column)
	case cell == "":
	case s.kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(cell))
		if err != nil || i < 0 || i >= len(s.texts) {
			return damaged(s.in.label, "xlsx", fmt.Errorf("the text of a cell in row %d is missing", s.at))
		}
		cell = s.texts[i]
	case s.kind == "b":
		cell = strconv.FormatBool(cell == "1" || cell == "true")
	case s.kind == "" || s.kind == "n":
		cell, stored = s.number(strings.TrimSpace(cell))
	}
	if cell == "" {
		return nil
	}
	if len(s.row.cells) == 0 || s.row.at != s.at {
		if err := s.endRow(); err != nil {
			return err
		}
	}
	return s.spanned.set(&s.row, s.column-1, cell, stored)
}

// cellCount counts the cells of a sheet, the empty ones between values included.
type cellCount int

func (n *cellCount) set(r *row, i int, cell string, stored storage) error {
	*n += cellCount(max(i+1-len(r.cells), 1))
	if *n > maxCells {
		return r.errorf("the sheet spans more than the limit of %d million cells; save it as CSV", maxCells/1_000_000)
	}
	r.set(i, cell, stored)
	return nil
}

// number returns a stored number in full, whatever rounding its format shows.
func (s *sheetReader) number(cell string) (string, storage) {
	style := s.style(s.styleID)
	if style == (numberStyle{}) && isShortest(cell) {
		return cell, asNumber
	}
	n, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return cell, asText
	}
	t, isTime := spreadsheetTime(n, s.from1904)
	switch {
	case isTime && style.time && n < 1:
		return t.Format(time.TimeOnly), asText
	case isTime && (style.day || style.time):
		return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999"), " 00:00:00"), asText
	case len(cell) < style.digits && allDigits(cell):
		return strings.Repeat("0", style.digits-len(cell)) + cell, asText
	case !allDigits(cell) && n > -1e15 && n < 1e15:
		return strconv.FormatFloat(n, 'f', -1, 64), asNumber // 1.1, not 1.1000000000000001
	}
	return cell, asNumber
}

// isShortest reports whether a number is plainly written with no digit to spare, as most are.
// A float tells apart all numbers of up to 15 digits, so parsing and printing this one would change nothing.
func isShortest(number string) bool {
	whole, decimals, hasPoint := strings.Cut(strings.TrimPrefix(number, "-"), ".")
	if len(whole)+len(decimals) > 15 || !allDigits(whole) || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	return !hasPoint || allDigits(decimals) && !strings.HasSuffix(decimals, "0")
}
