package query

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// InStep is Run inside the one step that a pattern names. That the step fails is a note, and no error.
func InStep(ctx context.Context, eng *engine.Engine, pattern, text string, print Printer, out io.Writer) (sample bool, err error) {
	graph, err := dag.Load(eng.Workspace.Sources, workspace.DAGFile)
	if err != nil {
		return false, usage.Mark(err)
	}
	step, err := graph.OneWithCode(pattern)
	if err != nil {
		return false, usage.Mark(err)
	}
	reader := eng.Read()
	defer reader.Close()
	task, err := reader.Task(step, reader.Finder())
	if err != nil {
		return false, err
	}
	// Whoever looks inside a step is after a fault, so old inputs get only a note.
	if err := checkCurrent(ctx, eng, reader, graph, step.Deps, true); err != nil {
		return false, err
	}
	q := sqlstep.Inside{SQL: text, Task: task, Files: reader, Memory: eng.Workspace.Settings.MemoryBytes(), Note: eng.Note}
	err = q.Run(ctx, func(result sqlstep.Result) error { return spooled(ctx, print, result, out) })
	if errors.Is(err, sqlstep.ErrNotQuery) {
		return false, usage.Mark(err)
	}
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(task.Inputs, func(m *dataset.Manifest) bool { return m.Sample }), nil
}
