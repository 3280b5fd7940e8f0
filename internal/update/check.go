package update

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/dag"
	"github.com/etl/etl/internal/snapshot"
)

// check builds what depends on the fresh descriptors, as it will be built once they are pushed.
func (r *run) check(ctx context.Context, job Job, fresh []*snapshot.Descriptor, files []*file, inputs []input, result *Result) error {
	sources := overlay{r.ws.Sources, map[string][]byte{}}
	for _, in := range inputs {
		sources.texts[in.built.Path] = in.built.Text
	}
	for _, f := range files {
		sources.texts[f.path()] = f.ours.Text
		if isSample(f.ours) { // it has no source to replace it from
			if err := r.mixing(fresh, input{local: f.ours, built: f.ours}); err != nil {
				return err
			}
		}
	}
	targets := slices.DeleteFunc(r.dependants(fresh), func(s *dag.Step) bool { return s.URI.Kind() != dag.Data })
	if r.NoBuild || len(targets) == 0 {
		return nil
	}
	r.Log.Section(job.Name + ": build")
	targets = r.buildable(targets, inputs)

	unlock, err := r.work.Lock(ctx, build.RunLock, func() { r.Log.Note("Waiting for another run in this workspace") })
	if err != nil {
		return err
	}
	defer unlock()
	after := *r.work
	after.Sources = sources
	summarize := r.baseline(ctx, &after, sources, files, targets)
	report, err := r.build(ctx, &after, dag.Selection{Steps: r.graph.Upstream(targets), Targets: targets})
	if err != nil {
		return err
	}
	if report.OK() {
		result.Diff = summarize()
		return nil
	}
	errs := []error{errors.New("the new data does not build, so it was not pushed")}
	for _, failed := range report.With(build.Failed) {
		errs = append(errs, fmt.Errorf("%s: %s", failed.URI, failed.Reason))
	}
	return errors.Join(errs...)
}

// buildable leaves out, with a note, steps that need private bytes which this machine has no way to get.
func (r *run) buildable(targets []*dag.Step, inputs []input) []*dag.Step {
	for _, in := range inputs {
		if !in.step.URI.Private() || r.shelf.Private != nil || in.built.Pin() == nil {
			continue
		}
		if _, here := r.shelf.Find(in.built.Pin().Blob, true); here {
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

// overlay is sources in which some files have another text.
type overlay struct {
	sources fs.FS
	texts   map[string][]byte
}

func (o overlay) Open(name string) (fs.File, error) {
	text, replaced := o.texts[name]
	if !replaced {
		return o.sources.Open(name)
	}
	info, err := fs.Stat(o.sources, name)
	if err != nil {
		return nil, err
	}
	return overlaid{info, bytes.NewReader(text)}, nil
}

// overlaid is an fs.File and its own fs.FileInfo.
type overlaid struct {
	fs.FileInfo
	*bytes.Reader
}

func (f overlaid) Stat() (fs.FileInfo, error) { return f, nil }
func (f overlaid) Close() error               { return nil }
func (f overlaid) Size() int64                { return f.Reader.Size() }

// Sys hides the file on disk, whose remembered hash is not this text's.
func (f overlaid) Sys() any { return nil }
