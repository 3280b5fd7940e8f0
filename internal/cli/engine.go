package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/download"
)

// engine opens the workspace, and shows its builds on stderr.
func (a *app) engine() (*engine.Engine, error) { return a.engineShownOn(a.stderr) }

func (a *app) engineShownOn(out io.Writer) (*engine.Engine, error) {
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	eng, err := engine.Open(ws, Observer{out})
	if err != nil {
		return nil, err
	}
	eng.Remote = a.remote
	return eng, nil
}

// lockedGraph opens the workspace, takes the run lock, and then reads the DAG.
func (a *app) lockedGraph(ctx context.Context, dagPath dagFlag) (eng *engine.Engine, graph *dag.Graph, unlock func(), err error) {
	eng, err = a.engine()
	if err != nil {
		return nil, nil, nil, err
	}
	unlock, err = eng.Lock(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	graph, err = dagPath.load(eng.Workspace)
	if err != nil {
		unlock()
		return nil, nil, nil, err
	}
	return eng, graph, unlock, nil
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
type Observer struct{ Out io.Writer }

// Note implements engine.Observer.
func (o Observer) Note(line string) { fmt.Fprintln(o.Out, line) }

// Start implements engine.Observer.
func (o Observer) Start(steps int) engine.Progress { return buildView{progress.New(o.Out, steps)} }

type buildView struct{ *progress.Display }

// Downloads prints through the display, so that its lines do not tear the live area.
func (v buildView) Downloads() download.Observer { return newDownloadLog(v.Display) }
