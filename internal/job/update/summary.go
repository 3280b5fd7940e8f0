package update

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/workspace"
)

// summarize says how a trial's tables differ from those of the remote's pins. New data is never held back for want of that.
func (r *run) summarize(ctx context.Context, trial *workspace.Workspace, sources overlay, files []*file, targets []*dag.Step) string {
	before := overlay{sources.sources, maps.Clone(sources.texts)}
	for _, f := range files {
		if f.theirs == nil || f.theirs.Pin() == nil || isSample(f.theirs) {
			return "" // there was no real data before
		}
		before.texts[f.path()] = f.theirs.Text
	}
	quietly := func(ctx context.Context, ws *workspace.Workspace, selection dag.Selection, adjust func(*build.Builder)) (build.Report, error) {
		return r.Build(ctx, ws, selection, func(b *build.Builder) {
			b.Borrow(r.ws.Data)
			b.Notify = nil
			adjust(b)
		})
	}
	var report diff.Report
	baseline, err := diff.NewBaseline(ctx, trial, "the remote's pins", before, r.graph, targets, quietly)
	if err == nil {
		report, err = baseline.Against(ctx, r.graph, targets, diff.Options{Largest: 1, Memory: trial.Settings.MemoryBytes()})
	}
	if err != nil {
		r.Log.Note("The tables were not compared with the previous ones: " + err.Error())
	}
	// A key's values are data too, and earlier stages hold the same ones.
	restricted := slices.ContainsFunc(targets, func(step *dag.Step) bool {
		m, err := dataset.Load(dataset.Dir(trial.Data, step.URI))
		return err != nil || !m.Meta.Redistributable()
	})
	for _, d := range report.Datasets {
		for i := 0; restricted && i < len(d.Tables); i++ {
			d.Tables[i].Members = nil
		}
		if d.Status == diff.Failed {
			r.Log.Note(string(d.URI) + " was not compared, since " + d.Error)
		}
	}
	return report.Summary()
}

// commitMessage keeps providers' text in the details from skipping a build with
// [skip ci], or from mentioning a user or closing an issue on the git host.
func commitMessage(subject, details string) string {
	details = strings.NewReplacer("[", "(", "]", ")", "@", "＠", "#", "＃").Replace(details)
	return strings.TrimSpace(strings.TrimSpace(subject) + "\n\n" + details)
}
