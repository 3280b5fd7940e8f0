package changes

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
)

// comparison tells whether a step's files differ between a revision and the working tree.
// The finder says which files those are, and git's list of changed paths saves reading most of them.
type comparison struct {
	old, now           *workspace.Workspace
	oldFiles, nowFiles *build.Finder
	links              *workspace.Links
	changed            map[string]bool // the paths that git lists
	touched            map[string]bool // the folders that hold them
	differs            map[string]bool // the answers of fileDiffers so far
}

func newComparison(ws *workspace.Workspace, revision fs.FS, paths []string) *comparison {
	old := ws.WithSources(revision)
	c := &comparison{
		old: old, oldFiles: build.NewFinder(old, nil),
		now: ws, nowFiles: build.NewFinder(ws, nil), links: ws.Links(),
		changed: map[string]bool{}, touched: map[string]bool{}, differs: map[string]bool{},
	}
	for _, name := range paths {
		c.changed[path.Clean(name)] = true
		c.touched[path.Dir(name)] = true
	}
	return c
}

// affected returns the steps of after that are new or differ from before's, and all that depends on them.
func (c *comparison) affected(before, after *dag.Graph) (map[dag.URI]bool, error) {
	sameURI := func(a, b *dag.Step) bool { return a.URI == b.URI }
	affected := map[dag.URI]bool{}
	for _, step := range after.Steps {
		old := before.Step(step.URI)
		differs := old == nil || !slices.EqualFunc(old.Deps, step.Deps, sameURI) ||
			slices.ContainsFunc(step.Deps, func(dep *dag.Step) bool { return affected[dep.URI] })
		if !differs && step.URI.Source() != "" {
			var err error
			if differs, err = c.filesDiffer(step.URI); err != nil {
				return nil, err
			}
		}
		if differs {
			affected[step.URI] = true
		}
	}
	return affected, nil
}

func (c *comparison) filesDiffer(u dag.URI) (bool, error) {
	now, err := c.nowFiles.List(u)
	if err != nil {
		return false, err
	}
	otherLocks := now.Interpreter != "" && !slices.Equal(c.old.Settings.LockFiles, c.now.Settings.LockFiles)
	if otherLocks || slices.ContainsFunc(now.All(), c.fileDiffers) {
		return true, nil
	}
	// What remains is a file that is gone, or another interpreter. Listing the
	// revision's folder is slow, so it is done only where either is possible.
	sameInterpreters := maps.Equal(c.old.Settings.Interpreters, c.now.Settings.Interpreters)
	if sameInterpreters && !c.mayLackFiles(path.Dir(u.Source())) && !c.mayLackFiles(build.MacrosDir) {
		return false, nil
	}
	old, err := c.oldFiles.List(u)
	return old.Interpreter != now.Interpreter || !slices.Equal(old.All(), now.All()), err
}

func (c *comparison) mayLackFiles(dir string) bool { return c.touched[dir] || c.unseenByGit(dir) }

func (c *comparison) fileDiffers(name string) bool {
	differs, known := c.differs[name]
	if !known {
		differs = c.changed[name] || c.unseenByGit(name) && !c.sameBytes(name)
		c.differs[name] = differs
	}
	return differs
}

// unseenByGit reports whether a path could differ though git does not list it: git
// does not look through a link, and lists a submodule or a replaced link only by its own path.
func (c *comparison) unseenByGit(name string) bool {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if c.changed[dir] {
			return true
		}
	}
	return len(c.links.Route(name)) > 1
}

// sameBytes is false for a file that either side cannot read, such as one outside the repository.
func (c *comparison) sameBytes(name string) bool {
	old, oldErr := fs.ReadFile(c.old.Sources, name)
	now, nowErr := fs.ReadFile(c.now.Sources, name)
	return oldErr == nil && nowErr == nil && bytes.Equal(old, now)
}
