package cli

import (
	"context"
	"fmt"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/executor/warehouse"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// builder hands the scheduler its executors. Nothing is opened until a step needs it.
func (a *app) builder(ws *workspace.Workspace, display *progress.Display) (b *build.Builder, closeAll func(), err error) {
	local, err := build.OpenLocalFiles(ws)
	if err != nil {
		return nil, nil, usage.Mark(err)
	}
	stores, err := snapshot.OpenStores(ws)
	if err != nil {
		return nil, nil, usage.Mark(err)
	}
	shared, err := cache.Open(ws)
	if err != nil {
		return nil, nil, usage.Mark(err)
	}
	sql := &sqlstep.Executor{Files: local, Memory: ws.Settings.MemoryBytes()}
	script := &scriptstep.Executor{Files: local, Interpreters: ws.Settings.Interpreters, Root: ws.Root, Adopt: sql.Adopt, Output: display.Output}
	loader := warehouse.New(ws, local)
	b = &build.Builder{
		Files:     local,
		SQL:       sql,
		Script:    script,
		Warehouse: loader,
		Puller:    pull.ForBuild{Puller: pull.New(ws, stores, a.downloadLogTo(display))},
		Engine: func(ctx context.Context, language string) (string, error) {
			environment, err := scriptstep.Identify(ctx, ws, language)
			return sqlstep.Engine() + environment.String(), err
		},
		Notify: display.Event,
	}
	disconnect := func() {}
	client := &cache.Client{Cache: shared, Files: local, ReadOnly: ws.Settings.CacheReadOnly, Warnings: display}
	if a.remote != nil {
		if disconnect, err = a.remote(ws, b, client, display); err != nil {
			return nil, nil, err
		}
	} else if shared != nil {
		b.SQL, b.Script = client.Wrap(sql), client.Wrap(script)
	}
	if shared != nil {
		b.Cached = client.Peek
	}
	return b, func() { disconnect(); _, _ = sql.Close(), loader.Close() }, nil
}

// lockRun waits for any other build of the workspace.
func (a *app) lockRun(ctx context.Context, ws *workspace.Workspace) (unlock func(), err error) {
	return ws.Lock(ctx, build.RunLock, func() {
		fmt.Fprintf(a.stderr, "Waiting for another etl in %s to finish...\n", ws.Root)
	})
}

// build runs a selection and shows its progress. The caller holds the run lock, unless the run is dry.
func (a *app) build(ctx context.Context, ws *workspace.Workspace, selection dag.Selection, options build.Options, adjust ...func(*build.Builder)) (build.Report, error) {
	display := progress.New(a.stderr, len(selection.Steps))
	defer display.Close()
	builder, closeAll, err := a.builder(ws, display)
	if err != nil {
		return build.Report{}, err
	}
	defer closeAll()
	if options.DryRun {
		builder.Notify = nil
	}
	for _, change := range adjust {
		change(builder)
	}
	return builder.Run(ctx, selection, options)
}

// downloadLogTo keeps download lines from tearing a run's live display.
func (a *app) downloadLogTo(display *progress.Display) *downloadView {
	log := a.downloadLog()
	log.out = display
	return log
}
