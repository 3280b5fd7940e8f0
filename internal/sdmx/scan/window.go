// Package scan splits XML and CSV into tokens without copying them. The
// standard library's tokenizers are the reference that the fuzz tests compare
// with; these exist because they are several times faster and bound their memory.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxToken is the most bytes in one tag, text, comment or CSV row.
	MaxToken = 16 << 20
	// MaxDepth is the deepest nesting of elements.
	MaxDepth = 256
	// MaxFields is the most attributes on one tag or cells in one row.
	MaxFields = 4096
)

// ErrCutOff means that the input ended inside something unfinished.
var ErrCutOff = errors.New("the message is cut off; download it again")

// window is the unread part of a stream, buf[pos:].
type window struct {
	r     io.Reader
	buf   []byte
	pos   int
	eof   bool
	lines int // line ends before buf
	err   error
}

// Err returns the first error, with its line.
func (w *window) Err() error { return w.err }

// Fail stops the scan with an error of the caller's.
func (w *window) Fail(err error) {
	if w.err == nil {
		w.err = fmt.Errorf("line %d: %w", w.line(), err)
	}
}

// more keeps the unread bytes and adds to them, unless the input has ended.
func (w *window) more() error {
	rest := w.buf[w.pos:]
	if len(rest) >= MaxToken {
		return fmt.Errorf("one tag, text or row is longer than the limit of %d MB", MaxToken>>20)
	}
	w.lines = w.line() - 1
	buf := w.buf[:cap(w.buf)]
	// Small messages stay cheap, and a long token is rescanned only a few times.
	if len(buf) < 256<<10 || len(rest) > len(buf)/2 {
		buf = make([]byte, min(max(16<<10, 4*len(buf)), MaxToken))
	}
	n := copy(buf, rest)
	var err error
	for n < len(buf) && err == nil {
		var read int
		read, err = w.r.Read(buf[n:])
		n += read
	}
	w.buf, w.pos = buf[:n], 0
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCutOff
	case errors.Is(err, io.EOF):
		w.eof = true
		return nil
	}
	return err
}

func (w *window) line() int { return w.lines + bytes.Count(w.buf[:w.pos], []byte{'\n'}) + 1 }
