package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/platform/usage"
)

// CommitOptions adjust Commit.
type CommitOptions struct {
	Options
	Message string
	Check   bool // build what depends on the files first, as a job does
}

// Commit pushes the named descriptors as the working tree has them, and nothing else. Names start at dir.
func Commit(ctx context.Context, eng *engine.Engine, dir string, names []string, o CommitOptions) (Push, error) {
	u, gitProblem, err := open(eng, o.Options)
	if err != nil {
		return Push{}, err
	}
	descriptors, err := Allowlist(u.ws, dir, names)
	if err = errors.Join(err, gitProblem); err != nil {
		return Push{}, usage.Mark(err)
	}
	job := Job{Name: "commit", Descriptors: descriptors}
	p := proposal{message: o.Message, paths: job.paths()}
	if !o.Check {
		return u.push(ctx, p)
	}
	done, err := u.prepareToBuild()
	if err != nil {
		return Push{}, err
	}
	defer done()
	c, err := u.pending(ctx, job)
	if err != nil {
		return Push{}, err
	}
	p.checked = c.files
	return u.checked(ctx, c, func(diff string) (Push, error) {
		p.message = commitMessage(p.message, diff)
		return u.push(ctx, p)
	})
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
