package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const (
	byteOrderMark = "\uFEFF"
	headBytes     = 256 << 10
)

// csvGrid reads a file that is UTF-8.
func csvGrid(p part, l Layout) (grid, error) {
	head, err := readHead(p.path, headBytes)
	if err != nil {
		return grid{}, err
	}
	delimiter := l.delimiter()
	if delimiter == 0 {
		if delimiter, err = findDelimiter(head, p.format); err != nil {
			return grid{}, fmt.Errorf("%s: %w", p.label, err)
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
		return splitRows(io.NewSectionReader(f, headBytes, 1<<62), head, in, delimiter, yield)
	}}, nil
}

// splitRows yields the records of head and then of rest, which may be nil.
func splitRows(rest io.Reader, head string, in *place, delimiter byte, yield func(row) error) error {
	s := splitter{text: strings.TrimPrefix(head, byteOrderMark), delimiter: delimiter, more: rest != nil}
	for width := 0; s.text != "" || s.more; {
		r := row{in: in, at: s.lines + 1}
		var err error
		switch r.cells, err = s.next(make([]string, 0, width)); {
		case len(r.cells) > maxColumns:
			return r.errorf("more than the limit of %d fields; check read.delimiter", maxColumns)
		case err == nil:
			width, err = len(r.cells), yield(r)
		case !errors.Is(err, errPartial):
			return r.errorf("%w", err)
		case len(s.text) > maxRecord:
			return r.errorf("longer than the limit of %d MiB; look for a quote that never closes", maxRecord>>20)
		default:
			var block strings.Builder
			size := max(len(s.text), headBytes)
			block.Grow(len(s.text) + size)
			block.WriteString(s.text)
			if _, err = io.CopyN(&block, rest, int64(size)); errors.Is(err, io.EOF) {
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

// findDelimiter returns the usual delimiter under which the most lines of head
// have one number of fields. The rest of the file is then held to that number.
func findDelimiter(head string, f format) (byte, error) {
	best, rival := byte(','), byte(0)
	if f == formatTSV {
		best = '\t'
	}
	var bestLines, bestWidth int
	for _, d := range []byte("\t,;|") {
		if strings.IndexByte(head, d) < 0 {
			continue
		}
		lines, width := agreement(head, d)
		switch order := cmp.Or(cmp.Compare(lines, bestLines), cmp.Compare(width, bestWidth)); {
		case lines == 0 || lines == bestLines && best == '\t':
		case order > 0:
			best, bestLines, bestWidth, rival = d, lines, width, 0
		case order == 0:
			rival = d
		}
	}
	if rival != 0 {
		return 0, fmt.Errorf(`both %q and %q split its lines evenly; say which with read: {delimiter: "%c"}`, best, rival, rival)
	}
	return best, nil
}

// agreement returns how many of the first lines share the commonest number of
// fields above one, and that number.
func agreement(head string, delimiter byte) (lines, width int) {
	s := splitter{text: strings.TrimPrefix(head, byteOrderMark), delimiter: delimiter}
	counts := map[int]int{}
	var cells []string
	var err error
	records := 0
	for ; s.text != "" && records < headRows; records++ {
		if cells, err = s.next(cells[:0]); err != nil {
			break
		}
		if n := len(cells); n > 1 {
			if counts[n]++; counts[n] > lines {
				lines, width = counts[n], n
			}
		}
	}
	// One line below others is no table, but a value that holds this character.
	if first, _, _ := strings.Cut(head, "\n"); lines == 1 && strings.IndexByte(first, delimiter) < 0 {
		return 0, 0
	}
	return lines, width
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
