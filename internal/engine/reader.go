package engine

import (
	"context"
	"os"
	"sync"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
)

// Reader is build.Files for a command that reads built datasets without the Lock. It sees each
// dataset as it was when first opened, whatever is rebuilt meanwhile. It is safe for concurrent use.
type Reader struct {
	*build.LocalFiles
	data string

	mu     sync.Mutex
	opened map[dag.URI]*dataset.Built
}

// Read returns a Reader of the workspace's data folder. Close it after any database that has read from it.
func (e *Engine) Read() *Reader { return e.ReadFrom("") }

// ReadFrom is Read for what a request built into another folder.
func (e *Engine) ReadFrom(output Folder) *Reader {
	ws := e.view(nil, output)
	return &Reader{LocalFiles: build.NewLocalFiles(ws, *e.Stores), data: ws.Data, opened: map[dag.URI]*dataset.Built{}}
}

// Open returns a dataset's manifest. One that was never built is an error that matches fs.ErrNotExist.
func (r *Reader) Open(u dag.URI) (*dataset.Manifest, error) {
	if built := r.built(u); built != nil {
		return built.Manifest, nil
	}
	built, err := dataset.Open(dataset.Dir(r.data, u))
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if first := r.opened[u]; first != nil { // Another goroutine has opened it meanwhile.
		built.Close()
		return first.Manifest, nil
	}
	r.opened[u] = built
	return built.Manifest, nil
}

// built returns nil for a step that was not opened, such as a snapshot.
func (r *Reader) built(u dag.URI) *dataset.Built {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.opened[u]
}

// Path implements build.Files.
func (r *Reader) Path(ctx context.Context, m *dataset.Manifest, f dataset.File) (string, error) {
	built := r.built(m.URI)
	// This verifies the file that is in the data folder now, which hints make quick.
	current, damage := r.LocalFiles.Path(ctx, m, f)
	if built == nil {
		return current, damage
	}
	if !built.Replaced(f) {
		return built.Path(f), damage
	}
	found, err := store.SumFile(ctx, built.Path(f))
	if err != nil {
		return "", err
	}
	return built.Path(f), f.Match(found)
}

// Lend implements build.Files.
func (r *Reader) Lend(ctx context.Context, m *dataset.Manifest, f dataset.File, to string) (func(), error) {
	giveBack, err := r.LocalFiles.Lend(ctx, m, f, to)
	if built := r.built(m.URI); built == nil || !built.Replaced(f) {
		return giveBack, err
	}
	// What was lent may be of a newer build, so the table that is held open takes its place.
	_ = os.Remove(to)
	from, err := r.Path(ctx, m, f)
	if err != nil {
		return nil, err
	}
	return func() { _ = os.Remove(to) }, files.Copy(ctx, from, to)
}

// Close lets go of the datasets.
func (r *Reader) Close() {
	for _, built := range r.opened {
		built.Close()
	}
}
