package tabular

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// shape is what a value looks like. The shapes of a column's values, joined
// with |, are all that its type depends on, so any split of a file gives the same.
type shape uint32

const (
	blank    shape = 1 << iota
	declared       // listed in read.missing
	marker         // NA and its kin: no value among numbers or dates, text otherwise
	text
	nested // a JSON list
	boolean

	year    // a whole number that could be a year
	serial  // or a spreadsheet's number for a day
	integer // any other
	fraction
	zeroLed      // 01001
	huge         // whole, but past 64 bits
	infinite     // a number only among numbers
	pointOrGroup // 1.234
	commaOrGroup // 1,234
	pointMark    // a number only if the decimal mark is a point
	commaMark
	bookkeeping // (12) or 12-
	fitsFormat  // a number that read.date_format reads too
	missesFormat
	tenths       // 10.1
	paddedTenths // 10.10, which as a code is another

	date // with one reading
	dayFirst
	monthFirst
	eitherOrder
	shortYear
	midnight // has a time of day, which is 00:00
	clock    // has another

	untidy    // differs from its tidy text
	respelled // not as programs write it

	whole   = year | serial | integer
	numbers = whole | fraction | zeroLed | huge | infinite | pointOrGroup | commaOrGroup
	dates   = date | dayFirst | monthFirst | eitherOrder | shortYear
	kinds   = text | nested | boolean | numbers | dates
)

// only reports whether there are values, all of them of the given kinds.
func (s shape) only(of shape) bool { return s&of != 0 && s&kinds&^of == 0 }

// typed reports whether the values make something other than text.
func (s shape) typed() bool {
	longCodes := s&huge != 0 && s.only(whole|huge)
	numeric := s.only(numbers&^zeroLed) && !s.only(infinite) && !longCodes
	return numeric || s.only(boolean) || s.only(dates)
}

// markers returns the texts that mean no value. A dash is not one, because many tables use it for zero.
func markers() []string {
	return []string{
		"NA", "N/A", "n/a", "na", "n.a.", "NaN", "nan", "NULL", "null", "None", `\N`, ".", "..", "...", "…", ":",
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!",
	}
}

func isMarker(cell string) bool {
	return cell != "" && !isDigit(cell[len(cell)-1]) && slices.Contains(markers(), cell)
}

// shapeOf classifies a cell. In a column that is known to be text, it does not try numbers and dates.
func (c *column) shapeOf(cell string, isText bool) shape {
	if cell == "" {
		return blank
	}
	// Most cells are plain numbers, which need no tidying.
	if !isText && c.dateLayout == "" && len(c.missing) == 0 {
		if s := plainNumberShape(cell); s != 0 {
			return s
		}
	}
	var s shape
	if t := tidy(cell); t != cell {
		if t == "" {
			return blank | untidy
		}
		cell, s = t, untidy
	}
	switch {
	case len(c.missing) > 0 && slices.Contains(c.missing, cell):
		return s | declared
	case isText:
		return s | text
	case c.dateLayout != "":
		return s | c.formattedShape(cell)
	}
	return s | valueShape(cell)
}

func valueShape(cell string) shape {
	if s := plainNumberShape(cell); s != 0 {
		return s
	}
	if s := commaNumberShape(cell); s != 0 {
		return s
	}
	if _, s := parseDate(cell, false); s != 0 {
		return s
	}
	switch {
	case equalASCII(cell, "true") || equalASCII(cell, "false"):
		return boolean
	case isMarker(cell):
		return marker
	}
	return numberShape(cell)
}

func (c *column) formattedShape(cell string) shape {
	_, fits := parseFormatted(cell, c.dateLayout)
	switch s := valueShape(cell); {
	case s&numbers != 0 && fits != 0:
		return s | fitsFormat | fits&clock
	case s&numbers != 0:
		return s | missesFormat
	case fits != 0:
		return fits
	default:
		return s
	}
}

// equalASCII is strings.EqualFold without Unicode's long s and Kelvin sign.
func equalASCII(s, word string) bool { return len(s) == len(word) && strings.EqualFold(s, word) }

// tidy removes what a reader cannot see: space around a text, the way its
// accents are composed, and the kind of its line breaks.
func tidy(cell string) string {
	if isPrintableASCII(cell) && (cell == "" || cell[0] != ' ' && cell[len(cell)-1] != ' ') {
		return cell
	}
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' || r == '\u200B' })
	if isPlainLatin(cell) {
		return cell
	}
	return norm.NFC.String(strings.ReplaceAll(strings.ReplaceAll(cell, "\r\n", "\n"), "\r", "\n"))
}

// isPlainLatin reports whether a text has no carriage return, and only characters below
// U+0300, the first combining accent. Those have one composition.
func isPlainLatin(text string) bool {
	const firstByteOfAccents = 0xCC
	for i := range len(text) {
		if text[i] >= firstByteOfAccents || text[i] == '\r' {
			return false
		}
	}
	return true
}

func isPrintableASCII(text string) bool {
	var unusual byte
	for i := range len(text) {
		unusual |= text[i] | (text[i] - ' ') // the high bit: past ASCII, or a control
	}
	return unusual < utf8.RuneSelf
}

// tidyAt returns a tidy cell, or "" past the end of the row.
func tidyAt(cells []string, i int) string {
	if i >= len(cells) {
		return ""
	}
	return tidy(cells[i])
}
