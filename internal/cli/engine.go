package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/platform/download"
)

// engine opens the workspace, and shows its builds on stderr.
func (a *app) engine() (*engine.Engine, error) { return a.openEngine(a.screen) }

// readingEngine is engine for a command that only asks what is out of date, which need not be shown.
func (a *app) readingEngine() (*engine.Engine, error) { return a.openEngine(hidden()) }

// hidden is a screen that shows nothing.
func hidden() *progress.Screen { return progress.NewScreen(io.Discard) }

// withEngine returns a command's RunE, which opens the engine first.
func (a *app) withEngine(run func(context.Context, *engine.Engine, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		eng, err := a.engine()
		if err != nil {
			return err
		}
		return run(cmd.Context(), eng, args)
	}
}

func (a *app) openEngine(builds *progress.Screen) (*engine.Engine, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	eng, err := engine.Open(ws, Observer(a.screen, builds))
	if err != nil {
		return nil, err
	}
	eng.Remote = a.remote
	return eng, nil
}

// showFailures prints the steps that failed, as 'etl run' does, if that is what err is about.
func (a *app) showFailures(err error) error {
	var steps *engine.StepsError
	if !errors.As(err, &steps) {
		return err
	}
	progress.Failures(a.stderr, steps.Report)
	return errReported
}

// Observer prints an engine's notes and builds for people.
func Observer(notes io.Writer, builds *progress.Screen) engine.Observer {
	return engine.Observer{Notes: notes, Start: func(steps int) engine.Progress { return buildView{builds.Build(steps), builds} }}
}

type buildView struct {
	*progress.Display
	screen *progress.Screen
}

func (v buildView) Downloads() download.Observer { return newDownloadView(v.screen) }
