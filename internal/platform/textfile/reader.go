package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	blockSize   = 64 << 10
	replacement = "\uFFFD"
)

// Error says where a file stops being text in its encoding.
type Error struct {
	Line     int
	Encoding string
	IsMarked bool // A byte order mark states the encoding, so naming another cannot help.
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
	io.Reader
	// Converts is false if the file is UTF-8 already.
	Converts bool
}

// NewReader reads a file. The label is empty or [Known], and yields to a byte order mark.
func NewReader(file io.Reader, label string) *Reader {
	raw := bufio.NewReaderSize(file, blockSize)
	form := skipMark(raw, label)
	decoder := &strictDecoder{Transformer: form.encoding.NewDecoder(), Form: form}
	return &Reader{transform.NewReader(raw, decoder), form.encoding != unicode.UTF8}
}

// strictDecoder fails where the library's decoder would put U+FFFD for bad bytes.
type strictDecoder struct {
	transform.Transformer
	Form
	lf, cr int // How many line ends of each kind have passed.
}

func (d *strictDecoder) Transform(text, raw []byte, atEOF bool) (written, read int, err error) {
	decoder := d.Transformer
	if d.encoding == unicode.UTF8 && utf8.Valid(raw) {
		decoder = transform.Nop // This is many times quicker.
	}
	written, read, err = decoder.Transform(text, raw, atEOF)
	text = text[:written]
	// Only the first line counts, because some programs pad values with zero bytes.
	if d.lf+d.cr == 0 {
		if at := bytes.IndexAny(text, "\x00\r\n"); at >= 0 && text[at] == 0 {
			return 0, 0, &Error{Line: 1, Encoding: d.name, IsMarked: d.mark != "", HasZeros: true}
		}
	}
	good := d.goodLength(text, raw)
	d.lf += bytes.Count(text[:good], []byte("\n"))
	d.cr += bytes.Count(text[:good], []byte("\r"))
	if good < written {
		err = &Error{Line: 1 + cmp.Or(d.lf, d.cr), Encoding: d.name, IsMarked: d.mark != ""}
	}
	return good, read, err
}

// markingDecoder writes bytes that are not UTF-8 where the library's decoder would put U+FFFD for bad bytes.
type markingDecoder struct {
	transform.Transformer
	Form
}

func (d markingDecoder) Transform(text, raw []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(text, raw, atEOF)
	rest := text[d.goodLength(text[:written], raw):written]
	copy(rest, bytes.ReplaceAll(rest, []byte(replacement), bytes.Repeat([]byte{0xff}, len(replacement))))
	return written, read, err
}

// goodLength returns how much of text comes before the first U+FFFD that raw does not itself spell.
func (f Form) goodLength(text, raw []byte) int {
	for start := 0; ; {
		at := bytes.Index(text[start:], []byte(replacement))
		if at < 0 {
			return len(text)
		}
		end := start + at + len(replacement)
		spelled, err := f.encoding.NewEncoder().Bytes(text[start:end])
		if err != nil || !bytes.HasPrefix(raw, spelled) {
			return start + at
		}
		start, raw = end, raw[len(spelled):]
	}
}
