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
	hidden, err := g.hidden(q)
	if err != nil {
		return Selection{}, err
	}
	in := make([]bool, len(g.Steps))
	patterns := q.Patterns
	if len(patterns) == 0 {
		for i := range in {
			in[i] = true
		}
	}
	var errs []error
	for _, pattern := range patterns {
		matches, err := g.match(pattern, q.Exact)
		if err == nil && !slices.ContainsFunc(matches, func(s *Step) bool { return hidden[s.Index] == 0 }) {
			err = g.noMatch(pattern, matches, hidden)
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
		in[i] = in[i] && (q.Among == nil || q.Among[s.URI])
	}
	if q.Downstream {
		g.addDescendants(in)
	}
	for i := range in {
		in[i] = in[i] && hidden[i] == 0
	}
	targets := g.marked(in)
	if !q.Only {
		g.addAncestors(in)
	}
	return Selection{g.marked(in), targets}, nil
}

// veil is the set of reasons for which a step cannot be selected.
type veil uint8

const (
	needsPrivate veil = 1 << iota
	needsGrapher
	needsExport
	excluded
)

func (v veil) remedy() string {
	var parts []string
	for i, text := range []string{"add --private", "add --grapher", "add --export", "narrow --exclude"} {
		if v&(1<<i) != 0 {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, " and ")
}

func (g *Graph) hidden(q Query) ([]veil, error) {
	hidden := make([]veil, len(g.Steps))
	for _, pattern := range q.Exclude {
		if pattern == "" {
			continue // a trailing comma would exclude everything
		}
		matches, err := g.match(pattern, false)
		if err != nil {
			return nil, err
		}
		for _, s := range matches {
			hidden[s.Index] = excluded
		}
	}
	for i, s := range g.Steps {
		switch kind := s.URI.Kind(); {
		case s.URI.Private() && !q.Private:
			hidden[i] |= needsPrivate
		case kind == Grapher && !q.Grapher:
			hidden[i] |= needsGrapher
		case kind == Export && !q.Export:
			hidden[i] |= needsExport
		}
		for _, dep := range s.Deps {
			hidden[i] |= hidden[dep.Index]
		}
	}
	return hidden, nil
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

func (g *Graph) noMatch(pattern string, matches []*Step, hidden []veil) error {
	if len(matches) > 0 {
		return fmt.Errorf("%q matches only steps that are left out, such as %s; %s", pattern, matches[0].URI, hidden[matches[0].Index].remedy())
	}
	// Compare like with like: the pattern against runs of as many parts.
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
