package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/etl/etl/internal/job/watch"
)

// watch runs the selection whenever one of its files is saved, until it is interrupted.
func (a *app) watch(ctx context.Context, flags runFlags, patterns []string) error {
	ws, err := a.workspace()
	if err != nil {
		return err
	}
	// A wrong call ends here. Later mistakes are reported, and can be mended while it runs.
	if _, _, err := flags.selection.load(ws, patterns); err != nil {
		return err
	}
	watcher, err := watch.New(ws.Root, flags.selection.dagPath.file(ws))
	if err != nil {
		return err
	}
	defer watcher.Close()
	return watcher.Repeat(ctx, a.stderr, func() {
		err := a.runWatched(ctx, watcher, flags, patterns)
		if err != nil && !errors.Is(err, errReported) && ctx.Err() == nil {
			fmt.Fprintf(a.stderr, "etl: %v\n", err)
		}
		// These two apply to the first run only.
		flags.options.Force = false
		flags.options.Refresh = false
	})
}

// runWatched reads the settings and the DAG afresh, since either may be what was saved.
func (a *app) runWatched(ctx context.Context, watcher *watch.Watcher, flags runFlags, patterns []string) error {
	eng, err := a.engine()
	if err != nil {
		return err
	}
	graph, selection, err := flags.selection.load(eng.Workspace, patterns)
	steps := selection.Steps
	if flags.selection.modified && graph != nil {
		steps = graph.Steps // Any of them may be modified next.
	}
	if err := errors.Join(err, watcher.Follow(eng.Workspace, graph, steps)); err != nil {
		return err
	}
	return a.runSelection(ctx, eng, graph, selection, flags)
}
