package update

import (
	"context"
	"maps"

	"github.com/etl/etl/internal/dag"
	"github.com/etl/etl/internal/diff"
	"github.com/etl/etl/internal/workspace"
)

// baseline builds targets from the remote's pins, before the new ones replace their tables.
// Its result sums up the difference once they have. New data is never held back for want of that.
func (r *run) baseline(ctx context.Context, after *workspace.Workspace, sources overlay, files []*file, targets []*dag.Step) (summarize func() string) {
	nothing := func() string { return "" }
	before := overlay{sources.sources, maps.Clone(sources.texts)}
	for _, f := range files {
		if r.diff == nil || f.theirs == nil || f.theirs.Pin() == nil || isSample(f.theirs) {
			return nothing // there was no real data before
		}
		before.texts[f.path()] = f.theirs.Text
	}
	baseline, err := diff.NewBaseline(ctx, after, "the remote's pins", before, r.graph, targets, r.diff)
	return func() string {
		var report diff.Report
		if err == nil {
			report, err = baseline.Against(ctx, r.graph, targets, diff.Options{Largest: 1, Memory: after.Settings.MemoryBytes()})
		}
		if err != nil {
			r.Log.Note("The tables were not compared with the previous ones: " + err.Error())
		}
		for _, d := range report.Datasets {
			if d.Status == diff.Failed {
				r.Log.Note(string(d.URI) + " was not compared, since " + d.Error)
			}
		}
		return report.Summary()
	}
}
