package update

import (
	"context"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
)

// run is an update that builds what it is about to push.
type run struct {
	*updater
	graph   *dag.Graph
	noBuild bool
	puller  *pull.Puller // nil in a commit
}

// begin loads the DAG. A dry run goes on in a sandbox, which done removes.
func (u *updater) begin() (r *run, done func(), err error) {
	graph, err := loadGraph(u.ws.Sources)
	if err != nil {
		return nil, nil, usage.Mark(err)
	}
	done = func() {}
	if u.DryRun {
		u.engine, done, err = u.engine.Sandbox()
		if err != nil {
			return nil, nil, err
		}
		u.stores = u.engine.Stores
	}
	return &run{updater: u, graph: graph}, done, nil
}

// fetchAndCompare fetches the branch, and compares a job's descriptors with it.
func (u *updater) fetchAndCompare(ctx context.Context, job Job) (t *target, files []*file, err error) {
	unlock, err := u.lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	t, err = u.fetch(ctx)
	if err != nil {
		return nil, nil, err
	}
	files, _, err = u.compare(t, job.paths())
	return t, files, err
}
