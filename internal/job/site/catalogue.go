// Package site turns a workspace's built datasets into static web pages.
package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/history"
	"github.com/etl/etl/internal/job/status"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Options say what a site shows beyond what anyone may have.
type Options struct {
	Private         bool // it includes private datasets
	ChartRestricted bool // it charts non_redistributable indicators, which takes files of their values
}

// Catalogue is all that a site may show. What is private is left out here, so no page can mention it.
type Catalogue struct {
	Options
	Title   string
	Unbuilt []dag.URI // left out for want of an 'etl run'

	Serving bool // it is for 'etl serve', whose pages may show errors

	Failures    []*build.Failure // in run order
	Jobs        []status.Job
	JobsUnknown bool // their record cannot be read
	Shallow     bool // the clone lacks the earliest releases

	today   string
	memory  uint64 // for reading tables, in bytes; 0 leaves it to DuckDB
	sources fs.FS
	graph   *dag.Graph
	files   build.Files
	entries []*entry // in run order
	byURI   map[dag.URI]*entry
}

// entry is a snapshot, a built dataset, or a step between the two.
type entry struct {
	*dataset.Manifest
	OutOfDate bool              // its recipe or inputs changed after it was built
	Withheld  bool              // it offers no download
	NoValues  bool              // nor do its indicators have charts, or anything else that shows a value
	Absent    bool              // its output is not on this machine, so only trails and pictures show it
	Failures  []*build.Failure  // its own, and those of the steps that it waits for
	Feed      feed              // a snapshot's
	Releases  []history.Release // a snapshot's
	Code      code              // a dataset's

	descriptor    *snapshot.Descriptor
	inputs        []*entry
	users         []*entry
	snapshots     []*entry
	findSnapshots sync.Once
}

// known is what this machine knows of a snapshot or a data step.
type known struct {
	// Built has no more than the DAG says if the step is not built and the cache has not described it.
	access.Output
	descriptor *snapshot.Descriptor
	absent     bool
	err        error // why its output cannot be read
}

// Load reads the manifests of a workspace's datasets, and asks, without running anything, which are out of date.
// The Catalogue can be written for as long as reader stays open.
func Load(ctx context.Context, eng *engine.Engine, reader *engine.Reader, o Options, serving bool) (*Catalogue, error) {
	ws := eng.Workspace
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	if err != nil {
		return nil, usage.Mark(err)
	}
	c := &Catalogue{
		Title: ws.Settings.SiteTitle, Options: o, Serving: serving, sources: ws.Sources, graph: graph,
		today: time.Now().UTC().Format(time.DateOnly), files: reader, byURI: map[dag.URI]*entry{},
		memory: ws.Settings.MemoryBytes(),
	}
	steps, privateSteps, withheld := lookAtAll(ws, reader, graph)
	steps = slices.DeleteFunc(steps, func(k known) bool { return privateSteps.Has(k.URI) && !o.Private })
	needed, err := c.gather(graph, steps, privateSteps, withheld)
	if err != nil {
		return nil, err
	}
	report, err := eng.Build(ctx, engine.Request{Selection: dag.Selection{Steps: needed}, Options: build.Options{DryRun: true}})
	if err != nil {
		return nil, err
	}
	fresh := map[dag.URI]bool{}
	for _, result := range report.Steps {
		fresh[result.URI] = result.Status == build.Fresh
		if e := c.byURI[result.URI]; e != nil && e.isDataset() {
			e.OutOfDate = !fresh[result.URI]
		}
	}
	c.addFailures(reader, steps, fresh)
	return c, nil
}

// lookAtAll looks at every snapshot and data step, and finds which are private and which offer no download.
func lookAtAll(ws *workspace.Workspace, reader *engine.Reader, graph *dag.Graph) (steps []known, private, withheld access.Steps) {
	for _, step := range graph.Steps {
		if step.URI.Kind() == dag.Data || step.URI.Kind() == dag.Snapshot {
			steps = append(steps, known{Output: access.Output{Step: step}})
		}
	}
	outputs := make([]access.Output, len(steps))
	// This is never cut short, since a step that was skipped would count as public.
	_ = parallel.For(context.Background(), parallel.Cores(), len(steps), func(_ context.Context, i int) error {
		steps[i] = look(ws, reader, steps[i].Step)
		outputs[i] = steps[i].Output
		return nil
	})
	return steps, access.PrivateSteps(outputs), access.WithheldSteps(ws.Sources, outputs)
}

// addFailures passes each failure on to the steps that wait for it. One whose cause was undone is over, run or no run.
func (c *Catalogue) addFailures(reader *engine.Reader, steps []known, fresh map[dag.URI]bool) {
	failures := map[dag.URI][]*build.Failure{}
	for _, k := range steps {
		if own := reader.LastFailure(k.URI); own != nil && !fresh[k.URI] {
			if !c.Serving {
				own.Error = ""
			}
			failures[k.URI], c.Failures = []*build.Failure{own}, append(c.Failures, own)
		}
		for _, dep := range k.Deps {
			failures[k.URI] = meta.Union(failures[k.URI], failures[dep.URI]...)
		}
		if e := c.byURI[k.URI]; e != nil {
			e.Failures = failures[k.URI]
		}
	}
}

// look reads a step's descriptor or output. Either may say that it is private where the DAG does not.
func look(ws *workspace.Workspace, local *engine.Reader, step *dag.Step) known {
	k := known{Output: access.Output{Step: step}}
	private := false
	if step.URI.Kind() == dag.Data {
		k.Built, k.err = local.Open(step.URI)
	} else if d, err := snapshot.Load(ws.Sources, step.URI.Source()); err != nil {
		k.err, private = err, access.MaySayPrivate(ws.Sources, step.URI)
	} else {
		k.Built, _ = build.SnapshotManifest(step.URI, d) // nil without a pin
		k.descriptor, private = d, d.URI.Private()
	}
	k.absent = k.err != nil || k.Built == nil
	if k.absent {
		k.Built = local.Deferred(step.URI)
		if k.Built == nil {
			k.Built = &dataset.Manifest{}
			for _, dep := range step.Deps {
				k.Built.Inputs = append(k.Built.Inputs, dep.URI)
			}
		}
	}
	if errors.Is(k.err, fs.ErrNotExist) {
		k.err = nil
	}
	k.Built.Private = k.Built.Private || private
	return k
}

// gather adds the datasets that may be shown and all that they come from, and returns those steps.
func (c *Catalogue) gather(graph *dag.Graph, steps []known, private, withheld access.Steps) ([]*dag.Step, error) {
	var present []*dag.Step
	for _, k := range steps {
		switch {
		case k.err != nil:
			return nil, k.err
		case !k.absent:
			present = append(present, k.Step)
		case k.URI.Kind() == dag.Data:
			c.Unbuilt = append(c.Unbuilt, k.URI)
		}
	}
	needed := graph.Upstream(present)
	isNeeded := make([]bool, len(graph.Steps))
	for _, step := range needed {
		isNeeded[step.Index] = true
	}
	for _, k := range steps {
		if isNeeded[k.Index] {
			k.Built.URI, k.Built.Private = k.URI, private.Has(k.URI)
			e := c.add(k.Built)
			e.Absent, e.Withheld, e.descriptor = k.absent, withheld.Has(k.URI), k.descriptor
			e.NoValues = e.Withheld && !c.ChartRestricted
			e.Code = readCode(c.sources, e)
		}
	}
	return needed, nil
}

func (c *Catalogue) add(m *dataset.Manifest) *entry {
	e := &entry{Manifest: m}
	for _, u := range m.Inputs {
		if input := c.byURI[u]; input != nil {
			e.inputs, input.users = append(e.inputs, input), append(input.users, e)
		}
	}
	c.entries, c.byURI[m.URI] = append(c.entries, e), e
	return e
}

func (c *Catalogue) datasets() []*entry {
	return slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return !e.isDataset() })
}

// snapshots lists those that have a page.
func (c *Catalogue) snapshots() []*entry {
	return slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return e.Snapshot == nil || e.Page() == "" })
}

// Today is the day on which the pages are written.
func (c *Catalogue) Today() string { return c.today }

// digest changes with anything that could change a page.
func (c *Catalogue) digest() string {
	text := append(toJSON(c), c.today...)
	for _, e := range c.entries {
		text = append(text, toJSON(e)...)
	}
	return shortHash(text)
}

// Name is the title or, failing that, the short name.
func (e *entry) Name() string { return cmp.Or(e.Meta.Title, e.URI.Name()) }

// Charted reports whether the dataset's columns are indicators.
func (e *entry) Charted() bool { return e.Snapshot == nil && e.URI.Channel() == dag.GrapherChannel }

func (e *entry) dir() string { return "datasets/" + e.URI.Path() + "/" }

func (e *entry) isDataset() bool { return e.Snapshot == nil && !e.Absent }

// Page is the page of a built dataset, or of a snapshot that one is built from. It is "" for any other step.
func (e *entry) Page() string {
	switch {
	case e.isDataset():
		return e.dir() + "index.html"
	case e.Snapshot != nil && len(e.users) > 0:
		return "snapshots/" + e.URI.Path() + ".html"
	}
	return ""
}

func lastAccess(origins []meta.Origin) (day string) {
	for _, o := range origins {
		day = max(day, fmt.Sprintf("%.10s", o.DateAccessed)) // older descriptors add a time
	}
	return day
}
