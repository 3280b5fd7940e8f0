package scan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
)

// CSV reads RFC 4180 rows. Empty lines are skipped, and a quote inside an
// unquoted cell is text.
type CSV struct {
	// Cells is the latest row, until the next call.
	Cells [][]byte
	// Same counts the leading cells that are known to equal the previous row's.
	// Rows of one series differ only near their end, so most need no work.
	Same int
	// Unterminated tells that the latest row had no line end.
	Unterminated bool

	window
	separator byte
	start     int   // of the latest row in buf
	ends      []int // from start, just past the separator of each leading cell that lies in buf
	unquoted  []byte
}

// NewCSV reads rows whose cells are split by separator.
func NewCSV(r io.Reader, separator byte) *CSV {
	return &CSV{window: window{r: r}, separator: separator}
}

// Fail stops the scan with an error of the caller's about the latest row.
func (c *CSV) Fail(err error) {
	c.pos = c.start
	c.window.Fail(err)
}

// Next reads a row, and returns false at the end or after an error.
func (c *CSV) Next() bool {
	for c.err == nil {
		for c.pos < len(c.buf) && (c.buf[c.pos] == '\n' || c.buf[c.pos] == '\r') {
			c.pos++
		}
		if c.pos == len(c.buf) && c.eof {
			return false
		}
		n, err := c.row(c.buf[c.pos:])
		c.start = c.pos
		if err == nil {
			c.pos += n
			return true
		}
		if errors.Is(err, errShort) {
			err = c.more()
			c.start, c.ends = c.pos, c.ends[:0]
		}
		if err != nil {
			c.Fail(err)
		}
	}
	return false
}

func (c *CSV) row(b []byte) (int, error) {
	i, same := 0, 0
	if len(c.ends) > 0 {
		shared := sharedPrefix(c.buf[c.start:c.start+c.ends[len(c.ends)-1]], b)
		for same < len(c.ends) && c.ends[same] <= shared {
			i = c.ends[same]
			same++
		}
	}
	c.Same, c.Cells, c.ends, c.unquoted = same, c.Cells[:same], c.ends[:same], c.unquoted[:0]
	for len(c.Cells) < MaxFields {
		from := i
		var cell []byte
		if i < len(b) && b[i] == '"' {
			var err error
			if cell, i, err = c.quoted(b, i+1); err != nil {
				return 0, err
			}
		} else {
			for i < len(b) && b[i] != c.separator && b[i] != '\n' && b[i] != '\r' {
				i++
			}
			cell = b[from:i]
		}
		c.Cells = append(c.Cells, cell)
		switch {
		case i == len(b) && !c.eof:
			return 0, errShort
		case i == len(b) || b[i] == '\n' || b[i] == '\r':
			c.Unterminated = i == len(b)
			return i, nil
		case b[i] != c.separator:
			return 0, errors.New(`text follows a closing quote; a quote inside a cell must be written ""`)
		}
		i++
		if len(c.unquoted) == 0 {
			c.ends = append(c.ends, i)
		}
	}
	return 0, fmt.Errorf("a row has more cells than the limit of %d", MaxFields)
}

// quoted reads the cell that starts at b[from], just after its opening quote.
func (c *CSV) quoted(b []byte, from int) (cell []byte, end int, err error) {
	for end = from; ; end++ {
		n := bytes.IndexByte(b[end:], '"')
		if n < 0 && c.eof {
			return nil, 0, fmt.Errorf("a quote is never closed: %w", ErrCutOff)
		} else if n < 0 {
			return nil, 0, errShort
		}
		end += n + 1
		if end == len(b) || b[end] != '"' {
			break
		}
	}
	cell = b[from : end-1]
	if bytes.IndexByte(cell, '"') < 0 && bytes.IndexByte(cell, '\r') < 0 {
		return cell, end, nil
	}
	at := len(c.unquoted)
	for i := 0; i < len(cell); i++ {
		if cell[i] == '"' || cell[i] == '\r' && i+1 < len(cell) && cell[i+1] == '\n' {
			i++
		}
		c.unquoted = append(c.unquoted, cell[i])
	}
	return c.unquoted[at:], end, nil
}

func sharedPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
