package dag

import (
	"fmt"
	"slices"
	"strings"
)

// OneWithCode returns the one data or export step that a pattern names. It matches as SelectNamed does.
func (g *Graph) OneWithCode(pattern string) (*Step, error) {
	selection, err := g.SelectNamed(pattern, Query{Only: true, Private: true, Export: true})
	if err != nil {
		return nil, err
	}
	steps := slices.DeleteFunc(selection.Targets, func(s *Step) bool { return s.URI.Output() == "" })
	switch len(steps) {
	case 1:
		return steps[0], nil
	case 0:
		return nil, fmt.Errorf("%q matches no data or export step; 'etl ls' lists them", pattern)
	}
	const shown = 10
	var names strings.Builder
	for _, s := range steps[:min(shown, len(steps))] {
		names.WriteString("\n  " + string(s.URI))
	}
	return nil, fmt.Errorf("%q matches %d steps; give one, such as:%s", pattern, len(steps), &names)
}
