package update

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/usage"
)

// AutoOptions adjust Autoupdate.
type AutoOptions struct {
	Options
	NoBuild   bool
	Downloads download.Observer
	// Accept releases what a job has waiting for review, and Reject turns it down.
	Accept, Reject bool
	// Done hears of each job as it ends, or fails to start.
	Done func(Result)
}

// Autoupdate runs the named jobs, or all of them. A job's failure is in its
// result; the error is for a run in which none could start.
func Autoupdate(ctx context.Context, eng *engine.Engine, names []string, o AutoOptions) ([]Result, error) {
	jobs, err := Jobs(eng.Workspace.Sources)
	if err == nil {
		jobs, err = Pick(jobs, func(j Job) []string { return []string{j.Name} }, names)
	}
	if err != nil {
		return nil, usage.Mark(err)
	}
	if len(jobs) == 0 {
		return nil, usage.Mark(errors.New("there is nothing to update; " + HowToMakeAJob))
	}
	results, err := start(ctx, eng, jobs, decision{accept: o.Accept, reject: o.Reject, named: len(names) > 0}, o)
	if results == nil {
		for _, job := range jobs {
			o.Done(Result{Name: job.Name, Status: Failed, Error: err.Error()})
		}
	}
	return results, err
}

// start returns no results if no job could start.
func start(ctx context.Context, eng *engine.Engine, jobs []Job, d decision, o AutoOptions) ([]Result, error) {
	u, gitProblem, err := open(eng, o.Options)
	if err != nil {
		return nil, err
	}
	done, err := u.prepareToBuild()
	if err != nil {
		return nil, err
	}
	defer done()
	u.noBuild = o.NoBuild
	u.decision = d
	u.puller = u.engine.Puller(o.Downloads)

	obstacles, err := u.preflight(ctx, jobs, gitProblem)
	if err != nil {
		return nil, err
	}
	return u.runAll(ctx, jobs, obstacles, o.Done), ctx.Err()
}

// preflight returns each job's obstacles, or all of them as its error if no job is free to run.
func (u *updater) preflight(ctx context.Context, jobs []Job, gitProblem error) ([]error, error) {
	var t *target
	var unreachable error
	if gitProblem == nil {
		t, _, unreachable = u.fetchAndCompare(ctx, Job{})
	}
	obstacles := make([]error, len(jobs))
	for i, job := range jobs {
		obstacles[i] = u.obstacles(job, t)
	}
	all := distinct(append([]error{gitProblem, unreachable}, obstacles...)...)
	switch {
	case gitProblem != nil || !slices.Contains(obstacles, nil):
		return nil, usage.Mark(all)
	case unreachable != nil: // This is no usage error, since a retry may work.
		return nil, all
	}
	for i, err := range obstacles {
		if err != nil {
			u.Log.Section(jobs[i].Name + ": cannot start")
			u.Log.Note(err.Error())
			u.Log.Failed()
		}
	}
	return obstacles, nil
}

// job pulls, builds and pushes. New pins stay in memory until they are on the
// remote, so a job that fails or is killed has no descriptor to put back.
func (u *updater) job(ctx context.Context, job Job, result *Result) error {
	if result.pause(job) {
		return nil
	}
	u.Log.Section(job.Name + ": pull")
	t, files, err := u.fetchAndCompare(ctx, job)
	if err != nil {
		return err
	}
	if files, err = u.rebase(ctx, t, job, files); err != nil {
		return err
	}
	if result.pause(Job{Descriptors: ours(files)}) { // This checkout may not have heard of the pause yet.
		return nil
	}
	r, err := u.openReview(ctx, t, job, result)
	if err != nil {
		return err
	}
	var fresh []*snapshot.Descriptor
	switch {
	case u.decision.reject:
		return r.reject(ctx)
	case r.isToBeAccepted(ctx):
		fresh, err = r.accept(files)
	default:
		// While a release is held, each run pulls it again. Only bytes that a commit needs are worth storing.
		o := pull.Options{Guard: t.guard, NoUpload: r.branch.Tip != nil, ByTables: true, Gated: t.isMain}
		u.turn.yieldDuring(func() { fresh, err = u.pull(ctx, files, o, result) })
	}
	if err == nil && u.turn != nil && len(fresh) > 0 { // Another job may have pushed an input meanwhile.
		u.turn.claimWait() // New data is judged against the branch as it is now, and not by another job's fetch.
		t, _, err = u.fetchAndCompare(ctx, Job{})
	}
	if err != nil {
		return err
	}
	inputs, err := u.inputs(job, t)
	if err != nil {
		return err
	}
	p := proposal{message: "Update " + job.Name, edits: map[string]*file{}}
	for _, f := range files {
		// One that the remote already has is listed too, which finishes a run that was killed after its push.
		isOnRemote := identical(f.ours, f.theirs) && !f.kept
		if isOnRemote || slices.Contains(fresh, f.ours) {
			p.paths = append(p.paths, f.path())
			p.edits[f.path()] = f
		}
	}
	return r.release(ctx, change{job, t, fresh, files, inputs}, p)
}

// rebase gives each file the remote's pin, against which change and shrinkage
// are judged, and the remote's edits. It drops those that have left the job.
func (u *updater) rebase(ctx context.Context, t *target, job Job, files []*file) ([]*file, error) {
	var errs []error
	for _, f := range files {
		local := f.ours
		if f.theirs != nil && f.theirs.URI.Private() && isPrivate(t.guard, local) {
			// A job has written is_public: false on the remote. That is no edit, since this DAG says the same.
			f.ours = markedPrivate(f.ours)
			f.base = markedPrivate(f.base)
		}
		start, err := f.textOnto(f.theirs)
		if err == nil {
			err = u.sameScript(t, local)
		}
		if err != nil {
			errs = append(errs, u.conflict(t, f, err))
			continue
		}
		errs = append(errs, t.checkPrivacy(ctx, local))
		f.kept = !samePin(local, f.base) && !samePin(local, start)
		f.edit = edit{base: f.theirs, ours: start}
		if start.Autoupdate.Name != job.Name {
			u.Log.Note(fmt.Sprintf("%s: skipped: on %s it has left this job", start.URI, u.nameOf(t)))
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return f.ours.Autoupdate.Name != job.Name }), errors.Join(errs...)
}

// pull replaces each file's pin with the producer's, and returns those that differ from the remote's.
func (u *updater) pull(ctx context.Context, files []*file, o pull.Options, result *Result) (fresh []*snapshot.Descriptor, err error) {
	errs := make([]error, len(files))
	result.Snapshots = make([]Pulled, len(files))
	pull.Each(ctx, ours(files), u.puller.Pull, o, func(i int, got pull.Result, err error) {
		f := files[i]
		result.Snapshots[i].URI = f.ours.URI
		if err != nil {
			errs[i] = fmt.Errorf("%s: %w", f.ours.URI, err)
			u.Log.Note(errs[i].Error())
			return
		}
		f.ours = got.Descriptor
		f.kept = f.kept && got.Skipped != ""
		result.Snapshots[i] = pulled(got, f.theirs == nil)
		result.Snapshots[i].private = isPrivate(o.Guard, f.ours)
		u.Log.Note(result.Snapshots[i].String())
	})
	for i, f := range files {
		if result.Snapshots[i].Changed {
			fresh = append(fresh, f.ours)
		}
	}
	return fresh, errors.Join(errs...)
}

// uploadOldPins uploads the bytes behind pins that were committed before there was a
// store, so that another checkout can build the job's dependants.
func (u *updater) uploadOldPins(ctx context.Context, t *target, files []*file, inputs []input) error {
	descriptors := ours(files)
	for _, in := range inputs {
		descriptors = append(descriptors, in.built)
	}
	for _, d := range descriptors {
		private := isPrivate(t.guard, d) || t.checkPrivacy(ctx, d) != nil
		if u.DryRun || d.Pin() == nil || u.needStore(private) != nil {
			continue
		}
		if _, err := u.engine.Stores.Local.Size(ctx, d.Pin().Key()); err == nil {
			if err := u.publish(ctx, t, d, private); err != nil {
				return fmt.Errorf("%s: %w", d.Path, err)
			}
		}
	}
	return nil
}
