package dag

import (
	"fmt"
	"slices"
	"strings"
)

// OneWithCode returns the one data or export step that a pattern names. Of several, one whose URI ends with it wins.
func (g *Graph) OneWithCode(pattern string) (*Step, error) {
	selection, err := g.Select(Query{Patterns: []string{pattern}, Only: true, Private: true, Export: true})
	if err != nil {
		return nil, err
	}
	steps := slices.DeleteFunc(selection.Targets, func(s *Step) bool { return s.URI.Output() == "" })
	whole := slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool { return !strings.HasSuffix(string(s.URI), pattern) })
	switch {
	case len(whole) == 1:
		return whole[0], nil
	case len(steps) == 1:
		return steps[0], nil
	case len(steps) == 0:
		return nil, fmt.Errorf("%q matches no data or export step; 'etl ls' lists them", pattern)
	}
	const shown = 10
	var names strings.Builder
	for _, s := range steps[:min(shown, len(steps))] {
		names.WriteString("\n  " + string(s.URI))
	}
	return nil, fmt.Errorf("%q matches %d steps; give one, such as:%s", pattern, len(steps), &names)
}
