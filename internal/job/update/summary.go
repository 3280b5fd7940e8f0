package update

import (
	"context"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// summarize says how a trial's tables differ from those of the remote's pins.
// If they cannot be compared it only notes that, since new data is not held back for want of a summary.
func (u *updater) summarize(ctx context.Context, trial engine.Request, c change) string {
	before := overlay{trial.Sources, fstest.MapFS{}}
	for _, f := range c.files {
		if f.theirs == nil || f.theirs.Pin() == nil || isSample(f.theirs) {
			return "" // There was no real data before.
		}
		before.put(f.theirs)
	}
	targets := trial.Selection.Targets
	comparison := diff.Comparison{
		Name:    "the remote's pins",
		Before:  diff.Version{Graph: u.graph, Sources: before, Output: trial.Output + "/before"},
		After:   diff.Version{Graph: u.graph, Sources: trial.Sources, Output: trial.Output},
		Targets: targets,
		Reuse:   trial.Reuse,
		Quiet:   true,
	}
	report, err := comparison.Run(ctx, u.engine, diff.Options{Largest: 1})
	if err != nil {
		u.Log.Note("The tables were not compared with the previous ones: " + err.Error())
	}
	// The values of a key are data too. If any target is restricted, none are quoted, since the other targets hold the same ones.
	restricted := c.target.guard.Withholds(c.fresh) || slices.ContainsFunc(targets, func(step *dag.Step) bool {
		m, err := dataset.Load(dataset.Dir(u.engine.Data(trial.Output), step.URI))
		return err != nil || !m.Meta.Redistributable()
	})
	for _, d := range report.Datasets {
		for i := 0; restricted && i < len(d.Tables); i++ {
			d.Tables[i].Members = nil
		}
		if d.Status == diff.Failed {
			u.Log.Note(string(d.URI) + " was not compared, since " + d.Error)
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
