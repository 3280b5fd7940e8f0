package tabular

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/richardlehane/mscfb"
)

const (
	xlsMagic = "\xD0\xCF\x11\xE0"
	maxXLS   = 512 << 20
)

// xlsBook is what a workbook of Excel 97 to 2003 has in place of an archive. mscfb opens its container. The records
// are read here, because no Go library gives merged cells, the saved results of formulas and cell formats together.
type xlsBook struct {
	starts   map[string][]byte // the stream, from each sheet's first record on
	isRaised []bool            // by font: it is a superscript
}

// xlsFormat goes by a file's first bytes, since producers also give the name to newer workbooks and to plain text.
func xlsFormat(head string) string {
	switch head {
	case xlsMagic:
		return "xls"
	case "PK\x03\x04":
		return "xlsx"
	}
	return "txt"
}

func (o *opener) openXLS(p part) (*workbook, error) {
	stream, err := workbookStream(p)
	if err != nil {
		return nil, err
	}
	w := newWorkbook(p.label)
	if err := w.loadXLS(stream); errors.Is(err, ErrNotTabular) {
		return nil, err
	} else if err != nil {
		return nil, damaged(p.label, "xls", err)
	}
	o.workbooks[p.path] = w
	return w, nil
}

func workbookStream(p part) ([]byte, error) {
	if info, err := os.Stat(p.path); err == nil && info.Size() > maxXLS {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB for xls; save its sheets as CSV", p.label, maxXLS>>20)
	}
	content, err := os.ReadFile(p.path)
	if err != nil {
		return nil, err
	}
	container, err := mscfb.New(bytes.NewReader(content))
	if err != nil {
		return nil, damaged(p.label, "xls", err)
	}
	for _, f := range container.File {
		if len(f.Path) > 0 || !strings.EqualFold(f.Name, "Workbook") {
			continue
		}
		stream := make([]byte, min(max(f.Size, 0), int64(len(content))))
		if _, err := io.ReadFull(f, stream); err != nil {
			return nil, damaged(p.label, "xls", err)
		}
		return stream, nil
	}
	return nil, errOldOrLocked(p.label)
}

func errOldOrLocked(label string) error {
	return fmt.Errorf("%s: %w: it has a password, or is no workbook of Excel 97 or later. "+
		"Save it as xlsx without a password, or read it in a script step", label, ErrNotTabular)
}

// loadXLS reads what the sheets share: their names, texts and formats.
func (w *workbook) loadXLS(stream []byte) error {
	const excel97, worksheet = 0x0600, 0
	w.xls = &xlsBook{starts: map[string][]byte{}}
	b := &biff{rest: stream}
	if !b.next() || b.kind != biffBegin || b.int(2) != excel97 {
		return errOldOrLocked(w.label)
	}
	custom := map[int]string{}
	var formats []int // the number format of each cell format
	for b.next() && b.kind != biffEnd {
		switch b.kind {
		case biffPassword:
			return errOldOrLocked(w.label)
		case biffDateSystem:
			w.from1904 = b.int(2) == 1
		case biffNumberFormat:
			id := b.int(2)
			custom[id] = b.text(b.int(2))
		case biffFont:
			const superscript, missingFont = 1, 4
			if len(w.xls.isRaised) == missingFont { // No font has this number.
				w.xls.isRaised = append(w.xls.isRaised, false)
			}
			b.skip(8)
			w.xls.isRaised = append(w.xls.isRaised, b.int(2) == superscript)
		case biffCellFormat:
			b.skip(2)
			formats = append(formats, b.int(2))
		case biffSheet:
			start, hidden, kind := b.int(4), b.int(1)&3 != 0, b.int(1)
			name := b.text(b.int(1))
			if kind == worksheet {
				w.sheets = append(w.sheets, name)
				w.xls.starts[name], w.hidden[name] = stream[min(start, len(stream)):], hidden
			}
		case biffSharedTexts:
			b.skip(4)
			// Some writers state more texts than they store. A cell that needs a missing one is an error.
			for left := b.int(4); left > 0 && b.hasMore(); left-- {
				w.texts = append(w.texts, w.xls.join(b.runs(b.int(2))))
			}
		}
	}
	w.styles = numberStyles(formats, custom)
	if b.err == nil && len(w.sheets) == 0 {
		return errors.New("it has no sheets")
	}
	return b.err
}

// join keeps a footnote's mark apart from the number before it.
func (x *xlsBook) join(runs []fontRun) (text string) {
	for _, run := range runs {
		if run.font >= 0 && run.font < len(x.isRaised) && x.isRaised[run.font] {
			run.text = raised(text, run.text)
		}
		text += run.text
	}
	return text
}

// xlsCell is a value in the terms of an xlsx cell, so that both follow the same rules.
type xlsCell struct {
	row, column, style int
	kind, value        string
}

// eachXLSCell gives the cells and merges of a sheet to s.
func (w *workbook) eachXLSCell(ctx context.Context, name string, s *sheetReader) error {
	cells, merges, err := xlsCells(w.xls.starts[name])
	if err != nil {
		return damaged(s.in.label, "xls", err)
	}
	slices.SortStableFunc(cells, func(a, b xlsCell) int { return cmp.Compare(a.row, b.row) })
	for _, c := range cells {
		if c.column >= maxColumns {
			return damaged(s.in.label, "xls", fmt.Errorf("a cell of row %d is outside the sheet", c.row+1))
		}
		s.at, s.column, s.styleID, s.kind, s.value = c.row+1, c.column+1, c.style, c.kind, append(s.value[:0], c.value...)
		if err := s.endCell(); err != nil {
			return err
		}
	}
	for _, merged := range merges {
		s.merge(merged)
	}
	return ctx.Err()
}

// xlsCells reads the sheet at the start of a stream.
func xlsCells(stream []byte) (cells []xlsCell, merges []area, err error) {
	b := &biff{rest: stream}
	if !b.next() || b.kind != biffBegin {
		return nil, nil, errors.New("the sheet is missing")
	}
	for depth := 1; depth > 0 && b.next(); {
		switch {
		case b.kind == biffBegin:
			depth++
		case b.kind == biffEnd:
			depth--
		case depth > 1: // A chart keeps copies of the numbers that it shows.
		case b.kind == biffFormulaText && len(cells) > 0:
			cells[len(cells)-1].value = b.text(b.int(2))
		case b.kind == biffMerges:
			for left := b.int(2); left > 0 && b.err == nil; left-- {
				merges = append(merges, area{top: b.int(2) + 1, bottom: b.int(2) + 1, left: b.int(2), right: b.int(2)})
			}
		default:
			cells = appendCells(cells, b)
		}
	}
	return cells, merges, b.err
}

// appendCells adds the cells of the current record, if it has any.
func appendCells(cells []xlsCell, b *biff) []xlsCell {
	place := func() xlsCell { return xlsCell{row: b.int(2), column: b.int(2), style: b.int(2)} }
	switch b.kind {
	case biffNumber:
		return append(cells, place().number(math.Float64frombits(b.uint(8))))
	case biffPackedNumber:
		return append(cells, place().number(b.packed()))
	case biffPackedRun:
		c := xlsCell{row: b.int(2), column: b.int(2)}
		for ; len(b.data) >= 6; c.column++ {
			c.style = b.int(2)
			cells = append(cells, c.number(b.packed()))
		}
	case biffSharedText:
		return append(cells, place().with("s", strconv.Itoa(b.int(4))))
	case biffText, biffRichText:
		return append(cells, place().with("str", b.text(b.int(2))))
	case biffBoolOrError:
		return append(cells, place().boolOrError(b.int(1), b.int(1) != 0))
	case biffFormula:
		return append(cells, place().result(b.uint(8)))
	}
	return cells
}

func (c xlsCell) with(kind, value string) xlsCell {
	c.kind, c.value = kind, value
	return c
}

func (c xlsCell) number(n float64) xlsCell {
	if math.Abs(n) >= 1e18 {
		return c.with("n", strconv.FormatFloat(n, 'e', -1, 64))
	}
	return c.with("n", strconv.FormatFloat(n, 'f', -1, 64))
}

func (c xlsCell) boolOrError(code int, isError bool) xlsCell {
	if !isError {
		return c.with("b", strconv.Itoa(code))
	}
	names := map[int]string{0x00: "#NULL!", 0x07: "#DIV/0!", 0x0F: "#VALUE!", 0x17: "#REF!", 0x1D: "#NAME?", 0x24: "#NUM!"}
	return c.with("e", cmp.Or(names[code], "#N/A"))
}

// result reads a formula's saved value: a float, or else a kind and a code behind the bits of a NaN.
func (c xlsCell) result(bits uint64) xlsCell {
	const isBool, isError = 1, 2
	kind, code := bits&0xFF, int(bits>>16&0xFF)
	switch {
	case bits>>48 != 0xFFFF:
		return c.number(math.Float64frombits(bits))
	case kind == isBool || kind == isError:
		return c.boolOrError(code, kind == isError)
	}
	return c.with("str", "") // A record of its own follows with the text.
}
