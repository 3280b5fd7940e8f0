// Package workspace finds a workspace and reads its settings.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/platform/files"
)

// Paths inside a workspace.
const (
	SettingsFile = "etl.yml"
	DAGFile      = "dag/main.yml"
)

// Workspace separates the recipe from what is built from it, so that another
// revision's sources can be built into another folder.
type Workspace struct {
	Root     string // absolute; where Sources are edited, and what relative settings start from
	Sources  fs.FS  // dag/, snapshots/ and steps/
	Data     string // built datasets
	State    string // locks and hints; safe to delete
	Blobs    string // the default store, and the local copy of any other
	Settings Settings
}

// ErrNotFound means that no folder from the given one upwards is a workspace.
var ErrNotFound = errors.New("not in a workspace")

// Find opens the workspace that holds dir. It writes nothing.
func Find(dir string) (*Workspace, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(start); err != nil {
		return nil, fmt.Errorf("cannot look for a workspace: %w", err)
	}
	for root := start; ; root = filepath.Dir(root) {
		for _, marker := range []string{SettingsFile, DAGFile} {
			if _, err := os.Stat(filepath.Join(root, marker)); err == nil {
				return Open(root)
			}
		}
		if root == filepath.Dir(root) {
			return nil, fmt.Errorf("%w: no %s or %s in %s or above it; pass -C DIR, or make one with 'etl init DIR'",
				ErrNotFound, SettingsFile, DAGFile, start)
		}
	}
}

// Open opens the workspace at the absolute path root. Beside an error in its
// settings it returns the workspace with those that could be read.
func Open(root string) (*Workspace, error) {
	sources := os.DirFS(root)
	settings, err := loadSettings(sources)
	ws := &Workspace{
		Root:     root,
		Sources:  sources,
		Data:     filepath.Join(root, "data"),
		State:    filepath.Join(root, ".etl", "state"),
		Blobs:    filepath.Join(root, ".etl", "store"),
		Settings: settings,
	}
	ws.useOwidDefaults()
	return ws, err
}

// Path turns a slash-separated path of the workspace into a path on disk.
// An absolute one stays as it is.
func (w *Workspace) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Root, filepath.FromSlash(name))
}

// Lock takes the workspace's lock of that name, as [files.Lock] does.
func (w *Workspace) Lock(ctx context.Context, name string, waiting func()) (unlock func(), err error) {
	return files.Lock(ctx, filepath.Join(w.State, name+".lock"), waiting)
}

// WithSources returns the workspace with another revision's sources. The settings that are part of a
// step's recipe come from that revision. Stores, limits and the like stay those of the working tree.
func (w *Workspace) WithSources(sources fs.FS) *Workspace {
	// A mistake elsewhere in the old file, which may be the very thing being mended, does not matter here.
	old, _ := loadSettings(sources)
	other := *w
	other.Sources = sources
	other.Settings.Interpreters, other.Settings.LockFiles = old.Interpreters, old.LockFiles
	other.useOwidDefaults()
	return &other
}
