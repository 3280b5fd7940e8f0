package site

import (
	"context"
	"errors"
	"fmt"

	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
)

const (
	// largeCells is the size from which a table is worth more than one thread.
	largeCells = 1_000_000
	// leastMemory is what one database needs to be of use. Under a low memory_limit, fewer of them work at once.
	leastMemory = 128 << 20
)

// task is one piece of work on a table, whose Parquet file is at path.
type task struct {
	*table
	work func(ctx context.Context, conn *duck.Conn, path string) error
	// light says that it reads few rows, however large the table.
	light bool
}

// read does tasks within memory_limit. Small tables go side by side, one on each core.
// Large ones go two at a time, since each has stretches that keep only one core busy.
func (w *writer) read(ctx context.Context, tasks []task) error {
	var small, large []task
	for _, t := range tasks {
		if t.light || t.cells() < largeCells {
			small = append(small, t)
		} else {
			large = append(large, t)
		}
	}
	if err := w.readWith(ctx, small, parallel.Cores()); err != nil {
		return err
	}
	return w.readWith(ctx, large, min(2, parallel.Cores()))
}

func (w *writer) readWith(ctx context.Context, tasks []task, workers int) error {
	if len(tasks) == 0 {
		return nil
	}
	progress := activity.Begin(ctx, "reading tables", len(tasks))
	defer progress.End()
	workers = min(workers, len(tasks))
	if w.memory > 0 {
		workers = max(1, min(workers, int(w.memory/leastMemory)))
	}
	queue := make(chan task, len(tasks))
	for _, t := range tasks {
		queue <- t
	}
	close(queue)
	// Each worker keeps its database, since opening one costs more than reading a small table.
	return parallel.For(ctx, workers, workers, func(ctx context.Context, _ int) error {
		conn, err := w.openShare(ctx, workers)
		if err != nil {
			return err
		}
		defer conn.Close()
		for t := range queue {
			path, err := w.files.Path(ctx, t.e.Manifest, t.t.File())
			if err != nil {
				return err
			}
			if err := t.work(ctx, conn, path); err != nil {
				return fmt.Errorf("%s, table %s: %w", t.e.URI, t.t.Name, err)
			}
			progress.Add(1)
		}
		return nil
	})
}

// openShare opens a database with its share of the cores and the memory. With more threads than cores, they would spin.
func (w *writer) openShare(ctx context.Context, shares int) (*duck.Conn, error) {
	threads := (parallel.Cores() + shares - 1) / shares
	conn, err := duck.Open(ctx, duck.Options{Threads: threads, Memory: w.memory, Spill: w.out.scratch()})
	if err != nil {
		return nil, err
	}
	whole, err := conn.MemoryLimit(ctx)
	if err == nil {
		err = conn.Exec(ctx, fmt.Sprintf("SET memory_limit = '%dB'", whole/uint64(shares)))
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
