package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/watch"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

type runFlags struct {
	selection selectionFlags
	options   build.Options
	json      bool
	watch     bool
	debug     bool
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [PATTERN...]",
		Short: "Build datasets, and all that they depend on",
		Long: `Build the steps that match a pattern, and all that they depend on. A pattern is a regular
expression, searched anywhere in a step's URI, so covid matches data://garden/covid/...
With no pattern, build every public dataset. Steps that are up to date are left alone.`,
		Example: "  etl run covid/latest/cases_deaths\n  etl run covid --refresh --grapher\n" +
			"  etl run garden/regions --downstream --dry-run\n  etl run garden/covid --watch\n  etl run --modified",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			return a.run(cmd.Context(), flags, patterns)
		},
	}
	flags.selection.register(cmd)
	f := cmd.Flags()
	f.BoolVar(&flags.options.DryRun, "dry-run", false, "say what would run and why, and write nothing")
	f.BoolVarP(&flags.options.Force, "force", "f", false, "run the whole selection, up to date or not")
	f.BoolVar(&flags.options.Refresh, "refresh", false, "first ask the producers for new data, for latest versions and samples")
	f.BoolVar(&flags.options.ContinueOnFailure, "continue-on-failure", false,
		"after a failure, go on with the steps that do not depend on it")
	f.IntVarP(&flags.options.Workers, "workers", "w", 0, "run at most `N` steps at once (default: one for each core)")
	f.BoolVar(&flags.json, "json", false, "print each step's status as JSON")
	f.BoolVar(&flags.watch, "watch", false, "run again whenever one of the selection's files is saved")
	f.BoolVar(&flags.debug, "debug", false,
		"run one script step attached to the terminal, so that breakpoint() works, and keep nothing of it")
	return cmd
}

func (a *app) run(ctx context.Context, flags runFlags, patterns []string) error {
	if flags.options.Workers < 0 {
		return usage.Errorf("--workers is %d; give a number above zero", flags.options.Workers)
	}
	if flags.debug && (flags.watch || flags.json || flags.options.DryRun) {
		return usage.Errorf("--debug gives the terminal to a script; leave out --watch, --json and --dry-run")
	}
	// Small steps keep little and discard much, so the collector would run every few megabytes and take a
	// tenth of the time. It counts this block as in use, which spaces it out. The block is never touched.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	if flags.watch {
		return a.watch(ctx, flags, patterns)
	}
	return a.runOnce(ctx, flags, patterns, nil)
}

// runOnce tells a watcher, if there is one, which files to follow.
// It reads the settings and the DAG afresh, since either may be what was saved.
func (a *app) runOnce(ctx context.Context, flags runFlags, patterns []string, watcher *watch.Watcher) error {
	eng, err := a.engine()
	if err != nil {
		return err
	}
	preload := build.StartPreload(eng.Workspace)
	graph, selection, err := flags.selection.load(eng.Workspace, patterns)
	if watcher != nil {
		steps := selection.Steps
		if flags.selection.modified && graph != nil {
			steps = graph.Steps // Any of them may be modified next.
		}
		err = errors.Join(err, watcher.Follow(eng.Workspace, graph, steps))
	}
	if err != nil {
		return err
	}
	request := engine.Request{Selection: selection, Options: flags.options, Preload: preload}
	if flags.debug {
		if err := eng.Debug(ctx, request); err != nil {
			return err
		}
		eng.Note("The step ran to its end. Its tables were not kept; run it without --debug to build them.")
		return nil
	}
	if flags.selection.query.Grapher {
		request.Tidy = &engine.Tidy{Graph: graph, Main: flags.selection.dagPath.file(eng.Workspace) == workspace.DAGFile}
	}
	if buildkite.Active() { // Steps run side by side and groups do not nest, so they all share one.
		buildkite.Group(a.stderr, fmt.Sprintf("Build (%d selected)", len(selection.Steps)))
	}
	report, err := eng.Run(ctx, request)
	if err != nil {
		return err
	}
	switch {
	case flags.json:
		err = printJSON(a.stdout, report.Report)
	case request.DryRun:
		progress.Plan(a.stdout, report.Report)
	}
	if request.DryRun {
		fmt.Fprintf(a.stderr, "Dry run: %d of %d steps are up to date.\n", report.Count(build.Fresh), len(report.Steps))
		progress.Failures(a.stderr, report.Report)
	} else {
		a.annotate(ctx, "run", progress.Conclude(a.stderr, report.Report, eng.Workspace.Data))
	}
	if err == nil && !report.OK() {
		err = errReported
	}
	return cmp.Or(report.TidyErr, err)
}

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
		err := a.runOnce(ctx, flags, patterns, watcher)
		if err != nil && !errors.Is(err, errReported) && ctx.Err() == nil {
			fmt.Fprintf(a.stderr, "etl: %v\n", err)
		}
		// These two apply to the first run only.
		flags.options.Force = false
		flags.options.Refresh = false
	})
}
