package build

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/hints"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// TempDir, under the data folder, holds work in progress. Whoever holds the run lock owns it.
const TempDir = ".tmp"

// LocalFiles is Files on a workspace.
type LocalFiles struct {
	ws     *workspace.Workspace
	hints  *hints.Hints
	stores *snapshot.Stores
	// fetchDeferred, which is set during a run, brings a deferred dataset under data/.
	fetchDeferred func(dag.URI) error
	downloads     singleflight.Group // of snapshots, which several steps may read at once

	mu     sync.Mutex
	staged map[dag.URI]string
}

// NewLocalFiles reads a workspace's hints, and writes nothing.
func NewLocalFiles(ws *workspace.Workspace, stores snapshot.Stores) *LocalFiles {
	return Preload{}.LocalFiles(ws, stores)
}

// Preload is a head start on reading a workspace's hints, which in a large one takes as long as reading the DAG.
// The zero value gives none.
type Preload struct{ hints *hints.Hints }

// StartPreload returns at once. Its caller need not hold the run lock yet.
func StartPreload(ws *workspace.Workspace) Preload { return Preload{hints.Load(hintsFile(ws))} }

// LocalFiles is NewLocalFiles. It reads the hints again if another run has saved its own since.
func (p Preload) LocalFiles(ws *workspace.Workspace, stores snapshot.Stores) *LocalFiles {
	d := &LocalFiles{ws: ws, hints: p.hints.Reload(hintsFile(ws)), stores: &stores, staged: map[dag.URI]string{}}
	d.stores.Sum, d.stores.Moved = d.hints.SumFile, d.hints.Wrote
	return d
}

func hintsFile(ws *workspace.Workspace) string { return filepath.Join(ws.State, "hints") }

// Stores returns the stores for a pull within a run, which then need not hash what was pulled.
func (d *LocalFiles) Stores() *snapshot.Stores { return d.stores }

// StoresBeforeRun returns the stores for a pull outside a run. They leave the hashes of large files for the next one.
func StoresBeforeRun(ws *workspace.Workspace, stores snapshot.Stores) *snapshot.Stores {
	// A smaller file is hashed as fast as a large workspace's hints are rewritten.
	const large = 8 << 20
	var saving sync.Mutex
	stores.Moved = func(path string, b store.Blob) {
		if b.Size < large {
			return
		}
		saving.Lock()
		defer saving.Unlock()
		known := hints.Load(hintsFile(ws))
		known.Wrote(path, b)
		_ = known.Save() // If this fails, or a run saves its own over it, the file is hashed again.
	}
	return &stores
}

// Finder returns a new Finder that shares these hints.
func (d *LocalFiles) Finder() *Finder { return NewFinder(d.ws, d.hints) }

// Holds reports whether a snapshot's bytes are on this machine.
func (d *LocalFiles) Holds(ctx context.Context, b store.Blob, private bool) bool {
	_, here := d.stores.Find(ctx, b, private)
	return here
}

// Source implements Files.
func (d *LocalFiles) Source(_ context.Context, f dataset.File) ([]byte, error) {
	text, err := fs.ReadFile(d.ws.Sources, f.Name)
	if err == nil && store.Sum(text) != f.Blob {
		err = fmt.Errorf("%s changed while the step was starting; run again", f.Name)
	}
	return text, err
}

// Path implements Files.
func (d *LocalFiles) Path(ctx context.Context, m *dataset.Manifest, f dataset.File) (string, error) {
	if m.Snapshot != nil {
		path, err, _ := d.downloads.Do(string(m.URI)+" "+f.MD5, func() (any, error) { return d.stores.Get(ctx, f.Blob, m.Private) })
		if err != nil {
			return "", fmt.Errorf("%s: %w", m.URI.Source(), err)
		}
		return path.(string), nil
	}
	if m.Deferred && d.fetchDeferred != nil {
		if err := d.fetchDeferred(m.URI); err != nil {
			return "", err
		}
		m = &dataset.Manifest{URI: m.URI} // It is no longer deferred.
	}
	if dir := d.stageOf(m.URI); dir != "" {
		if path := filepath.Join(dir, f.Name); exists(path) {
			return path, nil
		}
	}
	if problem := d.damage(ctx, m, f); problem != "" {
		return "", fmt.Errorf("%s of %s; build that step again", problem, m.URI)
	}
	return filepath.Join(dataset.Dir(d.ws.Data, m.URI), f.Name), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// damage says what is wrong with a file of a step's output, or "".
func (d *LocalFiles) damage(ctx context.Context, m *dataset.Manifest, f dataset.File) string {
	found, err := d.hints.SumFile(ctx, filepath.Join(dataset.Dir(d.root(m.Deferred), m.URI), f.Name))
	switch {
	case err != nil:
		return "missing output " + f.Name
	case found != f.Blob:
		return "altered output " + f.Name
	}
	return ""
}

// Lend implements Files.
func (d *LocalFiles) Lend(ctx context.Context, m *dataset.Manifest, f dataset.File, to string) (func(), error) {
	from, err := d.Path(ctx, m, f)
	if err != nil {
		return nil, err
	}
	before, err := os.Stat(from)
	if err != nil {
		return nil, err
	}
	if err := files.LinkOrCopy(ctx, from, to); err != nil {
		return nil, err
	}
	return func() {
		_ = os.Remove(to) // If this fails, the link goes with the scratch folder.
		// Linking moved the file's change time. Unless the hint is renewed, the next run hashes the file again.
		after, err := os.Stat(from)
		if err == nil && os.SameFile(before, after) && after.ModTime().Equal(before.ModTime()) {
			d.hints.Wrote(from, f.Blob)
		}
	}, nil
}

// Scratch implements Files.
func (d *LocalFiles) Scratch() (string, error) {
	root := filepath.Join(d.ws.Data, TempDir)
	if err := os.MkdirAll(root, 0o777); err != nil {
		return "", err
	}
	return os.MkdirTemp(root, "")
}

// Stage implements Files.
func (d *LocalFiles) Stage(u dag.URI) (string, error) {
	dir := filepath.Join(d.ws.Data, TempDir, digest(string(u)))
	if err := d.unstage(u); err != nil {
		return "", err
	}
	d.mu.Lock()
	d.staged[u] = dir
	d.mu.Unlock()
	return dir, os.MkdirAll(dir, 0o777)
}

// unstage discards whatever a step has staged.
func (d *LocalFiles) unstage(u dag.URI) error {
	d.mu.Lock()
	dir := d.staged[u]
	delete(d.staged, u)
	d.mu.Unlock()
	return os.RemoveAll(dir) // which does nothing for ""
}

func (d *LocalFiles) stageOf(u dag.URI) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.staged[u]
}

// publish makes m the step's output, taking from the present one any file that was not staged.
func (d *LocalFiles) publish(ctx context.Context, m *dataset.Manifest, docs []dataset.Document) error {
	if err := os.RemoveAll(dataset.Dir(d.root(true), m.URI)); err != nil {
		return err
	}
	if m.Deferred {
		return d.saveDeferred(m, docs)
	}
	stage := d.stageOf(m.URI)
	if stage == "" {
		var err error
		if stage, err = d.Stage(m.URI); err != nil {
			return err
		}
	}
	outputs := m.Payload()
	for _, f := range outputs {
		to := filepath.Join(stage, f.Name)
		from, err := d.Path(ctx, m, f)
		if err != nil {
			return err
		}
		if from == to {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		if err := files.LinkOrCopy(ctx, from, to); err != nil {
			return err
		}
	}
	// Nothing is synced: outputs are verified before use, and can be built again.
	for _, doc := range docs {
		if err := os.WriteFile(filepath.Join(stage, doc.Name), doc.Text, 0o666); err != nil {
			return err
		}
		outputs = append(outputs, doc.File)
	}
	dir := dataset.Dir(d.ws.Data, m.URI)
	if err := files.ReplaceDir(stage, dir); err != nil {
		return err
	}
	d.mu.Lock()
	delete(d.staged, m.URI)
	d.mu.Unlock()
	for _, f := range outputs {
		d.hints.Wrote(filepath.Join(dir, f.Name), f.Blob)
	}
	return nil
}

// clearTemp removes work in progress, this run's or a killed one's.
func (d *LocalFiles) clearTemp() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.staged)
	return os.RemoveAll(filepath.Join(d.ws.Data, TempDir))
}
