package history

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// AsOf gives a query the tables that it names, as they were at a date or a revision.
// scratch is an empty folder that outlives the query. Call done after the query, if there is no error.
func AsOf(ctx context.Context, eng *engine.Engine, when string, o Options, names Names, scratch string, q *sqlstep.Query) (
	done func(), err error,
) {
	p, err := open(eng, o)
	if err != nil {
		return nil, err
	}
	settings := eng.Workspace.Settings.Git
	revision, err := p.repo.AsOf(when, settings.Remote, settings.Branch)
	if err != nil {
		return nil, usage.Mark(err)
	}
	then := eng.Workspace.WithSources(revision.FS())
	graph, err := dag.LoadOrEmpty(then.Sources, workspace.DAGFile)
	if err != nil {
		return nil, fmt.Errorf("the DAG of commit %s is not valid; give another date or revision:\n%w", revision, err)
	}
	var targets []*dag.Step
	for schema, tables := range names {
		for _, table := range tables {
			targets = meta.Union(targets, locate(then, graph, schema, table)...)
		}
	}
	if len(targets) == 0 {
		return nil, usage.Errorf("no step of commit %s makes a table that the query names; 'etl log' shows when data arrived", revision)
	}
	slices.SortFunc(targets, func(a, b *dag.Step) int { return a.Index - b.Index })
	if err := p.allow(graph, targets); err != nil {
		return nil, err
	}

	unlock, err := Lock(ctx, eng)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// The tables stay for the next query, which is often about the same date.
	output := engine.Folder(filepath.Join(Folder(eng.Workspace), "as-of"))
	sandbox := p.sandbox(scratch)
	if err := sandbox.Require(ctx, p.request(revision, graph, targets, output)); err != nil {
		return nil, fmt.Errorf("commit %s cannot be built:\n%w", revision, err)
	}
	reader := sandbox.ReadFrom(output)
	for _, step := range targets {
		m, err := openStep(reader, then, step)
		if err != nil {
			reader.Close()
			return nil, err
		}
		q.Inputs = append(q.Inputs, m)
	}
	q.Files = reader
	return reader.Close, nil
}

// allow fails if a step was private then, or is now, and the user has not asked for private data.
func (p *past) allow(graph *dag.Graph, targets []*dag.Step) error {
	if p.Private {
		return nil
	}
	for _, target := range targets {
		var steps []dag.URI
		for _, step := range graph.Upstream([]*dag.Step{target}) {
			steps = append(steps, step.URI)
		}
		private, err := p.guard.PrivateNow(steps)
		if err != nil {
			return err
		}
		if private || target.Restricted {
			return errPrivate(string(target.URI))
		}
	}
	return nil
}

// request asks for steps as a revision has them.
func (p *past) request(revision *git.Revision, graph *dag.Graph, targets []*dag.Step, output engine.Folder) engine.Request {
	request := engine.Targets(graph, targets...)
	request.Sources, request.Output = revision.FS(), output
	request.Reuse = []string{p.eng.Workspace.Data}
	request.NoPull, request.Quiet = true, true
	return request
}

func openStep(reader *engine.Reader, then *workspace.Workspace, step *dag.Step) (*dataset.Manifest, error) {
	if step.URI.Kind() != dag.Snapshot {
		return reader.Open(step.URI)
	}
	d, err := snapshot.Load(then.Sources, step.URI.Source())
	if err != nil {
		return nil, err
	}
	return build.SnapshotManifest(step.URI, d)
}
