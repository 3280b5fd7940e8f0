package changes

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
)

// comparison tells whether a step's files differ between a revision and the working tree.
// The finder says which files those are, and git's list of paths that may have changed saves looking at most steps.
type comparison struct {
	old, now           *workspace.Workspace
	oldFiles, nowFiles *build.Finder
	listed             map[string]bool // the paths that git lists
	touched            map[string]bool // the folders that hold them
	differs            map[string]bool // the answers of fileDiffers so far
	// commonDiffers means a change to something that steps of any folder may use: a macro, a lock file or an interpreter.
	commonDiffers bool
}

func newComparison(ws *workspace.Workspace, revision fs.FS, paths []string) *comparison {
	old := ws.WithSources(revision)
	c := &comparison{
		old: old, oldFiles: build.NewFinder(old, nil),
		now: ws, nowFiles: build.NewFinder(ws, nil),
		listed: map[string]bool{}, touched: map[string]bool{}, differs: map[string]bool{},
	}
	for _, name := range paths {
		c.listed[name] = true
		c.touched[path.Dir(name)] = true
	}
	// Git was not asked about the lock files, which may be anywhere.
	for _, name := range ws.Settings.LockPaths() {
		c.differs[name] = !c.sameBytes(name)
	}
	oldMacros, oldErr := c.oldFiles.MacroNames()
	nowMacros, nowErr := c.nowFiles.MacroNames()
	macrosDiffer := oldErr != nil || nowErr != nil || c.anyDiffers(oldMacros, nowMacros)
	locksDiffer := c.otherLockFiles() || slices.ContainsFunc(ws.Settings.LockPaths(), c.fileDiffers)
	// A step of owid/etl may import a module from any folder.
	pythonDiffers := slices.ContainsFunc(paths, func(name string) bool {
		top, _, _ := strings.Cut(name, "/")
		return slices.Contains(build.OwidFolders(), top)
	})
	c.commonDiffers = pythonDiffers || macrosDiffer || locksDiffer || !maps.Equal(old.Settings.Interpreters, ws.Settings.Interpreters)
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
	dir := path.Dir(u.Source())
	if !c.commonDiffers && !c.touched[dir] && !c.underListed(dir) {
		return false, nil
	}
	now, err := c.nowFiles.List(u)
	if err != nil {
		return false, err
	}
	old, err := c.oldFiles.List(u)
	otherEnvironment := old.Interpreter != now.Interpreter || now.Interpreter != "" && c.otherLockFiles()
	return otherEnvironment || c.anyDiffers(old.All(), now.All()), err
}

// otherLockFiles compares the setting as it is spelled, as a script's key does.
func (c *comparison) otherLockFiles() bool {
	return !slices.Equal(c.old.Settings.LockFiles, c.now.Settings.LockFiles)
}

func (c *comparison) anyDiffers(old, now []string) bool {
	return !slices.Equal(old, now) || slices.ContainsFunc(now, c.fileDiffers)
}

func (c *comparison) fileDiffers(name string) bool {
	differs, known := c.differs[name]
	if !known && c.underListed(name) {
		differs = c.editedInPlace(name) || !c.sameBytes(name)
		c.differs[name] = differs
	}
	return differs
}

// underListed reports whether git lists a path or a folder above it, which is then a link or a submodule.
func (c *comparison) underListed(name string) bool {
	for name != "." && !c.listed[name] {
		name = path.Dir(name)
	}
	return c.listed[name]
}

// editedInPlace saves reading a regular file that git has compared already.
func (c *comparison) editedInPlace(name string) bool {
	info, err := fs.Lstat(c.now.Sources, name)
	return c.listed[name] && err == nil && info.Mode().IsRegular()
}

// sameBytes is false for a file that either side cannot read, such as one outside the repository.
func (c *comparison) sameBytes(name string) bool {
	old, oldErr := fs.ReadFile(c.old.Sources, name)
	now, nowErr := fs.ReadFile(c.now.Sources, name)
	return oldErr == nil && nowErr == nil && bytes.Equal(old, now)
}
