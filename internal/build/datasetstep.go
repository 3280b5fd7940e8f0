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

func (n *node) conclude(status Status, reason string) {
	n.result.Status, n.result.Reason = status, reason
}

func (n *node) become(m *dataset.Manifest, digest string) {
	n.digest, n.result.Sample = digest, m.Sample
	n.manifest = func() (*dataset.Manifest, error) { return m, nil }
}

func (n *node) wouldBuild(reason string) {
	n.pending = true
	n.conclude(Built, reason)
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
	// The files are hashed again, since the survey may be an hour old.
	files, err := r.finder.Find(u)
	if err != nil {
		return err
	}
	engine, err := r.engine(ctx, files.Language())
	if err != nil {
		return err
	}
	n.sources = sourcesDigest(files, engine)
	inputs, after, err := n.inputs()
	if err != nil {
		return err
	}
	if u.Kind() == dag.Export {
		if err := r.exports.Check(n.step, inputs); err != nil {
			return err
		}
	}
	task := Task{URI: u, Private: n.step.Restricted, Force: r.Force && !n.late.active, StepFiles: files, Inputs: inputs, Share: share}
	task.Lazy = r.lazy(n)
	spec, err := task.LoadSpec(ctx, r.Files)
	if err != nil {
		return err
	}
	recipe := tableRecipe(task, n.step.Deps, spec, engine)
	task.Key = digest(recipe...)

	built, reason := r.reusable(n, task, recipe)
	if reason != "" && (n.restoring || r.DryRun && after == "" && r.Cached != nil) {
		if found, ok := r.Cached(ctx, task); ok && r.DryRun {
			n.conclude(Restored, reason)
			built, reason = &found, ""
		} else if !ok && n.restoring {
			return nil
		}
	}
	switch {
	case r.DryRun && (reason != "" || after != ""):
		n.wouldBuild(cmp.Or(reason, fmt.Sprintf("if %s changes", after)))
		return nil
	case reason != "":
		r.started(n, reason)
		executor := r.Script
		if files.Language() == SQL {
			executor = r.SQL
		}
		made, err := executor.Run(ctx, task)
		if err != nil {
			return err
		}
		if n.conclude(Built, reason); made.Restored {
			n.conclude(Restored, reason)
		}
		built = &made
	}
	built.URI, built.Key, built.Recipe, built.Inputs = u, task.Key, recipe, nil
	for _, input := range inputs {
		built.Inputs = append(built.Inputs, input.URI)
	}
	return r.describe(ctx, n, built, spec, inputs)
}

// reusable returns the step's present tables, or why they will not do.
func (r *run) reusable(n *node, task Task, recipe []string) (*dataset.Manifest, string) {
	old, err := dataset.LoadBare(dataset.Dir(r.Files.root(task.Lazy), n.step.URI))
	switch {
	case task.Force:
		return nil, forced
	case n.late.active:
		return nil, "another step reads its tables"
	case errors.Is(err, fs.ErrNotExist):
		return nil, "not built yet"
	case err != nil:
		return nil, "altered output " + dataset.IndexFile
	}
	before := old.Recipe
	for _, dep := range n.deps {
		if dep.pending { // too early to tell
			before = slices.DeleteFunc(before, func(line string) bool { return concerns(line, dep.step.URI) })
		}
	}
	if reason := difference(before, recipe); reason != "" {
		return nil, reason
	}
	if old.Deferred = task.Lazy; old.Deferred && task.Private {
		return nil, "it is private now"
	} else if old.Deferred {
		return old, ""
	}
	for _, file := range old.Payload() {
		if problem := r.Files.damage(old, file); problem != "" {
			return nil, problem
		}
	}
	return old, ""
}

// describe adds metadata to built tables, and publishes whatever differs from the present output.
func (r *run) describe(ctx context.Context, n *node, built *dataset.Manifest, spec *meta.Spec, inputs []*dataset.Manifest) error {
	u := n.step.URI
	if u.Kind() == dag.Export {
		// Its tables left as files, so only the dataset's own fields remain.
		spec = &meta.Spec{File: spec.File, Dataset: spec.Dataset}
	}
	m, err := dataset.Describe(built, spec, inputs)
	if err != nil {
		return err
	}
	if u.Kind() == dag.Data && u.Channel() == dag.GrapherChannel {
		if err := indicator.Validate(m, spec); err != nil {
			return err
		}
	}
	docs := m.Documents()
	var outputs []dataset.File
	if m.Deferred = built.Deferred; !m.Deferred {
		outputs = m.Payload()
	}
	for _, doc := range docs {
		if n.result.Status == "" && r.Files.damage(m, doc.File) != "" {
			n.conclude(Metadata, "its metadata changed")
		}
		outputs = append(outputs, doc.File)
	}
	if n.result.Status == "" {
		n.conclude(Fresh, upToDate)
	} else if !r.DryRun {
		if err := r.Files.publish(ctx, m, docs); err != nil {
			return fmt.Errorf("writing %s: %w", dataset.Dir(r.Files.ws.Data, u), err)
		}
	}
	n.become(m, docs[len(docs)-1].MD5)
	if !r.DryRun {
		r.remember(n, m.Deferred, outputs)
	}
	return nil
}

func (r *run) grapherStep(ctx context.Context, n *node) error {
	inputs, after, err := n.inputs()
	if err != nil {
		return err
	}
	if after != "" {
		n.wouldBuild(fmt.Sprintf("if %s changes", after))
		return nil
	}
	task := Task{URI: n.step.URI, Key: n.deps[0].digest, Private: n.step.Restricted, Force: r.Force, Inputs: inputs, Share: r.Workers}
	n.become(&dataset.Manifest{URI: task.URI, Sample: inputs[0].Sample, Private: task.Private}, "")
	reason := forced
	if !r.Force {
		if reason, err = r.Warehouse.Stale(ctx, task); err != nil {
			return err
		}
	}
	if reason == "" {
		n.conclude(Fresh, upToDate)
		return nil
	}
	if !r.DryRun {
		r.started(n, reason)
		if _, err := r.Warehouse.Run(ctx, task); err != nil {
			return err
		}
	}
	n.conclude(Built, reason)
	return nil
}
