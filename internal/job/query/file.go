package query

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/usage"
)

// Text returns the SQL that an argument gives: itself or, for "-", all of stdin.
func Text(ctx context.Context, arg string, stdin io.Reader) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	raw, err := io.ReadAll(files.StoppablePipe(ctx, stdin))
	if err != nil {
		return "", fmt.Errorf("reading standard input: %w", err)
	}
	text, _, err := textfile.Decode("standard input", raw)
	return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))), err
}

// ToFile returns a Printer that leaves its own output empty, and writes the format that path's extension names to path.
// The file is replaced whole, or not at all.
func ToFile(path string) (Printer, error) {
	print, known := map[string]Printer{
		".csv": printCSV, ".json": printJSON,
		".parquet": func(ctx context.Context, r sqlstep.Result, out io.Writer) error { return r.WriteParquet(ctx, out) },
		".xlsx":    func(ctx context.Context, r sqlstep.Result, out io.Writer) error { return r.WriteXLSX(ctx, out) },
	}[strings.ToLower(filepath.Ext(path))]
	if !known {
		return nil, usage.Errorf("%s names no format; end it in .parquet, .xlsx, .csv or .json", path)
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return nil, usage.Errorf("there is no folder %s to write %s in; make it first", filepath.Dir(path), filepath.Base(path))
	}
	return func(ctx context.Context, result sqlstep.Result, _ io.Writer) error {
		return files.Stream(path, func(file io.Writer) error {
			buffered := bufio.NewWriter(file)
			if err := print(ctx, result, buffered); err != nil {
				return err
			}
			if err := result.Err(); err != nil {
				return err
			}
			return buffered.Flush()
		})
	}, nil
}

// spooled passes on what print writes only if it succeeds, so that a query which fails at its last row prints no others.
// The text waits in a file, since it may be larger than memory.
func spooled(ctx context.Context, print Printer, result sqlstep.Result, out io.Writer) error {
	spool, err := os.CreateTemp("", "etl-query-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(spool, 64<<10)
	if err := cmp.Or(print(ctx, result, buffered), result.Err(), buffered.Flush()); err != nil {
		return err
	}
	_, err = io.Copy(out, files.Stoppable(ctx, io.NewSectionReader(spool, 0, math.MaxInt64)))
	return err
}
