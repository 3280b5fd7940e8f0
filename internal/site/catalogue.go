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
	"github.com/etl/etl/internal/dag"
	"github.com/etl/etl/internal/dataset"
	"github.com/etl/etl/internal/meta"
	"github.com/etl/etl/internal/snapshot"
	"github.com/etl/etl/internal/workspace"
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

// entry is a snapshot, or a built dataset.
type entry struct {
	*dataset.Manifest
	OutOfDate bool // its recipe or inputs changed after it was built
	Withheld  bool // it offers no download
	inputs    []*entry
	users     []*entry
}

// Load reads the manifests of a workspace's datasets, and asks builder, without running anything, which are out of date.
func Load(ctx context.Context, ws *workspace.Workspace, builder *build.Builder, private bool) (*Catalogue, error) {
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	if err != nil {
		return nil, InvalidError{err}
	}
	c := &Catalogue{
		Title: cmp.Or(ws.Settings.SiteTitle, "Data catalogue"), Private: private,
		today: time.Now().UTC().Format(time.DateOnly), files: builder.Depot, byURI: map[dag.URI]*entry{},
	}
	shown, err := c.gather(ws, graph)
	if err != nil {
		return nil, err
	}
	report, err := builder.Run(ctx, dag.Selection{Steps: graph.Upstream(shown)}, build.Options{DryRun: true})
	if err != nil {
		return nil, err
	}
	for _, result := range report.Steps {
		if e := c.byURI[result.URI]; e != nil && e.Snapshot == nil {
			if e.OutOfDate = result.Status != build.Fresh; e.OutOfDate && restrictedSince(ws, e.URI) {
				e.Meta.NonRedistributable = new(true)
			}
		}
	}
	c.withhold()
	return c, nil
}

// gather adds the snapshots and datasets that may be shown, and returns their steps.
func (c *Catalogue) gather(ws *workspace.Workspace, graph *dag.Graph) (shown []*dag.Step, err error) {
	hidden := map[string]bool{} // by path, which a step keeps when it turns private
	for _, step := range graph.Steps {
		if step.Restricted && step.URI.Kind() != dag.Export {
			hidden[step.URI.Path()] = !c.Private
		}
	}
	for _, step := range graph.Steps {
		if step.URI.Kind() != dag.Data && step.URI.Kind() != dag.Snapshot {
			continue
		}
		m, secret, err := manifestOf(ws, step)
		secret = secret || step.Restricted || slices.ContainsFunc(step.Deps, func(dep *dag.Step) bool { return hidden[dep.URI.Path()] }) ||
			m != nil && slices.ContainsFunc(m.Inputs, func(input dag.URI) bool { return hidden[input.Path()] })
		switch {
		case secret && !c.Private:
			hidden[step.URI.Path()] = true
		case errors.Is(err, fs.ErrNotExist):
			c.Unbuilt = append(c.Unbuilt, step.URI)
		case err != nil:
			return nil, err
		case m != nil:
			m.URI, m.Private = step.URI, secret
			c.add(m)
			shown = append(shown, step)
		}
	}
	return shown, nil
}

// restrictedSince reports whether a step's .meta.yml now forbids redistribution, which need not wait for a rebuild.
func restrictedSince(ws *workspace.Workspace, u dag.URI) bool {
	name := u.Source() + ".meta.yml"
	text, _ := fs.ReadFile(ws.Sources, name) // it need not exist
	spec, err := meta.ParseSpec(name, text)
	return err == nil && !spec.Dataset.Redistributable()
}

// InvalidError means that the workspace's DAG cannot be read.
type InvalidError struct{ error }

// manifestOf returns nil for a snapshot without a pin. The descriptor or the
// built dataset may say that it is private where the DAG does not.
func manifestOf(ws *workspace.Workspace, step *dag.Step) (m *dataset.Manifest, private bool, err error) {
	if step.URI.Kind() == dag.Data {
		m, err = dataset.Load(dataset.Dir(ws.Data, step.URI))
		return m, err == nil && m.Private, err
	}
	d, err := snapshot.Load(ws.Sources, step.URI.Source())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	m, _ = build.SnapshotManifest(step.URI, d)
	return m, d.URI.Private(), nil
}

func (c *Catalogue) add(m *dataset.Manifest) {
	e := &entry{Manifest: m}
	for _, u := range m.Inputs {
		if input := c.byURI[u]; input != nil {
			e.inputs, input.users = append(e.inputs, input), append(input.users, e)
		}
	}
	c.entries, c.byURI[m.URI] = append(c.entries, e), e
}

// withhold marks what may not be redistributed. That is usually declared in
// garden, so it also covers the same producer's earlier stages, which hold the
// same numbers, and whatever else was made from those.
func (c *Catalogue) withhold() {
	for _, e := range slices.Backward(c.entries) {
		inherited := slices.ContainsFunc(e.inputs, func(input *entry) bool { return !input.Meta.Redistributable() })
		e.Withheld = e.Withheld || !e.Meta.Redistributable()
		for _, input := range e.inputs {
			input.Withheld = input.Withheld || e.Withheld && !inherited && input.URI.Namespace() == e.URI.Namespace()
		}
	}
	for _, e := range c.entries {
		if e.Meta.NonRedistributable == nil && slices.ContainsFunc(e.inputs, func(input *entry) bool { return input.Withheld }) {
			e.Withheld = true
		}
	}
}

func (c *Catalogue) datasets() []*entry {
	return slices.DeleteFunc(slices.Clone(c.entries), func(e *entry) bool { return e.Snapshot != nil })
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

// Page is the dataset's page, or "" for a snapshot.
func (e *entry) Page() string {
	if e.Snapshot != nil {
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
