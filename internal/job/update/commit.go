package update

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
)

// CommitOptions adjust Commit.
type CommitOptions struct {
	Options
	Message string
	Check   bool // build what depends on the files first, as a job does
}

// Commit pushes the named descriptors as the working tree has them, and nothing else. Names start at dir.
// With Check, it holds a release for review as a job would.
func Commit(ctx context.Context, eng *engine.Engine, dir string, names []string, o CommitOptions) (Result, error) {
	u, gitProblem, err := open(eng, o.Options)
	if err != nil {
		return Result{}, err
	}
	descriptors, err := Allowlist(u.ws, dir, names)
	if err = errors.Join(err, gitProblem); err != nil {
		return Result{}, usage.Mark(err)
	}
	job := Job{Name: jobName(descriptors), Descriptors: descriptors}
	result := Result{Name: job.Name}
	p := proposal{message: o.Message, paths: job.paths()}
	if o.Check {
		err = u.commitChecked(ctx, job, p, &result)
	} else {
		result.Push, err = u.push(ctx, p)
	}
	result.conclude(err)
	return result, err
}

// jobName is the job that owns the first descriptor to have one, or else is made from the first one's path.
func jobName(descriptors []*snapshot.Descriptor) string {
	for _, d := range descriptors {
		if d.Autoupdate.Name != "" {
			return d.Autoupdate.Name
		}
	}
	return strings.ReplaceAll(descriptors[0].URI.Path(), "/", "-")
}

func (u *updater) commitChecked(ctx context.Context, job Job, p proposal, result *Result) error {
	done, err := u.prepareToBuild()
	if err != nil {
		return err
	}
	defer done()
	c, err := u.pending(ctx, job)
	if err != nil {
		return err
	}
	// A script stands in for its job, so it must heed a pause too.
	if slices.ContainsFunc(c.files, hasNewData) && result.pause(Job{Descriptors: ours(c.files)}) {
		return nil
	}
	r, err := u.openReview(ctx, c.target, job, result)
	if err != nil {
		return err
	}
	p.checked = c.files
	return r.release(ctx, c, p)
}

// pending is what committing a job's descriptors would change.
func (u *updater) pending(ctx context.Context, job Job) (change, error) {
	t, files, err := u.fetchAndCompare(ctx, job)
	if err == nil {
		err = u.merge(t, files)
	}
	if err != nil {
		return change{}, err
	}
	c := change{job: job, target: t, files: files}
	var errs []error
	for _, f := range files {
		if f.merged != nil {
			f.ours = f.merged
		}
		if f.changes() {
			c.fresh = append(c.fresh, f.ours)
		}
		if why, needed := f.ours.NeedsPull(); needed {
			errs = append(errs, fmt.Errorf("%s cannot be checked: %s; run 'etl snapshot %s'", f.path(), why, f.ours.URI.Path()))
		}
	}
	if len(c.fresh) == 0 {
		return c, nil
	}
	if c.inputs, err = u.inputs(job, t); err != nil {
		return change{}, err
	}
	if err := errors.Join(append(errs, u.checkInputs(job, c.inputs))...); err != nil {
		return change{}, usage.Mark(err)
	}
	return c, nil
}
