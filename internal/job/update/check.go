package update

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
)

// change is the new pins of one job, and the other snapshots that they will be built with.
type change struct {
	job    Job
	target *target
	fresh  []*snapshot.Descriptor // those that differ from the remote's
	files  []*file
	inputs []input
}

// overlay is sources in which some descriptors have another text.
type overlay struct {
	sources fs.FS
	texts   fstest.MapFS
}

func (o overlay) put(d *snapshot.Descriptor) {
	o.texts[d.Path] = &fstest.MapFile{Data: d.Text, Mode: 0o644}
}

func (o overlay) Open(name string) (fs.File, error) {
	if o.texts[name] != nil {
		return o.texts.Open(name)
	}
	return o.sources.Open(name)
}

// checked builds what depends on a change, as it will be built once pushed.
// If that passes, it calls push with a comparison against the last release.
// The build is in a folder of its own, so data/ never holds tables of data that was refused.
func (u *updater) checked(ctx context.Context, c change, push func(diff.Report) (Push, error)) (Push, error) {
	sources := overlay{u.ws.Sources, fstest.MapFS{}}
	for _, in := range c.inputs {
		sources.put(in.built)
	}
	for _, f := range c.files {
		sources.put(f.ours)
		if isSample(f.ours) { // It is still a sample because it has no source to pull from.
			if err := u.checkNoMixing(c.fresh, input{local: f.ours, built: f.ours}); err != nil {
				return Push{}, err
			}
		}
	}
	targets := slices.DeleteFunc(snapshot.Dependants(u.graph, c.fresh), func(s *dag.Step) bool { return s.URI.Kind() != dag.Data })
	if u.noBuild || len(targets) == 0 {
		return push(u.compareTables(ctx, engine.Request{Sources: sources}, c))
	}
	// The remote's newer pin of an input may be private there, and this checkout's DAG would share what is built from it.
	for _, in := range c.inputs {
		if samePin(in.local, in.built) {
			continue
		}
		if err := c.target.checkPrivacy(ctx, in.local); err != nil {
			return Push{}, err
		}
	}
	u.Log.Section(c.job.Name + ": build")
	targets = u.buildable(ctx, targets, c.inputs)

	work := u.engine.Workspace
	unlock, err := work.Lock(ctx, "trial", func() { u.Log.Note("Waiting for another job's build") })
	if err != nil {
		return Push{}, err
	}
	defer unlock()
	dir := filepath.Join(work.State, "trial")
	if err := os.RemoveAll(dir); err != nil { // A killed job may have left it.
		return Push{}, err
	}
	defer os.RemoveAll(dir)

	trial := engine.Targets(u.graph, targets...)
	trial.Sources = sources
	trial.Output = engine.Folder(dir)
	trial.Reuse = []string{u.ws.Data}
	if err := u.engine.Require(ctx, trial); err != nil {
		return Push{}, fmt.Errorf("the new data does not build, so it was not pushed\n%w", err)
	}
	pushed, err := push(u.compareTables(ctx, trial, c))
	if err == nil && pushed.followed {
		if err := u.adopt(ctx, trial); err != nil {
			u.Log.Note("Warning: data/ keeps the earlier tables until the next 'etl run': " + err.Error())
		}
	}
	return pushed, err
}

// adopt copies a trial's tables to data/.
func (u *updater) adopt(ctx context.Context, trial engine.Request) error {
	unlock, err := u.engine.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return u.engine.Require(ctx, engine.Request{
		Selection: trial.Selection,
		Options:   trial.Options,
		Sources:   trial.Sources,
		Reuse:     []string{u.engine.Data(trial.Output)},
		Quiet:     true,
	})
}

// buildable leaves out, with a note, steps that need private bytes which this machine has no way to get.
func (u *updater) buildable(ctx context.Context, targets []*dag.Step, inputs []input) []*dag.Step {
	for _, in := range inputs {
		if !in.step.URI.Private() || u.engine.Stores.Private != nil || in.built.Pin() == nil {
			continue
		}
		if _, here := u.engine.Stores.Find(ctx, in.built.Pin().Blob, true); here || ctx.Err() != nil {
			continue
		}
		blocked := u.graph.Downstream([]*dag.Step{in.step})
		targets = slices.DeleteFunc(targets, func(s *dag.Step) bool {
			if slices.Contains(blocked, s) {
				u.Log.Note(fmt.Sprintf("%s is not checked: it needs %s, and no private_store is configured", s.URI, in.step.URI))
				return true
			}
			return false
		})
	}
	return targets
}
