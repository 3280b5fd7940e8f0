package diff

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/workspace"
)

// Folder keeps the last revision's tables for the next comparison. Whoever holds the run lock owns it.
func Folder(ws *workspace.Workspace) string { return filepath.Join(ws.State, "diff") }

// Version is one version of a workspace's sources, and where it is built.
// With only a Graph, it is the working tree and the workspace's data folder.
type Version struct {
	Graph   *dag.Graph
	Sources fs.FS
	Output  engine.Folder
}

// Comparison is some datasets in two versions of a workspace.
type Comparison struct {
	Name          string // what people call Before
	Before, After Version
	// Targets are steps of After, or else steps of Before that have been removed.
	Targets []*dag.Step
	// Snapshots are the paths of descriptors to judge besides those that the targets are built from. They need no step.
	Snapshots []string
	// Withhold keeps all data out of the findings and the pull request, for a caller that knows of a restriction elsewhere.
	Withhold bool
	// Reuse and Quiet are as in an engine.Request, for both builds.
	Reuse []string
	Quiet bool
}

// Run builds both versions, each reusing the other's tables, and compares them. The caller holds their folders' locks.
// What could not be compared is a finding, also where Run returns an error.
func (c Comparison) Run(ctx context.Context, eng *engine.Engine, o Options) (Report, error) {
	p := newPolicy(c.After.Graph, c.After.sources(eng))
	p.restrict(c.Before.Graph, c.Before.sources(eng))
	p.withholdAll = c.Withhold
	o.Memory = eng.Workspace.Settings.MemoryBytes()
	inputs := eng.ReadFrom(c.After.Output)
	defer inputs.Close()
	report, err := c.run(ctx, eng, newComparer(o, p, inputs))
	report.Against, report.policy = c.Name, p
	if err != nil {
		// An error can quote any of the data, and no waiver covers a comparison that broke off.
		f := Finding{Kind: meta.KindUncompared, Message: withoutData(meta.KindUncompared)}
		if len(c.Targets) > 0 {
			f.Dataset = c.Targets[0].URI
		}
		report.Findings = append(report.Findings, f)
	}
	return report, err
}

func (v Version) sources(eng *engine.Engine) fs.FS {
	if v.Sources == nil {
		return eng.Workspace.Sources
	}
	return v.Sources
}

func (c Comparison) run(ctx context.Context, eng *engine.Engine, tables *comparer) (Report, error) {
	counterparts := c.counterparts()
	var oldSteps, newSteps []*dag.Step
	for _, target := range c.Targets {
		if old := counterparts[target.URI]; old != nil {
			oldSteps = append(oldSteps, old)
		}
		if c.After.Graph.Step(target.URI) != nil {
			newSteps = append(newSteps, target)
		}
	}
	// Before goes first, because it can reuse the very tables that building After will replace.
	before := c.request(c.Before, oldSteps, eng.Data(c.After.Output))
	before.NoPull, before.NoUpload = true, true
	oldFailures, err := attempt(ctx, eng, c.Before.Graph, before)
	if err != nil {
		return Report{}, err
	}
	after := c.request(c.After, newSteps, eng.Data(c.Before.Output))
	newFailures, err := attempt(ctx, eng, c.After.Graph, after)
	if err != nil {
		return Report{}, err
	}

	for _, path := range c.snapshotPaths(newSteps) {
		tables.snapshot(ctx, eng.Stores, c.Before.sources(eng), c.After.sources(eng), path)
	}
	var pairs []Pair
	var failed []Dataset
	for _, target := range c.Targets {
		var pair Pair
		problem := ""
		if old := counterparts[target.URI]; old != nil {
			pair.Before = dataset.Dir(eng.Data(c.Before.Output), old.URI)
			if why := oldFailures[old.URI]; why != "" {
				problem = fmt.Sprintf("it does not build at %s: %s", c.Name, why)
			}
		}
		if c.After.Graph.Step(target.URI) != nil {
			pair.After = dataset.Dir(eng.Data(c.After.Output), target.URI)
			if why := newFailures[target.URI]; why != "" {
				problem = "it does not build: " + why
			}
		}
		if problem != "" {
			restricted := target.Restricted || tables.policy.withholds(target.URI)
			failed = append(failed, Dataset{URI: target.URI, Status: Failed, Error: problem, Private: target.Restricted, restricted: restricted})
			tables.judged = append(tables.judged, judged{target.URI, restricted, []gate.Fault{uncompared(problem)}})
		} else {
			pairs = append(pairs, pair)
		}
	}
	report, err := tables.compare(ctx, pairs)
	report.Datasets = append(report.Datasets, failed...)
	return report, err
}

// counterparts gives each target its step in Before: the same one or, for a new version, the version before it.
func (c Comparison) counterparts() map[dag.URI]*dag.Step {
	counterparts := map[dag.URI]*dag.Step{}
	versions := c.Before.Graph.Versions()
	for _, target := range c.Targets {
		for _, step := range versions[target.URI.Family()] {
			if dag.CompareVersions(step.URI.Version(), target.URI.Version()) <= 0 {
				counterparts[target.URI] = step
			}
		}
	}
	return counterparts
}

func (c Comparison) request(v Version, steps []*dag.Step, otherData string) engine.Request {
	request := engine.Targets(v.Graph, steps...)
	request.Sources = v.Sources
	request.Output = v.Output
	request.Reuse = append([]string{otherData}, c.Reuse...)
	request.Quiet = c.Quiet
	return request
}

// attempt builds a request, and returns for each step that was not built the failure that stopped it.
func attempt(ctx context.Context, eng *engine.Engine, graph *dag.Graph, request engine.Request) (map[dag.URI]string, error) {
	if len(request.Selection.Steps) == 0 {
		return nil, nil
	}
	report, err := eng.Build(ctx, request)
	failures := map[dag.URI]string{}
	for _, failed := range report.With(build.Failed) {
		for _, step := range graph.Downstream([]*dag.Step{graph.Step(failed.URI)}) {
			failures[step.URI] = fmt.Sprintf("%s: %s", failed.URI, failed.Reason)
		}
	}
	return failures, err
}
