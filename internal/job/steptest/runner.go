package steptest

import (
	"context"
	"os"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// runner tries steps without the workspace's lock, and writes only to temporary folders.
type runner struct {
	eng     *engine.Engine
	sandbox *engine.Engine // builds reference data
	graph   *dag.Graph
	files   *trialFiles
	finder  *build.Finder
	sql     *sqlstep.Executor
	close   func()

	pinned  map[*dag.Step]bool // the steps that descend from a snapshot, or are one
	current map[dag.URI]bool   // the steps whose built tables are up to date
	shapes  map[*dag.Step]*shape
}

// trialFiles is build.Files with scratch space of its own, which also has the reference data of the sandbox.
type trialFiles struct {
	*engine.Reader
	sandbox   *engine.Reader
	reference map[dag.URI]bool
	dir       string
}

func (f *trialFiles) Scratch() (string, error)      { return os.MkdirTemp(f.dir, "") }
func (f *trialFiles) Stage(dag.URI) (string, error) { return f.Scratch() }

func (f *trialFiles) holder(m *dataset.Manifest) *engine.Reader {
	if f.reference[m.URI] {
		return f.sandbox
	}
	return f.Reader
}

func (f *trialFiles) Path(ctx context.Context, m *dataset.Manifest, file dataset.File) (string, error) {
	return f.holder(m).Path(ctx, m, file)
}

func (f *trialFiles) Lend(ctx context.Context, m *dataset.Manifest, file dataset.File, to string) (func(), error) {
	return f.holder(m).Lend(ctx, m, file, to)
}

// newRunner returns a runner for some steps. The caller closes it.
func newRunner(ctx context.Context, eng *engine.Engine, graph *dag.Graph, steps []*dag.Step) (*runner, error) {
	r := &runner{eng: eng, graph: graph, pinned: map[*dag.Step]bool{}, shapes: map[*dag.Step]*shape{}}
	var inputs []*dag.Step
	for _, step := range steps {
		inputs = append(inputs, step.Deps...)
	}
	for _, step := range graph.Upstream(inputs) {
		r.pinned[step] = step.URI.Kind() != dag.Data
		for _, dep := range step.Deps {
			r.pinned[step] = r.pinned[step] || r.pinned[dep]
		}
	}
	var err error
	if r.current, err = eng.Current(ctx, graph, inputs); err != nil {
		return nil, err
	}
	sandbox, remove, err := eng.Sandbox()
	if err != nil {
		return nil, err
	}
	r.sandbox = sandbox
	r.files = &trialFiles{Reader: eng.Read(), sandbox: sandbox.Read(), reference: map[dag.URI]bool{}, dir: sandbox.Workspace.State}
	r.finder = r.files.Finder()
	r.sql = &sqlstep.Executor{Files: r.files, Memory: eng.Workspace.Settings.MemoryBytes()}
	r.close = func() {
		_ = r.sql.Close() // Its databases hold nothing worth keeping.
		r.files.Close()
		r.files.sandbox.Close()
		remove()
	}
	if err := os.MkdirAll(r.files.dir, 0o777); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}
