package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/owid"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/executor/warehouse"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/workspace"
)

// Run is Build for a caller that does not hold the Lock. A dry run does not wait for it.
func (e *Engine) Run(ctx context.Context, request Request) (Report, error) {
	if !request.DryRun {
		unlock, err := e.Lock(ctx)
		if err != nil {
			return Report{}, err
		}
		defer unlock()
	}
	return e.Build(ctx, request)
}

// Require is Build for a caller that cannot go on if any step fails.
func (e *Engine) Require(ctx context.Context, request Request) error {
	report, err := e.Build(ctx, request)
	if err != nil {
		return err
	}
	return report.Err()
}

// Build carries out a request. Steps' failures are in the report; the error is for a build
// that could not go on. To write to the workspace's own data folder, the caller holds the Lock.
func (e *Engine) Build(ctx context.Context, request Request) (report Report, err error) {
	progress := e.observer.Start(len(request.Selection.Steps))
	defer progress.Close()

	ws := e.view(request.Sources, request.Output)
	files := request.Preload.LocalFiles(ws, *e.Stores)
	executor, closeExecutor := e.executor(&scriptstep.Executor{
		Files: files, Interpreters: ws.Settings.Interpreters, Output: progress.Output, Attached: request.attached,
	})
	defer closeExecutor()
	if request.Sources != nil {
		executor = sameLocksOnly(executor, ws, e.Workspace)
	}
	loader := warehouse.New(ws, files, progress)
	defer loader.Close(ctx)

	builder := &build.Builder{
		Files: files, Executor: executor, Warehouse: loader, Stale: loader.Stale, Puller: noPull{}, Engine: identifier(ws),
		OwidEngine:     owid.Launcher,
		CheckTemplates: series.TemplateChecker{Scratch: files.Scratch, Memory: ws.Settings.MemoryBytes()}.Check,
	}
	if !request.NoPull {
		builder.Puller = pull.ForBuild{Puller: pull.New(ws, files.Stores(), e.Parsed(), progress.Downloads())}
	}
	if !request.Quiet && !request.DryRun {
		builder.Notify = progress.Event
	}
	disconnect, err := e.share(ctx, request, builder, progress)
	if err != nil {
		return Report{}, err
	}
	defer disconnect()
	// The wrapper that is added last is asked first.
	for _, data := range slices.Backward(request.Reuse) {
		builder.Executor = reusing(builder.Executor, data, files)
	}

	if request.Tidy != nil && !request.DryRun {
		var notes []string
		notes, report.TidyErr = loader.Tidy(ctx, request.Tidy.Graph, request.Tidy.Main)
		for _, note := range notes {
			fmt.Fprintln(progress, note)
		}
	}
	report.Report, err = builder.Run(ctx, request.Selection, request.Options)
	failedAlike := func(r build.Result) bool { return r.Reason == report.TidyErr.Error() }
	if report.TidyErr != nil && slices.ContainsFunc(report.Steps, failedAlike) {
		report.TidyErr = nil // A step that failed in the same way reports it.
	}
	return report, err
}

// share puts the shared cache, and the cluster if there is one, in front of a builder's executors.
// It returns a function that disconnects from the cluster.
func (e *Engine) share(ctx context.Context, request Request, builder *build.Builder, progress Progress) (func(), error) {
	if request.offline {
		if e.Workspace.Settings.Cache != "" {
			builder.Cached = func(context.Context, build.Task) (dataset.Manifest, bool) { return dataset.Manifest{}, false }
		}
		return func() {}, nil
	}
	shared, err := e.Cache()
	if e.Remote != nil {
		shared, err = e.ClusterCache(!request.DryRun)
	}
	if err != nil || shared == nil || request.NoCache {
		return func() {}, err
	}
	readOnly := e.Workspace.Settings.CacheReadOnly || request.NoUpload
	client := &cache.Client{Cache: shared, Files: builder.Files, ReadOnly: readOnly, Warnings: progress}
	builder.Cached, builder.Fetch = client.Peek, client.Fetch
	if e.Remote == nil || request.DryRun {
		builder.Executor = client.Wrap(builder.Executor)
		return func() {}, nil
	}
	// Unlike a local build, this one cannot do without the cache, and should say so once.
	if _, err := shared.Write(ctx, nil); err != nil {
		return nil, fmt.Errorf("cannot write to the cache: %w", err)
	}
	remote, disconnect, err := e.Remote.Connect(ctx, e, shared, builder.Files, progress)
	if err != nil {
		return nil, err
	}
	route(builder, client.WrapRemote(remote))
	return disconnect, nil
}

// identifier names the programs that run a language, for table keys.
func identifier(ws *workspace.Workspace) func(ctx context.Context, language string) (string, error) {
	return func(ctx context.Context, language string) (string, error) {
		environment, err := scriptstep.Identify(ctx, ws, language)
		return sqlstep.Engine() + environment.String(), err
	}
}

// noPull is the build.Puller of a request that may not pull.
type noPull struct{}

func (noPull) Pull(_ context.Context, d *snapshot.Descriptor, _ bool) (bool, error) {
	why, _ := d.NeedsPull()
	return false, fmt.Errorf("%s: %s, so nothing says which bytes it had", d.Path, why)
}
