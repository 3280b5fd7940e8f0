package workspace

import (
	"io/fs"
	"path"
)

// LockPaths returns LockFiles as paths of the workspace's sources.
// It leaves out any that is outside the workspace, which a build refuses.
func (s Settings) LockPaths() []string {
	var paths []string
	for _, name := range s.LockFiles {
		if name := path.Clean(name); fs.ValidPath(name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// WithSources returns the workspace with another revision's sources. The settings that are part of a
// step's recipe come from that revision. Stores, limits and the like stay those of the working tree.
func (w *Workspace) WithSources(sources fs.FS) *Workspace {
	// A mistake elsewhere in the old file, which may be the very thing being mended, does not matter here.
	old, _ := loadSettings(sources)
	other := *w
	other.Sources = sources
	other.Settings.Interpreters, other.Settings.LockFiles = old.Interpreters, old.LockFiles
	return &other
}
