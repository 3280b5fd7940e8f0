// Package engine is the only wiring. It opens a workspace's stores, cache and
// executors, and builds requests with them, so that every command builds in the
// same way. Nothing is contacted or created until a step needs it.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/executor/warehouse"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/tabular/parsed"
)

// Engine is a workspace with the places that its settings name.
// Builds into different folders may use it side by side.
type Engine struct {
	Workspace *workspace.Workspace
	Stores    *snapshot.Stores
	// Remote, if set, runs the public steps on other machines.
	Remote Remote

	observer Observer
}

// Observer shows people what an Engine does.
type Observer struct {
	Notes io.Writer                // takes lines while no build is under way
	Start func(steps int) Progress // begins to show a build
}

// Progress shows one build. It must be safe for concurrent use.
type Progress interface {
	// Writer takes warnings, in whole lines.
	io.Writer
	Event(build.Result)
	// Output returns a writer for what a script prints.
	Output(dag.URI) io.Writer
	Downloads() download.Observer
	Close()
}

// Open returns the Engine of a workspace. Its error is about the settings.
func Open(ws *workspace.Workspace, observer Observer) (*Engine, error) {
	stores, err := snapshot.OpenStores(ws)
	if err != nil {
		return nil, usage.Mark(err)
	}
	return &Engine{Workspace: ws, Stores: stores, observer: observer}, nil
}

// Cache returns the shared cache, or nil if the settings name none.
func (e *Engine) Cache() (*cache.Cache, error) {
	shared, err := cache.Open(e.Workspace)
	return shared, usage.Mark(err)
}

// Sandbox returns an Engine for a dry run that really pulls and builds. It reads
// the same stores and cache as e, but writes only to a temporary folder.
func (e *Engine) Sandbox() (sandbox *Engine, remove func(), err error) {
	dir, err := os.MkdirTemp("", "etl-dry-run-")
	if err != nil {
		return nil, nil, err
	}
	return e.SandboxIn(dir), func() { _ = os.RemoveAll(dir) }, nil
}

// SandboxIn is Sandbox in a folder that the caller removes.
func (e *Engine) SandboxIn(dir string) *Engine {
	ws := e.view(nil, Folder(dir))
	ws.Blobs = filepath.Join(dir, "store")
	ws.Settings.CacheReadOnly = true

	stores := *e.Stores
	stores.Local = store.Folder(ws.Blobs)
	stores.Mirrors = append([]store.Source{e.Stores.Local}, stores.Mirrors...)
	stores.ReadOnly = true

	return &Engine{Workspace: ws, Stores: &stores, observer: e.observer}
}

// Note tells the user something that is no part of a command's result.
func (e *Engine) Note(format string, args ...any) {
	fmt.Fprintf(e.observer.Notes, format+"\n", args...)
}

// Lock waits until no other process is building into the workspace's data folder.
func (e *Engine) Lock(ctx context.Context) (unlock func(), err error) {
	return e.Workspace.Lock(ctx, build.RunLock, func() { e.Note("Waiting for another etl in %s to finish...", e.Workspace.Root) })
}

// LockGraph takes the Lock, and only then reads the DAG, which may have changed during the wait.
func (e *Engine) LockGraph(ctx context.Context, dagFile string) (graph *dag.Graph, unlock func(), err error) {
	unlock, err = e.Lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	graph, err = dag.Load(e.Workspace.Sources, dagFile)
	if err != nil {
		unlock()
		return nil, nil, usage.Mark(err)
	}
	return graph, unlock, nil
}

// Puller asks producers for the workspace's snapshots.
func (e *Engine) Puller(downloads download.Observer) *pull.Puller {
	return pull.New(e.Workspace, build.StoresBeforeRun(e.Workspace, *e.Stores), e.Parsed(), downloads)
}

// Parsed is where a pull leaves the tables that it has read, for the step that needs them next.
func (e *Engine) Parsed() parsed.Folder {
	return parsed.Folder{Dir: filepath.Join(e.Workspace.State, "parsed"), Reader: sqlstep.Engine()}
}

// CollectWarehouse removes every dataset that graph lacks from the warehouse, and returns their paths.
func (e *Engine) CollectWarehouse(ctx context.Context, graph *dag.Graph, dryRun bool) ([]string, error) {
	loaded := warehouse.New(e.Workspace, build.NewLocalFiles(e.Workspace, *e.Stores), io.Discard)
	gone, err := loaded.Collect(ctx, graph, dryRun)
	return gone, errors.Join(err, loaded.Close(ctx))
}
