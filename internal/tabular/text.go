package tabular

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/etl/etl/internal/platform/textfile"
)

// asUTF8 returns the part itself or a decoded copy.
func (o *opener) asUTF8(p part, label string) (part, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return p, err
	}
	defer f.Close()
	from, err := textfile.Encoding(f, label)
	if garbled := new(textfile.Error); errors.As(err, &garbled) {
		return p, fmt.Errorf("%s: %w; name its encoding, as in read: {encoding: windows-1251}, or utf-8 to replace damaged characters", p.label, err)
	} else if err != nil || from == nil {
		return p, err
	}
	p.path, err = o.save(func(w io.Writer) error {
		_, err := io.Copy(w, from.NewDecoder().Reader(f))
		return err
	})
	return p, err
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
