package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/process"
	"github.com/etl/etl/internal/platform/store"
)

// slot runs one step at a time with a local run's executors, and is their build.Files.
// Each has its own folder, since two branches may send the same URI at once.
type slot struct {
	worker   *Worker
	dir      string
	executor build.Executor
	close    func()

	// These are of the step that is running.
	parcel       parcel
	interpreters map[string]string
	printed      *process.Tail

	mu       sync.Mutex
	fetched  map[store.Blob]string
	fetchErr error // why an input could not be fetched, which is no fault of the step
}

func newSlot(w *Worker, dir string) *slot {
	s := &slot{worker: w, dir: dir, interpreters: map[string]string{}}
	s.executor, s.close = w.NewExecutor(s, s.interpreters, func(dag.URI) io.Writer { return s.printed })
	return s
}

func (s *slot) inputs() string { return filepath.Join(s.dir, "inputs") }
func (s *slot) stage() string  { return filepath.Join(s.dir, "stage") }

func (s *slot) run(ctx context.Context, p parcel) (outcome, error) {
	s.parcel, s.fetched, s.fetchErr = p, map[store.Blob]string{}, nil
	defer os.RemoveAll(s.inputs())
	defer os.RemoveAll(s.stage())
	s.printed = &process.Tail{Limit: 64 << 10}
	s.interpreters[p.Task.Language()] = p.Environment.Interpreter
	m, err := s.executor.Run(ctx, p.Task)
	result := outcome{Output: s.printed.String(), OneThread: m.OneThread}
	switch {
	case err != nil && s.fetchErr != nil:
		return result, s.fetchErr
	case err != nil:
		return result, nonRetryable(stepFailed, err, result)
	}
	if err := s.worker.Cache.Save(ctx, p.Task, m, s); err != nil {
		return result, fmt.Errorf("a worker cannot write to the cache: %w", err)
	}
	return result, nil
}

// Source implements build.Files. The parcel was verified as a whole.
func (s *slot) Source(_ context.Context, f dataset.File) ([]byte, error) {
	return s.parcel.Sources[f.Name], nil
}

// Path implements build.Files. An input is fetched when it is first read.
func (s *slot) Path(ctx context.Context, m *dataset.Manifest, f dataset.File) (string, error) {
	if m.URI == s.parcel.Task.URI {
		return filepath.Join(s.stage(), filepath.FromSlash(f.Name)), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if path, ok := s.fetched[f.Blob]; ok {
		return path, nil
	}
	path, err := s.fetch(ctx, m, f.Blob)
	if err == nil {
		s.fetched[f.Blob] = path
		return path, nil
	}
	s.fetchErr = fmt.Errorf("a worker cannot get %s of %s: %w", f.Name, m.URI, err)
	if cache.Lost(err) {
		s.fetchErr = nonRetryable(inputLost, s.fetchErr, f.Blob)
	}
	return "", s.fetchErr
}

func (s *slot) fetch(ctx context.Context, m *dataset.Manifest, b store.Blob) (string, error) {
	local := store.Folder(s.inputs())
	if m.Snapshot != nil {
		stores := *s.worker.Stores
		stores.Local = local
		if path, err := stores.Get(ctx, b, false); err == nil {
			return path, nil
		}
	}
	return local.Path(b.Key()), s.worker.Cache.Download(ctx, b, local.Path(b.Key()))
}

// Lend implements build.Files.
func (s *slot) Lend(ctx context.Context, m *dataset.Manifest, f dataset.File, to string) (func(), error) {
	from, err := s.Path(ctx, m, f)
	if err != nil {
		return nil, err
	}
	return func() { _ = os.Remove(to) }, files.LinkOrCopy(ctx, from, to)
}

// Stage implements build.Files.
func (s *slot) Stage(dag.URI) (string, error) {
	return s.stage(), errors.Join(os.RemoveAll(s.stage()), os.MkdirAll(s.stage(), 0o777))
}

// Scratch implements build.Files.
func (s *slot) Scratch() (string, error) {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.dir, "")
}
