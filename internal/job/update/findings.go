package update

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
)

// kindReview is the finding of a job that has review: always. Nothing waives it.
const kindReview = "review"

// pinFindings gives the reasons to hold a release that need no build.
func (r *review) pinFindings(ctx context.Context, c change, report diff.Report) []diff.Finding {
	var findings []diff.Finding
	isAlways := slices.ContainsFunc(c.files, func(f *file) bool { return f.ours.Autoupdate.Review == snapshot.ReviewAlways })
	isUnresolved := r.noBuild && r.branch.verdict != "" && r.branch.verdict != broken
	for _, f := range c.files {
		if !hasNewData(f) {
			continue
		}
		add := func(kind, message string) {
			findings = append(findings, diff.Finding{Kind: kind, Dataset: f.ours.URI, Message: message})
		}
		if !report.Waives(f.ours.URI, meta.KindReverted) {
			switch commit, err := r.earlierPin(ctx, f); {
			case err != nil:
				r.Log.Note(err.Error())
				add(meta.KindUncompared, "its earlier pins could not be read, so it may be data that was reverted")
			case commit != "":
				add(meta.KindReverted, fmt.Sprintf("this is the data of commit %s again, which has since been reverted or replaced", commit))
			}
		}
		if isUnresolved {
			add(meta.KindUncompared, "a release of it was held, and with --no-build nothing can show that this one is sound")
		}
		if isAlways {
			add(kindReview, "its job has review: always")
		}
	}
	return findings
}

// earlierPin returns the commit in the target's history that pinned the same data as f, or "" if none did.
func (r *review) earlierPin(ctx context.Context, f *file) (string, error) {
	// Data older than this has lost periods, which the comparison finds. A blobless clone fetches each version singly.
	const mostVersions = 50
	if f.theirs == nil {
		return "", nil
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := r.remote.Unshallow(ctx, r.main.mainName); err != nil {
		return "", err
	}
	commits, err := r.main.parent.Ancestors(nil, mostVersions, f.path())
	if err != nil {
		return "", err
	}
	for _, commit := range commits {
		version, err := commit.Version(f.path())
		if err != nil || version.IsZero() {
			continue // It was no descriptor then.
		}
		text, err := r.repo.Text(version)
		if err != nil {
			return "", err
		}
		old, err := snapshot.Parse(f.path(), text)
		if err == nil && old.Pin() != nil && !isSample(old) && sameData(pinOf(old), pinOf(f.ours)) {
			return commit.String(), nil
		}
	}
	return "", nil
}
