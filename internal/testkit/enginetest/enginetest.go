// Package enginetest opens a real engine on a temporary workspace, for the tests of the packages that use one.
package enginetest

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

// Engine keeps its notes, and shows no progress.
type Engine struct {
	*engine.Engine
	Notes *strings.Builder
}

// Open writes a workspace, whose files are given by path.
func Open(t *testing.T, files map[string]string) Engine {
	t.Helper()
	root := t.TempDir()
	testkit.WriteFiles(t, root, files)
	ws, err := workspace.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	notes := &strings.Builder{}
	eng, err := engine.Open(ws, Observer(notes))
	if err != nil {
		t.Fatal(err)
	}
	return Engine{eng, notes}
}

// Observer passes on notes, and nothing else.
func Observer(notes io.Writer) engine.Observer {
	return engine.Observer{Notes: notes, Start: func(int) engine.Progress { return silent{} }}
}

// RunAll builds every step, and returns why any failed.
func (e Engine) RunAll(t *testing.T) error {
	graph, err := dag.Load(e.Workspace.Sources, workspace.DAGFile)
	if err != nil {
		return err
	}
	report, err := e.Run(t.Context(), engine.Targets(graph, graph.Steps...))
	return errors.Join(err, report.Err())
}

type silent struct{}

func (silent) Write(p []byte) (int, error)  { return len(p), nil }
func (silent) Event(build.Result)           {}
func (silent) Output(dag.URI) io.Writer     { return io.Discard }
func (silent) Downloads() download.Observer { return nil }
func (silent) Close()                       {}
