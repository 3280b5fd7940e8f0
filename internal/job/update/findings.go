package update

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/git"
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
			isRepacked := f.theirs != nil && r.content(ctx, f.ours) == r.content(ctx, f.theirs)
			if !isRepacked {
				findings = append(findings, diff.Finding{Kind: kind, Dataset: f.ours.URI, Message: message})
			}
		}
		if !report.Waives(f.ours.URI, meta.KindReverted) {
			switch commit, err := r.earlierPin(ctx, f, report.AddsRows()); {
			case err != nil:
				r.Log.Note(err.Error())
				add(meta.KindUncompared, "its earlier pins could not be read, so it may be data that was reverted")
			case commit != "":
				add(meta.KindReverted, fmt.Sprintf("this is the data of commit %s again, which has since been reverted or replaced", commit))
			}
		}
		if !report.Waives(f.ours.URI, meta.KindLost) && r.looksCut(ctx, f) {
			add(meta.KindLost, "the file may be cut short: it ends in a number, and the last release ended in a line break")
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

// pastPin is a descriptor's pin in one commit.
type pastPin struct {
	snapshot.Pin
	commit string
}

// earlierPin returns the commit in the target's history that pinned the same data as f, or "" if none did.
func (r *review) earlierPin(ctx context.Context, f *file, addsRows bool) (string, error) {
	pins, err := r.pastPins(ctx, f)
	if err != nil || len(pins) == 0 {
		return "", err
	}
	for _, old := range pins {
		if sameData(old.Pin, pinOf(f.ours)) {
			return old.commit, nil
		}
	}
	// Other bytes may hold the same data, but only reading them shows that. So just the likely ones are read:
	// those that a revert undid, or else the one before, if this release has nothing more than the present one.
	present, replaced := pins[0], pins[1:]
	likely := slices.IndexFunc(replaced, func(old pastPin) bool { return old.Blob == present.Blob })
	if likely < 0 && !addsRows {
		likely = min(1, len(replaced))
	}
	for _, old := range replaced[:max(0, likely)] {
		d, err := f.ours.WithPin(old.Pin, "")
		if err == nil && r.content(ctx, d) == r.content(ctx, f.ours) {
			return old.commit, nil
		}
	}
	return "", nil
}

// pastCommits lists the target's latest commits that changed f, newest first.
func (r *review) pastCommits(ctx context.Context, f *file) ([]*git.Revision, error) {
	// Data older than this has lost periods, which the comparison finds. A blobless clone fetches each version singly.
	const mostVersions = 50
	if f.theirs == nil {
		return nil, nil
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := r.remote.Unshallow(ctx, r.main.mainName); err != nil {
		return nil, err
	}
	return r.main.parent.Ancestors(nil, mostVersions, f.path())
}

// pastPins lists the real data that the target has pinned for f, newest first.
func (r *review) pastPins(ctx context.Context, f *file) ([]pastPin, error) {
	commits, err := r.pastCommits(ctx, f)
	if err != nil {
		return nil, err
	}
	var pins []pastPin
	for _, commit := range commits {
		version, err := commit.Version(f.path())
		if err != nil || version.IsZero() {
			continue // It was no descriptor then.
		}
		text, err := r.repo.Text(version)
		if err != nil {
			return nil, err
		}
		old, err := snapshot.Parse(f.path(), text)
		if err == nil && hasRealData(old) {
			pins = append(pins, pastPin{pinOf(old), commit.String()})
		}
	}
	return slices.CompactFunc(pins, func(a, b pastPin) bool { return a.Blob == b.Blob }), nil
}
