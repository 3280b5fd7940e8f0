package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/tabular"
)

// Request describes a new dataset. It has one of URL, File and SDMX.
type Request struct {
	Name            string // namespace/version/name, with or without the file's extension
	URL, File, SDMX string
	Link, Body      string // source.link and source.body, beside URL
	Key             string
	Params          []string // of an SDMX query, each NAME=VALUE
	Read            []string // the descriptor's read: options, each key=value or a line of YAML
	Title, Producer string
	Entity, Time    string // columns, where they are not to be found by their content
	Private         bool

	Downloads download.Observer
}

// New pulls and stores a dataset, and plans its descriptor, steps and DAG entries from its columns.
func New(ctx context.Context, eng *engine.Engine, graph *dag.Graph, r Request) (*Plan, error) {
	ws := eng.Workspace
	s, err := r.source(ws.Settings.Providers)
	if err != nil {
		return nil, usage.Mark(err)
	}
	u, err := r.snapshotURI(ws, graph, s.ext)
	if err != nil {
		return nil, usage.Mark(err)
	}
	d, err := r.descriptor(u, s)
	if err != nil {
		return nil, usage.Mark(err)
	}
	p := &Plan{root: ws.Root}
	d, file, err := r.pull(ctx, eng, d, p)
	if err != nil {
		return nil, err
	}
	db, err := openScratchDB(ctx, ws)
	if err != nil {
		return nil, err
	}
	defer db.close()

	pinned := tabular.File{Path: file, Label: d.Path, Name: u.Name(), Ext: u.Ext(), Read: d.Read}
	tables, err := tabular.Open(ctx, db.conn, db.dir, pinned)
	if errors.Is(err, tabular.ErrNotTabular) {
		p.create(d.Path, string(d.Text))
		p.note("The file is pinned, but no step was written: %v", err)
		return p, p.vacant()
	} else if err != nil {
		return nil, err
	}
	c := &chain{
		Plan: p, survey: survey{conn: db.conn, atlas: &regions.Atlas{}}, snapshot: u,
		Name: u.Name(), Title: cmp.Or(r.Title, asTitle(u.Name())), Tables: tables,
	}
	write := c.write
	if u.Ext() == "sdmx" {
		f := &flow{chain: c, selected: s.Query.Key.String() != ""}
		write = f.write
		if d, err = f.readStructure(ctx, d, file, r.Title == ""); err != nil {
			return nil, err
		}
	}
	p.create(d.Path, string(d.Text))
	if err := c.loadRegions(ctx, eng, graph); err != nil {
		return nil, err
	}
	entries, err := write(ctx, r.Entity, r.Time)
	if err == nil {
		err = p.declare(graph, "dag/"+u.Namespace()+".yml", entries)
	}
	if err != nil {
		return nil, err
	}
	return p, p.verify(graph.Files[0], u)
}

// snapshotURI also makes sure, before anything is downloaded, that the name is free.
func (r Request) snapshotURI(ws *workspace.Workspace, graph *dag.Graph, ext string) (dag.URI, error) {
	m := regexp.MustCompile(`^([\w-]+/[\w-][\w.-]*/[a-z_][a-z0-9_]*)(?:\.([a-z0-9.]+))?$`).FindStringSubmatch(r.Name)
	if m == nil {
		return "", fmt.Errorf("%q is not namespace/version/name, such as who/latest/life_expectancy; "+
			"the name takes lower-case letters, digits and _", r.Name)
	}
	ext = cmp.Or(m[2], ext)
	if ext == "" {
		return "", fmt.Errorf("nothing says what format the file has; add its extension to the name, as in %s.csv", r.Name)
	}
	for _, step := range graph.Steps {
		if withoutExtension(step.URI) == m[1] || strings.HasSuffix(step.URI.Path(), "/"+m[1]) {
			return "", fmt.Errorf("%s:%d: %s exists already; give another name, or copy it to a new version with 'etl bump'",
				step.File, step.Line, step.URI)
		}
	}
	for _, pattern := range []string{"snapshots/", "steps/*/"} {
		if found, _ := fs.Glob(ws.Sources, pattern+m[1]+".*"); len(found) > 0 {
			return "", fmt.Errorf("%s exists already; give another name, or remove it", found[0])
		}
	}
	if r.Private {
		return dag.ParseURI("snapshot-private://" + m[1] + "." + ext)
	}
	return dag.ParseURI("snapshot://" + m[1] + "." + ext)
}

// pull returns the pinned descriptor, and where its bytes are.
func (r Request) pull(ctx context.Context, eng *engine.Engine, d *snapshot.Descriptor, p *Plan) (*snapshot.Descriptor, string, error) {
	puller, options := eng.Puller(r.Downloads), pull.Options{File: r.File, NeedSource: true, Private: r.Private, Named: true}
	if err := cmp.Or(tabular.Validate(d.Read), puller.Check([]*snapshot.Descriptor{d}, options)); err != nil {
		return nil, "", usage.Mark(err)
	}
	if d.URI.Ext() != "sdmx" {
		options.Revise = func(ctx context.Context, d *snapshot.Descriptor, file string) (*snapshot.Descriptor, error) {
			return p.layOut(ctx, eng.Workspace, d, file)
		}
	}
	pulled, err := r.pullWhole(ctx, puller, d, options)
	if err != nil && !errors.As(err, new(*questionError)) && regexp.MustCompile(`\bread[:.]`).MatchString(err.Error()) {
		err = fmt.Errorf("%w\nNothing was written. 'etl new' takes each key of read: as a flag, --read KEY=VALUE", err)
	}
	if err != nil {
		return nil, "", err
	}
	file, err := eng.Stores.Get(ctx, pulled.Descriptor.Pin().Blob, r.Private)
	return pulled.Descriptor, file, err
}

// declare adds entries to the namespace's own file of the DAG, which it makes if it can.
func (p *Plan) declare(graph *dag.Graph, file, entries string) error {
	if _, err := fs.Stat(p, file); err != nil {
		p.create(file, "steps:\n"+indent(entries, 2))
		return p.editDAG(graph.Files[0], func(f dagFile) { f.add("include", "- "+file+"\n") })
	}
	if !slices.Contains(graph.Files, file) {
		file = graph.Files[0]
	}
	return p.editDAG(file, func(f dagFile) { f.add("steps", "\n"+entries) })
}
