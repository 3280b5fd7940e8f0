// Package gc removes what a workspace no longer needs. All of it can be built again.
package gc

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/job/history"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Options adjust Run.
type Options struct {
	DAGFile   string
	DryRun    bool
	Warehouse bool // also remove from the warehouse what the DAG lacks
}

// Report lists what was removed or, in a dry run, what would be.
type Report struct {
	Folders  []Garbage
	Unloaded []string // the paths of datasets in the warehouse
}

// Run removes the garbage. Beside an error, it reports what had gone by then.
func Run(ctx context.Context, eng *engine.Engine, o Options) (report Report, err error) {
	if !o.DryRun {
		unlock, err := eng.Lock(ctx)
		if err != nil {
			return report, err
		}
		defer unlock()
		unlockHistory, err := history.Lock(ctx, eng)
		if err != nil {
			return report, err
		}
		defer unlockHistory()
	}
	graph, err := dag.Load(eng.Workspace.Sources, o.DAGFile)
	if err != nil {
		return report, usage.Mark(err)
	}
	found, err := find(ctx, eng, graph)
	if err != nil {
		return report, err
	}
	for _, garbage := range found {
		if !o.DryRun {
			if err := garbage.remove(ctx); err != nil {
				return report, err
			}
		}
		report.Folders = append(report.Folders, garbage)
	}
	if o.Warehouse {
		report.Unloaded, err = eng.CollectWarehouse(ctx, graph, o.DryRun)
	}
	return report, err
}

// Garbage is a folder that can go.
type Garbage struct {
	Path  string // absolute
	Why   string
	Bytes int64

	top string // emptied parents go too, up to this one
}

func find(ctx context.Context, eng *engine.Engine, graph *dag.Graph) ([]Garbage, error) {
	ws := eng.Workspace
	var found []Garbage
	add := func(top, path, why string) {
		if _, err := os.Lstat(path); err == nil && !holdsStore(ws, path) {
			found = append(found, Garbage{path, why, size(ctx, path), top})
		}
	}
	live := map[string]bool{}
	for _, step := range graph.Steps {
		live[step.URI.Output()] = true
	}
	err := fs.WalkDir(os.DirFS(ws.Data), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(ws.Data, name)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || name == "." || !entry.IsDir():
			return err
		case live[name] || strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case builtHere(path, name):
			add(ws.Data, path, "its step is not in the DAG")
			return fs.SkipDir
		}
		return nil
	})
	add(ws.Data, filepath.Join(ws.Data, build.TempDir), "left by a run that was killed")
	for _, dir := range pull.Abandoned(ws) {
		add(filepath.Dir(dir), dir, "left by a download that was killed")
	}
	add(ws.State, eng.Parsed().Dir, "tables of new pins, kept for steps that have not run")
	add(ws.State, diff.Folder(ws), "another revision's tables, kept by etl diff")
	add(ws.State, history.Folder(ws), "past releases, kept by etl log and etl query")
	return found, cmp.Or(err, ctx.Err())
}

// builtHere tells a step's output from a folder or a copy that someone put under data/.
func builtHere(dir, name string) bool {
	var index struct {
		ETL struct {
			URI string `json:"uri"`
		} `json:"etl"`
	}
	if jsonfile.Read(filepath.Join(dir, dataset.IndexFile), &index) != nil {
		return false
	}
	u, err := dag.ParseURI(index.ETL.URI)
	return err == nil && u.Output() == name
}

// holdsStore reports whether the settings put a snapshot store inside dir, which must then stay.
func holdsStore(ws *workspace.Workspace, dir string) bool {
	places := append([]string{ws.Blobs, ws.Settings.Store, ws.Settings.PrivateStore}, ws.Settings.Mirrors...)
	return slices.ContainsFunc(places, func(place string) bool {
		relative, err := filepath.Rel(dir, ws.Path(place))
		return err == nil && filepath.IsLocal(relative)
	})
}

func size(ctx context.Context, dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return ctx.Err()
	})
	return total
}

// remove deletes the folder, and parents that this leaves empty.
func (g Garbage) remove(ctx context.Context) error {
	// The index goes last, so that the next call still knows a half-removed dataset.
	entries, _ := os.ReadDir(g.Path) // RemoveAll reports the same error below.
	if info, err := os.Lstat(g.Path); err != nil || !info.IsDir() {
		entries = nil
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if entry.Name() != dataset.IndexFile {
			_ = os.RemoveAll(filepath.Join(g.Path, entry.Name())) // The next RemoveAll reports any failure.
		}
	}
	if err := os.RemoveAll(g.Path); err != nil {
		return err
	}
	removeEmpty(filepath.Dir(g.Path), g.top)
	return nil
}

// removeEmpty removes dir and the folders above it, below top, until one is not empty.
func removeEmpty(dir, top string) {
	for ; dir != top; dir = filepath.Dir(dir) {
		if err := os.Remove(dir); err != nil {
			return
		}
	}
}
