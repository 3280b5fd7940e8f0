package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/etl/etl/internal/platform/git"
)

// hold puts a release on the review branch, and asks for a review. Neither the main branch nor the checkout changes.
func (r *review) hold(ctx context.Context, c change, p proposal, why verdict, changes string) error {
	if r.isRejected(ctx, c) { // The branch may have been deleted with the request.
		return nil
	}
	next := stamp{verdict: why, release: r.releaseOf(ctx, c)}
	paths, err := r.pushForReview(ctx, p, next)
	if err != nil {
		return err
	}
	result := r.result
	if len(paths) == 0 {
		result.Push, result.Findings = Push{Branch: r.nameOf(r.main)}, nil
		return nil
	}
	result.Status = Held
	result.Push = Push{Branch: r.remote.Name + "/" + r.branch.Name, Files: paths}
	if r.DryRun {
		return nil
	}
	result.advice = r.howToDecide()
	result.Commit = r.branch.Tip.Hash.String()
	// A run that did not build knows less than the one that wrote the request's text.
	result.Request, err = r.request.show(ctx, r.describe(why, changes), next.release, !r.noBuild)
	if err != nil {
		r.warn(fmt.Errorf("the pull request is missing or out of date: %w", err))
	}
	return nil
}

// pushForReview makes sure that the review branch has the release, and returns the files that
// differ from the main branch's. There are none if someone has merged the release meanwhile.
func (r *review) pushForReview(ctx context.Context, p proposal, next stamp) ([]string, error) {
	unlock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var refused error
	for tries := 0; ; tries++ {
		before := r.branch.Tip
		if r.main, err = r.fetch(ctx); err != nil {
			return nil, errors.Join(refused, err)
		}
		if r.branch, err = r.fetchReviewBranch(ctx, r.main, r.job.Name); err != nil {
			return nil, errors.Join(refused, err)
		}
		hasMoved := hashOf(before) != hashOf(r.branch.Tip)
		isBusy := errors.Is(refused, git.ErrBusy) && tries <= maxBusyRetries
		if refused != nil && !isBusy && (!hasMoved || tries == maxAttempts) {
			return nil, refused
		}
		a, texts, err := r.prepare(ctx, r.main, p)
		if err != nil {
			return nil, err
		}
		paths := slices.Sorted(maps.Keys(texts))
		if len(paths) == 0 || r.DryRun || r.branchHas(next, paths) {
			return paths, nil
		}
		commit, err := r.commitForReview(a.files, texts, p.message, next)
		if err != nil {
			return nil, err
		}
		refused = r.remote.Replace(ctx, r.branch.Branch, commit, p.paths)
		if refused == nil {
			r.branch.Tip = commit
			return paths, nil
		}
		if !backOff(ctx, tries) {
			return nil, refused
		}
	}
}

// branchHas reports whether the review branch holds this release already, so that a new commit would add nothing.
func (r *review) branchHas(next stamp, paths []string) bool {
	b := r.branch
	if b.release != next.release || b.verdict == broken && next.verdict == suspect {
		return false
	}
	// If the main branch has since touched these files, the request may no longer merge.
	since, err := r.main.Tip.Ancestors(b.base, 1, paths...)
	return b.hasWork || err == nil && len(since) == 0
}

// commitForReview makes the review branch's next commit. That starts afresh from the main
// branch, so that the request always merges, unless it must go on top of a person's work.
func (r *review) commitForReview(files []*file, texts map[string][]byte, message string, next stamp) (*git.Revision, error) {
	if !r.branch.hasWork {
		versions := map[string]git.Hash{}
		for name, text := range texts {
			versions[name] = git.HashOf(text)
		}
		next.files = fingerprint(versions)
		return r.repo.Commit(r.main.Tip, message+"\n\n"+next.String(), texts)
	}
	for _, f := range files {
		if _, isOnBranch := r.branch.changes[f.path()]; !isOnBranch {
			continue
		}
		// The branch's text is kept, since a person may have edited it.
		want := cmp.Or(f.merged, f.ours)
		theirs, err := r.descriptorAt(r.branch.Tip, f.path())
		if err == nil && (theirs == nil || !sameSource(theirs, want)) {
			err = fmt.Errorf("%s has another source on %s, so the new release does not fit there; merge or delete that branch",
				f.path(), r.branch.Name)
		}
		if err == nil {
			want, err = withPinOf(theirs, want)
		}
		if err != nil {
			return nil, err
		}
		texts[f.path()] = want.Text
	}
	next.files = mixedFiles
	return r.repo.Commit(r.branch.Tip, message+"\n\n"+next.String(), texts)
}
