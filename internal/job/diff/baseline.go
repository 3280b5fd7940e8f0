package diff

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/workspace"
)

// Build runs a selection in ws, past any failure, once adjust has seen the builder.
type Build func(ctx context.Context, ws *workspace.Workspace, selection dag.Selection, adjust func(*build.Builder)) (build.Report, error)

// Folder keeps the last baseline's tables for the next comparison. Whoever holds the run lock owns it.
func Folder(ws *workspace.Workspace) string { return filepath.Join(ws.State, "diff") }

// Baseline is another version of a workspace's sources, built in a folder of its own.
type Baseline struct {
	ws, own  *workspace.Workspace
	name     string
	graph    *dag.Graph
	build    Build
	steps    map[dag.URI]*dag.Step // by the step that each is compared with
	failures map[dag.URI]string
}

// NewBaseline builds the counterparts of targets.
// Call it before building the workspace: tables that an edit is about to
// replace are the ones that it needs. The caller holds the run lock.
func NewBaseline(ctx context.Context, ws *workspace.Workspace, name string, sources fs.FS, graph *dag.Graph, targets []*dag.Step, run Build) (*Baseline, error) {
	own := *ws.WithSources(sources)
	own.Data, own.State = filepath.Join(Folder(ws), "data"), filepath.Join(Folder(ws), "state")
	b := &Baseline{ws: ws, own: &own, name: name, graph: graph, build: run, steps: map[dag.URI]*dag.Step{}}
	versions := graph.Versions()
	var steps []*dag.Step
	for _, target := range targets {
		// A new version is best compared with the one before it.
		for _, step := range versions[target.URI.Family()] {
			if dag.CompareVersions(step.URI.Version(), target.URI.Version()) <= 0 {
				b.steps[target.URI] = step
			}
		}
		if step := b.steps[target.URI]; step != nil {
			steps = append(steps, step)
		}
	}
	var err error
	b.failures, err = attempt(ctx, run, b.own, graph, steps, func(builder *build.Builder) {
		builder.Borrow(ws.Data)
		builder.Puller = unpinned{}
	})
	return b, err
}

// attempt builds steps, and returns for each one that was not built the failure that stopped it.
func attempt(ctx context.Context, run Build, ws *workspace.Workspace, graph *dag.Graph, steps []*dag.Step, adjust func(*build.Builder)) (map[dag.URI]string, error) {
	failures := map[dag.URI]string{}
	if len(steps) == 0 {
		return failures, nil
	}
	report, err := run(ctx, ws, dag.Selection{Steps: graph.Upstream(steps), Targets: steps}, adjust)
	for _, failed := range report.With(build.Failed) {
		for _, step := range graph.Downstream([]*dag.Step{graph.Step(failed.URI)}) {
			failures[step.URI] = fmt.Sprintf("%s: %s", failed.URI, failed.Reason)
		}
	}
	return failures, err
}

// Against builds targets in the workspace and compares them with the baseline.
// Those that graph lacks are reported as removed.
func (b *Baseline) Against(ctx context.Context, graph *dag.Graph, targets []*dag.Step, o Options) (Report, error) {
	present := slices.DeleteFunc(slices.Clone(targets), func(s *dag.Step) bool { return graph.Step(s.URI) == nil })
	failures, err := attempt(ctx, b.build, b.ws, graph, present, func(builder *build.Builder) { builder.Borrow(b.own.Data) })
	if err != nil {
		return Report{}, err
	}
	var pairs []Pair
	var failed []Dataset
	for _, target := range targets {
		var pair Pair
		problem := ""
		if old := b.steps[target.URI]; old != nil {
			if pair.Before = dataset.Dir(b.own.Data, old.URI); b.failures[old.URI] != "" {
				problem = fmt.Sprintf("it does not build at %s: %s", b.name, b.failures[old.URI])
			}
		}
		if graph.Step(target.URI) != nil {
			if pair.After = dataset.Dir(b.ws.Data, target.URI); failures[target.URI] != "" {
				problem = "it does not build: " + failures[target.URI]
			}
		}
		if problem != "" {
			failed = append(failed, Dataset{URI: target.URI, Status: Failed, Error: problem, Private: target.Restricted})
		} else {
			pairs = append(pairs, pair)
		}
	}
	datasets, err := Compare(ctx, pairs, o)
	return Report{b.name, append(datasets, failed...)}, err
}

// unpinned keeps a revision's build from pulling, which would rewrite the working tree's descriptor.
type unpinned struct{}

func (unpinned) Pull(_ context.Context, d *snapshot.Descriptor, _ bool) (bool, error) {
	why, _ := d.NeedsPull()
	return false, fmt.Errorf("%s: %s, so nothing says which bytes it had", d.Path, why)
}
