package diff

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/tabular"
)

// snapshotPaths lists the descriptors whose files are judged: those that were asked for, and those behind the steps.
func (c Comparison) snapshotPaths(steps []*dag.Step) (paths []string) {
	paths = meta.Union(paths, c.Snapshots...)
	for _, step := range c.After.Graph.Upstream(steps) {
		if step.URI.Kind() == dag.Snapshot {
			paths = meta.Union(paths, step.URI.Source())
		}
	}
	return paths
}

// snapshot judges the producer's own file, since there may be no step to show a fault, or a step may hide it.
func (c *comparer) snapshot(ctx context.Context, stores *snapshot.Stores, before, after fs.FS, path string) {
	old, oldErr := snapshot.Load(before, path)
	now, newErr := snapshot.Load(after, path)
	if errors.Is(oldErr, fs.ErrNotExist) {
		return
	}
	u, _ := snapshot.URIOf(path) // Load has reported a path that is no descriptor's.
	j := judged{uri: u, restricted: true}
	err := errors.Join(oldErr, newErr)
	if err == nil {
		isReal := func(d *snapshot.Descriptor) bool { return d.Pin() != nil && !d.Pin().Sample }
		if !isReal(old) || !isReal(now) || old.Pin().Blob == now.Pin().Blob && reflect.DeepEqual(old.Read, now.Read) {
			return
		}
		j = judged{uri: now.URI, restricted: old.URI.Private() || now.URI.Private() || c.policy.withholds(u)}
		err = c.judgeFiles(ctx, &j, stores, old, now)
	}
	if err != nil {
		j.faults = append(j.faults, uncompared(err.Error()))
	}
	c.judged = append(c.judged, j)
}

func (c *comparer) judgeFiles(ctx context.Context, j *judged, stores *snapshot.Stores, old, now *snapshot.Descriptor) error {
	defer activity.Begin(ctx, "comparing two releases of "+now.URI.Path(), 0).End()
	oldTables, err := c.readSnapshot(ctx, stores, old)
	if err != nil || len(oldTables) == 0 {
		return err
	}
	newTables, err := c.readSnapshot(ctx, stores, now)
	if err != nil || len(newTables) == 0 {
		return err
	}
	limits := c.policy.limits(now.URI)
	for _, before := range oldTables {
		i := slices.IndexFunc(newTables, func(t tabular.Table) bool { return t.Name == before.Name })
		if i < 0 {
			j.add(before.Name, tableGone(before.Rows))
			continue
		}
		verdict, err := gate.Judge(ctx, c.conn, gate.Releases{
			Before:   gate.Table{Query: before.Query, Columns: before.Columns},
			After:    gate.Table{Query: newTables[i].Query, Columns: newTables[i].Columns},
			SDMX:     now.URI.Ext() == "sdmx",
			Limits:   limits,
			FarApart: c.FarApart,
		})
		if err != nil {
			return err
		}
		j.add(before.Name, verdict.Faults...)
		// A feed that has only its newest period loses no history when it is cut short, so its rows are counted too.
		isReported := slices.ContainsFunc(verdict.Faults, func(f gate.Fault) bool { return !limits.Waives(f.Kind) })
		mayShrink := now.Source.AllowFewerRows || limits.LostShare > 0
		if !isReported && !mayShrink && pull.Shrank(before.Rows, newTables[i].Rows) {
			detail := "it shrank from " + rowCount(before.Rows) + " to " + rowCount(newTables[i].Rows)
			j.add(before.Name, gate.Fault{Kind: meta.KindLost, Detail: detail})
		}
		if verdict.HasLosses && limits.LostShare == 0 && !limits.Waives(meta.KindLost) {
			c.withLosses = append(c.withLosses, now.URI)
		}
		if verdict.HasSeries {
			c.withSeries = append(c.withSeries, now.URI)
		}
	}
	return nil
}

// readSnapshot gives no tables for a file that only a script can read. That script's tables are judged instead.
func (c *comparer) readSnapshot(ctx context.Context, stores *snapshot.Stores, d *snapshot.Descriptor) ([]tabular.Table, error) {
	if d.Source.AllowUnreadable {
		return nil, nil
	}
	private := d.URI.Private() || slices.ContainsFunc(c.policy.steps(d.URI), func(s *dag.Step) bool { return s.URI.Private() })
	path, err := stores.Get(ctx, d.Pin().Blob, private)
	if err != nil {
		return nil, err
	}
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	file := tabular.File{Path: path, Label: d.Path, Name: d.URI.Name(), Ext: d.URI.Ext(), Read: d.Read}
	tables, err := tabular.Open(ctx, c.conn, c.spill, file)
	if errors.Is(err, tabular.ErrNotTabular) {
		return nil, nil
	}
	if err != nil || file.Ext != "sdmx" {
		return tables, err
	}
	// The labelled observations hold all that the other tables say of the codes in use.
	tables = slices.DeleteFunc(tables, func(t tabular.Table) bool { return t.Name != file.Name+"_labelled" })
	tables[0].Name = file.Name
	return tables, nil
}
