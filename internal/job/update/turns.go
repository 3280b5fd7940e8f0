package update

import (
	"context"
	"net/url"
	"sync"
	"time"
)

// turn lets the jobs of one run wait on their producers side by side, so that one host's outage delays no
// other. All else they do one at a time. The nil turn is that of a job that runs alone.
type turn struct {
	atWork *sync.Mutex // held by whichever of the run's jobs has its turn
	log    Log
	// pending holds the job's log until its pull is over, so that its lines stay together.
	pending   []func()
	hasPulled bool
	// waitBegan is when the job last asked for its turn, until a fetch claims that.
	waitBegan time.Time
}

// take waits until no other job is at work.
func (t *turn) take() (release func()) {
	if t == nil {
		return func() {}
	}
	t.wait()
	return func() {
		t.flush()
		t.atWork.Unlock()
	}
}

// yieldDuring lets other jobs work during a pull.
func (t *turn) yieldDuring(pull func()) {
	if t == nil {
		pull()
		return
	}
	t.atWork.Unlock()
	pull()
	t.wait()
	t.flush()
}

func (t *turn) wait() {
	t.waitBegan = time.Now()
	t.atWork.Lock()
}

// claimWait returns when the job's last wait began. It does so once, and gives the zero time after that.
func (t *turn) claimWait() (began time.Time) {
	if t != nil {
		began, t.waitBegan = t.waitBegan, time.Time{}
	}
	return began
}

func (t *turn) flush() {
	for _, writeLine := range t.pending {
		writeLine()
	}
	t.pending, t.hasPulled = nil, true
}

func (t *turn) write(line func()) {
	t.pending = append(t.pending, line)
	if t.hasPulled {
		t.flush()
	}
}

// Section, Note and Failed make a turn the job's Log.
func (t *turn) Section(title string) { t.write(func() { t.log.Section(title) }) }
func (t *turn) Note(line string)     { t.write(func() { t.log.Note(line) }) }
func (t *turn) Failed()              { t.write(t.log.Failed) }

// runAll runs each job that has no obstacle, and calls done for each as it ends, one at a time.
func (u *updater) runAll(ctx context.Context, jobs []Job, obstacles []error, done func(Result)) []Result {
	results := make([]Result, len(jobs))
	var atWork sync.Mutex
	var running sync.WaitGroup
	for i, job := range jobs {
		running.Go(func() {
			own := *u
			if len(jobs) > 1 {
				own.turn = &turn{atWork: &atWork, log: u.Log}
				own.Log = own.turn
			}
			results[i] = Result{Name: job.Name, Snapshots: []Pulled{}}
			err := obstacles[i]
			if err == nil {
				err = own.lockedJob(ctx, job, &results[i], u.Log)
			}
			results[i].conclude(err)
			atWork.Lock()
			defer atWork.Unlock()
			done(results[i])
		})
	}
	running.Wait()
	return results
}

// lockedJob takes the job's lock before its turn, since a wait for another process must hold up no other job.
func (u *updater) lockedJob(ctx context.Context, job Job, result *Result, live Log) error {
	waiting := func() { live.Note("Waiting for another run of this job (" + job.Name + ")") }
	unlock, err := u.engine.Workspace.Lock(ctx, "job-"+url.PathEscape(job.Name), waiting)
	if err != nil {
		return err
	}
	defer unlock()
	release := u.turn.take()
	defer release()
	err = u.job(ctx, job, result)
	if err != nil {
		u.Log.Failed()
	}
	return err
}
