package xlsx

import (
	"archive/zip"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const declaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"

// These open each kind of cell. The attribute s counts the cellXfs of parts.txt, whose
// quotePrefix keeps text from becoming a formula or a number when someone edits the cell.
const (
	numberCell  = `<c>`
	booleanCell = `<c t="b">`
	textCell    = `<c s="1" t="inlineStr">`
	boldCell    = `<c s="2" t="inlineStr">`
	dateCell    = `<c s="3">`
	momentCell  = `<c s="4">`
	integerCell = `<c s="5">`
)

// sheet writes a worksheet row by row. A cell's place is its turn, so that none needs an address.
type sheet struct {
	file  io.Writer
	rows  int
	cells []byte // of the row that is being added
	xml   []byte // not yet written
}

func newSheet(book *zip.Writer, name string, widths []int, rows int, freezeHeader bool) (*sheet, error) {
	file, err := book.Create("xl/worksheets/" + name + ".xml")
	xml := fmt.Appendf(nil, declaration+`<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">`+
		`<dimension ref="A1:%s%d"/>`, letters(len(widths)), max(1, rows))
	if freezeHeader {
		xml = append(xml, `<sheetViews><sheetView workbookViewId="0">`+
			`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`...)
	}
	xml = append(xml, "<cols>"...)
	for i, width := range widths {
		xml = fmt.Appendf(xml, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	return &sheet{file: file, xml: append(xml, "</cols><sheetData>"...)}, err
}

// letters names the n-th column: A, B and so on to Z, then AA.
func letters(n int) string {
	if n == 0 {
		return ""
	}
	return letters((n-1)/26) + string(rune('A'+(n-1)%26))
}

func (s *sheet) addEmpty() { s.cells = append(s.cells, "<c/>"...) }

// addNumber takes DuckDB's spelling. Excel has no NaN or infinity; an error in their place also shows in any sum.
func (s *sheet) addNumber(opening, digits string) {
	if strings.HasSuffix(digits, "nan") || strings.HasSuffix(digits, "inf") {
		opening, digits = `<c t="e">`, "#NUM!"
	}
	s.cells = append(s.cells, opening...)
	s.cells = append(s.cells, "<v>"...)
	s.cells = append(s.cells, digits...)
	s.cells = append(s.cells, "</v></c>"...)
}

func (s *sheet) addText(opening, text string) {
	s.cells = append(s.cells, opening...)
	s.cells = append(s.cells, `<is><t xml:space="preserve">`...)
	for i, r := range text {
		switch {
		case r == '&' || r == '<' || r == '>' || r == '\r':
			s.cells = fmt.Appendf(s.cells, "&#%d;", r)
		case r < ' ' && r != '\t' && r != '\n', r == 0xFFFE, r == 0xFFFF, r == '_' && looksEscaped(text[i:]):
			s.cells = fmt.Appendf(s.cells, "_x%04X_", r) // This is Excel's way to write what XML cannot hold.
		default:
			s.cells = utf8.AppendRune(s.cells, r)
		}
	}
	s.cells = append(s.cells, "</t></is></c>"...)
}

// looksEscaped reports whether text starts like _x000A_, which Excel would read as one character.
func looksEscaped(text string) bool {
	return len(text) > 6 && text[1] == 'x' && strings.Trim(text[2:6], "0123456789abcdefABCDEF") == ""
}

// cut returns as much of text as a cell holds.
func cut(text string) string {
	if len(text) <= maxText {
		return text
	}
	units := 0
	for i, r := range text {
		units += utf16.RuneLen(r)
		if units > maxText {
			return text[:i]
		}
	}
	return text
}

// textRow adds a row of labels, which are cut to fit.
func (s *sheet) textRow(texts []string, opening string) error {
	for _, text := range texts {
		s.addText(opening, cut(text))
	}
	return s.endRow()
}

func (s *sheet) endRow() error {
	s.rows++
	s.xml = append(s.xml, `<row r="`...)
	s.xml = strconv.AppendInt(s.xml, int64(s.rows), 10)
	s.xml = append(s.xml, `">`...)
	s.xml = append(s.xml, s.cells...)
	s.xml = append(s.xml, "</row>"...)
	s.cells = s.cells[:0]
	if len(s.xml) < 1<<16 {
		return nil
	}
	_, err := s.file.Write(s.xml)
	s.xml = s.xml[:0]
	return err
}

func (s *sheet) close() error {
	_, err := s.file.Write(append(s.xml, "</sheetData></worksheet>"...))
	return err
}
