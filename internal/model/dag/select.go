package dag

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/suggest"
)

// Query is a selection as the command line gives it.
type Query struct {
	Patterns   []string // unanchored regular expressions; none means every step
	Exact      bool     // Patterns are whole URIs
	Exclude    []string // regular expressions; their descendants leave too
	Only       bool     // no ancestors
	Downstream bool     // add descendants
	Private    bool
	Grapher    bool
	Export     bool
	// Among, unless nil, limits what Patterns match to these steps.
	Among map[URI]bool
}

// Selection is what a Query picks.
type Selection struct {
	Steps   []*Step // in run order
	Targets []*Step // those asked for, as opposed to their ancestors
}

// Select applies q. A pattern that matches nothing is an error, even beside others that do.
func (g *Graph) Select(q Query) (Selection, error) {
	leftOut, err := g.leftOut(q)
	if err != nil {
		return Selection{}, err
	}
	in := slices.Repeat([]bool{len(q.Patterns) == 0}, len(g.Steps))
	var errs []error
	for _, pattern := range q.Patterns {
		matches, err := g.match(pattern, q.Exact)
		if err == nil && !slices.ContainsFunc(matches, func(s *Step) bool { return leftOut[s.Index] == 0 }) {
			err = g.noMatch(pattern, matches, leftOut)
		}
		errs = append(errs, err)
		for _, s := range matches {
			in[s.Index] = true
		}
	}
	if err := errors.Join(errs...); err != nil {
		return Selection{}, err
	}
	for i, s := range g.Steps {
		if q.Among != nil && !q.Among[s.URI] {
			in[i] = false
		}
	}
	if q.Downstream {
		g.addDescendants(in)
	}
	for i := range in {
		in[i] = in[i] && leftOut[i] == 0
	}
	targets := g.marked(in)
	if !q.Only {
		g.addAncestors(in)
	}
	return Selection{g.marked(in), targets}, nil
}

// exclusions is the set of reasons for which a query leaves a step out.
type exclusions uint8

const (
	needsPrivate exclusions = 1 << iota
	needsGrapher
	needsExport
	excluded
)

func (e exclusions) remedy() string {
	var parts []string
	for i, text := range []string{"add --private", "add --grapher", "add --export", "narrow --exclude"} {
		if e&(1<<i) != 0 {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, " and ")
}

// leftOut gives the exclusions of each step, by its Index. A step inherits those of its dependencies.
func (g *Graph) leftOut(q Query) ([]exclusions, error) {
	leftOut := make([]exclusions, len(g.Steps))
	for _, pattern := range q.Exclude {
		if pattern == "" {
			continue // a trailing comma would exclude everything
		}
		matches, err := g.match(pattern, false)
		if err != nil {
			return nil, err
		}
		for _, s := range matches {
			leftOut[s.Index] = excluded
		}
	}
	for i, s := range g.Steps {
		kind := s.URI.Kind()
		switch {
		case s.URI.Private() && !q.Private:
			leftOut[i] |= needsPrivate
		case kind.Loads() && !q.Grapher:
			leftOut[i] |= needsGrapher
		case kind == Export && !q.Export:
			leftOut[i] |= needsExport
		}
		for _, dep := range s.Deps {
			leftOut[i] |= leftOut[dep.Index]
		}
	}
	return leftOut, nil
}

func (g *Graph) match(pattern string, exact bool) ([]*Step, error) {
	if exact {
		if s := g.byURI[URI(pattern)]; s != nil {
			return []*Step{s}, nil
		}
		return nil, nil
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression (%w); write .* for any text", pattern, err)
	}
	var matches []*Step
	for _, s := range g.Steps {
		if re.MatchString(string(s.URI)) {
			matches = append(matches, s)
		}
	}
	return matches, nil
}

func (g *Graph) noMatch(pattern string, matches []*Step, leftOut []exclusions) error {
	if len(matches) > 0 {
		first := matches[0]
		return fmt.Errorf("%q matches only steps that are left out, such as %s; %s", pattern, first.URI, leftOut[first.Index].remedy())
	}
	// A pattern of two parts, such as covid/latest, is compared with every two adjacent parts of each URI.
	width := strings.Count(pattern, "/") + 1
	var fragments []string
	owners := map[string][]string{}
	for _, s := range g.Steps {
		parts := strings.Split(string(s.URI), "/")
		for i := 0; i == 0 || i+width <= len(parts); i++ {
			fragment := strings.Join(parts[i:min(i+width, len(parts))], "/")
			if owners[fragment] == nil {
				fragments = append(fragments, fragment)
			}
			owners[fragment] = append(owners[fragment], string(s.URI))
		}
	}
	const shown = 5
	var near []string
	for _, fragment := range suggest.Near(pattern, fragments, shown) {
		for _, uri := range owners[fragment] {
			if len(near) < shown && !slices.Contains(near, uri) {
				near = append(near, uri)
			}
		}
	}
	if len(near) == 0 {
		return fmt.Errorf("no step matches %q; 'etl ls' lists them", pattern)
	}
	return fmt.Errorf("no step matches %q; the nearest are:\n  %s", pattern, strings.Join(near, "\n  "))
}

// SelectNamed is Select for text that names steps: by the end of their URIs if it is one, and otherwise as a pattern.
func (g *Graph) SelectNamed(text string, q Query) (Selection, error) {
	q.Patterns = []string{"(^|/)" + regexp.QuoteMeta(text) + "$"}
	if selection, err := g.Select(q); err == nil {
		return selection, nil
	}
	q.Patterns = []string{text}
	return g.Select(q)
}
