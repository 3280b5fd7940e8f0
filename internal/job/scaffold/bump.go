package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// bump copies steps to a new version.
type bump struct {
	*Plan
	ws       *workspace.Workspace
	graph    *dag.Graph
	finder   *build.Finder
	version  string
	versions map[string][]*dag.Step
	copied   map[*dag.Step]bool
	origins  map[string]string // the file that each new file is a copy of
}

// Bump plans copies of the steps that match patterns at a new version; of several
// versions that match, the newest. With usages, steps that depend on them follow:
// dated ones are copied too, and latest ones are rewired where they stand.
func Bump(ws *workspace.Workspace, graph *dag.Graph, patterns []string, version string, usages bool) (*Plan, error) {
	if _, err := dag.ParseURI("data://a/b/" + version + "/c"); err != nil {
		return nil, usage.Errorf("%q cannot be a version; give a date such as 2027-01-31, or a year", version)
	}
	matched, err := newestMatches(graph, patterns)
	if err != nil {
		return nil, err
	}
	b := &bump{
		Plan: &Plan{root: ws.Root}, ws: ws, graph: graph, finder: build.NewFinder(ws, nil),
		version: version, versions: graph.Versions(), copied: map[*dag.Step]bool{}, origins: map[string]string{},
	}
	copies, rewired, left := b.choose(matched, usages)
	if err := b.copyAll(copies); err != nil {
		return nil, err
	}
	for _, step := range rewired {
		if err := b.rewire(step); err != nil {
			return nil, err
		}
	}
	if left > 0 {
		b.note("Steps that still use the old version: %d. --include-usages moves them too.", left)
	}
	if err := b.verifyDependencies(rewired); err != nil {
		return nil, err
	}
	if err := b.vacant(); err != nil {
		return nil, err
	}
	return b.Plan, b.verifyFiles(copies)
}

// newestMatches returns the newest dated step that matches in each family.
func newestMatches(graph *dag.Graph, patterns []string) (map[string]*dag.Step, error) {
	selection, err := graph.Select(dag.Query{Patterns: patterns, Private: true, Export: true})
	if err != nil {
		return nil, usage.Mark(err)
	}
	matched := map[string]*dag.Step{}
	for _, step := range selection.Targets {
		u := step.URI
		if u.Source() == "" || u.Version() == dag.Latest {
			continue
		}
		if other := matched[u.Family()]; other == nil || other.URI.Version() < u.Version() {
			matched[u.Family()] = step
		}
	}
	if len(matched) == 0 {
		return nil, usage.Errorf("only latest versions match, and they are updated in place; run 'etl snapshot %s'",
			strings.Join(patterns, " "))
	}
	return matched, nil
}

// choose returns the steps to copy and those to rewire, and counts those that are left on the old version.
func (b *bump) choose(matched map[string]*dag.Step, usages bool) (copies, rewired []*dag.Step, left int) {
	for _, step := range b.graph.Steps {
		u := step.URI
		if u.Kind() == dag.Warehouse && b.copied[step.Deps[0]] {
			b.note("The warehouse keeps the old version until you change %s in %s.", u, step.File)
		}
		if u.Source() == "" {
			continue
		}
		usesACopiedStep := slices.ContainsFunc(step.Deps, func(dep *dag.Step) bool { return b.copied[dep] })
		current := u.Version() == dag.Latest || matched[u.Family()] == nil && step.Newest(b.versions) == step
		follows := u.Output() != "" && usesACopiedStep && current
		switch {
		case follows && !usages:
			left++
		case follows && (u.Version() == dag.Latest || u.Version() == b.version):
			rewired = append(rewired, step)
		case follows || matched[u.Family()] == step:
			b.copied[step] = true
			copies = append(copies, step)
		}
	}
	return copies, rewired, left
}

// copyAll copies steps, and declares each copy in the file that declares its original.
func (b *bump) copyAll(steps []*dag.Step) (err error) {
	declared := map[string][]*dag.Step{}
	for _, step := range steps {
		if err := b.copyFiles(step); err != nil {
			return err
		}
		if step.URI.Kind() != dag.Snapshot {
			declared[step.File] = append(declared[step.File], step)
		}
	}
	for _, file := range b.graph.Files {
		if declared[file] != nil && err == nil {
			err = b.editDAG(file, func(f dagFile) { f.add("steps", "\n"+b.entries(f, declared[file])) })
		}
	}
	return err
}

// entries declares the copies of steps.
func (b *bump) entries(f dagFile, steps []*dag.Step) (text string) {
	for _, step := range steps {
		text += f.entry(step, b.moved(step), func(dep *dag.Step) dag.URI {
			to := b.depOfCopy(step, dep)
			if to != dep.URI && !b.copied[dep] {
				b.note("%s depends on %s, the newest version, in place of %s.", b.moved(step), to, dep.URI.Version())
			}
			return to
		})
	}
	return text
}

// moved returns the URI of a step's copy, or its own if it is not copied.
func (b *bump) moved(step *dag.Step) dag.URI {
	if b.copied[step] {
		return step.URI.WithVersion(b.version)
	}
	return step.URI
}

// depOfCopy is what the copy of step depends on in place of dep.
func (b *bump) depOfCopy(step, dep *dag.Step) dag.URI {
	// A step that names several versions of another, or its own earlier one, means exactly those.
	otherVersion := func(s *dag.Step) bool { return s != dep && s.URI.Family() == dep.URI.Family() }
	if b.copied[dep] || dep.URI.Source() == "" || otherVersion(step) || slices.ContainsFunc(step.Deps, otherVersion) {
		return b.moved(dep)
	}
	return b.moved(dep.Newest(b.versions))
}

// rewire makes a step depend on the copies, where it stands.
func (b *bump) rewire(step *dag.Step) error {
	for _, dep := range step.Deps {
		if !b.copied[dep] {
			continue
		}
		if err := b.editDAG(step.File, func(f dagFile) { f.rewire(step.URI, dep.URI, b.moved(dep)) }); err != nil {
			return err
		}
		b.note("%s now depends on %s.", step.URI, b.moved(dep))
	}
	return b.rewireFiles(step)
}

// verifyDependencies loads the DAG as it would be, and makes sure that every step has just the dependencies
// that were meant. The DAG is edited as text, and through a YAML anchor one line can serve several steps.
func (b *bump) verifyDependencies(rewired []*dag.Step) error {
	planned, err := dag.Load(b, b.graph.Files[0])
	if err != nil {
		return badLayout(err)
	}
	has := func(u dag.URI, deps []*dag.Step, meant func(dep *dag.Step) dag.URI) bool {
		step := planned.Step(u)
		return step != nil && slices.EqualFunc(step.Deps, deps, func(got, old *dag.Step) bool { return got.URI == meant(old) })
	}
	for _, step := range b.graph.Steps {
		if step.URI.Output() == "" {
			continue
		}
		meant := func(dep *dag.Step) dag.URI { return dep.URI }
		if slices.Contains(rewired, step) {
			meant = b.moved
		}
		if !has(step.URI, step.Deps, meant) {
			return usage.Mark(yamlfile.Errorf(step.File, step.Line, "%s would get the wrong dependencies, so nothing was written; "+
				"write them out one to a line, sharing no YAML anchor (&name) or alias (*name) with another step", step.URI))
		}
		if b.copied[step] && !has(b.moved(step), step.Deps, func(dep *dag.Step) dag.URI { return b.depOfCopy(step, dep) }) {
			return badLayout(fmt.Errorf("it would lack %s", b.moved(step)))
		}
	}
	return nil
}
