package cli

import (
	"context"
	"fmt"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/status"
	"github.com/etl/etl/internal/job/update"
)

// The functions of this file put runs on record. The work is done either way, so whatever goes wrong here is a warning.

func (a *app) warnOf(err error) {
	if err != nil {
		fmt.Fprintln(a.stderr, "Warning:", err)
	}
}

func (a *app) recordedAutoupdate(ctx context.Context, eng *engine.Engine, names []string,
	o update.AutoOptions,
) ([]update.Result, error) {
	if o.DryRun {
		o.Done = func(update.Result) {}
		return update.Autoupdate(ctx, eng, names, o)
	}
	board, err := status.Open(ctx, eng, status.Options{Branch: o.Branch})
	if err != nil {
		return nil, err
	}
	o.Done = func(result update.Result) { a.warnOf(board.RecordJob(ctx, result)) }
	results, err := update.Autoupdate(ctx, eng, names, o)
	a.warnOf(board.NotifyOverdue(ctx))
	return results, err
}

func (a *app) recordedCommit(ctx context.Context, eng *engine.Engine, files []string, o update.CommitOptions) (update.Result, error) {
	result, err := update.Commit(ctx, eng, a.dir, files, o)
	listed, _ := update.Allowlist(eng.Workspace, a.dir, files) // Commit has reported a wrong list.
	if o.DryRun || !status.MayBeAJob(eng, listed) {
		return result, err
	}
	if err != nil {
		result.Status, result.Error = update.Failed, err.Error()
	}
	board, unlisted := status.Open(ctx, eng, status.Options{Branch: o.Branch})
	a.warnOf(unlisted)
	if unlisted == nil {
		a.warnOf(board.RecordCommit(ctx, listed, result))
		a.warnOf(board.NotifyOverdue(ctx))
	}
	return result, err
}

func (a *app) recordPulls(ctx context.Context, eng *engine.Engine, pulls []status.Pull) {
	if !status.MayBeScripted(eng, pulls) {
		return
	}
	board, err := status.Open(ctx, eng, status.Options{})
	if err == nil {
		err = board.RecordPulls(ctx, pulls)
	}
	a.warnOf(err)
}
