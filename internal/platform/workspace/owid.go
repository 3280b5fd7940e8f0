package workspace

import (
	"io/fs"
	"os"
	"slices"
)

// IsOwid reports whether sources are a checkout of owid/etl, or of a fork: they hold the module that runs its steps.
func IsOwid(sources fs.FS) bool {
	_, err := fs.Stat(sources, "etl/steps/__init__.py")
	return err == nil
}

// useOwidDefaults gives a checkout of owid/etl, which has no etl.yml, the environment and the lock file that uv keeps there.
func (w *Workspace) useOwidDefaults() {
	if !IsOwid(w.Sources) {
		return
	}
	const python, lock = ".venv/bin/python", "uv.lock"
	if _, err := os.Stat(w.Path(python)); err == nil && w.Settings.Interpreters["py"] == "python3" {
		w.Settings.Interpreters["py"] = python
	}
	if _, err := fs.Stat(w.Sources, lock); err == nil && !slices.Contains(w.Settings.LockPaths(), lock) {
		w.Settings.LockFiles = append(w.Settings.LockFiles, lock)
	}
}
