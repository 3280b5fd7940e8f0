package engine

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
)

// Request says what to build, from which sources, and where to. With only a
// Selection, it builds the working tree into the workspace's data folder.
type Request struct {
	Selection dag.Selection
	build.Options
	// Preload, if it was started, saves some waiting.
	Preload build.Preload

	// Sources stand in for the working tree: another revision, or other pins.
	Sources fs.FS
	// Output is where the tables go. The caller makes sure that no other build writes there.
	Output Folder
	// Reuse lists data folders to copy a step's tables from, if they have the right ones. They need not be locked.
	Reuse []string

	// NoPull fails a snapshot that has no usable pin, since pulling it would rewrite the working tree's descriptor.
	NoPull bool
	// NoCache neither asks the shared cache nor adds to it.
	NoCache bool
	// NoUpload adds nothing to the shared cache, since what an old revision has as public may be private by now.
	NoUpload bool
	// Quiet shows warnings, but not each step's start and end.
	Quiet bool
	// Tidy, if set, first removes from the warehouse what no longer belongs there.
	Tidy *Tidy

	attached bool // Scripts get the terminal, and their tables are not kept.
	offline  bool // A dry run trusts what earlier runs left in the cache, and does not ask it for more.
}

// Tidy is the DAG that says what belongs in the warehouse.
type Tidy struct {
	Graph *dag.Graph
	Main  bool // it is the workspace's main DAG, not one given with --dag-path
}

// Folder holds a build that is kept apart from the workspace's own. The empty one means the workspace's own.
type Folder string

// Data returns the data folder that a request with this Output builds into.
func (e *Engine) Data(output Folder) string { return e.view(nil, output).Data }

// view is the workspace as the executors of one request see it.
func (e *Engine) view(sources fs.FS, output Folder) *workspace.Workspace {
	ws := *e.Workspace
	if sources != nil {
		ws = *ws.WithSources(sources)
	}
	if output != "" {
		ws.Data = filepath.Join(string(output), "data")
		ws.State = filepath.Join(string(output), "state")
	}
	return &ws
}

// Targets returns a request for steps and all that they depend on, which goes on past failures.
func Targets(graph *dag.Graph, steps ...*dag.Step) Request {
	return Request{
		Selection: dag.Selection{Steps: graph.Upstream(steps), Targets: steps},
		Options:   build.Options{ContinueOnFailure: true},
	}
}

// Report is the outcome of a request.
type Report struct {
	build.Report
	// TidyErr says why the warehouse was not tidied, which does not hold up the datasets.
	TidyErr error `json:"-"`
}

// Err returns a *StepsError unless every step is up to date.
func (r Report) Err() error {
	if r.OK() {
		return nil
	}
	return &StepsError{r.Report}
}

// StepsError is a build in which steps failed.
type StepsError struct{ Report build.Report }

func (e *StepsError) Error() string {
	var lines []string
	for _, failed := range e.Report.With(build.Failed) {
		lines = append(lines, fmt.Sprintf("%s: %s", failed.URI, failed.Reason))
	}
	if len(lines) == 0 {
		return "some steps were skipped"
	}
	return strings.Join(lines, "\n")
}
