package sqlstep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
)

// worker is a database that steps use in turn, since opening one costs more than a small step.
type worker struct {
	*duck.Conn
	dir           string // the only folder that its SQL can touch
	names         *regions.Harmonizer
	settings      map[string]uint64
	defaultMemory uint64
	broken        bool
}

// newWorker opens a database that may use this many bytes of memory; 0 means DuckDB's default.
func newWorker(ctx context.Context, dir string, memory uint64, confined bool) (*worker, error) {
	options := duck.Options{Threads: 1, Memory: memory, Spill: filepath.Join(dir, "spill")}
	if confined {
		options.Confine = []string{dir}
	}
	conn, err := duck.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	w := &worker{Conn: conn, dir: dir, settings: map[string]uint64{"threads": 1}}
	if err := w.setUp(ctx, confined); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *worker) setUp(ctx context.Context, forSteps bool) error {
	var err error
	w.defaultMemory, err = w.MemoryLimit(ctx)
	for _, h := range helpers() {
		if h.register != nil {
			err = errors.Join(err, h.register(w, h.name))
		}
	}
	if err != nil || !forSteps {
		return err
	}
	return disableUnrepeatable(w.Conn)
}

func (w *worker) close() error { return errors.Join(w.Close(), os.RemoveAll(w.dir)) }

// set changes one of the database's settings, unless it has that value already.
func (w *worker) set(ctx context.Context, name string, value uint64, unit string) error {
	if w.settings[name] == value {
		return nil
	}
	w.settings[name] = value
	err := w.Exec(ctx, fmt.Sprintf("SET %s='%d%s'", name, value, unit))
	w.broken = w.broken || err != nil
	return err
}

func (w *worker) setThreads(ctx context.Context, n int) error {
	return w.set(ctx, "threads", uint64(n), "")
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
