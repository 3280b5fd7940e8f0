package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/model/meta"
)

const forced = "forced"

func (n *node) setOutput(m *dataset.Manifest, digest string) {
	n.digest = digest
	n.result.Sample = m.Sample
	n.manifest = func() (*dataset.Manifest, error) { return m, nil }
}

func (n *node) wouldBuild(reason string) {
	n.pending = true
	n.end(Built, reason)
}

// inputs returns the manifests of n's dependencies. In a dry run, after names
// one that would be built first, and those that would are left out.
func (n *node) inputs() (inputs []*dataset.Manifest, after dag.URI, err error) {
	for _, dep := range n.deps {
		if dep.pending {
			after = cmp.Or(after, dep.step.URI)
			continue
		}
		m, err := dep.manifest()
		if err != nil {
			return nil, "", err
		}
		inputs = append(inputs, asInput(m))
	}
	return inputs, after, nil
}

func (r *run) datasetStep(ctx context.Context, n *node, share int) error {
	u := n.step.URI
	// The files are hashed again, since the run may have begun an hour ago.
	files, engine, err := r.hashSources(ctx, n)
	if err != nil {
		return err
	}
	inputs, after, err := n.inputs()
	if err != nil {
		return err
	}
	if u.Kind() == dag.Export {
		if err := r.exports.Check(n.step, inputs); err != nil {
			return err
		}
	}
	task := Task{URI: u, Private: n.step.Restricted, Force: n.force, StepFiles: files, Inputs: inputs, Share: share}
	task.Lazy = r.mayDefer(n)
	spec, err := task.LoadSpec(ctx, r.Files)
	if err != nil {
		return err
	}
	recipe := tableRecipe(task, n.step.Deps, spec, engine)
	task.Key = digest(recipe...)

	built, reason := r.reusable(ctx, n, task, recipe)
	var cached dataset.Manifest
	inCache := false
	if reason != "" && after == "" && r.Cached != nil && (r.DryRun || n.restoring) {
		cached, inCache = r.Cached(ctx, task)
	}
	switch {
	case after != "":
		n.wouldBuild(cmp.Or(reason, fmt.Sprintf("if %s changes", after)))
		return nil
	case reason == "": // The present tables will do.
	case r.DryRun && inCache:
		built = &cached
		n.end(Restored, reason)
	case r.DryRun:
		n.wouldBuild(reason)
		return nil
	case n.restoring && !inCache:
		return nil // The scheduler runs the step again, once a worker is free.
	default:
		if built, err = r.runExecutor(ctx, n, task, reason); err != nil {
			return err
		}
	}
	built.URI, built.Key, built.Recipe, built.Inputs = u, task.Key, recipe, nil
	for _, input := range inputs {
		built.Inputs = append(built.Inputs, input.URI)
	}
	return r.describe(ctx, n, built, spec, inputs)
}

// runExecutor builds or restores a step's tables.
func (r *run) runExecutor(ctx context.Context, n *node, task Task, reason string) (*dataset.Manifest, error) {
	r.started(n, reason)
	made, err := r.Executor.Run(ctx, task)
	if err != nil {
		// A later pass must not take half-written files for the step's output.
		return nil, errors.Join(err, r.Files.unstage(task.URI))
	}
	if made.Restored {
		n.end(Restored, reason)
	} else {
		n.end(Built, reason)
	}
	n.result.OneThread, made.OneThread = made.OneThread, nil
	return &made, nil
}

// reusable returns the step's present tables, or why they will not do.
func (r *run) reusable(ctx context.Context, n *node, task Task, recipe []string) (*dataset.Manifest, string) {
	old, err := dataset.LoadBare(dataset.Dir(r.Files.root(task.Lazy), n.step.URI))
	switch {
	case task.Force:
		return nil, forced
	case errors.Is(err, fs.ErrNotExist):
		return nil, "not built yet"
	case err != nil:
		return nil, "altered output " + dataset.IndexFile
	}
	before := old.Recipe
	for _, dep := range n.deps {
		if dep.pending { // It is too early to tell whether this input changes.
			before = slices.DeleteFunc(before, func(line string) bool { return concerns(line, dep.step.URI) })
		}
	}
	if reason := difference(before, recipe); reason != "" {
		return nil, reason
	}
	if task.Lazy {
		old.Deferred = true
		return old, ""
	}
	for _, file := range old.Payload() {
		if problem := r.Files.damage(ctx, old, file); problem != "" {
			return nil, problem
		}
	}
	return old, ""
}

// describe adds metadata to built tables, and publishes whatever differs from the present output.
func (r *run) describe(ctx context.Context, n *node, built *dataset.Manifest, spec *meta.Spec, inputs []*dataset.Manifest) error {
	u := n.step.URI
	if u.Kind() == dag.Export {
		// An export's tables have become plain files, so only the dataset's own fields remain.
		spec = spec.DatasetOnly()
	}
	m, err := dataset.Describe(built, spec, inputs)
	if err != nil {
		return err
	}
	isGrapher := u.Kind() == dag.Data && u.Channel() == dag.GrapherChannel
	if isGrapher {
		if err := indicator.Validate(m, spec); err != nil {
			return err
		}
	}
	docs := m.Documents()
	var outputs []dataset.File
	m.Deferred = built.Deferred
	if !m.Deferred {
		outputs = m.Payload()
	}
	for _, doc := range docs {
		if n.result.Status == "" && r.Files.damage(ctx, m, doc.File) != "" {
			n.end(Metadata, "its metadata changed")
		}
		outputs = append(outputs, doc.File)
	}
	// Tables that were left in the cache are not fetched for this.
	if isGrapher && n.result.Status != "" && !r.DryRun && !m.Deferred {
		if err := r.checkTemplates(ctx, m); err != nil {
			return errors.Join(err, r.Files.unstage(u))
		}
	}
	if n.result.Status == "" {
		n.end(Fresh, upToDate)
	} else if !r.DryRun {
		if err := r.Files.publish(ctx, m, docs); err != nil {
			return fmt.Errorf("writing %s: %w", dataset.Dir(r.Files.ws.Data, u), err)
		}
	}
	n.setOutput(m, docs[len(docs)-1].MD5)
	r.saveLastRun(n, m.Deferred, outputs)
	return nil
}

// checkTemplates fails a grapher step for a template that would otherwise first fail in the site or the warehouse.
func (r *run) checkTemplates(ctx context.Context, m *dataset.Manifest) error {
	for i := range m.Tables {
		t := &m.Tables[i]
		if r.CheckTemplates == nil || !indicator.HasVaryingTemplates(t) {
			continue
		}
		path, err := r.Files.Path(ctx, m, t.File())
		if err != nil {
			return err
		}
		if err := r.CheckTemplates(ctx, m, t, path); err != nil {
			return err
		}
	}
	return nil
}

// loadStep brings the warehouse up to date with a dataset.
func (r *run) loadStep(ctx context.Context, n *node, share int) error {
	inputs, after, err := n.inputs()
	if err != nil {
		return err
	}
	if after != "" {
		n.wouldBuild(fmt.Sprintf("if %s changes", after))
		return nil
	}
	task := Task{URI: n.step.URI, Key: n.deps[0].digest, Private: n.step.Restricted, Force: n.force, Inputs: inputs, Share: share}
	// A later stage can restrict a dataset without changing it, and its tables must say so.
	if task.URI.Kind() == dag.Warehouse && r.exports.Withholds(n.step.Deps[0]) {
		inputs[0].Meta.NonRedistributable = new(true)
		task.Key = digest(task.Key, "withheld")
	}
	n.setOutput(&dataset.Manifest{URI: task.URI, Sample: inputs[0].Sample, Private: task.Private}, "")
	reason := forced
	if !n.force {
		if reason, err = r.Stale(ctx, task); err != nil {
			return err
		}
	}
	if reason == "" {
		n.end(Fresh, upToDate)
		return nil
	}
	if !r.DryRun {
		r.started(n, reason)
		if _, err := r.Warehouse.Run(ctx, task); err != nil {
			return err
		}
	}
	n.end(Built, reason)
	return nil
}
