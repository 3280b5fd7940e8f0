package tabular

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/textfile"
)

const headBytes = 256 << 10

// addCSV adds a file of delimited text.
func (o *opener) addCSV(ctx context.Context, s *tableScan, p part) error {
	g, err := o.csvGrid(ctx, p, s.layout)
	if err != nil {
		return err
	}
	_, err = s.addGrid(g, p.member)
	return err
}

// csvGrid reads a file that is UTF-8.
func (o *opener) csvGrid(ctx context.Context, p part, l readopts.Layout) (grid, error) {
	head, err := readHead(p.path, headBytes)
	if err != nil {
		return grid{}, err
	}
	delimiter := statedDelimiter(l)
	if delimiter == 0 {
		if delimiter, err = o.sniffDelimiter(ctx, p, withoutComments(head, l.Comment)); err != nil {
			return grid{}, err
		}
	}
	in := &place{p.label, "line"}
	return grid{in, delimiter, func(yield func(row) error) error {
		if len(head) < headBytes {
			return splitRows(nil, head, in, delimiter, yield)
		}
		f, err := os.Open(p.path)
		if err != nil {
			return err
		}
		defer f.Close()
		return splitRows(files.Stoppable(ctx, io.NewSectionReader(f, headBytes, 1<<62)), head, in, delimiter, yield)
	}}, nil
}

// withoutComments cuts the comments from the start of a text.
func withoutComments(text, comment string) string {
	rest := strings.TrimPrefix(text, textfile.Mark)
	for comment != "" && strings.HasPrefix(rest, comment) {
		_, rest, _ = strings.Cut(rest, "\n")
		if rest != "" {
			text = rest
		}
	}
	return text
}

// splitRows yields the records of head and then of rest, which may be nil.
func splitRows(rest io.Reader, head string, in *place, delimiter byte, yield func(row) error) error {
	s := splitter{text: strings.TrimPrefix(head, textfile.Mark), delimiter: delimiter, more: rest != nil}
	for width := 0; s.text != "" || s.more; {
		r := row{in: in, at: s.lines + 1}
		var err error
		r.cells, err = s.next(make([]string, 0, width))
		switch {
		case len(r.cells) > maxColumns:
			return r.errorf("more than the limit of %d fields; check read.delimiter", maxColumns)
		case err == nil:
			width = len(r.cells)
			err = yield(r)
		case !errors.Is(err, errPartial):
			// A title or a note may hold any quotes, so this is an error only inside the table.
			r.cells, r.broken = []string{s.skipLine()}, r.errorf("%w", err)
			err = yield(r)
		case len(s.text) > maxRecord:
			return r.errorf("longer than the limit of %d MiB; look for a quote that never closes", maxRecord>>20)
		default:
			var block strings.Builder
			size := max(len(s.text), headBytes)
			block.Grow(len(s.text) + size)
			block.WriteString(s.text)
			_, err = io.CopyN(&block, rest, int64(size))
			if errors.Is(err, io.EOF) {
				s.more, err = false, nil
			}
			s.text = block.String()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readHead(path string, size int64) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, size))
	return string(head), err
}
