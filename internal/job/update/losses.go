package update

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/git"
)

// passedLine ends the message of a commit that the gate let through, and that no person has looked at.
const passedLine = "\n\nEtl-Gate: 1 passed"

// lossesThatAddUp keeps a feed from wearing away by losses that are each too small to hold a release.
// A file that has just had such a loss is also compared with an older release, under the same limits.
func (r *review) lossesThatAddUp(ctx context.Context, c change, report diff.Report) (findings []diff.Finding) {
	for _, f := range c.files {
		if !report.HasLosses(f.ours.URI) {
			continue
		}
		more, err := r.lossesSinceReview(ctx, c, f)
		if err != nil {
			r.Log.Note(err.Error())
			const why = "it lost a few values, and its earlier releases could not be read to see whether such losses add up"
			more = []diff.Finding{{Kind: meta.KindUncompared, Dataset: f.ours.URI, Message: why}}
		}
		findings = append(findings, more...)
	}
	return slices.DeleteFunc(findings, func(f diff.Finding) bool { return report.Waives(f.Dataset, f.Kind) })
}

func (r *review) lossesSinceReview(ctx context.Context, c change, f *file) (findings []diff.Finding, err error) {
	commit, old, err := r.lastReviewed(ctx, f)
	if err != nil || old == nil || samePin(old, f.theirs) {
		return nil, err
	}
	before, after := overlay{r.ws.Sources, fstest.MapFS{}}, overlay{r.ws.Sources, fstest.MapFS{}}
	before.put(old)
	after.put(f.ours)
	comparison := diff.Comparison{
		Before:    diff.Version{Graph: r.graph, Sources: before},
		After:     diff.Version{Graph: r.graph, Sources: after},
		Snapshots: []string{f.path()},
		Withhold:  c.target.guard.Withholds(c.fresh),
	}
	report, err := comparison.Run(ctx, r.engine, diff.Options{FarApart: true})
	for _, found := range report.Findings {
		switch found.Kind {
		case meta.KindLost:
			found.Message = fmt.Sprintf("small losses have added up since commit %s: %s", commit, found.Message)
		case meta.KindUncompared:
			found.Message = fmt.Sprintf("it lost a few values, so commit %s counts as its previous release too: %s", commit, found.Message)
		default:
			continue // Numbers may rightly drift far over many releases.
		}
		findings = append(findings, found)
	}
	return findings, err
}

// lastReviewed returns the newest version of f that a person committed, merged or accepted. Where that is
// too long ago, or had no data, it returns the oldest of those that have passed the gate since.
func (r *review) lastReviewed(ctx context.Context, f *file) (at *git.Revision, old *snapshot.Descriptor, err error) {
	commits, err := r.pastCommits(ctx, f)
	for _, commit := range commits {
		d, _ := r.descriptorAt(commit, f.path()) // One that does not load has no data to compare with.
		if !hasRealData(d) {
			break
		}
		at, old = commit, d
		if !strings.HasSuffix(commit.Message(), passedLine) {
			break
		}
	}
	return at, old, err
}
