package diff

import (
	"io/fs"
	"slices"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
)

// policy is what a workspace says of its datasets: their limits and waivers, and which may be quoted.
// The nil policy, for folders outside a workspace, has the defaults.
type policy struct {
	graph       *dag.Graph
	sources     fs.FS
	specs       map[dag.URI]*meta.Spec
	restricted  []access.Steps
	withholdAll bool
}

func newPolicy(graph *dag.Graph, sources fs.FS) *policy {
	p := &policy{graph: graph, sources: sources, specs: map[dag.URI]*meta.Spec{}}
	p.restrict(graph, sources)
	return p
}

// restrict adds what one version of the workspace keeps private or withholds.
func (p *policy) restrict(graph *dag.Graph, sources fs.FS) {
	outputs := access.Unbuilt(graph.Steps)
	p.restricted = append(p.restricted, access.PrivateSteps(outputs), access.WithheldSteps(sources, outputs))
}

func (p *policy) withholds(u dag.URI) bool {
	if p == nil {
		return false
	}
	return p.withholdAll || slices.ContainsFunc(p.restricted, func(steps access.Steps) bool { return steps.Has(u) })
}

func (p *policy) spec(u dag.URI) *meta.Spec {
	if p.specs[u] == nil {
		p.specs[u] = loadSpec(p.sources, u)
	}
	return p.specs[u]
}

// loadSpec reads a step's .meta.yml, or the gate of a snapshot's descriptor.
// A file that is missing or broken waives nothing, and the build reports a broken one.
func loadSpec(sources fs.FS, u dag.URI) *meta.Spec {
	if u.Kind() == dag.Snapshot {
		if d, err := snapshot.Load(sources, u.Source()); err == nil {
			return &meta.Spec{Gate: d.Gate}
		}
		return &meta.Spec{}
	}
	if spec, err := meta.LoadPolicy(sources, u); err == nil {
		return spec
	}
	return &meta.Spec{}
}

// limits joins a step's own gate with those of its earlier and later stages, which hold the same numbers.
func (p *policy) limits(u dag.URI) meta.Gate {
	if p == nil {
		return meta.Gate{}
	}
	limits := p.spec(u).Gate
	own := p.steps(u)
	for _, step := range slices.Concat(p.graph.Downstream(own), p.graph.Upstream(own)) {
		if step.URI.Namespace() == u.Namespace() {
			limits = limits.Or(p.spec(step.URI).Gate)
		}
	}
	return limits
}

// steps returns u's step, if it has one. Steps are matched by path, because a descriptor need not say that it is private.
func (p *policy) steps(u dag.URI) []*dag.Step {
	if step := p.graph.Step(u); step != nil {
		return []*dag.Step{step}
	}
	return slices.DeleteFunc(slices.Clone(p.graph.Steps), func(s *dag.Step) bool { return s.URI.Source() != u.Source() })
}

// feeds reports whether later is built from earlier.
func (p *policy) feeds(earlier, later dag.URI) bool {
	if p == nil || earlier == later {
		return false
	}
	isEarlier := func(s *dag.Step) bool { return s.URI.Source() == earlier.Source() }
	return slices.ContainsFunc(p.graph.Upstream(p.steps(later)), isEarlier)
}
