package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
)

// Debug brings a script step's inputs up to date, and then runs it attached to the terminal.
// Its tables are not kept, since a person at a debugger can change them.
func (e *Engine) Debug(ctx context.Context, request Request) error {
	targets := request.Selection.Targets
	if len(targets) != 1 || targets[0].URI.Output() == "" {
		return usage.Errorf("--debug runs one data or export step, and %d steps match; "+
			"give its whole URI with --exact-match", len(targets))
	}
	listing, err := build.NewFinder(e.Workspace, nil).List(targets[0].URI)
	if err != nil {
		return err
	}
	if listing.Interpreter == "" {
		return usage.Errorf("%s is no script; look inside a SQL step with 'etl query --step'", targets[0].URI)
	}
	unlock, err := e.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	inputs := slices.DeleteFunc(slices.Clone(request.Selection.Steps), func(s *dag.Step) bool { return s == targets[0] })
	request.Selection = dag.Selection{Steps: inputs, Targets: inputs}
	if err := e.Require(ctx, request); err != nil {
		return err
	}
	report, err := e.Build(ctx, Request{
		Selection: dag.Selection{Steps: targets, Targets: targets}, Options: build.Options{Force: true},
		NoCache: true, Quiet: true, attached: true,
	})
	if err != nil || report.Steps[0].Reason == errNotKept.Error() {
		return err
	}
	return report.Err()
}

// errNotKept ends an attached step that went well, so that nothing is recorded of it.
var errNotKept = errors.New("its tables were not kept")
