package pull

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
)

// Content names the data that d pins, whatever timestamps its file carries.
// It goes by the bytes where etl cannot read them, or a script may see more in them than the tables.
func (p *Puller) Content(ctx context.Context, d *snapshot.Descriptor, private bool) string {
	if d.URI.Ext() != "sdmx" && p.feedsScript(d) {
		return d.Pin().MD5
	}
	s, err := p.shapeOf(ctx, d, private)
	if err != nil {
		return cmp.Or(d.Pin().ContentHash, d.Pin().MD5)
	}
	return cmp.Or(s.ContentHash, s.TablesHash, d.Pin().MD5)
}

// shapeOf reads the file that d pins, unless a pull has just done so.
func (p *Puller) shapeOf(ctx context.Context, d *snapshot.Descriptor, private bool) (*shape, error) {
	j := &job{Puller: p, Options: Options{Private: private}, d: d, known: p.loadHint(d)}
	if j.known.Shape != nil {
		return j.known.Shape, nil
	}
	file, err := p.stores.Get(ctx, d.Pin().Blob, private)
	if err != nil {
		return nil, err
	}
	j.scratch, err = os.MkdirTemp("", "etl-shape-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(j.scratch)
	return j.examine(ctx, file, false)
}

// sameContent reports whether other bytes say the same as the pin's, and the pin's can still be had.
func (j *job) sameContent(ctx context.Context, after *shape) bool {
	old := j.d.Pin()
	byTables := j.ByTables && after.TablesHash != "" && len(j.readers(j.d)) > 0 && !j.feedsScript(j.d)
	if old == nil || old.Sample || after.ContentHash == "" && !byTables || !j.pinIsKept(ctx) {
		return false
	}
	if !byTables && old.ContentHash == after.ContentHash {
		return true
	}
	// The pin may have no hash, or one from an older release, in which unused codes counted.
	before := j.shapeOfPin(ctx)
	return before != nil && before.ContentHash == after.ContentHash && before.TablesHash == after.TablesHash
}

// readers are the steps that depend on a snapshot itself.
func (p *Puller) readers(d *snapshot.Descriptor) []*dag.Step {
	graph, err := p.graph()
	if err != nil || d.StepIn(graph) == nil {
		return nil
	}
	return d.StepIn(graph).Dependants
}

// feedsScript reports whether a step that is not SQL is given the snapshot's file.
func (p *Puller) feedsScript(d *snapshot.Descriptor) bool {
	return slices.ContainsFunc(p.readers(d), func(step *dag.Step) bool { return !p.isSQL(step) })
}

// hasSQLReader reports whether a SQL step depends on the snapshot.
func (j *job) hasSQLReader() bool { return slices.ContainsFunc(j.readers(j.d), j.isSQL) }

func (p *Puller) isSQL(step *dag.Step) bool {
	_, err := fs.Stat(p.ws.Sources, step.URI.Source()+".sql")
	return err == nil
}
