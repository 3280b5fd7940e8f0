package history

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/textfile"
)

const stampColumn = "last_updated"

// layout is how dataset.csv is written so far.
type layout struct {
	columns      []string // none before the first version
	lineEnd      string
	unterminated bool
}

// layout reads the first line and the last bytes of dataset.csv.
func (f *folder) layout() (layout, error) {
	l := layout{lineEnd: "\n"}
	size, err := f.size()
	if err != nil || size == 0 {
		return l, err
	}
	file, err := os.Open(f.path(datasetFile))
	if err != nil {
		return l, err
	}
	defer file.Close()
	if l.columns, err = newReader(file).Read(); err != nil {
		return l, fmt.Errorf("%s: %w", file.Name(), err)
	}
	l.columns[0] = strings.TrimPrefix(l.columns[0], textfile.Mark)
	if l.columns[0] != stampColumn || len(l.columns) < 3 {
		return l, fmt.Errorf("%s begins %.60q, not with %s and the columns of a dataflow, split by commas; "+
			"restore it, or use another --out-dir",
			file.Name(), strings.Join(l.columns, ","), stampColumn)
	}
	tail := make([]byte, 2)
	if _, err := file.ReadAt(tail, size-2); err != nil {
		return l, err
	}
	// Databases refuse a file whose rows end in two ways.
	l.unterminated = tail[1] != '\n'
	if string(tail) == "\r\n" {
		l.lineEnd = "\r\n"
	}
	return l, nil
}

// newReader also takes the torn and ragged rows that sdmxflow can leave.
func newReader(r io.Reader) *csv.Reader {
	reader := csv.NewReader(bufio.NewReaderSize(r, 64<<10))
	reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = -1, true, true
	return reader
}

// eachRecord visits the header and each row, with the offset at which it ends.
func eachRecord(ctx context.Context, path string, visit func(record []string, end int64) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for reader := newReader(file); ctx.Err() == nil; {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := visit(record, reader.InputOffset()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// widen replaces dataset.csv with a copy that has more columns at its right.
// Old rows keep their bytes.
func (f *folder) widen(ctx context.Context, l *layout, added []string) error {
	path := f.path(datasetFile)
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	err = files.StreamVia(f.path(scratchDir), path, func(wide io.Writer) error {
		in, out := bufio.NewReaderSize(old, 256<<10), bufio.NewWriterSize(wide, 256<<10)
		suffix := csvcell.AppendRow([]byte{','}, added...)
		padding := bytes.Repeat([]byte{','}, len(added))
		var start int64
		var row []byte
		err := eachRecord(ctx, path, func(_ []string, end int64) error {
			row = slices.Grow(row[:0], int(end-start))[:end-start]
			if _, err := io.ReadFull(in, row); err != nil {
				return err
			}
			row = append(append(bytes.TrimRight(row, "\r\n"), suffix...), l.lineEnd...)
			start, suffix = end, padding
			_, err := out.Write(row)
			return err
		})
		return errors.Join(err, out.Flush())
	})
	if err != nil {
		return err
	}
	l.columns, l.unterminated = append(l.columns, added...), false
	f.state.Size, err = f.size()
	syncDir(f.dir)
	return err
}
