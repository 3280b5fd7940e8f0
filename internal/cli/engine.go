package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/platform/download"
)

// engine opens the workspace, and shows its builds on stderr.
func (a *app) engine() (*engine.Engine, error) {
	return a.openEngine(Observer{Notes: a.stderr, Builds: a.stderr})
}

// readingEngine is engine for a command that only asks what is out of date, which need not be shown.
func (a *app) readingEngine() (*engine.Engine, error) {
	return a.openEngine(Observer{Notes: a.stderr, Builds: io.Discard})
}

func (a *app) openEngine(observer Observer) (*engine.Engine, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	eng, err := engine.Open(ws, observer)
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

// Observer is an engine.Observer that prints for people.
type Observer struct{ Notes, Builds io.Writer }

// Note implements engine.Observer.
func (o Observer) Note(line string) { fmt.Fprintln(o.Notes, line) }

// Start implements engine.Observer.
func (o Observer) Start(steps int) engine.Progress { return buildView{progress.New(o.Builds, steps)} }

type buildView struct{ *progress.Display }

// Downloads prints through the display, so that its lines do not tear the live area.
func (v buildView) Downloads() download.Observer { return newDownloadLog(v.Display) }
