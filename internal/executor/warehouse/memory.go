package warehouse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
)

// threadBytes is the memory that one of DuckDB's threads needs to sort or write without running out.
const threadBytes = 64 << 20

// smallCells is the size of dataset below which handing work to other threads costs more than it saves.
const smallCells = 100_000

// allowance is what one DuckDB may use.
type allowance struct {
	bytes   uint64
	threads int
}

// allow gives a DuckDB some memory, or the least that it can work in, and the threads that fit.
func allow(bytes uint64, m *dataset.Manifest) allowance {
	bytes = max(bytes, threadBytes)
	var cells int64
	for _, t := range m.Tables {
		cells += t.Rows * int64(len(t.Columns))
	}
	if cells < smallCells {
		return allowance{bytes, 1}
	}
	return allowance{bytes, min(parallel.Cores(), int(bytes/threadBytes))}
}

// limited is a DuckDB whose allowance changes from load to load.
type limited struct {
	*duck.Conn
	now allowance
}

func (l *limited) limit(ctx context.Context, a allowance) error {
	if a == l.now {
		return nil
	}
	l.now = allowance{}
	err := l.Exec(ctx, fmt.Sprintf("SET threads = %d; SET memory_limit = '%dB'", a.threads, a.bytes))
	if err == nil {
		l.now = a
	}
	return err
}

// openReader starts the DuckDB that reads Parquet files, and learns from it what memory there is if no limit is set.
func (w *Warehouse) openReader(ctx context.Context) error {
	spill, err := w.files.Scratch()
	if err != nil {
		return err
	}
	conn, err := duck.Open(ctx, duck.Options{Memory: w.ws.Settings.MemoryBytes(), Spill: spill})
	if err != nil {
		return err
	}
	if w.memory, err = conn.MemoryLimit(ctx); err != nil {
		return errors.Join(err, conn.Close())
	}
	w.reader = &limited{Conn: conn}
	return nil
}

// shareMemory divides a step's part of the memory between the reader and a warehouse in this process.
func (w *Warehouse) shareMemory(ctx context.Context, db *database, task build.Task) error {
	if w.reader == nil {
		if err := w.openReader(ctx); err != nil {
			return err
		}
	}
	share, m := w.memory/uint64(max(1, task.Share)), task.Inputs[0]
	if db.local == nil {
		return w.reader.limit(ctx, allow(share, m))
	}
	if task.URI.Kind() == dag.Warehouse { // It reads the files itself.
		a := allow(share, m)
		a.bytes = max(a.bytes, w.keyBytes(task)+threadBytes*uint64(a.threads))
		return db.local.limit(ctx, a)
	}
	return errors.Join(w.reader.limit(ctx, allow(share/2, m)), db.local.limit(ctx, allow(share/2, m)))
}

// keyBytes is the memory that DuckDB needs to index a dataset's primary keys, or 0 if that is too much. It cannot spill an
// index. This goes by the whole limit and not the step's share, so that it does not depend on what else is running.
func (w *Warehouse) keyBytes(task build.Task) uint64 {
	const perRow, perColumn = 100, 25
	bytes := uint64(1)
	for _, t := range task.Inputs[0].Tables {
		if len(t.PrimaryKey) > 0 {
			bytes += uint64(t.Rows) * uint64(perRow+perColumn*len(t.PrimaryKey))
		}
	}
	if bytes > w.memory/2 {
		return 0
	}
	return bytes
}

// withRemedy replaces DuckDB's advice for running out of memory, which names settings that users do not have.
func withRemedy(err error) error {
	if err == nil || !strings.Contains(err.Error(), "Out of Memory Error") {
		return err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("%s\nraise memory_limit in etl.yml, or run with fewer --workers", cause)
}
