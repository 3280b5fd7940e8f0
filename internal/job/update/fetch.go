package update

import (
	"context"
	"fmt"
	"time"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/platform/git"
)

// lastFetch is a run's newest sight of the main branch. Only the job that has its turn uses it.
type lastFetch struct {
	main         git.Branch
	guard        *access.Guard // judges by main
	began, ended time.Time
}

// shelfLife is how long a fetch may serve other jobs, which can have waited behind a long build.
const shelfLife = time.Second

// serves reports whether a job that has wanted the branch since some time can do without a fetch of its own.
// One that began later has seen all that the job's own would have, had the job not had to wait.
func (f *lastFetch) serves(wanted, now time.Time) bool {
	return !wanted.IsZero() && f.began.After(wanted) && now.Sub(f.ended) < shelfLife
}

// fetchMain gets the main branch. Jobs that wait for their turn together share one exchange with the remote.
func (u *updater) fetchMain(ctx context.Context) (git.Branch, *access.Guard, error) {
	last, now := u.last, time.Now()
	if last.serves(u.turn.claimWait(), now) && u.remote.IsLastSeen(last.main) {
		return last.main, last.guard, ctx.Err()
	}
	main, err := u.remote.Fetch(ctx, u.ws.Settings.Git.Branch)
	if err != nil {
		return main, nil, err
	}
	if main.Tip == nil {
		return main, nil, fmt.Errorf("%s has no branch %s; push it, or correct git.branch in etl.yml", u.remote.Name, main.Name)
	}
	// A new guard reads the branch's whole DAG, so one serves for as long as the commit stays.
	if main.Name != last.main.Name || hashOf(main.Tip) != hashOf(last.main.Tip) {
		last.guard = u.guard.Against(u.remote.Name+"/"+main.Name, main.Tip.FS())
	}
	last.main, last.began, last.ended = main, now, time.Now()
	return main, last.guard, nil
}
