package sqlstep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
)

// worker is a database that steps use in turn, since opening one costs more than a small step.
type worker struct {
	*duck.Conn
	dir     string // the only folder that its SQL can touch
	names   *regions.Harmonizer
	threads int
	memory  uint64
	machine uint64 // DuckDB's default limit
	broken  bool
}

func newWorker(ctx context.Context, dir string, confined bool) (*worker, error) {
	options := duck.Options{Threads: 1, Spill: filepath.Join(dir, "spill")}
	if confined {
		options.Confine = []string{dir}
	}
	conn, err := duck.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	w := &worker{Conn: conn, dir: dir, threads: 1}
	var limit string
	err = errors.Join(
		conn.Mapping("harmonize", func(raw string) string { return w.names.Harmonize(raw) }),
		conn.Predicate("_is_excluded", func(raw string) bool { return w.names.IsExcluded(raw) }),
		conn.QueryRowContext(ctx, "SELECT current_setting('memory_limit')").Scan(&limit),
	)
	if err == nil {
		w.machine, err = humanize.ParseBytes(limit)
	}
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *worker) close() error { return errors.Join(w.Close(), os.RemoveAll(w.dir)) }

func (w *worker) setThreads(ctx context.Context, n int) error {
	if n == w.threads {
		return nil
	}
	err := w.Exec(ctx, fmt.Sprint("SET threads=", n))
	w.threads, w.broken = n, w.broken || err != nil
	return err
}

func (w *worker) setMemory(ctx context.Context, total uint64, share int) error {
	if total == 0 {
		total = w.machine
	}
	limit := total / uint64(share)
	if limit == w.memory {
		return nil
	}
	err := w.Exec(ctx, fmt.Sprintf("SET memory_limit='%dB'", limit))
	w.memory, w.broken = limit, w.broken || err != nil
	return err
}

// transaction runs work and then undoes all that it made, temporary objects
// included, so that nothing of one step is left for the next.
func (w *worker) transaction(ctx context.Context, work func() error) error {
	err := w.Exec(ctx, "BEGIN")
	if err == nil {
		err = work()
	}
	if ctx.Err() != nil || w.Exec(ctx, "ROLLBACK") != nil {
		w.broken = true
	}
	return err
}
