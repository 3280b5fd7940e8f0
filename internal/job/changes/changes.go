// Package changes finds the steps that a working tree changes against a git revision.
package changes

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/workspace"
)

// Base is a revision, and what has changed since.
type Base struct {
	Name    string // for people
	Sources fs.FS
	Graph   *dag.Graph // empty if the revision has no DAG
	// Affected holds the working tree's steps that are new or changed, and all that depends on them.
	Affected map[dag.URI]bool
}

// Since compares the working tree, committed or not, with rev. Without one it
// takes the commit where this branch left the remote's main branch, so that
// what others have pushed since does not count as undone here.
func Since(ws *workspace.Workspace, graph *dag.Graph, rev string) (*Base, error) {
	repo, err := git.Open(ws.Root)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, fmt.Errorf("%s is %w, so there is no revision to compare with; make one with 'git init && git add . && git commit'", ws.Root, git.ErrNoRepository)
	} else if err != nil {
		return nil, err
	}
	name, revision, err := resolve(repo, ws.Settings.Git, rev)
	if err != nil {
		return nil, err
	}
	base := &Base{Name: fmt.Sprintf("%s (%s)", name, revision), Sources: revision.FS(), Graph: &dag.Graph{}, Affected: map[dag.URI]bool{}}
	if _, err := fs.Stat(base.Sources, graph.Files[0]); !errors.Is(err, fs.ErrNotExist) {
		if base.Graph, err = dag.Load(base.Sources, graph.Files[0]); err != nil {
			return nil, fmt.Errorf("the DAG of %s is not valid; give another revision with --rev:\n%w", base.Name, err)
		}
	}
	files, err := repo.Changed(revision, "steps", "snapshots")
	if err != nil {
		return nil, err
	}
	for _, step := range graph.Downstream(edited(base.Graph, graph, files)) {
		base.Affected[step.URI] = true
	}
	return base, nil
}

func resolve(repo *git.Repo, settings workspace.Git, rev string) (name string, revision *git.Revision, err error) {
	if rev != "" {
		revision, err = repo.Resolve(rev)
		return rev, revision, err
	}
	if name, err = repo.MainBranch(settings.Remote, settings.Branch); err == nil {
		revision, err = repo.Resolve(name)
	}
	if err == nil {
		revision, err = repo.ForkPoint(revision)
	}
	if err != nil {
		return "", nil, fmt.Errorf("%w\nWithout a main branch, commit and then name a revision, as in --rev HEAD", err)
	}
	return name, revision, nil
}

// edited returns the steps whose own files or dependencies differ.
func edited(before, after *dag.Graph, files []string) (steps []*dag.Step) {
	stems, macros := map[string]bool{}, false
	for _, file := range files {
		macros = macros || path.Dir(file) == build.MacrosDir
		for stem := file; ; stem = strings.TrimSuffix(stem, path.Ext(stem)) {
			if stems[stem] = true; path.Ext(stem) == "" {
				break
			}
		}
	}
	for _, step := range after.Steps {
		old, source := before.Step(step.URI), step.URI.Source()
		hasCode := step.URI.Output() != ""
		if old == nil || stems[source] || hasCode && (macros || stems[path.Dir(source)+"/shared"]) ||
			!slices.EqualFunc(old.Deps, step.Deps, func(a, b *dag.Step) bool { return a.URI == b.URI }) {
			steps = append(steps, step)
		}
	}
	return steps
}
