package warehouse

import (
	"context"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
)

// smallCells is the size of dataset below which handing work to other threads costs more than it saves.
const smallCells = 100_000

// allowance is what one DuckDB may use.
type allowance struct {
	bytes   uint64 // 0 means DuckDB's default
	threads int
}

// budget divides memory_limit for one step.
type budget struct {
	all  uint64 // for all steps together
	task build.Task
}

func (b budget) share() uint64 { return b.all / uint64(max(1, b.task.Share)) }

// reader is for sorting. With the warehouse's quarter, it leaves room for what DuckDB does not count.
func (b budget) reader() allowance { return b.allow(b.share() / 2) }

// warehouse is for a warehouse in this process.
func (b budget) warehouse() allowance {
	if isSmall(b.task.Inputs[0]) { // A limit would cost more to set than it could save.
		return allowance{threads: 1}
	}
	if b.task.URI.Kind() != dag.Warehouse {
		return b.allow(b.share() / 4)
	}
	a := b.allow(b.share() / 2)
	if b.fitsKeys() {
		a.bytes += b.keyBytes()
	}
	return a
}

// allow gives a DuckDB some memory, or the least that it can work in, and the threads that fit.
func (b budget) allow(bytes uint64) allowance {
	bytes = max(bytes, series.ThreadBytes)
	if isSmall(b.task.Inputs[0]) {
		return allowance{bytes, 1}
	}
	return allowance{bytes, min(parallel.Cores(), int(bytes/series.ThreadBytes))}
}

func isSmall(m *dataset.Manifest) bool {
	var cells int64
	for _, t := range m.Tables {
		cells += t.Rows * int64(len(t.Columns))
	}
	return cells < smallCells
}

// fitsKeys reports whether DuckDB has room to index the primary keys of ordinary tables, since it cannot spill an
// index. This goes by the whole limit and not the step's share, so that it does not depend on what else is running.
func (b budget) fitsKeys() bool { return b.keyBytes() <= b.all/2 }

func (b budget) keyBytes() (bytes uint64) {
	const perRow, perColumn = 100, 25
	for _, t := range b.task.Inputs[0].Tables {
		if len(t.PrimaryKey) > 0 {
			bytes += uint64(t.Rows) * uint64(perRow+perColumn*len(t.PrimaryKey))
		}
	}
	return bytes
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
	memory := "RESET memory_limit"
	if a.bytes > 0 {
		memory = fmt.Sprintf("SET memory_limit = '%dB'", a.bytes)
	}
	err := l.Exec(ctx, fmt.Sprintf("SET threads = %d; %s", a.threads, memory))
	if err == nil {
		l.now = a
	}
	return err
}

// within limits memory for a load but not for its commit. That cannot spill, and takes
// only what it must: the last group of rows, and the indexes. It would fail with less.
func (l *limited) within(ctx context.Context, a allowance, load func(context.Context) error) error {
	if err := l.limit(ctx, a); err != nil {
		return err
	}
	if err := load(ctx); err != nil {
		return err
	}
	return l.limit(ctx, allowance{threads: a.threads})
}

// withRemedy replaces DuckDB's advice for running out of memory, which names settings that users do not have.
func withRemedy(err error) error {
	if !duck.IsOutOfMemory(err) {
		return err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("%s\nraise memory_limit in etl.yml, or run with fewer --workers", cause)
}
