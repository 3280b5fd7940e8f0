package warehouse

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
)

// reader is the DuckDB that reads datasets' Parquet files. It serves one load at a time,
// which need not be the one that has the warehouse.
type reader struct {
	files build.Files
	limit uint64 // the setting memory_limit, or 0

	mu     sync.Mutex
	conn   *limited
	memory uint64
}

// open starts it if need be, and returns the memory for all steps together.
func (r *reader) open(ctx context.Context) (uint64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conn != nil {
		return r.memory, nil
	}
	spill, err := r.files.Scratch()
	if err != nil {
		return 0, err
	}
	conn, err := duck.Open(ctx, duck.Options{Spill: spill})
	if err != nil {
		return 0, err
	}
	machine, err := conn.MemoryLimit(ctx)
	if err != nil {
		return 0, errors.Join(err, conn.Close())
	}
	r.conn, r.memory = &limited{Conn: conn}, cmp.Or(r.limit, machine)
	return r.memory, nil
}

func (r *reader) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conn == nil {
		return nil
	}
	return r.conn.Close()
}

// input is the dataset that a step loads.
type input struct {
	*dataset.Manifest
	reader    *reader
	allowance allowance
	ready     map[string][]series.Data // the tables that were split ahead, by name
}

func (in *input) path(ctx context.Context, t *dataset.Table) (string, error) {
	return in.reader.files.Path(ctx, in.Manifest, t.File())
}

// read lends f the reader, with the path of a table's file.
func (in *input) read(ctx context.Context, t *dataset.Table, f func(conn *duck.Conn, path string) error) error {
	path, err := in.path(ctx, t)
	if err != nil {
		return err
	}
	in.reader.mu.Lock()
	defer in.reader.mu.Unlock()
	if err := in.reader.conn.limit(ctx, in.allowance); err != nil {
		return err
	}
	return f(in.reader.conn.Conn, path)
}

// split is [series.Stream] for one of its tables.
func (in *input) split(ctx context.Context, t *dataset.Table, each func(series.Data) error) error {
	pieces, ready := in.ready[t.Name]
	if !ready {
		return in.read(ctx, t, func(conn *duck.Conn, path string) error { return series.Stream(ctx, conn, t, path, each) })
	}
	for _, d := range pieces {
		if err := each(d); err != nil {
			return err
		}
	}
	return nil
}

// splitAhead splits a small dataset while another step has the warehouse.
// A table that fails is left for the load, which reports it.
func (in *input) splitAhead(ctx context.Context) {
	in.ready = map[string][]series.Data{}
	for i := range in.Tables {
		var pieces []series.Data
		err := in.split(ctx, &in.Tables[i], func(d series.Data) error {
			pieces = append(pieces, d)
			return nil
		})
		if err == nil {
			in.ready[in.Tables[i].Name] = pieces
		}
	}
}
