package update

import (
	"context"
	"fmt"

	"github.com/etl/etl/internal/model/snapshot"
)

// decision is what the user says of the releases that wait for review.
type decision struct {
	accept, reject bool
	named          bool // the jobs were asked for by name
}

// isToBeAccepted reports whether the user has accepted a release that the review branch has.
// Only naming its job brings back one that was rejected. One that did not build has no findings yet to accept.
func (r *review) isToBeAccepted(ctx context.Context) bool {
	b := r.branch
	if !r.decision.accept || b.verdict == "" || b.verdict == broken {
		return false
	}
	return r.decision.named || b.verdict != rejected && !r.request.rejects(ctx, b.release)
}

// accept gives the files the pins of the review branch, and returns those that differ from the main branch's.
// The provider is not asked, since it may by now send data that nobody has looked at.
func (r *review) accept(files []*file) (fresh []*snapshot.Descriptor, err error) {
	b := r.branch
	if b.hasWork {
		return nil, fmt.Errorf("%s/%s also has a person's commits, which --accept would leave out; merge that branch instead",
			r.remote.Name, b.Name)
	}
	r.accepted = true
	for _, f := range files {
		if _, isHeld := b.changes[f.path()]; !isHeld {
			continue
		}
		d, err := r.heldOnto(f)
		if err != nil {
			return nil, fmt.Errorf("%s was not accepted, because on %s %w; run 'etl autoupdate' to review it again",
				f.path(), r.nameOf(r.main), err)
		}
		if !identical(d, f.theirs) {
			f.ours = d
			fresh = append(fresh, d)
			r.result.Snapshots = append(r.result.Snapshots, Pulled{URI: d.URI, Changed: true, words: "accepted after review"})
		}
	}
	return fresh, nil
}

// heldOnto makes the review branch's edit of a file to the main branch's version, and keeps the checkout's edits of its text.
func (r *review) heldOnto(f *file) (*snapshot.Descriptor, error) {
	base, err := r.descriptorAt(r.branch.base, f.path())
	if err != nil {
		return nil, err
	}
	held, err := r.descriptorAt(r.branch.Tip, f.path())
	if err != nil {
		return nil, err
	}
	merged, err := edit{base: base, ours: held}.onto(f.theirs)
	if err != nil || sameText(f.ours, held) {
		return merged, err
	}
	return f.onto(merged)
}

// reject stamps the review branch's release as rejected, and closes its request.
func (r *review) reject(ctx context.Context) error {
	if r.branch.verdict == "" {
		r.Log.Note("No release is held")
		return nil
	}
	r.result.Rejected = true
	if r.DryRun || r.branch.verdict == rejected {
		return nil
	}
	next := r.branch.stamp
	next.verdict = rejected
	commit, err := r.repo.Commit(r.branch.Tip, commitMessage("Reject this release of "+r.job.Name, "")+"\n\n"+next.String(), nil)
	if err == nil {
		err = r.remote.Push(ctx, r.branch.Branch, commit, nil)
	}
	if err == nil {
		r.warn(r.request.close(ctx, "", next.release))
	}
	return err
}
