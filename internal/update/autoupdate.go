package update

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/dag"
	"github.com/etl/etl/internal/diff"
	"github.com/etl/etl/internal/download"
	"github.com/etl/etl/internal/pull"
	"github.com/etl/etl/internal/snapshot"
	"github.com/etl/etl/internal/store"
	"github.com/etl/etl/internal/workspace"
)

// AutoOptions adjust Autoupdate.
type AutoOptions struct {
	Options
	NoBuild   bool
	Downloads download.Observer
	// Build brings a selection up to date in ws, whose sources hold the new pins. The run lock is held.
	Build func(ctx context.Context, ws *workspace.Workspace, selection dag.Selection) (build.Report, error)
	// Diff, if set, builds both sides of the comparison that the commit message sums up.
	Diff diff.Build
}

// run is one call of Autoupdate.
type run struct {
	*updater
	NoBuild bool
	build   func(context.Context, *workspace.Workspace, dag.Selection) (build.Report, error)
	diff    diff.Build
	graph   *dag.Graph
	// work is where data is pulled to and built: the workspace or, in a dry run, a temporary folder.
	work   *workspace.Workspace
	puller *pull.Puller
}

// Autoupdate runs the named jobs, or all of them. A job's failure is in its
// result; the error is for a run in which none could start.
func Autoupdate(ctx context.Context, ws *workspace.Workspace, names []string, o AutoOptions) ([]Result, error) {
	jobs, err := Jobs(ws.Sources)
	if err == nil {
		jobs, err = Pick(jobs, func(j Job) []string { return []string{j.Name} }, names)
	}
	if err != nil {
		return nil, SetupError{err}
	}
	if len(jobs) == 0 {
		return nil, SetupError{errors.New("there is nothing to update; " + HowToMakeAJob)}
	}
	u, gitProblem, err := open(ws, o.Options)
	if err != nil {
		return nil, err
	}
	r := &run{updater: u, NoBuild: o.NoBuild, build: o.Build, diff: o.Diff, work: ws}
	if r.graph, err = loadGraph(ws.Sources); err != nil {
		return nil, SetupError{err}
	}
	if o.DryRun {
		dir, err := os.MkdirTemp("", "etl-dry-run-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		r.work = rehearsal(ws, dir)
		r.shelf.Local, r.shelf.Mirrors = store.Folder(r.work.Blobs), append(r.shelf.Mirrors, r.shelf.Local)
	}
	shelf, err := snapshot.OpenShelf(r.work)
	if err != nil {
		return nil, err
	}
	r.puller = pull.New(r.work, shelf, o.Downloads)

	obstacles, err := r.preflight(ctx, jobs, gitProblem)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(jobs))
	for i, job := range jobs {
		result := &results[i]
		result.Name, result.Snapshots = job.Name, []Pulled{}
		if err = obstacles[i]; err == nil {
			if err = r.job(ctx, job, result); err != nil {
				r.Log.Failed()
			}
		}
		result.conclude(err)
		if ctx.Err() != nil {
			return results[:i+1], ctx.Err()
		}
	}
	return results, nil
}

// preflight returns each job's obstacles, or all of them as its error if no job is free to run.
func (r *run) preflight(ctx context.Context, jobs []Job, gitProblem error) ([]error, error) {
	var t *target
	var unreachable error
	if gitProblem == nil {
		unreachable = r.locked(ctx, func() (err error) { t, err = r.fetch(ctx); return err })
	}
	obstacles := make([]error, len(jobs))
	for i, job := range jobs {
		obstacles[i] = r.obstacles(job, t)
	}
	all := distinct(append([]error{gitProblem, unreachable}, obstacles...)...)
	switch {
	case gitProblem != nil || !slices.Contains(obstacles, nil):
		return nil, SetupError{all}
	case unreachable != nil: // which may pass
		return nil, all
	}
	for i, err := range obstacles {
		if err != nil {
			r.Log.Section(jobs[i].Name + ": cannot start")
			r.Log.Note(err.Error())
			r.Log.Failed()
		}
	}
	return obstacles, nil
}

func (u *updater) locked(ctx context.Context, do func() error) error {
	unlock, err := u.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// job pulls, builds and pushes. New pins stay in memory until they are on the
// remote, so a job that fails or is killed has no descriptor to put back.
func (r *run) job(ctx context.Context, job Job, result *Result) error {
	r.Log.Section(job.Name + ": pull")
	unlock, err := r.work.Lock(ctx, "job-"+url.PathEscape(job.Name), func() { r.Log.Note("Waiting for another run of this job") })
	if err != nil {
		return err
	}
	defer unlock()

	var t *target
	var files []*file
	if err := r.locked(ctx, func() (err error) {
		if t, err = r.fetch(ctx); err == nil {
			files, _, err = r.compare(t, job.paths())
		}
		return err
	}); err != nil {
		return err
	}
	if files, err = r.rebase(t, job, files); err != nil {
		return err
	}
	inputs, err := r.inputs(job, t)
	if err != nil {
		return err
	}
	fresh, err := r.pull(ctx, files, result)
	if err != nil {
		return err
	}
	if len(fresh) > 0 {
		if err := r.check(ctx, job, fresh, files, inputs, result); err != nil {
			return err
		}
	}

	r.Log.Section(job.Name + ": push")
	if err := r.share(ctx, files, inputs); err != nil {
		return err
	}
	p := proposal{message: "Update " + job.Name + "\n\n" + result.Changes(), graph: r.graph, edits: map[string]*file{}}
	for _, f := range files {
		// One that the remote already has is listed too, which finishes a run that was killed after its push.
		if slices.Contains(fresh, f.ours) || identical(f.ours, f.theirs) && !f.kept {
			p.paths, p.edits[f.path()] = append(p.paths, f.path()), f
		}
	}
	if result.Push, err = r.push(ctx, p); err == nil {
		r.Log.Note(result.Push.String())
	}
	return err
}

// rebase gives each file the remote's pin, against which change and shrinkage
// are judged, and the remote's edits. It drops those that have left the job.
func (r *run) rebase(t *target, job Job, files []*file) ([]*file, error) {
	var errs []error
	for _, f := range files {
		local := f.ours
		start, err := f.textOnto(f.theirs)
		if err == nil {
			err = r.sameScript(t, local)
		}
		if err != nil {
			errs = append(errs, r.conflict(t, f, err))
			continue
		}
		f.kept = !samePin(local, f.base) && !samePin(local, start)
		if f.edit = (edit{base: f.theirs, ours: start}); start.Autoupdate.Name != job.Name {
			r.Log.Note(fmt.Sprintf("%s: skipped: on %s it has left this job", start.URI, r.nameOf(t)))
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool { return f.ours.Autoupdate.Name != job.Name }), errors.Join(errs...)
}

// pull replaces each file's pin with the producer's, and returns those that differ from the remote's.
func (r *run) pull(ctx context.Context, files []*file, result *Result) (fresh []*snapshot.Descriptor, err error) {
	descriptors := make([]*snapshot.Descriptor, len(files))
	for i, f := range files {
		descriptors[i] = f.ours
	}
	errs := make([]error, len(files))
	result.Snapshots = make([]Pulled, len(files))
	pull.Each(ctx, descriptors, r.puller.Pull, pull.Options{}, func(i int, got pull.Result, err error) {
		f := files[i]
		if result.Snapshots[i].URI = f.ours.URI; err != nil {
			errs[i] = fmt.Errorf("%s: %w", f.ours.URI, err)
			r.Log.Note(errs[i].Error())
			return
		}
		f.ours, f.kept = got.Descriptor, f.kept && got.Skipped != ""
		result.Snapshots[i] = pulled(got, f.theirs == nil)
		r.Log.Note(result.Snapshots[i].String())
	})
	for i, f := range files {
		if result.Snapshots[i].Changed {
			fresh = append(fresh, f.ours)
		}
	}
	return fresh, errors.Join(errs...)
}

// share uploads the bytes behind pins that were committed before there was a
// store, so that another checkout can build the job's dependants.
func (r *run) share(ctx context.Context, files []*file, inputs []input) error {
	var descriptors []*snapshot.Descriptor
	for _, f := range files {
		descriptors = append(descriptors, f.ours)
	}
	for _, in := range inputs {
		descriptors = append(descriptors, in.built)
	}
	for _, d := range descriptors {
		private := isPrivate(r.graph, d)
		if r.DryRun || d.Pin() == nil || r.needStore(private) != nil {
			continue
		}
		if _, err := r.shelf.Local.Size(ctx, d.Pin().Key()); err == nil {
			if err := r.shelf.Publish(ctx, d.Pin().Blob, private); err != nil {
				return fmt.Errorf("%s: %w", d.Path, err)
			}
		}
	}
	return nil
}

// rehearsal is ws with all that it writes moved to dir, and its stores only read.
func rehearsal(ws *workspace.Workspace, dir string) *workspace.Workspace {
	moved := *ws
	moved.Data, moved.State, moved.Blobs = filepath.Join(dir, "data"), filepath.Join(dir, "state"), filepath.Join(dir, "store")
	s := &moved.Settings
	s.Mirrors = slices.DeleteFunc(append([]string{ws.Blobs, s.Store, s.PrivateStore}, s.Mirrors...), func(place string) bool { return place == "" })
	s.Store, s.PrivateStore, s.Cache = "", "", ""
	return &moved
}
