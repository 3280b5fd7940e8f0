// Package harmonize helps an author map the country names that a step does not know.
package harmonize

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/usage"
)

// Step finds the one step that pattern names and that calls harmonize.
func Step(sources fs.FS, graph *dag.Graph, pattern string) (*dag.Step, error) {
	selection, err := graph.SelectNamed(pattern, dag.Query{Private: true, Export: true})
	if err != nil {
		return nil, err
	}
	steps := slices.DeleteFunc(selection.Targets, func(s *dag.Step) bool { return s.URI.Output() == "" })
	if len(steps) > 1 { // a step that is named alone may call it through a macro
		steps = slices.DeleteFunc(steps, func(s *dag.Step) bool {
			sql, _ := fs.ReadFile(sources, s.URI.Source()+".sql") // a script calls nothing
			sql, _, _ = textfile.Decode("", sql)
			return !slices.ContainsFunc(sqltext.Tokenize(string(sql), 1), func(t sqltext.Token) bool { return t.Is("harmonize") })
		})
	}
	switch len(steps) {
	case 0:
		return nil, fmt.Errorf("no step that matches %q calls harmonize; write harmonize(column) in its SQL", pattern)
	case 1:
		return steps[0], nil
	}
	return nil, fmt.Errorf("%d steps that call harmonize match %q, such as %s and %s; name one in full",
		len(steps), pattern, steps[0].URI, steps[1].URI)
}

// Unknown runs the step that pattern names, whose own SQL is what finds the names that it does not know.
// They are nil if there are none. The run lock is held only for this, since an author may take their time to answer.
func Unknown(ctx context.Context, eng *engine.Engine, dagFile, pattern string) (dag.URI, *regions.UnknownNames, error) {
	graph, unlock, err := eng.LockGraph(ctx, dagFile)
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	step, err := Step(eng.Workspace.Sources, graph, pattern)
	if err != nil {
		return "", nil, usage.Mark(err)
	}
	request := engine.Targets(graph, step)
	request.Quiet = true
	report, err := eng.Build(ctx, request)
	if err != nil {
		return "", nil, err
	}
	for _, result := range report.Steps {
		var unknown *regions.UnknownNames
		if result.URI == step.URI && errors.As(result.Err, &unknown) {
			return step.URI, unknown, nil
		}
	}
	return step.URI, nil, report.Err()
}

// Proposal is an unknown name and what it may mean, the likeliest first.
type Proposal struct {
	Name        string       `json:"name"`
	Suggestions []Suggestion `json:"suggestions"`
}

// Suggestion is a region and how much it resembles a name, from 0 to 1.
type Suggestion struct {
	Name  string  `json:"name"`
	Score float64 `json:"score"`
}

// Propose ranks the regions for each name. Unknown may be nil.
func Propose(ctx context.Context, unknown *regions.UnknownNames) ([]Proposal, error) {
	if unknown == nil {
		return []Proposal{}, nil
	}
	proposals := make([]Proposal, len(unknown.Names))
	work := activity.Begin(ctx, "looking for similar names", len(proposals))
	defer work.End()
	err := parallel.For(ctx, parallel.Cores(), len(proposals), func(_ context.Context, i int) error {
		proposals[i] = propose(unknown.Atlas, unknown.Names[i])
		work.Add(1)
		return nil
	})
	return proposals, err
}

func propose(atlas *regions.Atlas, name string) Proposal {
	const shown = 5
	p := Proposal{name, []Suggestion{}}
	for _, m := range atlas.Suggest(name, shown) {
		p.Suggestions = append(p.Suggestions, Suggestion{m.Name, math.Round(100*m.Score) / 100})
	}
	return p
}

// Decision maps a raw name to Name or, if that is empty, drops its rows.
type Decision struct{ Raw, Name string }

// resolve reads a name that someone typed. Only a leading = makes one that the atlas lacks.
func resolve(atlas *regions.Atlas, typed string) (string, error) {
	if own, forced := strings.CutPrefix(typed, "="); forced && strings.TrimSpace(own) != "" {
		return strings.TrimSpace(own), nil
	}
	if name, known := atlas.Lookup(typed); known {
		return name, nil
	}
	hint := ""
	if near := atlas.Suggest(typed, 1); len(near) > 0 {
		hint = " (did you mean " + near[0].Name + "?)"
	}
	return "", fmt.Errorf("%q is no region%s; to use it anyway, put = before it", typed, hint)
}

// Decide reads decisions from a command line: each of mappings is RAW=NAME.
func Decide(unknown *regions.UnknownNames, mappings, exclusions []string) (decisions []Decision, err error) {
	for _, mapping := range mappings {
		raw, typed, found := strings.Cut(mapping, "=")
		if !found {
			return nil, fmt.Errorf("--map %q has no =; write it as 'raw name=standard name'", mapping)
		}
		name, err := resolve(unknown.Atlas, typed)
		if err != nil {
			return nil, err
		}
		decisions = append(decisions, Decision{raw, name})
	}
	for _, raw := range exclusions {
		decisions = append(decisions, Decision{Raw: raw})
	}
	for i, d := range decisions {
		if !slices.Contains(unknown.Names, d.Raw) {
			return nil, fmt.Errorf("%q is not among the step's unknown names; --json lists them", d.Raw)
		}
		if slices.ContainsFunc(decisions[:i], func(other Decision) bool { return other.Raw == d.Raw }) {
			return nil, fmt.Errorf("%q is given twice; keep one", d.Raw)
		}
	}
	return decisions, nil
}
