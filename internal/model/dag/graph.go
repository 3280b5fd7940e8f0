// Package dag loads the graph of steps, in owid/etl's grammar, and selects from it.
package dag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dominikbraun/graph"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Step is a node of the graph.
type Step struct {
	URI        URI
	Deps       []*Step // in the order written
	Dependants []*Step
	// File and Line give the declaration or, for a step that needs none, its first use.
	File string
	Line int
	// Index is the step's place in Graph.Steps.
	Index int
	// Restricted means private, or built from something that is.
	Restricted bool

	declared bool
	depLines []int
}

// Declared reports whether the DAG declares the step, and does not just depend on it.
func (s *Step) Declared() bool { return s.declared }

// LineOf is the line of File that lists a dependency.
func (s *Step) LineOf(dep *Step) int {
	if i := slices.Index(s.Deps, dep); i >= 0 && i < len(s.depLines) {
		return s.depLines[i]
	}
	return s.Line
}

// Graph is a whole DAG.
type Graph struct {
	Steps []*Step  // each after its dependencies
	Files []string // the YAML files, root first
	byURI map[URI]*Step
}

// Step returns the step of that URI, or nil.
func (g *Graph) Step(u URI) *Step { return g.byURI[u] }

// order sorts Steps depth first, which keeps each chain together. The graph
// library's own sorts are quadratic.
func (g *Graph) order() error {
	// Until a step has its place, Index says how far the search has got with it.
	const unseen, open = -1, -2
	for _, s := range g.Steps {
		s.Index = unseen
	}
	ordered := make([]*Step, 0, len(g.Steps))
	var visit func(s *Step) error
	visit = func(s *Step) error {
		s.Index = open
		s.Restricted = s.URI.Private()
		for _, dep := range s.Deps {
			switch dep.Index {
			case open:
				return g.cycle(s, dep)
			case unseen:
				if err := visit(dep); err != nil {
					return err
				}
			}
			s.Restricted = s.Restricted || dep.Restricted
			dep.Dependants = append(dep.Dependants, s)
		}
		s.Index = len(ordered)
		ordered = append(ordered, s)
		return nil
	}
	for _, s := range g.Steps {
		if s.Index == unseen {
			if err := visit(s); err != nil {
				return err
			}
		}
	}
	g.Steps = ordered
	return nil
}

// cycle reports the shortest cycle through the edge from s to dep.
func (g *Graph) cycle(s, dep *Step) error {
	whole := graph.New(graph.StringHash, graph.Directed())
	for _, step := range g.Steps {
		_ = whole.AddVertex(string(step.URI)) // It fails only for a duplicate.
	}
	for _, step := range g.Steps {
		for _, d := range step.Deps {
			_ = whole.AddEdge(string(step.URI), string(d.URI)) // It fails only for a duplicate.
		}
	}
	back, err := graph.ShortestPath(whole, string(dep.URI), string(s.URI))
	if err != nil {
		return fmt.Errorf("tracing a cycle through %s: %w", s.URI, err)
	}
	return yamlfile.Errorf(dep.File, dep.Line,
		"these steps depend on each other in a cycle; remove one of the dependencies:\n  %s\n  -> %s",
		strings.Join(back, "\n  -> "), dep.URI)
}

// Downstream returns the given steps and all that depend on them, in run order.
func (g *Graph) Downstream(steps []*Step) []*Step { return g.grow(steps, g.addDescendants) }

// Upstream returns the given steps and all that they depend on, in run order.
func (g *Graph) Upstream(steps []*Step) []*Step { return g.grow(steps, g.addAncestors) }

func (g *Graph) grow(steps []*Step, add func(in []bool)) []*Step {
	in := make([]bool, len(g.Steps))
	for _, s := range steps {
		in[s.Index] = true
	}
	add(in)
	return g.marked(in)
}

func (g *Graph) marked(in []bool) []*Step {
	var steps []*Step
	for i, s := range g.Steps {
		if in[i] {
			steps = append(steps, s)
		}
	}
	return steps
}

func (g *Graph) addDescendants(in []bool) {
	for i, s := range g.Steps {
		for _, dep := range s.Deps {
			in[i] = in[i] || in[dep.Index]
		}
	}
}

func (g *Graph) addAncestors(in []bool) {
	for i, s := range slices.Backward(g.Steps) {
		for _, dep := range s.Deps {
			in[dep.Index] = in[dep.Index] || in[i]
		}
	}
}
