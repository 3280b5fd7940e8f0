package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
)

func openDuckDB(ctx context.Context, path string, purpose purpose, spill string) (*database, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if purpose == reading {
			return nil, errNoFile
		}
		if err := createDuckDB(ctx, path); err != nil {
			return nil, fmt.Errorf("making the warehouse %s: %w", path, err)
		}
	}
	conn, err := attach(ctx, path, purpose, spill)
	if err != nil {
		remedy := "if the file is damaged, delete it and it is loaded again"
		if strings.Contains(err.Error(), "lock") {
			remedy = "close the program that has it open"
		}
		return nil, fmt.Errorf("warehouse %s: %w; %s", path, err, remedy)
	}
	return &database{
		conn: conn.Conn, name: path, begin: "BEGIN", tables: duckTables{conn},
		close:        func() error { return errors.Join(conn.Close(), os.RemoveAll(spill)) },
		insert:       func(_ context.Context, table string, rows [][]any) error { return conn.Append(table, rows) },
		insertSeries: func(ctx context.Context, rows []seriesRow) error { return appendSeries(ctx, conn, rows) },
		local:        &limited{Conn: conn}, purpose: purpose,
		scrub: func(ctx context.Context) error { return rewriteDuckDB(ctx, conn, path) },
	}, nil
}

func appendSeries(ctx context.Context, conn *duck.Conn, rows []seriesRow) error {
	return conn.AppendColumns(ctx, "series", len(rows),
		duck.BigInts("indicator_id", func(i int) int64 { return rows[i].indicator }),
		duck.BigInts("entity_id", func(i int) int64 { return rows[i].entity }),
		duck.IntegerLists("times", func(i int) []int32 { return rows[i].Times }),
		duck.DoubleLists("numbers", func(i int) []float64 { return rows[i].Numbers }),
		duck.TextLists("texts", func(i int) []string { return rows[i].Texts }),
		duck.TextLists("statuses", func(i int) []string { return rows[i].Statuses }),
		duck.TextLists("periods", func(i int) []string { return rows[i].Periods }))
}

// rewriteDuckDB replaces the file with a copy of what it holds now, while conn keeps other programs out.
func rewriteDuckDB(ctx context.Context, conn *duck.Conn, path string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	fresh := path + ".new"
	if err := errors.Join(os.RemoveAll(fresh), os.RemoveAll(fresh+".wal")); err != nil {
		return err
	}
	// The checkpoint empties the old file's log, which must not be replayed into the new one.
	err = conn.Exec(ctx, "CHECKPOINT; ATTACH "+duck.Literal(fresh)+" AS fresh (TYPE duckdb); COPY FROM DATABASE warehouse TO fresh; DETACH fresh")
	if err != nil {
		return err
	}
	if err := os.Chmod(fresh, info.Mode()); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}

// attach names the file in SQL, where any character is safe, and not in the driver's URL.
func attach(ctx context.Context, path string, purpose purpose, spill string) (*duck.Conn, error) {
	conn, err := duck.Open(ctx, duck.Options{Spill: spill})
	if err != nil {
		return nil, err
	}
	var options, settings string
	switch purpose {
	case reading:
		options = ", READ_ONLY"
	case writing:
		// DuckDB holds a group of rows until it is full, and a row of series may have thousands of values.
		options, settings = ", ROW_GROUP_SIZE 2048", "SET write_buffer_row_group_count = 1"
	case writingLargeTables:
		// These are quicker to read in groups of the usual size, into which those of series must not be merged.
		settings = "SET max_vacuum_tasks = 0"
	}
	err = conn.Exec(ctx, fmt.Sprintf("ATTACH %s AS warehouse (TYPE duckdb%s); USE warehouse; %s", duck.Literal(path), options, settings))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// createDuckDB makes the file aside, since DuckDB cannot open one whose header a kill cut short.
func createDuckDB(ctx context.Context, path string) error {
	fresh := path + ".new"
	// The log of a deleted warehouse must not be replayed into this one.
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.RemoveAll(fresh), os.RemoveAll(path+".wal")); err != nil {
		return err
	}
	conn, err := attach(ctx, fresh, writing, "")
	if err != nil {
		return err
	}
	if err := conn.Close(); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}
