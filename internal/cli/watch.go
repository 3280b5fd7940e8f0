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
	once := func() error {
		eng, err := a.engine()
		if err != nil {
			return err
		}
		graph, selection, err := flags.selection.load(eng.Workspace, patterns)
		steps := selection.Steps
		if flags.selection.modified && graph != nil {
			steps = graph.Steps // any of them may be modified next
		}
		if err = errors.Join(err, watcher.Follow(eng.Workspace, graph, steps)); err != nil {
			return err
		}
		return a.runSelection(ctx, eng, graph, selection, flags)
	}
	for ctx.Err() == nil {
		if err := once(); err != nil && !errors.Is(err, errReported) && ctx.Err() == nil {
			fmt.Fprintf(a.stderr, "etl: %v\n", err)
		}
		flags.options.Force, flags.options.Refresh = false, false
		if ctx.Err() == nil {
			fmt.Fprintln(a.stderr, "Watching for changes; Ctrl-C stops.")
		}
		if saved, err := watcher.Wait(ctx); err == nil {
			fmt.Fprintf(a.stderr, "\n%s changed.\n", saved)
		} else if ctx.Err() == nil {
			return err
		}
	}
	return nil
}
