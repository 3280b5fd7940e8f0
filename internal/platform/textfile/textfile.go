// Package textfile turns bytes into text for every reader. A file is in the
// encoding that its byte order mark states, or else the one that the user named,
// or else UTF-8. Nothing is guessed: bytes that do not fit are an error.
package textfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Mark is the byte order mark as UTF-8 writes it.
const Mark = "\uFEFF"

// Known reports whether a label, such as windows-1250, names an encoding.
func Known(label string) bool {
	_, err := htmlindex.Get(label)
	return err == nil
}

// Form is how a file was saved. The zero value is UTF-8 without a byte order mark.
type Form struct {
	mark, name string
	encoding   encoding.Encoding
}

// formOf reads the byte order mark at the start of head, if there is one.
func formOf(head []byte) Form {
	for _, form := range []Form{
		{Mark, "UTF-8", unicode.UTF8},
		{"\xff\xfe", "UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{"\xfe\xff", "UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	} {
		if bytes.HasPrefix(head, []byte(form.mark)) {
			return form
		}
	}
	return Form{}
}

// skipMark reads past a file's byte order mark, and returns how the file was saved.
func skipMark(file *bufio.Reader, label string) Form {
	head, _ := file.Peek(len(Mark)) // The next read meets any error again.
	if form := formOf(head); form.mark != "" {
		_, _ = file.Discard(len(form.mark)) // These bytes are in the buffer.
		return form
	}
	from, err := htmlindex.Get(label)
	if err != nil || from == unicode.UTF8 {
		return Form{name: "UTF-8", encoding: unicode.UTF8}
	}
	name, _ := htmlindex.Name(from)
	return Form{name: name, encoding: from}
}

// Decode returns the text of a file for which no encoding can be named, such as
// SQL or YAML. The text may share raw's memory.
func Decode(file string, raw []byte) (text []byte, form Form, err error) {
	form = formOf(raw)
	if form.mark == "" && IsPlain(raw) {
		return raw, form, nil
	}
	text, err = io.ReadAll(NewReader(bytes.NewReader(raw), ""))
	if err != nil {
		return nil, form, fmt.Errorf("%s: %w; save it as UTF-8", file, err)
	}
	return text, form, nil
}

// Encode undoes Decode, so that an edited file is saved in the way that it came.
func (f Form) Encode(text string) []byte {
	if f.mark == "" {
		return []byte(text)
	}
	raw, _ := f.encoding.NewEncoder().Bytes([]byte(Mark + text)) // UTF-8 and UTF-16 hold every character.
	return raw
}

// KeepingBadBytes converts a file as a [Reader] does, but does not fail: what was bad in the file is not UTF-8
// in the result. It serves a reader that skips parts of a file, and checks the text that it keeps.
func KeepingBadBytes(file *bufio.Reader, label string) io.Reader {
	if form := skipMark(file, label); form.encoding != unicode.UTF8 {
		return transform.NewReader(file, markingDecoder{form.encoding.NewDecoder(), form})
	}
	return file
}

// Unchecked is [KeepingBadBytes] for a file that must open. If it has to be converted, bad bytes become U+FFFD.
func Unchecked(file *bufio.Reader, label string) io.Reader {
	if from := skipMark(file, label).encoding; from != unicode.UTF8 {
		return from.NewDecoder().Reader(file)
	}
	return file
}

// Preview decodes the first bytes of a file by its byte order mark, and checks
// nothing. It serves to tell what kind of file this is, never to read values.
func Preview(head []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head) // The last character may be cut.
	return text
}
