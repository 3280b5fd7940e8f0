package build

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// RunLock is the workspace lock that the caller of Builder.Run holds, unless the run is dry.
const RunLock = "run"

// Builder builds a workspace's steps with the executors that it is handed.
type Builder struct {
	Files     *LocalFiles
	SQL       Executor
	Script    Executor
	Warehouse Loader
	Puller    Puller
	// Engine identifies what runs a language, apart from the step's own files.
	Engine func(ctx context.Context, language string) (string, error)
	// Cached, if set, looks a task up in the cache that SQL and Script draw on, and fetches no table.
	// Steps that were not asked for may then be deferred.
	Cached func(ctx context.Context, task Task) (dataset.Manifest, bool)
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

	survey
	result Result
	// digest is the hash of the index or descriptor, which covers the whole output.
	digest string
	// manifest is loaded on first use, since a run that finds nothing to do needs none.
	manifest func() (*dataset.Manifest, error)
	// pending means, in a dry run, that the tables would be built first.
	pending bool
	// restoring means that it holds no worker, and so ends without a status if it has to be built.
	restoring bool
	late      late
}

type run struct {
	*Builder
	Options
	nodes    map[*dag.Step]*node
	order    []*node // the selected ones
	finder   *Finder
	exports  access.Exports
	engines  sync.Map // language to func() (string, error)
	notify   sync.Mutex
	diverged atomic.Bool // see late
}

// Run brings the selection up to date. Steps' failures are in the report; the
// error is for a run that could not go on.
func (b *Builder) Run(ctx context.Context, selection dag.Selection, options Options) (Report, error) {
	start := time.Now()
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	if !options.DryRun {
		if err := b.Files.sweep(); err != nil {
			return Report{}, err
		}
	}
	report := Report{Steps: make([]Result, len(selection.Steps))}
	// A pass is repeated only if a deferred step, built again, gave other bytes than the cache had.
	for pass := 0; ; pass++ {
		r := &run{Builder: b, Options: options, nodes: make(map[*dag.Step]*node, len(selection.Steps)), finder: b.Files.Finder()}
		r.plan(selection, pass > 0)
		b.Files.summon = r.summoner(ctx)
		r.surveyAll(ctx)
		r.schedule(ctx)
		for i, n := range r.order {
			report.Steps[i] = report.Steps[i].then(n.result).then(n.late.result)
		}
		if !r.diverged.Load() || ctx.Err() != nil || len(report.With(Failed)) > 0 && !r.ContinueOnFailure {
			break
		}
		options.Force, options.Refresh = false, false
	}
	if b.Files.summon = nil; !options.DryRun {
		// Neither failure costs more than time in the next run.
		_, _ = b.Files.sweep(), b.Files.hints.Save()
	}
	report.Elapsed = time.Since(start)
	return report, ctx.Err()
}

func (r *run) plan(selection dag.Selection, again bool) {
	var exports []*dag.Step
	for _, step := range selection.Steps {
		if step.URI.Kind() == dag.Export {
			exports = append(exports, step)
		}
		r.order = append(r.order, &node{step: step, selected: true, result: Result{URI: step.URI, Again: again}})
		r.nodes[step] = r.order[len(r.order)-1]
	}
	r.exports = access.NewExports(r.Files.ws.Sources, exports)
	for _, n := range r.order {
		for _, dep := range n.step.Deps {
			if r.nodes[dep] == nil {
				r.nodes[dep] = r.outside(dep)
			} else if r.nodes[dep].selected {
				n.waiting++
			}
			n.deps = append(n.deps, r.nodes[dep])
		}
	}
	for _, step := range selection.Targets {
		r.nodes[step].result.Target = true
	}
}

func (r *run) emit(result Result) {
	if r.Notify != nil {
		r.notify.Lock()
		defer r.notify.Unlock()
		r.Notify(result)
	}
}

func (r *run) started(n *node, reason string) {
	n.result.Reason = reason
	r.emit(Result{URI: n.step.URI, Status: Running, Reason: reason, Again: n.result.Again})
}

func (r *run) engine(ctx context.Context, language string) (string, error) {
	identify, known := r.engines.Load(language)
	if !known {
		identify, _ = r.engines.LoadOrStore(language, sync.OnceValues(func() (string, error) { return r.Engine(ctx, language) }))
	}
	return identify.(func() (string, error))()
}
