package tabular

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sheetReader collects the rows of one sheet that have a value.
type sheetReader struct {
	*workbook
	in    *place
	rows  []row
	cells int // held, the empty ones between values included

	at, column int // of the current cell, from 1
	kind       string
	styleID    int
	value      []byte
	inValue    bool
	hasValue   bool
	hasFormula bool
	inPhonetic bool
	isRaised   bool // the current run of text is a superscript
}

// readSheet returns a sheet's rows. It stops at the first row for which enough, if given, is true.
func (w *workbook) readSheet(ctx context.Context, name string, in *place, enough func(row) bool) ([]row, error) {
	if w.xls != nil {
		return w.readXLSSheet(ctx, name, in)
	}
	f, err := w.archive.Open(w.paths[name])
	if err != nil {
		return nil, damaged(in.label, "xlsx", err)
	}
	defer f.Close()
	s := sheetReader{workbook: w, in: in}
	done := func() bool { return enough != nil && len(s.rows) > 0 && enough(s.rows[len(s.rows)-1]) }
	for d := xml.NewDecoder(f); !done(); {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, damaged(in.label, "xlsx", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			err = s.start(t)
		case xml.CharData:
			if s.inValue && s.isRaised {
				s.value = append(s.value, raised(string(s.value), string(t))...)
			} else if s.inValue {
				s.value = append(s.value, t...)
			}
		case xml.EndElement:
			s.inValue = false
			s.inPhonetic = s.inPhonetic && t.Name.Local != "rPh"
			s.isRaised = s.isRaised && t.Name.Local != "r"
			if t.Name.Local == "c" {
				err = cmp.Or(s.endCell(), ctx.Err())
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return s.rows, nil
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *sheetReader) start(e xml.StartElement) error {
	switch e.Name.Local {
	case "row":
		at, _ := strconv.Atoi(attribute(e, "r")) // absent: the next
		s.at, s.column = cmp.Or(at, s.at+1), 0
	case "c":
		column, _, ok := parseCell(attribute(e, "r"))
		s.column = cmp.Or(column, s.column+1)
		if !ok || s.column > maxColumns {
			return damaged(s.in.label, "xlsx", fmt.Errorf("a cell of row %d is outside the sheet", s.at))
		}
		s.styleID, _ = strconv.Atoi(attribute(e, "s"))
		s.kind = attribute(e, "t")
		s.value = s.value[:0]
		s.hasValue, s.hasFormula = false, false
	case "v", "t":
		s.inValue, s.hasValue = !s.inPhonetic, true
	case "f":
		s.hasFormula = true
	case "vertAlign":
		s.isRaised = attribute(e, "val") == "superscript"
	case "rPh":
		s.inPhonetic = true
	case "mergeCell":
		if a, ok := parseRange(attribute(e, "ref")); ok {
			return s.fillDown(a)
		}
	}
	return nil
}

func (s *sheetReader) endCell() error {
	cell, stored := string(s.value), asText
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
	if n := len(s.rows); n == 0 || s.rows[n-1].at != s.at {
		width := 0
		if n > 0 {
			width = min(len(s.rows[n-1].cells), 256)
		}
		s.rows = append(s.rows, row{in: s.in, at: s.at, cells: make([]string, 0, width), stored: make([]storage, 0, width)})
	}
	return s.set(&s.rows[len(s.rows)-1], s.column-1, cell, stored)
}

func (s *sheetReader) set(r *row, i int, cell string, stored storage) error {
	s.cells += max(i+1-len(r.cells), 1)
	if s.cells > maxCells {
		return r.errorf("the sheet spans more than the limit of %d million cells; save it as CSV", maxCells/1_000_000)
	}
	r.set(i, cell, stored)
	return nil
}

// number returns a stored number in full, whatever rounding its format shows.
func (s *sheetReader) number(cell string) (string, storage) {
	n, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return cell, asText
	}
	style := s.style(s.styleID)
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

// fillDown gives a merged label to each row that it spans. An amount stays in the first, so that it counts once.
func (s *sheetReader) fillDown(a area) error {
	i, found := slices.BinarySearchFunc(s.rows, a.top, func(r row, at int) int { return cmp.Compare(r.at, at) })
	if !found || a.left >= len(s.rows[i].cells) || isAmount(s.rows[i], a.left) {
		return nil
	}
	top := s.rows[i]
	for i++; i < len(s.rows) && s.rows[i].at <= a.bottom; i++ {
		if err := s.set(&s.rows[i], a.left, top.cells[a.left], top.stored[a.left]); err != nil {
			return err
		}
	}
	return nil
}
