package update

import (
	"context"
	"net/url"
	"sync"
)

// turn lets the jobs of one run wait on their producers side by side, so that one host's outage delays no
// other. All else they do one at a time. The nil turn is that of a job that runs alone.
type turn struct {
	floor *sync.Mutex // shared by the run's jobs
	log   Log
	// early holds what the job has to say until its pull is over, so that its lines stay together.
	early  []func()
	pulled bool
}

// take waits until no other job is at work.
func (t *turn) take() (leave func()) {
	if t == nil {
		return func() {}
	}
	t.floor.Lock()
	return func() {
		t.speak()
		t.floor.Unlock()
	}
}

// aside lets other jobs work during a pull.
func (t *turn) aside(pull func()) {
	if t == nil {
		pull()
		return
	}
	t.floor.Unlock()
	pull()
	t.floor.Lock()
	t.speak()
}

func (t *turn) speak() {
	for _, say := range t.early {
		say()
	}
	t.early, t.pulled = nil, true
}

func (t *turn) say(line func()) {
	t.early = append(t.early, line)
	if t.pulled {
		t.speak()
	}
}

// Section, Note and Failed make a turn the job's Log.
func (t *turn) Section(title string) { t.say(func() { t.log.Section(title) }) }
func (t *turn) Note(line string)     { t.say(func() { t.log.Note(line) }) }
func (t *turn) Failed()              { t.say(t.log.Failed) }

// runAll runs each job that has no obstacle, and calls done for each as it ends, one at a time.
func (u *updater) runAll(ctx context.Context, jobs []Job, obstacles []error, done func(Result)) []Result {
	results := make([]Result, len(jobs))
	var floor sync.Mutex
	var running sync.WaitGroup
	for i, job := range jobs {
		running.Go(func() {
			own := *u
			if len(jobs) > 1 {
				own.turn = &turn{floor: &floor, log: u.Log}
				own.Log = own.turn
			}
			results[i] = Result{Name: job.Name, Snapshots: []Pulled{}}
			err := obstacles[i]
			if err == nil {
				err = own.lockedJob(ctx, job, &results[i], u.Log)
			}
			results[i].conclude(err)
			floor.Lock()
			defer floor.Unlock()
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
	leave := u.turn.take()
	defer leave()
	err = u.job(ctx, job, result)
	if err != nil {
		u.Log.Failed()
	}
	return err
}
