// Package sqlstep runs SQL steps on confined DuckDB databases.
//
// A step is bound twice. A dry run on empty tables finds its mistakes early,
// and gives each statement's plan: its lineage, and whether it may use more
// than one thread. Then the statements run on the real inputs.
package sqlstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular/parsed"
)

// engineEpoch is raised by hand whenever the same SQL would give other tables
// or lineage: a change to the helpers, to reading files, or to writing them.
const engineEpoch = 12

// Engine identifies all that decides a step's tables besides its own files and inputs.
//
// The platform is part of it, because the last digits of stddev, corr and others depend on how DuckDB was compiled.
// If platforms shared tables through a cache, a diff or a history would show those digits as revisions.
func Engine() string {
	return fmt.Sprint("etl ", engineEpoch, " duckdb ", duck.Version, " on ", runtime.GOOS, "/", runtime.GOARCH, "\n", helperMacros())
}

// Executor is a build.Executor. It keeps one database for each step that it runs at once.
type Executor struct {
	Files build.Files
	// Memory is the bytes that all steps may use together; 0 means DuckDB's default.
	Memory uint64
	// Parsed may have the tables of a snapshot that has just been pinned.
	Parsed parsed.Folder

	mu   sync.Mutex
	idle []*worker
	busy atomic.Int32 // the steps that are running
}

// Run implements build.Executor.
func (e *Executor) Run(ctx context.Context, task build.Task) (m dataset.Manifest, err error) {
	err = e.session(ctx, task, func(s *session) error {
		p, err := s.prepare(ctx)
		if err != nil {
			return err
		}
		if err := s.dryRun(ctx, p); err != nil {
			return err
		}
		if err := s.refuseBlanksAmongNumbers(ctx, p.statements); err != nil {
			return err
		}
		defer func() { m.OneThread = s.oneThread }()
		return s.withinMemory(ctx, func() error {
			outputs, err := s.execute(ctx, p)
			if err != nil {
				return err
			}
			m.Tables, err = s.writeAll(ctx, outputs)
			m.Answers = s.answers
			if err != nil || task.URI.Kind() != dag.Export {
				return err
			}
			m, err = s.export(ctx, m.Tables)
			m.Answers = s.answers
			return err
		})
	})
	return m, err
}

// Bind checks a step's SQL against its inputs without computing or writing a table.
func (e *Executor) Bind(ctx context.Context, task build.Task) error {
	return e.session(ctx, task, func(s *session) error {
		p, err := s.prepare(ctx)
		if err != nil {
			return err
		}
		p.bindsChecks = true
		return s.dryRun(ctx, p)
	})
}

// Close ends the databases. The executor can be used again afterwards.
func (e *Executor) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	var errs []error
	for _, w := range e.idle {
		errs = append(errs, w.close())
	}
	e.idle = nil
	return errors.Join(errs...)
}

func (e *Executor) session(ctx context.Context, task build.Task, work func(*session) error) error {
	spec, err := task.LoadSpec(ctx, e.Files)
	if err != nil {
		return err
	}
	w, err := e.acquire(ctx)
	if err != nil {
		return err
	}
	defer e.release(w)
	e.busy.Add(1)
	defer e.busy.Add(-1)
	s := &session{executor: e, worker: w, files: e.Files, task: task, spec: spec, sources: map[string]string{}}
	for _, input := range task.Inputs {
		for _, f := range input.Payload() {
			s.inputBytes += f.Size
		}
	}
	if s.scratch, err = os.MkdirTemp(w.dir, ""); err != nil {
		return err
	}
	defer s.close()
	s.share = cmp.Or(e.Memory, w.defaultMemory) / uint64(max(1, task.Share))
	if err := w.set(ctx, "memory_limit", s.share, "B"); err != nil {
		return err
	}
	return work(s)
}

func (e *Executor) acquire(ctx context.Context) (w *worker, err error) {
	e.mu.Lock()
	if n := len(e.idle); n > 0 {
		w = e.idle[n-1]
		e.idle = e.idle[:n-1]
	}
	e.mu.Unlock()
	if w == nil {
		dir, err := e.Files.Scratch()
		if err != nil {
			return nil, err
		}
		if w, err = newWorker(ctx, dir, 0, true); err != nil {
			return nil, err
		}
	} else if err := os.MkdirAll(w.dir, 0o777); err != nil { // it went with an earlier run
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (e *Executor) release(w *worker) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if w.broken {
		_ = w.close()
		return
	}
	e.idle = append(e.idle, w)
}

// cores is a running step's fair share of them at this moment.
func (e *Executor) cores() int { return max(1, runtime.GOMAXPROCS(0)/max(1, int(e.busy.Load()))) }
