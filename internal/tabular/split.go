package tabular

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"
)

// splitter cuts text into CSV records without copying it. encoding/csv takes twice
// the CPU time, knows no lone CR, and either refuses a stray quote (5" pipe) or,
// with LazyQuotes, lets one ("Big" Island) swallow the following rows in silence.
type splitter struct {
	text      string // what is left
	delimiter byte
	more      bool // the file goes on after text
	lines     int  // line breaks passed
}

var (
	errPartial    = errors.New("the record goes on in the next block")
	errOpenQuote  = errors.New("a quote opens here and never closes; the file may be cut short")
	errStrayQuote = errors.New(`a quoted field goes on after its closing quote; inside quotes, a quote must be written twice ("")`)
)

// next appends the fields of one record to cells. After an error nothing is consumed.
func (s *splitter) next(cells []string) ([]string, error) {
	t, delimiter, i, breaks := s.text, s.delimiter, 0, 0
	for {
		start, isQuoted := i, false
		if i < len(t) && (t[i] == '"' || t[i] == ' ') {
			cell, end, err := s.quoted(i)
			if err != nil {
				return cells, err
			}
			if end > 0 {
				cells = append(cells, cell)
				i, isQuoted = end, true
				breaks += strings.Count(cell, "\n")
			}
		}
		if !isQuoted {
			i = fieldEnd(t, i, delimiter)
			cells = append(cells, t[start:i])
		}
		switch {
		case i < len(t) && t[i] == delimiter:
			i++
			continue
		case s.more && (i == len(t) || i == len(t)-1 && t[i] == '\r'):
			return cells, errPartial
		case i == len(t):
		case t[i] == '\r' && strings.HasPrefix(t[i:], "\r\n"):
			i += 2
		default:
			i++
		}
		s.text = t[i:]
		s.lines += breaks + 1
		return cells, nil
	}
}

// skipLine passes one line without reading its quotes, and returns it.
func (s *splitter) skipLine() string {
	end := strings.IndexAny(s.text, "\r\n")
	if end < 0 {
		end = len(s.text)
	}
	line := s.text[:end]
	s.text = strings.TrimPrefix(strings.TrimPrefix(s.text[end:], "\r"), "\n")
	s.lines++
	return line
}

// fieldEnd returns the position of the first delimiter or line end from i on, or the length of the text.
// It looks at eight bytes at a time, since a loop over the bytes of a short field mostly ends in a wrong guess of the processor's.
func fieldEnd(t string, i int, delimiter byte) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(t); i += 8 {
		word := binary.LittleEndian.Uint64([]byte(t[i : i+8]))
		a, b, c := word^ones*uint64(delimiter), word^ones*'\n', word^ones*'\r'
		// The lowest bit that this leaves marks the first byte that is zero in any of the three.
		found := ((a-ones)&^a | (b-ones)&^b | (c-ones)&^c) & highBits
		if found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(t) && t[i] != delimiter && t[i] != '\n' && t[i] != '\r' {
		i++
	}
	return i
}

// quoted reads the field at start. Its end is 0 if it is not a quoted one.
func (s *splitter) quoted(start int) (cell string, end int, err error) {
	t := s.text
	open := s.skipSpaces(start)
	if open == len(t) || t[open] != '"' {
		return "", 0, nil
	}
	shut, doubled := open+1, false
	for {
		n := strings.IndexByte(t[shut:], '"')
		if n < 0 && s.more {
			return "", 0, errPartial
		} else if n < 0 {
			return "", 0, errOpenQuote
		}
		shut += n
		if shut+1 == len(t) || t[shut+1] != '"' {
			break
		}
		shut, doubled = shut+2, true
	}
	cell, end = t[open+1:shut], s.skipSpaces(shut+1)
	if end < len(t) && t[end] != s.delimiter && t[end] != '\n' && t[end] != '\r' {
		if strings.ContainsAny(cell, "\r\n"+string(s.delimiter)) || strings.HasSuffix(cell, `\`) {
			return "", 0, errStrayQuote
		}
		return "", 0, nil // "Big" Island: the quotes are part of the text
	}
	if doubled {
		cell = strings.ReplaceAll(cell, `""`, `"`)
	}
	return cell, end, nil
}

func (s *splitter) skipSpaces(i int) int {
	for i < len(s.text) && s.text[i] == ' ' && s.delimiter != ' ' {
		i++
	}
	return i
}
