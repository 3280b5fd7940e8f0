package tabular

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func namedEncoding(name string) encoding.Encoding {
	e, _ := htmlindex.Get(name) // nil for an unknown name
	return e
}

// asUTF8 returns the part itself or a decoded copy.
func (o *opener) asUTF8(p part, name string) (part, error) {
	head, err := readHead(p.path, 512)
	if err != nil {
		return p, err
	}
	from := namedEncoding(name)
	if from == nil && !strings.HasPrefix(head, "\xFF\xFE") && !strings.HasPrefix(head, "\xFE\xFF") {
		if from, err = unmarkedEncoding(p); from == nil {
			return p, err
		}
	}
	f, err := os.Open(p.path)
	if err != nil {
		return p, err
	}
	defer f.Close()
	p.path, err = o.save(func(w io.Writer) error {
		_, err := io.Copy(w, transform.NewReader(f, transform.Chain(
			unicode.BOMOverride(orUTF8(from).NewDecoder()), unicode.UTF8.NewDecoder())))
		return err
	})
	return p, err
}

func orUTF8(e encoding.Encoding) encoding.Encoding {
	if e == nil {
		return unicode.UTF8
	}
	return e
}

// unmarkedEncoding returns nil for UTF-8, and otherwise Windows-1252. Any bytes
// decode as that, so it is refused where the result would not be Western text.
func unmarkedEncoding(p part) (encoding.Encoding, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := io.Copy(io.Discard, transform.NewReader(f, encoding.UTF8Validator)); !errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, err
	}
	r := bufio.NewReader(io.NewSectionReader(f, 0, 1<<62))
	for line, run := 1, 0; ; {
		c, size, err := r.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			return charmap.Windows1252, nil
		case err != nil:
			return nil, err
		case c == '\n':
			line, run = line+1, 0
		case c >= utf8.RuneSelf:
			run++
		default:
			run = 0
		}
		if size > 1 || run > 3 || c == 0 {
			return nil, fmt.Errorf("%s: line %d: the file is neither all UTF-8 nor Windows-1252; name its encoding, "+
				"as in read: {encoding: windows-1251}, or utf-8 to replace damaged characters", p.label, line)
		}
	}
}

// checkText refuses what is served or saved in place of data.
func checkText(p part) error {
	head, err := readHead(p.path, 512)
	if err != nil {
		return err
	}
	start := strings.ToLower(strings.TrimLeft(head, byteOrderMark+" \t\r\n"))
	starts := func(prefix string) bool { return strings.HasPrefix(start, prefix) }
	switch {
	case start == "" && len(head) < 512:
		return fmt.Errorf("%s: the file is empty; get it from its producer again", p.label)
	case starts("<!doctype") || starts("<html") || starts("<?xml") || starts("<head") || starts("<body"):
		return fmt.Errorf("%s: this is a web page or XML, not %s; check the address that it came from", p.label, p.format)
	case (starts(`{"`) || starts(`[{`) || starts("{\n") || starts("{\r")) && p.format.delimited():
		return fmt.Errorf("%s: this is JSON, not %s; if it is the data and no error message, set read: {format: json}", p.label, p.format)
	case strings.Count(head, "\x00") > len(head)/4:
		return fmt.Errorf("%s: this is not text; if it is UTF-16 without a byte order mark, set read: {encoding: utf-16le}", p.label)
	}
	return nil
}
