package build

// With a cache, a dataset that nobody asked for is deferred: the run takes only
// its manifest, which is all that keys and metadata need, and leaves its tables
// in the cache. The first step that reads those tables fetches them into data/.
// If the cache no longer has them, that step is put off and the run makes
// another pass, in which the step's inputs are required: they are restored or
// built like any step that was asked for. If a script then gives other bytes,
// the keys downstream change, and the same pass brings those steps up to date.
// A required step is never deferred again, so the passes end. A deferred
// snapshot needs none of this, since any reader can get its pin from the store.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// deferral is the part of a node that serves deferred builds. The steps that read it write to it.
type deferral struct {
	fetching sync.Once
	fetched  Result
	fetchErr error

	lost     atomic.Bool // the cache did not give its tables in this pass
	required atomic.Bool // it may not be deferred in later passes
	earlier  Result      // how it ended in the passes before
}

// mayDefer reports whether a step's bytes can stay where they are until something reads them.
func (r *run) mayDefer(n *node) bool {
	switch {
	case r.Cached == nil:
		return false
	case n.step.URI.Kind() == dag.Snapshot:
		// A pattern for a dataset often matches its snapshot too, which is then not asked for in its own right.
		return !n.result.Target || slices.ContainsFunc(n.step.Dependants, r.isSelected)
	case n.result.Target || n.required.Load() || n.step.Restricted:
		return false
	}
	// Tables that are here already are kept current, so that none under data/ is stale.
	return !exists(dataset.Dir(r.Files.ws.Data, n.step.URI))
}

// fetchOnce brings a deferred dataset under data/, however many steps read it.
func (r *run) fetchOnce(ctx context.Context, n *node) error {
	n.fetching.Do(func() { n.fetchErr = r.fetch(ctx, n) })
	return n.fetchErr
}

func (r *run) fetch(ctx context.Context, n *node) error {
	start := time.Now()
	deferred, err := n.manifest()
	if err != nil {
		return err
	}
	m := *deferred
	m.Deferred = false
	// The key may name other bytes by now, if a script was built again elsewhere.
	found, err := r.Fetch(ctx, Task{URI: m.URI, Key: m.Key})
	if err != nil || !slices.Equal(found.Payload(), m.Payload()) {
		n.lost.Store(true)
		return fmt.Errorf("the cache no longer has the tables of %s", m.URI)
	}
	if err := r.Files.publish(ctx, &m, m.Documents()); err != nil {
		return err
	}
	n.fetched = Result{URI: m.URI, Status: Restored, Reason: "another step reads its tables", Sample: m.Sample, Again: true}
	n.fetched.Seconds = secondsSince(start)
	r.emit(n.fetched)
	return nil
}

func (n *node) isLost() bool { return n.lost.Load() }

// putOff leaves a step that lost an input to the next pass. It requires all the
// step's deferred inputs, so that an emptied cache does not cost a pass for each.
func (r *run) putOff(n *node) {
	for _, dep := range n.deps {
		isDeferred := dep.step.URI.Output() != "" && !r.isHere(dep.step)
		if isDeferred || dep.isLost() {
			dep.required.Store(true)
		}
	}
	r.repeat.Store(true)
	n.end(Skipped, "the cache lost an input")
}

// withRequired returns the steps of the next pass. Under --only, a required step may be new among them.
func (r *run) withRequired() []*dag.Step {
	var steps []*dag.Step
	for _, n := range r.nodes {
		if n.selected || n.required.Load() {
			steps = append(steps, n.step)
		}
	}
	slices.SortFunc(steps, func(a, b *dag.Step) int { return a.Index - b.Index })
	return steps
}

// carryOver takes what the pass before learnt of the same step.
func (n *node) carryOver(old *node) {
	n.required.Store(old.required.Load())
	n.earlier = old.outcome()
	n.result.Again = true
}

// outcome is what the report says of a step: its last result, unless an earlier one tells of more work.
func (n *node) outcome() Result {
	outcome := n.earlier
	for _, next := range []Result{n.result, n.fetched} {
		didLess := next.Status == Fresh || next.Status == Restored && outcome.Status == Built
		if next.Status == "" || didLess && outcome.succeeded() {
			continue
		}
		outcome = next
	}
	outcome.Target, outcome.Again = n.result.Target, false
	return outcome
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

// saveDeferred keeps a deferred dataset's metadata, so that the next run need not ask the cache.
func (d *LocalFiles) saveDeferred(m *dataset.Manifest, docs []dataset.Document) error {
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
