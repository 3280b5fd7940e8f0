package site

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
)

const (
	previewRows = 10
	// csvCells saves writing a CSV that would be too large to offer, even compressed.
	csvCells = 100_000_000
	// largestFile is the size past which common hosts refuse a file.
	largestFile = 100_000_000
)

// download is zero where none is offered.
type download struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

// Compressed reports whether the file is in gzip form.
func (d download) Compressed() bool { return strings.HasSuffix(d.File, ".gz") }

// downloads is the task of writing the files and preview of tables that have the same bytes.
func (w *writer) downloads(twins ...*table) task {
	tooLarge := twins[0].t.Size > largestFile
	return task{table: twins[0], light: tooLarge, work: func(ctx context.Context, conn *duck.Conn, parquet string) error {
		rows := "SELECT * FROM " + duck.ReadParquet(parquet)
		preview, err := readPreview(ctx, conn, rows)
		if err != nil {
			return err
		}
		for _, t := range twins {
			t.Preview = preview
		}
		if tooLarge {
			return nil // Its CSV would be no smaller, and is slow to write.
		}
		csv, extension := w.out.scratch(), ".csv"
		if twins[0].cells() <= csvCells {
			if extension, err = w.writeCSV(ctx, conn, rows, csv); err != nil {
				return err
			}
		}
		defer os.Remove(csv)
		for _, t := range twins {
			stem := t.e.dir() + indicator.Slug(t.t.Name)
			if fits(csv) {
				if t.CSV, err = w.out.adopt(ctx, stem+extension, csv, files.LinkOrCopy); err != nil {
					return err
				}
			}
			// A link would let a change to the site reach data/.
			if t.Parquet, err = w.out.adopt(ctx, stem+".parquet", parquet, files.Copy); err != nil {
				return err
			}
		}
		return nil
	}}
}

// writeCSV writes rows to path, compressed if a host would refuse them otherwise.
func (w *writer) writeCSV(ctx context.Context, conn *duck.Conn, rows, path string) (extension string, err error) {
	if err := conn.WriteCSV(ctx, rows, path); err != nil {
		return "", err
	}
	if fits(path) {
		return ".csv", nil
	}
	packed := w.out.scratch()
	if err := compress(ctx, path, packed); err != nil {
		return "", err
	}
	return ".csv.gz", os.Rename(packed, path)
}

// fits reports whether there is a file at path that a host would take.
func fits(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() <= largestFile
}

func compress(ctx context.Context, from, to string) error {
	plain, err := os.Open(from)
	if err != nil {
		return err
	}
	defer plain.Close()
	defer context.AfterFunc(ctx, func() { _ = plain.Close() })() // That ends the copy.
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // Only an unknown level fails.
	_, err = io.Copy(packed, plain)
	return errors.Join(ctx.Err(), err, packed.Close(), file.Close())
}

func readPreview(ctx context.Context, conn *duck.Conn, rows string) (preview [][]string, err error) {
	err = conn.EachRow(ctx, duck.AsText(fmt.Sprintf("%s LIMIT %d", rows, previewRows)), func(cells []sql.NullString) error {
		var row []string
		for _, cell := range cells {
			row = append(row, shorten(cell.String, 60))
		}
		preview = append(preview, row)
		return nil
	})
	return preview, err
}
