package diff

import (
	"fmt"
	"slices"

	"github.com/etl/etl/internal/job/changes"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/workspace"
)

func datasets(steps []*dag.Step) []*dag.Step {
	return slices.DeleteFunc(steps, func(s *dag.Step) bool { return s.URI.Kind() != dag.Data })
}

// Targets picks the datasets that match q and may differ from base: those it affects, then those that left the DAG.
func Targets(graph *dag.Graph, base *changes.Base, q dag.Query) ([]*dag.Step, error) {
	left := q
	left.Among = map[dag.URI]bool{}
	versions := graph.Versions()
	for _, step := range base.Graph.Steps {
		// A step that gave way to a new version is compared with that version, and does not count as removed.
		replacesIt := func(s *dag.Step) bool {
			return base.Graph.Step(s.URI) == nil && dag.CompareVersions(s.URI.Version(), step.URI.Version()) >= 0
		}
		left.Among[step.URI] = graph.Step(step.URI) == nil && !slices.ContainsFunc(versions[step.URI.Family()], replacesIt)
	}
	gone, _ := base.Graph.Select(left) // a pattern need not match on both sides
	gone.Targets = slices.DeleteFunc(gone.Targets, func(s *dag.Step) bool { return !left.Among[s.URI] })

	all, err := graph.Select(q)
	if err != nil && len(gone.Targets) == 0 {
		return nil, err
	}
	if len(q.Patterns) > 0 && len(datasets(slices.Concat(all.Targets, gone.Targets))) == 0 {
		return nil, fmt.Errorf("%q matches no data:// step; for what is built from it, add --downstream", q.Patterns[0])
	}
	affected := slices.DeleteFunc(all.Targets, func(s *dag.Step) bool { return !base.Affected[s.URI] })
	return datasets(append(affected, gone.Targets...)), nil
}

// Resolve pairs what two arguments name, each a dataset's folder or steps, and returns the steps to build first.
func Resolve(ws *workspace.Workspace, graph *dag.Graph, args [2]string, private bool) (pairs []Pair, steps []*dag.Step, err error) {
	var sides [2][]*dag.Step
	folders := map[*dag.Step]string{}
	for i, arg := range args {
		if m, err := dataset.LoadBare(arg); err == nil {
			sides[i] = []*dag.Step{{URI: m.URI}}
			folders[sides[i][0]] = arg
		} else if sides[i], err = named(graph, arg, private); err != nil {
			return nil, nil, err
		}
	}
	matches, err := match(sides[0], sides[1])
	folder := func(step *dag.Step) string {
		if folders[step] != "" {
			return folders[step]
		}
		steps = append(steps, step)
		return dataset.Dir(ws.Data, step.URI)
	}
	for _, m := range matches {
		pairs = append(pairs, Pair{folder(m[0]), folder(m[1])})
	}
	return pairs, steps, err
}

// named returns the datasets that text names: by the end of their URIs if it is one, else as a pattern.
func named(graph *dag.Graph, text string, private bool) ([]*dag.Step, error) {
	selection, err := graph.SelectNamed(text, dag.Query{Private: private})
	steps := datasets(selection.Targets)
	if err == nil && len(steps) == 0 {
		err = fmt.Errorf("%q matches no data:// step", text)
	}
	return steps, err
}

// match pairs two lists of datasets: one with one, or else channel by channel.
func match(before, after []*dag.Step) (pairs [][2]*dag.Step, err error) {
	if len(before) == 1 && len(after) == 1 {
		return [][2]*dag.Step{{before[0], after[0]}}, nil
	}
	for _, a := range before {
		for _, b := range after {
			if a.URI.Channel() != b.URI.Channel() {
				continue
			}
			if i := slices.IndexFunc(pairs, func(p [2]*dag.Step) bool { return p[0].URI.Channel() == a.URI.Channel() }); i >= 0 {
				return nil, fmt.Errorf("that could mean %s against %s, or %s against %s; name each dataset in full",
					pairs[i][0].URI, pairs[i][1].URI, a.URI, b.URI)
			}
			pairs = append(pairs, [2]*dag.Step{a, b})
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("those datasets share no channel; name each in full, like %s", before[0].URI.Path())
	}
	return pairs, nil
}
