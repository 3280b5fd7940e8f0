package build

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/parallel"
)

// RunLock is the workspace lock that the caller of Builder.Run holds, unless the run is dry.
const RunLock = "run"

// Builder builds a workspace's steps with the executors that it is handed.
type Builder struct {
	Files  *LocalFiles
	Puller Puller
	// Executor runs data:// and export:// steps, and Warehouse runs grapher:// and warehouse:// steps.
	Executor, Warehouse Executor
	// Stale says why a step of the Warehouse must run, or "" if it need not. It leaves nothing under data/ to judge by.
	Stale func(ctx context.Context, task Task) (reason string, err error)
	// Engine identifies what runs a language, apart from the step's own files.
	Engine func(ctx context.Context, language string) (string, error)
	// OwidEngine is added to that for a step that owid/etl's code runs.
	OwidEngine string
	// Cached, if set, looks a task up in the cache that Executor draws on, and fetches no table.
	// Steps that were not asked for may then be deferred.
	Cached func(ctx context.Context, task Task) (dataset.Manifest, bool)
	// Fetch must be set with Cached. It stages the tables that the cache has under a task's key, and never builds.
	Fetch func(ctx context.Context, task Task) (dataset.Manifest, error)
	// CheckTemplates, if set, renders each indicator of a grapher table, whose file is at path.
	CheckTemplates func(ctx context.Context, m *dataset.Manifest, t *dataset.Table, path string) error
	// Notify, if set, hears of each step's start and end, one call at a time.
	Notify func(Result)
}

// Options adjust one run.
type Options struct {
	DryRun            bool
	Force             bool
	Refresh           bool
	ContinueOnFailure bool
	Workers           int // default: one for each core
}

// node is a step's state during a run. Others read it only once it has finished.
type node struct {
	step     *dag.Step
	deps     []*node
	selected bool
	waiting  int // selected dependencies that have not finished

	force, refresh bool // whether the options of those names apply to this step

	last         lastRun
	sourcesHash  string   // of its files and engine; "" if they could not be read
	outputHashes []string // of last.outputs, as they are now

	result Result
	// digest is the hash of the index or descriptor, which covers the whole output.
	digest string
	// manifest is loaded on first use, since a run that finds nothing to do needs none.
	manifest func() (*dataset.Manifest, error)
	// pending means, in a dry run, that the tables would be built first.
	pending bool
	// restoring means that the step holds no worker. If the cache lacks it, it returns without a status to wait for one.
	restoring bool

	deferral
}

func (n *node) end(status Status, reason string) {
	n.result.Status, n.result.Reason = status, reason
}

// run is one pass over a selection. Only a cache that lost bytes causes a second; see deferred.go.
type run struct {
	*Builder
	Options
	nodes   map[dag.URI]*node
	order   []*node // the selected ones
	finder  *Finder
	exports access.Exports
	engines sync.Map // language to func() (string, error)
	notify  sync.Mutex
	repeat  atomic.Bool // a step was put off until the next pass
}

// Run brings the selection up to date. Steps' failures are in the report; the
// error is for a run that could not go on.
func (b *Builder) Run(ctx context.Context, selection dag.Selection, options Options) (Report, error) {
	start := time.Now()
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	if !options.DryRun {
		if err := b.Files.clearTemp(); err != nil {
			return Report{}, err
		}
	}
	r := b.pass(ctx, selection, options, nil)
	for r.repeat.Load() && ctx.Err() == nil && !slices.ContainsFunc(r.order, r.stops) {
		selection.Steps = r.withRequired()
		r = b.pass(ctx, selection, options, r.nodes)
	}
	if !options.DryRun {
		for _, n := range r.order {
			b.Files.noteOutcome(n.outcome())
		}
		// Neither failure costs more than time in the next run.
		_ = b.Files.clearTemp()
		_ = b.Files.hints.Save()
	}
	report := Report{Steps: make([]Result, len(r.order)), Elapsed: time.Since(start)}
	for i, n := range r.order {
		report.Steps[i] = n.outcome()
	}
	return report, ctx.Err()
}

// pass goes over a selection once. It is given the nodes of the pass before, if there was one.
func (b *Builder) pass(ctx context.Context, selection dag.Selection, options Options, before map[dag.URI]*node) *run {
	r := &run{Builder: b, Options: options, nodes: make(map[dag.URI]*node, len(selection.Steps)), finder: b.Files.Finder()}
	r.plan(selection, before)
	b.Files.fetchDeferred = func(u dag.URI) error { return r.fetchOnce(ctx, r.nodes[u]) }
	defer func() { b.Files.fetchDeferred = nil }()
	parallel.Visit(ctx, r.order, func(n *node) { r.hashFiles(ctx, n) })
	r.schedule(ctx)
	return r
}

func (r *run) plan(selection dag.Selection, before map[dag.URI]*node) {
	var exports []*dag.Step
	for _, step := range selection.Steps {
		n := &node{step: step, selected: true, result: Result{URI: step.URI}}
		if old := before[step.URI]; old != nil {
			n.carryOver(old)
		}
		if !n.earlier.succeeded() {
			n.force = r.Force
			n.refresh = r.Refresh && step.URI.Kind() == dag.Snapshot
		}
		switch step.URI.Kind() {
		case dag.Export:
			exports = append(exports, step)
		case dag.Warehouse:
			exports = append(exports, step.Deps...)
		}
		r.order = append(r.order, n)
		r.nodes[step.URI] = n
	}
	r.exports = access.NewExports(r.Files.ws.Sources, exports)
	for _, n := range r.order {
		for _, step := range n.step.Deps {
			dep := r.nodes[step.URI]
			if dep == nil {
				dep = r.unselected(step)
				r.nodes[step.URI] = dep
			}
			if dep.selected {
				n.waiting++
			}
			n.deps = append(n.deps, dep)
		}
	}
	for _, step := range selection.Targets {
		r.nodes[step.URI].result.Target = true
	}
}

func (r *run) isSelected(step *dag.Step) bool {
	n := r.nodes[step.URI]
	return n != nil && n.selected
}

func (r *run) emit(result Result) {
	if r.Notify != nil {
		r.notify.Lock()
		defer r.notify.Unlock()
		r.Notify(result)
	}
}

func (r *run) started(n *node, reason string) {
	r.emit(Result{URI: n.step.URI, Status: Running, Reason: reason, Again: n.result.Again})
}

func (r *run) engine(ctx context.Context, language string) (string, error) {
	return remember(&r.engines, language, func(language string) (string, error) { return r.Engine(ctx, language) })
}
