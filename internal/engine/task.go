package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// Input returns the manifest of a snapshot as it is pinned, or of a dataset as it was last built.
func (r *Reader) Input(step *dag.Step) (*dataset.Manifest, error) {
	if step.URI.Kind() != dag.Snapshot {
		return r.Open(step.URI)
	}
	d, err := r.Descriptor(step)
	if err != nil {
		return nil, err
	}
	return build.SnapshotManifest(step.URI, d)
}

// Task returns a SQL step with its files and its present inputs, to be run outside a build.
func (r *Reader) Task(step *dag.Step, finder *build.Finder) (task build.Task, err error) {
	task = build.Task{URI: step.URI, Private: step.Restricted, Share: 1}
	task.StepFiles, err = finder.Find(step.URI)
	if err != nil {
		return task, err
	}
	if task.Language() != build.SQL {
		return task, fmt.Errorf("%s is a script, and this works only for a SQL step", task.Code.Name)
	}
	for _, dep := range step.Deps {
		m, err := r.Input(dep)
		if errors.Is(err, fs.ErrNotExist) && dep.URI.Kind() == dag.Data {
			return task, fmt.Errorf("the input %s is not built; run '%s'", dep.URI, RunCommand(dep))
		}
		if err != nil {
			return task, err
		}
		task.Inputs = append(task.Inputs, m)
	}
	return task, nil
}

// RunCommand is the command line that builds one dataset.
func RunCommand(step *dag.Step) string {
	command := "etl run -x " + string(step.URI)
	if step.Restricted {
		command += " --private"
	}
	return command
}

// Current tells, by a dry run, which of some steps and their ancestors are up to date. It contacts nothing.
func (e *Engine) Current(ctx context.Context, graph *dag.Graph, steps []*dag.Step) (map[dag.URI]bool, error) {
	request := Targets(graph, steps...)
	request.DryRun, request.NoPull, request.offline = true, true, true
	report, err := e.Build(ctx, request)
	current := map[dag.URI]bool{}
	for _, result := range report.Steps {
		current[result.URI] = result.Status == build.Fresh || result.Status == build.Metadata
	}
	return current, err
}
