package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// A deferred step is one whose manifest is known, and whose bytes stay in the
// cache or the store until something reads them. Keys and metadata need no more.

// late is the second run of a deferred step, which brings its bytes here. It
// happens inside the step that reads them, and in that step's slot.
type late struct {
	active bool // this node is such a run
	once   sync.Once
	result Result
	err    error
	// diverged means that the cache had lost the bytes and a script made other
	// ones, here or upstream, so that keys made from the manifest are void.
	diverged atomic.Bool
}

// lazy reports whether n may be deferred.
func (r *run) lazy(n *node) bool {
	if r.Cached == nil || n.late.active {
		return false
	}
	if u := n.step.URI; u.Kind() != dag.Snapshot {
		// Tables that are here already are kept current, so that none under data/ is stale.
		return !n.result.Target && !exists(dataset.Dir(r.Files.ws.Data, u))
	}
	// A pattern for a dataset often matches its snapshot too.
	return !n.result.Target || slices.ContainsFunc(n.step.Dependants, func(step *dag.Step) bool {
		return r.nodes[step] != nil && r.nodes[step].selected
	})
}

func (r *run) summoner(ctx context.Context) func(dag.URI) error {
	byURI := sync.OnceValue(func() map[dag.URI]*node {
		nodes := make(map[dag.URI]*node, len(r.nodes))
		for step, n := range r.nodes {
			nodes[step.URI] = n
		}
		return nodes
	})
	return func(u dag.URI) error {
		n := byURI()[u]
		n.late.once.Do(func() { n.late.err = r.runLate(ctx, n) })
		return n.late.err
	}
}

func (r *run) runLate(ctx context.Context, n *node) error {
	u := n.step.URI
	again := &node{step: n.step, deps: n.deps, result: Result{URI: u, Again: true}, late: late{active: true}}
	r.execute(ctx, again, r.Workers)
	result := again.result
	if result.Status == Failed || result.Status == Skipped {
		n.late.diverged.Store(again.misled())
		r.emit(Result{URI: u, Status: Skipped, Again: true}) // the step that reads it reports the error
		return errors.Join(ctx.Err(), fmt.Errorf("%s: %s", u, result.Reason))
	}
	r.emit(result)
	n.late.result = result
	if again.digest != n.digest {
		n.late.diverged.Store(true)
		r.diverged.Store(true)
		return fmt.Errorf("%s changed during the run", u)
	}
	return nil
}

// misled reports whether n was given a manifest that has since proved void.
func (n *node) misled() bool {
	return slices.ContainsFunc(n.deps, func(dep *node) bool { return dep.late.diverged.Load() })
}

// then is what a report says of a step that ended a second time, if it did.
func (r Result) then(next Result) Result {
	unfinished := r.Status == "" || r.Status == Skipped || r.Status == Failed
	if next.Status == "" || !unfinished && (next.Status == Fresh || r.Status == Built && next.Status == Restored) {
		return r
	}
	next.Target, next.Again = next.Target || r.Target, false
	return next
}

// root is the folder of outputs. A deferred dataset's metadata is kept apart,
// so that whatever is under data/ is whole.
func (d *LocalFiles) root(deferred bool) string {
	if deferred {
		return filepath.Join(d.ws.State, "deferred")
	}
	return d.ws.Data
}

// Deferred returns the manifest of a dataset whose tables were left in the cache, or nil.
func (d *LocalFiles) Deferred(u dag.URI) *dataset.Manifest {
	m, _ := dataset.Load(dataset.Dir(d.root(true), u))
	return m
}

// DeferredTables names a step's tables if a run has left them in the cache.
func (d *LocalFiles) DeferredTables(u dag.URI) []string {
	m, err := dataset.LoadBare(dataset.Dir(d.root(true), u))
	if err != nil {
		return nil
	}
	return m.TableNames()
}

// note keeps a deferred dataset's metadata, so that the next run need not ask the cache.
func (d *LocalFiles) note(m *dataset.Manifest, docs []dataset.Document) error {
	dir := dataset.Dir(d.root(true), m.URI)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, doc := range docs {
		path := filepath.Join(dir, doc.Name)
		if err := os.WriteFile(path, doc.Text, 0o666); err != nil {
			return err
		}
		d.hints.Wrote(path, doc.Blob)
	}
	return nil
}
