package update

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// run is an update that builds what it is about to push.
type run struct {
	*updater
	graph *dag.Graph
	// work is where data is pulled to and built: the workspace or, in a dry run, a temporary folder.
	work    *workspace.Workspace
	noBuild bool
	puller  *pull.Puller // nil in a commit
}

func (u *updater) begin() (r *run, done func(), err error) {
	r = &run{updater: u, work: u.ws}
	if r.graph, err = loadGraph(u.ws.Sources); err != nil {
		return nil, nil, usage.Mark(err)
	}
	if !u.DryRun {
		return r, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "etl-dry-run-")
	if err != nil {
		return nil, nil, err
	}
	r.work = rehearsal(u.ws, dir)
	r.stores.Local, r.stores.Mirrors = store.Folder(r.work.Blobs), append(r.stores.Mirrors, r.stores.Local)
	return r, func() { _ = os.RemoveAll(dir) }, nil
}

// rehearsal is ws with all that it writes moved to dir, and its stores only read.
func rehearsal(ws *workspace.Workspace, dir string) *workspace.Workspace {
	moved := *ws
	moved.Data, moved.State, moved.Blobs = filepath.Join(dir, "data"), filepath.Join(dir, "state"), filepath.Join(dir, "store")
	s := &moved.Settings
	s.Mirrors = slices.DeleteFunc(append([]string{ws.Blobs, s.Store, s.PrivateStore}, s.Mirrors...), func(place string) bool { return place == "" })
	s.Store, s.PrivateStore, s.Cache = "", "", ""
	return &moved
}

// survey fetches the branch, and compares a job's descriptors with it.
func (u *updater) survey(ctx context.Context, job Job) (t *target, files []*file, err error) {
	unlock, err := u.lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	if t, err = u.fetch(ctx); err == nil {
		files, _, err = u.compare(t, job.paths())
	}
	return t, files, err
}
