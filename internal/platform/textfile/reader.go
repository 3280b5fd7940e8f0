package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const blockSize = 64 << 10

// Error says where a file stops being text in its encoding.
type Error struct {
	Line     int
	Encoding string
	HasZeros bool // The first line has zero bytes, as UTF-16 does when it is read as anything else.
}

func (e *Error) Error() string {
	if e.HasZeros {
		return fmt.Sprintf("line %d: the text is not %s: it has zero bytes, as UTF-16 does", e.Line, e.Encoding)
	}
	return fmt.Sprintf("line %d: the text is not %s", e.Line, e.Encoding)
}

// IsPlain reports whether some whole lines of a file are UTF-8 beyond doubt, so
// that they need not pass through a [Reader].
func IsPlain(lines []byte) bool { return utf8.Valid(lines) && bytes.IndexByte(lines, 0) < 0 }

// Reader gives a file's text as UTF-8, without its byte order mark. At the first
// bytes that do not fit the file's encoding, it fails with an [*Error].
type Reader struct {
	// Converts is false if the file is UTF-8 already.
	Converts bool

	text     *bufio.Reader
	encoding string
	isLegacy bool  // The encoding has no U+FFFD, so any in the text is its decoder's sign for a bad byte.
	checked  int   // How many of the buffered bytes are known to be good.
	err      error // What comes after those bytes.
	lf, cr   int   // How many line ends of each kind have passed.
}

// NewReader reads a file. The label is empty or [Known], and yields to a byte order mark.
func NewReader(file io.Reader, label string) *Reader {
	r := &Reader{text: bufio.NewReaderSize(file, blockSize), encoding: "UTF-8"}
	head, err := r.text.Peek(len(Mark))
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	from, _ := htmlindex.Get(label) // It is nil for no label.
	switch marked := formOf(head).marked; {
	case marked == unicode.UTF8BOM:
		_, _ = r.text.Discard(len(Mark)) // These bytes are in the buffer.
		return r
	case marked != nil:
		from, r.encoding = marked, "UTF-16"
	case from == nil || from == unicode.UTF8:
		return r
	default:
		r.encoding, _ = htmlindex.Name(from)
		r.isLegacy = !strings.HasPrefix(r.encoding, "utf") && r.encoding != "gb18030"
	}
	r.Converts = true
	r.text = bufio.NewReaderSize(transform.NewReader(r.text, from.NewDecoder()), blockSize)
	return r
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.checked == 0 && r.err == nil {
		r.checkBlock()
	}
	if r.checked == 0 {
		return 0, r.err
	}
	n, err := r.text.Read(p[:min(len(p), r.checked)])
	r.checked -= n
	return n, err
}

// checkBlock fills the buffer, and finds how much of it is good.
func (r *Reader) checkBlock() {
	block, err := r.text.Peek(blockSize)
	if !errors.Is(err, io.EOF) {
		block = withoutCutCharacter(block)
	}
	if r.lf+r.cr == 0 && zeroInFirstLine(block) {
		r.err = &Error{Line: 1, Encoding: r.encoding, HasZeros: true}
		return
	}
	r.checked = r.goodLength(block)
	r.lf += bytes.Count(block[:r.checked], []byte("\n"))
	if r.lf == 0 {
		r.cr += bytes.Count(block[:r.checked], []byte("\r"))
	}
	r.err = err
	if r.checked < len(block) {
		r.err = &Error{Line: 1 + cmp.Or(r.lf, r.cr), Encoding: r.encoding}
	}
}

// goodLength returns how many bytes come before the first bad one.
func (r *Reader) goodLength(block []byte) int {
	if utf8.Valid(block) && !r.isLegacy {
		return len(block)
	}
	for at := 0; at < len(block); {
		c, size := utf8.DecodeRune(block[at:])
		if c == utf8.RuneError && (size == 1 || r.isLegacy) {
			return at
		}
		at += size
	}
	return len(block)
}

// withoutCutCharacter leaves out the first bytes of a character that ends in the next block.
func withoutCutCharacter(block []byte) []byte {
	for at := max(0, len(block)-utf8.UTFMax+1); at < len(block); at++ {
		if !utf8.FullRune(block[at:]) {
			return block[:at]
		}
	}
	return block
}

// zeroInFirstLine ignores later lines, because some programs pad values with zero bytes.
func zeroInFirstLine(block []byte) bool {
	at := bytes.IndexAny(block, "\x00\r\n")
	return at >= 0 && block[at] == 0
}
