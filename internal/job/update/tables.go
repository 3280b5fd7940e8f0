package update

import (
	"context"
	"slices"
	"testing/fstest"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// compareTables says how a trial's files and tables differ from those of the remote's pins, and what looks wrong in that.
// Whatever cannot be compared is a finding too.
func (u *updater) compareTables(ctx context.Context, trial engine.Request, c change) diff.Report {
	before := overlay{trial.Sources, fstest.MapFS{}}
	var paths []string
	for _, f := range c.files {
		// A first pull has nothing to be compared with, but the job's other snapshots still have.
		if hasRealData(f.theirs) && slices.Contains(c.fresh, f.ours) {
			before.put(f.theirs)
			paths = append(paths, f.path())
		}
	}
	if len(paths) == 0 {
		return diff.Report{}
	}
	targets := trial.Selection.Targets
	comparison := diff.Comparison{
		Name:      "the remote's pins",
		Before:    diff.Version{Graph: u.graph, Sources: before, Output: trial.Output + "/before"},
		After:     diff.Version{Graph: u.graph, Sources: trial.Sources, Output: trial.Output},
		Targets:   targets,
		Snapshots: paths,
		Withhold:  c.target.guard.Withholds(c.fresh),
		Reuse:     trial.Reuse,
		Quiet:     true,
	}
	report, err := comparison.Run(ctx, u.engine, diff.Options{Largest: 3})
	if err != nil {
		u.Log.Note("The tables were not compared with the previous ones: " + err.Error())
	}
	// The values of a key are data too. If any target is restricted, none are quoted, since the other targets hold the same ones.
	restricted := comparison.Withhold || slices.ContainsFunc(targets, func(step *dag.Step) bool {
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
	return report
}
