// Package changes finds the steps that a working tree changes against a git revision.
package changes

import (
	"errors"
	"fmt"
	"io/fs"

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
		const remedy = "make one with 'git init && git add . && git commit'"
		return nil, fmt.Errorf("%s is %w, so there is no revision to compare with; %s", ws.Root, git.ErrNoRepository, remedy)
	} else if err != nil {
		return nil, err
	}
	name, revision, err := resolve(repo, ws.Settings.Git, rev)
	if err != nil {
		return nil, err
	}
	base := &Base{Name: fmt.Sprintf("%s (%s)", name, revision), Sources: revision.FS(), Graph: &dag.Graph{}}
	if _, err := fs.Stat(base.Sources, graph.Files[0]); !errors.Is(err, fs.ErrNotExist) {
		if base.Graph, err = dag.Load(base.Sources, graph.Files[0]); err != nil {
			return nil, fmt.Errorf("the DAG of %s is not valid; give another revision with --rev:\n%w", base.Name, err)
		}
	}
	folders := []string{"steps", "snapshots"}
	if workspace.IsOwid(ws.Sources) {
		folders = append(folders, build.OwidFolders()...)
	}
	paths, err := repo.Changed(revision, folders...)
	if err != nil {
		return nil, err
	}
	base.Affected, err = newComparison(ws, base.Sources, paths).affected(base.Graph, graph)
	return base, err
}

func resolve(repo *git.Repo, main workspace.Git, rev string) (name string, revision *git.Revision, err error) {
	if rev != "" {
		revision, err = repo.AsOf(rev, main.Remote, main.Branch)
		return rev, revision, err
	}
	branch, err := repo.MainBranch(main.Remote, main.Branch)
	if err == nil {
		revision, err = repo.ForkPoint(branch.Tip)
	}
	if err != nil {
		return "", nil, fmt.Errorf("%w\nWithout a main branch, commit and then name a revision, as in --rev HEAD", err)
	}
	return branch.Name, revision, nil
}
