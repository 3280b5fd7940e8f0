// Package watch waits for a selection's files to be saved.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
)

// quiet lets an editor finish saving, which takes several writes and renames.
const quiet = 25 * time.Millisecond

// Watcher watches folders, not files, because editors replace a file to save it.
type Watcher struct {
	root    string
	events  *fsnotify.Watcher
	folders map[string]bool // by path in the workspace; true where any file counts, not just a folder on the way
	files   map[string]bool
}

// New starts watching the settings, the macros and the DAG's folder.
func New(root, dagFile string) (*Watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	w := &Watcher{root, events, map[string]bool{}, map[string]bool{workspace.SettingsFile: true, dagFile: true}}
	w.want(path.Dir(dagFile))
	w.want(build.MacrosDir)
	return w, nil
}

// Close stops watching.
func (w *Watcher) Close() error { return w.events.Close() }

func (w *Watcher) want(dir string) {
	w.folders[dir] = dir != "."
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		if _, known := w.folders[dir]; !known {
			w.folders[dir] = false
		}
	}
}

// Follow adds the files of a graph, which may be nil, and of its selected steps.
// Call it before each run: a folder that was missing may be there now.
func (w *Watcher) Follow(graph *dag.Graph, steps []*dag.Step) error {
	if graph != nil {
		for _, file := range graph.Files {
			w.files[file] = true
			w.want(path.Dir(file))
		}
	}
	for _, step := range steps {
		if source := step.URI.Source(); source != "" {
			w.want(path.Dir(source))
		}
	}
	for dir := range w.folders {
		if err := w.events.Add(filepath.Join(w.root, dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot watch %s: %w; select fewer steps, or raise the system's limit on watches", dir, err)
		}
	}
	return nil
}

// Wait returns the path of a file that has been saved since it last returned.
func (w *Watcher) Wait(ctx context.Context) (saved string, err error) {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-settled:
			return saved, nil
		case err := <-w.events.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return "", fmt.Errorf("watching files: %w", err)
			}
			saved, settled = "many files", time.After(quiet)
		case event := <-w.events.Events:
			if name, err := filepath.Rel(w.root, event.Name); err == nil && event.Op != fsnotify.Chmod && w.counts(filepath.ToSlash(name)) {
				saved, settled = name, time.After(quiet)
			}
		}
	}
}

func (w *Watcher) counts(name string) bool {
	if _, folder := w.folders[name]; folder || w.files[name] {
		return true
	}
	base := path.Base(name)
	return w.folders[path.Dir(name)] && !strings.HasPrefix(base, ".") && !strings.HasSuffix(base, "~") && strings.Contains(base, ".")
}
