// Package watch waits for a selection's files to be saved.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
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
// Its paths start from the workspace's root and pass through no link, since a folder can be watched under one name only.
type Watcher struct {
	root    string
	dagFile string
	events  *fsnotify.Watcher
	paths   map[string]bool // the files and links that steps read, and the folders on the way to them
	sources map[string]bool // the folders in which a new file counts too
	folders map[string]bool // the folders to watch
}

// New returns a Watcher that watches nothing until Follow is called.
func New(root, dagFile string) (*Watcher, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	return &Watcher{root, dagFile, events, map[string]bool{}, map[string]bool{}, map[string]bool{}}, nil
}

// Close stops watching.
func (w *Watcher) Close() error { return w.events.Close() }

// Follow adds the settings, the files of a graph, which may be nil, and those of its selected steps.
// Call it before each run: a folder that was missing may be there now, and a link may lead elsewhere.
func (w *Watcher) Follow(ws *workspace.Workspace, graph *dag.Graph, steps []*dag.Step) error {
	files := []string{workspace.SettingsFile, w.dagFile}
	folders := []string{build.MacrosDir, path.Dir(w.dagFile)}
	if graph != nil {
		for _, file := range graph.Files {
			files = append(files, file)
			folders = append(folders, path.Dir(file))
		}
	}
	finder := build.NewFinder(ws, nil)
	for _, step := range steps {
		if source := step.URI.Source(); source != "" {
			listing, _ := finder.List(step.URI) // the run reports a folder that cannot be read
			files = append(files, listing.All()...)
			folders = append(folders, path.Dir(source))
		}
	}
	links := ws.Links()
	for _, file := range files {
		w.add(links.Route(file))
	}
	for _, folder := range folders {
		route := links.Route(folder)
		w.add(route)
		if dir := route[len(route)-1]; dir != "." {
			w.sources[dir], w.folders[dir] = true, true
		}
	}
	for dir := range w.folders {
		if err := w.events.Add(filepath.Join(w.root, dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot watch %s: %w; select fewer steps, or raise the system's limit on watches", dir, err)
		}
	}
	return nil
}

// add watches paths and the folders above them, any of which may yet be made or replaced.
func (w *Watcher) add(paths []string) {
	for _, name := range paths {
		for !w.paths[name] && name != "." && path.Base(name) != ".." {
			w.paths[name] = true
			name = path.Dir(name)
			w.folders[name] = true
		}
	}
}

// Repeat calls run, and calls it again after each save, until ctx ends. Run is expected to call Follow.
func (w *Watcher) Repeat(ctx context.Context, notes io.Writer, run func()) error {
	run()
	for ctx.Err() == nil {
		fmt.Fprintln(notes, "Watching for changes; Ctrl-C stops.")
		if saved, err := w.Wait(ctx); err == nil {
			fmt.Fprintf(notes, "\n%s changed.\n", saved)
			run()
		} else if !errors.Is(err, ctx.Err()) {
			return err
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
			name, _ := filepath.Rel(w.root, event.Name) // both are absolute
			if event.Op != fsnotify.Chmod && w.counts(name) {
				saved, settled = name, time.After(quiet)
			}
		}
	}
}

func (w *Watcher) counts(name string) bool {
	base := path.Base(name)
	couldJoinAStep := w.sources[path.Dir(name)] && !build.EditorFile(base) && strings.Contains(base, ".")
	return w.paths[name] || couldJoinAStep
}
