// Package textfile turns the bytes of a file into UTF-8, however Windows saved it.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// Error says that any reading of a file would garble it.
type Error struct{ Line int }

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: the file is neither all UTF-8 nor Windows-1252", e.Line)
}

// Named returns the encoding with a WHATWG label, or nil.
func Named(label string) encoding.Encoding {
	e, _ := htmlindex.Get(label) // nil for an unknown label
	return e
}

// Encoding returns what decodes a file, or nil if it is UTF-8 as it stands. A
// label, which may be empty, yields only to a byte order mark. Decoding keeps that mark.
func Encoding(file io.ReaderAt, label string) (encoding.Encoding, error) {
	from := func(offset int64) io.Reader { return io.NewSectionReader(file, offset, 1<<62) }
	if label == "" {
		if _, err := io.Copy(io.Discard, transform.NewReader(from(0), encoding.UTF8Validator)); !errors.Is(err, encoding.ErrInvalidUTF8) {
			return nil, err
		}
	}
	// The library judges UTF-8 by the first kilobyte and obeys HTML tags there, so
	// it is shown no more than a byte order mark.
	head, err := io.ReadAll(io.LimitReader(from(0), int64(len(byteOrderMark))))
	if err != nil {
		return nil, err
	}
	_, name, certain := charset.DetermineEncoding(head, mime.FormatMediaType("text/plain", map[string]string{"charset": label}))
	if label == "" && (!certain || name == "utf-8") {
		err = checkWestern(from(0))
	}
	return Named(name), err
}

// checkWestern never chooses an encoding. Any bytes decode as Windows-1252, so it
// refuses those that would come out garbled: UTF-8 in part, or another script.
func checkWestern(file io.Reader) error {
	r := bufio.NewReader(file)
	var hasUTF8 bool
	for line, firstOther, run := 1, 0, 0; ; {
		c, size, err := r.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case c == '\n':
			line, run = line+1, 0
		case c < utf8.RuneSelf:
			run = 0
		case size > 1:
			hasUTF8 = true
		default:
			if run++; firstOther == 0 {
				firstOther = line
			}
		}
		if hasUTF8 && firstOther > 0 {
			return &Error{firstOther}
		} else if run > 3 || c == 0 {
			return &Error{line}
		}
	}
}

// Form is how a file was saved. The zero value is plain UTF-8.
type Form struct {
	encoding encoding.Encoding
	marked   bool
}

// Decode returns the text of a file of the workspace, which may share raw's memory.
func Decode(file string, raw []byte) (text []byte, form Form, err error) {
	if !utf8.Valid(raw) {
		if form.encoding, err = Encoding(bytes.NewReader(raw), ""); err == nil {
			raw, err = form.encoding.NewDecoder().Bytes(raw)
		}
		if err != nil {
			return nil, form, fmt.Errorf("%s: %w; correct that line, and save the file as UTF-8", file, err)
		}
	}
	text, form.marked = bytes.CutPrefix(raw, []byte(byteOrderMark))
	return text, form, nil
}

// Encode undoes Decode.
func (f Form) Encode(file, text string) ([]byte, error) {
	if f.marked {
		text = byteOrderMark + text
	}
	if f.encoding == nil {
		return []byte(text), nil
	}
	raw, err := f.encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: its encoding, %v, lacks a character of the new text; save the file as UTF-8 and try again", file, f.encoding)
	}
	return raw, nil
}
