package tabular

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/textfile"
)

// asText returns a part whose file is UTF-8: the same one, or a converted copy.
func (o *opener) asText(ctx context.Context, p part, encoding string) (part, error) {
	if p.isText {
		return p, nil
	}
	p.isText = true
	f, err := os.Open(p.path)
	if err != nil {
		return p, err
	}
	defer f.Close()
	text := textfile.NewReader(files.Stoppable(ctx, f), encoding)
	if text.Converts {
		p.path, err = o.save(func(w io.Writer) error {
			_, err := io.Copy(w, text)
			return err
		})
	} else {
		_, err = io.Copy(io.Discard, text)
	}
	if bad, ok := errors.AsType[*textfile.Error](err); ok {
		return p, fmt.Errorf("%s: %w; %s", p.label, bad, o.encodingRemedy(bad))
	}
	if err != nil {
		return p, err
	}
	return p, checkText(p)
}

func (o *opener) encodingRemedy(bad *textfile.Error) string {
	switch {
	case o.NoDescriptor:
		return "save it as UTF-8"
	case bad.IsMarked:
		return "its byte order mark says that it is, so correct that line or get the file from its producer again"
	case bad.HasZeros:
		return "if it is UTF-16, set read: {encoding: utf-16le}, or utf-16be if it starts with a zero"
	}
	return "name its encoding with read: {encoding: NAME}, such as windows-1252 (Western European), " +
		"windows-1250 (Central European), windows-1251 (Cyrillic), windows-1254 (Turkish) or shift_jis (Japanese)"
}

// checkText refuses what is served or saved in place of data.
func checkText(p part) error {
	head, err := readHead(p.path, 512)
	if err != nil {
		return err
	}
	start := strings.ToLower(strings.TrimLeft(head, textfile.Mark+" \t\r\n"))
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(start, prefix) })
	}
	switch {
	case start == "" && len(head) < 512:
		return fmt.Errorf("%s: the file is empty; get it from its producer again", p.label)
	case p.format.id == "htmltable":
	case startsWith("<!doctype", "<html", "<head", "<body", "<table", "<meta", "<style") && p.format.id == "txt":
		return fmt.Errorf("%s: this is a web page; if its table is the data, set read: {format: htmltable}", p.label)
	case startsWith("<!doctype", "<html", "<?xml", "<head", "<body"):
		return fmt.Errorf("%s: this is a web page or XML, not %s; check the address that it came from", p.label, p.format.name)
	case startsWith(`{"`, `[{`, "{\n", "{\r") && p.format.delimiter != 0:
		return fmt.Errorf("%s: this is JSON, not %s; if it is the data and no error message, set read: {format: json}",
			p.label, p.format.name)
	}
	return nil
}
