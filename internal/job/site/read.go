package site

import (
	"context"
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
}

// read does tasks within memory_limit. Small tables go side by side, on a thread each.
// Large ones go two at a time on all threads, since each has stretches that keep only one core busy.
func (w *writer) read(ctx context.Context, tasks []task) error {
	var small, large []task
	for _, t := range tasks {
		if t.cells() < largeCells {
			small = append(small, t)
		} else {
			large = append(large, t)
		}
	}
	if err := w.readWith(ctx, small, parallel.Cores(), 1); err != nil {
		return err
	}
	return w.readWith(ctx, large, 2, parallel.Cores())
}

func (w *writer) readWith(ctx context.Context, tasks []task, workers, threads int) error {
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
		conn, err := duck.Open(ctx, duck.Options{Threads: threads, Memory: w.memory / uint64(workers), Spill: w.out.scratch()})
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
