// Package site turns a workspace's built datasets into static web pages.
package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Catalogue is all that a site may show. What is private is left out here, so no page can mention it.
type Catalogue struct {
	Title   string
	Private bool      // it includes private datasets
	Unbuilt []dag.URI // left out for want of an 'etl run'

	today   string
	files   build.Files
	entries []*entry // in run order
	byURI   map[dag.URI]*entry
}

// entry is a snapshot, a built dataset, or a step between the two.
type entry struct {
	*dataset.Manifest
	OutOfDate bool // its recipe or inputs changed after it was built
	Withheld  bool // it offers no download
	Absent    bool // its output is not on this machine, so only trails and pictures show it
	inputs    []*entry
	users     []*entry
}

// known is what this machine knows of a snapshot or a data step.
type known struct {
	// Built has no more than the DAG says if the step is not built and the cache has not described it.
	access.Output
	absent bool
	err    error // why its output cannot be read
}

// Load reads the manifests of a workspace's datasets, and asks, without running anything, which are out of date.
// The Catalogue can be written for as long as reader stays open.
func Load(ctx context.Context, eng *engine.Engine, reader *engine.Reader, private bool) (*Catalogue, error) {
	ws := eng.Workspace
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	if err != nil {
		return nil, usage.Mark(err)
	}
	c := &Catalogue{
		Title: ws.Settings.SiteTitle, Private: private,
		today: time.Now().UTC().Format(time.DateOnly), files: reader, byURI: map[dag.URI]*entry{},
	}
	var steps []known
	for _, step := range graph.Steps {
		if step.URI.Kind() == dag.Data || step.URI.Kind() == dag.Snapshot {
			steps = append(steps, look(ws, reader, step))
		}
	}
	outputs := make([]access.Output, len(steps))
	for i, k := range steps {
		outputs[i] = k.Output
	}
	needed, err := c.gather(graph, steps, access.PrivateSteps(outputs), access.WithheldSteps(ws.Sources, outputs))
	if err != nil {
		return nil, err
	}
	report, err := eng.Build(ctx, engine.Request{Selection: dag.Selection{Steps: needed}, Options: build.Options{DryRun: true}})
	if err != nil {
		return nil, err
	}
	for _, result := range report.Steps {
		if e := c.byURI[result.URI]; e != nil && e.Page() != "" {
			e.OutOfDate = result.Status != build.Fresh
		}
	}
	return c, nil
}

// look reads a step's descriptor or output. Either may say that it is private where the DAG does not.
func look(ws *workspace.Workspace, local *engine.Reader, step *dag.Step) known {
	k := known{Output: access.Output{Step: step}}
	private := false
	if step.URI.Kind() == dag.Data {
		k.Built, k.err = local.Open(step.URI)
	} else if d, err := snapshot.Load(ws.Sources, step.URI.Source()); err != nil {
		k.err = err
	} else {
		k.Built, _ = build.SnapshotManifest(step.URI, d) // nil without a pin
		private = d.URI.Private()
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
	steps = slices.DeleteFunc(slices.Clone(steps), func(k known) bool { return private.Has(k.URI) && !c.Private })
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
			e.Absent, e.Withheld = k.absent, withheld.Has(k.URI)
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
	return slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return e.Page() == "" })
}

// digest changes with anything that could change a page.
func (c *Catalogue) digest() string {
	text := fmt.Appendf(nil, "%q %t %s", c.Title, c.Private, c.today)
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

// Page is the dataset's page, or "" for a snapshot or an absent step.
func (e *entry) Page() string {
	if e.Snapshot != nil || e.Absent {
		return ""
	}
	return e.dir() + "index.html"
}

// Updated is the last day on which any of its sources brought new data.
func (e *entry) Updated() string { return lastAccess(e.Origins()) }

// Due is the day by which update_period_days promises new data, or "".
func (e *entry) Due() string {
	day, err := time.Parse(time.DateOnly, e.Updated())
	if days := e.Meta.UpdatePeriodDays; err == nil && days != nil && *days > 0 {
		return day.AddDate(0, 0, *days).Format(time.DateOnly)
	}
	return ""
}

func lastAccess(origins []meta.Origin) (day string) {
	for _, o := range origins {
		day = max(day, fmt.Sprintf("%.10s", o.DateAccessed)) // older descriptors add a time
	}
	return day
}
