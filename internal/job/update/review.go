package update

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/git"
)

// review is one run's dealings with a job's review branch and pull request.
type review struct {
	*updater
	job     Job
	main    *target
	branch  reviewBranch
	request *request
	result  *Result
	// accepted means that a person has approved the release, so no finding holds it.
	accepted bool
	contents map[*snapshot.Descriptor]string
}

// openReview fetches a job's review branch. A run that pushes to a branch of the user's choosing has none.
func (u *updater) openReview(ctx context.Context, t *target, job Job, result *Result) (*review, error) {
	r := &review{updater: u, job: job, main: t, result: result, contents: map[*snapshot.Descriptor]string{}}
	r.request = &request{remote: u.remote, head: ReviewBranch(job.Name), base: t.Name}
	if !t.isMain {
		return r, nil
	}
	unlock, err := u.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r.branch, err = u.fetchReviewBranch(ctx, t, job.Name)
	return r, err
}

// isJob tells 'etl autoupdate' from 'etl commit'.
func (r *review) isJob() bool { return r.puller != nil }

// releaseOf names the data of a change.
func (r *review) releaseOf(ctx context.Context, c change) string {
	data := map[string]string{}
	for _, d := range c.fresh {
		data[d.Path] = r.content(ctx, d)
	}
	return fingerprint(data)
}

// content names the data that d pins. Bytes would not do, since many providers never send the same ones twice.
func (r *review) content(ctx context.Context, d *snapshot.Descriptor) string {
	if d.Pin() == nil {
		return ""
	}
	if r.contents[d] == "" {
		r.contents[d] = r.engine.Puller(nil).Content(ctx, d, isPrivate(r.main.guard, d))
	}
	return r.contents[d]
}

// release checks a change, and then pushes p to its target or holds it for review. The outcome goes in the result.
// The commit's message is p's, followed by what changed.
func (r *review) release(ctx context.Context, c change, p proposal) error {
	result := r.result
	if r.branch.Tip != nil && r.isRejected(ctx, c) {
		return nil
	}
	_, err := r.checked(ctx, c, func(report diff.Report) (Push, error) {
		r.Log.Section(r.job.Name + ": push")
		result.Diff = report.Summary()
		if !r.accepted {
			report.Findings = append(r.pinFindings(ctx, c, report), report.Findings...)
			if len(report.Findings) == 0 {
				report.Findings = r.lossesThatAddUp(ctx, c, report)
			}
			result.Findings = report.Findings
		}
		p.message = commitMessage(p.message, result.changes(true))
		if r.isJob() {
			if err := r.uploadOldPins(ctx, c.target, c.files, c.inputs); err != nil {
				return Push{}, err
			}
		}
		if len(result.Findings) > 0 && r.main.isMain {
			return Push{}, r.hold(ctx, c, p, suspect, report.PullRequest())
		}
		if !r.accepted && len(result.Findings) == 0 {
			p.message += passedLine
		}
		var err error
		result.Push, err = r.push(ctx, p)
		return result.Push, err
	})
	var failed *engine.StepsError
	switch {
	case errors.As(err, &failed) && r.main.isMain && ctx.Err() == nil:
		return r.holdBroken(ctx, c, p, err)
	case err != nil || result.Status == Held || result.Rejected:
		return err
	}
	r.Log.Note(result.Push.String())
	r.settle(ctx, c)
	return nil
}

// isRejected reports whether a person has turned down this very release, and notes that in the result.
func (r *review) isRejected(ctx context.Context, c change) bool {
	if r.accepted || len(c.fresh) == 0 {
		return false
	}
	release := r.releaseOf(ctx, c)
	isStamped := r.branch.verdict == rejected && r.branch.release == release
	if isStamped && !r.DryRun {
		r.warn(r.request.close(ctx, "", release))
	}
	r.result.Rejected = isStamped || r.request.rejects(ctx, release)
	return r.result.Rejected
}

// holdBroken puts data that does not build on the review branch, so that a person can work on it.
func (r *review) holdBroken(ctx context.Context, c change, p proposal, cause error) error {
	p.message = commitMessage(p.message, r.result.changes(true))
	if err := r.hold(ctx, c, p, broken, ""); err != nil {
		return errors.Join(cause, fmt.Errorf("nor was it put on a branch to work on: %w", err))
	}
	switch {
	case r.result.Rejected:
		return nil
	case r.result.Status != Held || r.DryRun:
		return cause
	}
	return fmt.Errorf("%w\n%s", cause, r.howToMend())
}

// settle ends a review once the main branch has what the provider now sends.
// The request goes first, because deleting its branch would close it as if a person had rejected it.
func (r *review) settle(ctx context.Context, c change) {
	b := r.branch
	isSomeoneElses := b.verdict == "" && b.hasWork
	if b.Tip == nil || r.DryRun || isSomeoneElses || !r.supersedes(c) {
		return
	}
	why := "The main branch now has what the provider sends, so there is nothing left to review."
	if r.accepted {
		why = "This release was accepted with `etl autoupdate --accept`."
	}
	if b.hasWork {
		kept := "The commits that people added are kept on the branch " + b.keptAs() + "."
		r.Log.Note(kept)
		why += " " + kept
	}
	err := r.request.close(ctx, why, "")
	if err == nil {
		err = r.remove(ctx, r.main, b)
	}
	if err != nil && !errors.Is(err, git.ErrBusy) { // A branch that has moved is another run's concern.
		r.warn(fmt.Errorf("%s is out of date and should not be merged; the next run tries again to close it: %w", b.Name, err))
	}
}

// supersedes is false for a commit that says nothing about the held data:
// one of other descriptors, or of a descriptor's text alone.
func (r *review) supersedes(c change) bool {
	for name := range r.branch.changes {
		_, err := snapshot.URIOf(name)
		if err == nil && !r.isJob() && !slices.Contains(r.job.paths(), name) {
			return false
		}
	}
	return r.isJob() || len(c.fresh) == 0 || slices.ContainsFunc(c.files, hasNewData)
}

func hasNewData(f *file) bool {
	return f.ours.Pin() != nil && (f.theirs == nil || !sameData(pinOf(f.ours), pinOf(f.theirs)))
}

// warn notes trouble that changes no outcome. It does nothing for nil.
func (r *review) warn(err error) {
	if err != nil {
		r.result.Warning = err.Error()
	}
}
