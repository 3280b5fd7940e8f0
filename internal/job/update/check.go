package update

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
)

// change is the new pins of one job, and the other snapshots that they will be built with.
type change struct {
	job    Job
	fresh  []*snapshot.Descriptor // those that differ from the remote's
	files  []*file
	inputs []input
}

// checked builds what depends on a change, as it will be built once pushed, and calls push if that passes.
// The build is in a folder of its own, so data/ never holds tables of data that was refused.
func (r *run) checked(ctx context.Context, c change, push func(diff string) (Push, error)) (Push, error) {
	sources := overlay{r.ws.Sources, map[string][]byte{}}
	for _, in := range c.inputs {
		sources.texts[in.built.Path] = in.built.Text
	}
	for _, f := range c.files {
		sources.texts[f.path()] = f.ours.Text
		if isSample(f.ours) { // It is still a sample because it has no source to pull from.
			if err := r.checkNoMixing(c.fresh, input{local: f.ours, built: f.ours}); err != nil {
				return Push{}, err
			}
		}
	}
	targets := slices.DeleteFunc(r.dependants(c.fresh), func(s *dag.Step) bool { return s.URI.Kind() != dag.Data })
	if r.noBuild || len(targets) == 0 {
		return push("")
	}
	r.Log.Section(c.job.Name + ": build")
	targets = r.buildable(targets, c.inputs)

	work := r.engine.Workspace
	unlock, err := work.Lock(ctx, "trial", func() { r.Log.Note("Waiting for another job's build") })
	if err != nil {
		return Push{}, err
	}
	defer unlock()
	dir := filepath.Join(work.State, "trial")
	if err := os.RemoveAll(dir); err != nil { // A killed job may have left it.
		return Push{}, err
	}
	defer os.RemoveAll(dir)

	trial := engine.Targets(r.graph, targets...)
	trial.Sources = sources
	trial.Output = engine.Folder(dir)
	trial.Reuse = []string{r.ws.Data}
	if err := r.engine.Require(ctx, trial); err != nil {
		return Push{}, fmt.Errorf("the new data does not build, so it was not pushed\n%w", err)
	}
	pushed, err := push(r.summarize(ctx, trial, c.files))
	if err == nil && pushed.followed {
		if err := r.adopt(ctx, trial); err != nil {
			r.Log.Note("Warning: data/ keeps the earlier tables until the next 'etl run': " + err.Error())
		}
	}
	return pushed, err
}

// adopt copies a trial's tables to data/.
func (r *run) adopt(ctx context.Context, trial engine.Request) error {
	unlock, err := r.engine.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return r.engine.Require(ctx, engine.Request{
		Selection: trial.Selection,
		Options:   trial.Options,
		Sources:   trial.Sources,
		Reuse:     []string{r.engine.Data(trial.Output)},
		Quiet:     true,
	})
}

// buildable leaves out, with a note, steps that need private bytes which this machine has no way to get.
func (r *run) buildable(targets []*dag.Step, inputs []input) []*dag.Step {
	for _, in := range inputs {
		if !in.step.URI.Private() || r.stores.Private != nil || in.built.Pin() == nil {
			continue
		}
		if _, here := r.stores.Find(in.built.Pin().Blob, true); here {
			continue
		}
		blocked := r.graph.Downstream([]*dag.Step{in.step})
		targets = slices.DeleteFunc(targets, func(s *dag.Step) bool {
			if slices.Contains(blocked, s) {
				r.Log.Note(fmt.Sprintf("%s is not checked: it needs %s, and no private_store is configured", s.URI, in.step.URI))
				return true
			}
			return false
		})
	}
	return targets
}
