package history

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/tabular"
)

// batchSize is how many builds are on disk at once, and the most that a kill can lose.
const batchSize = 24

// builtTable is one table of one version, in a Parquet file.
type builtTable struct {
	version int // its place in the record
	name    string
	columns []duck.Column
	isKeyed bool
	file    string
	md5     string
}

// buildAll builds these versions of a record side by side, and adds their rows to its segments.
// One that cannot be built is left with its failure.
func (p *past) buildAll(ctx context.Context, r *record, wanted []int) error {
	building := activity.Begin(ctx, "building past versions of "+r.URI.Path(), len(wanted))
	defer building.End()
	work, err := p.workFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	// A build takes over the folder of an earlier one, and so finds the steps that did not change built already.
	outputs := make(chan engine.Folder, p.workers())
	for i := range p.workers() {
		outputs <- engine.Folder(filepath.Join(work, strconv.Itoa(i)))
	}
	dir := filepath.Join(work, "batch")
	sandbox := p.sandbox(dir)
	sandbox.Workspace.Settings.MemoryLimit /= workspace.Size(min(p.workers(), len(wanted)))
	for batch := range slices.Chunk(wanted, batchSize) {
		tables := make([][]builtTable, len(batch))
		err := parallel.For(ctx, p.workers(), len(batch), func(ctx context.Context, i int) error {
			output := <-outputs
			defer func() { outputs <- output }()
			v, into := r.Versions[batch[i]], filepath.Join(dir, strconv.Itoa(i))
			if err := os.MkdirAll(into, 0o777); err != nil {
				return err
			}
			if v.URI.Kind() == dag.Snapshot {
				tables[i], v.failure = p.convertSnapshot(ctx, sandbox, v, into)
			} else {
				tables[i], v.failure = p.buildDataset(ctx, sandbox, v, output, into)
			}
			building.Add(1)
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		if err := p.keep(ctx, r, batch, tables, dir); err != nil {
			return err
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return nil
}

// keep adds a batch's tables to the record, and saves it.
func (p *past) keep(ctx context.Context, r *record, batch []int, tables [][]builtTable, dir string) error {
	additions := map[*segment][]builtTable{}
	for i, n := range batch {
		v := r.Versions[n]
		if v.failure != nil {
			continue
		}
		hasTables := func(later *version) bool { return len(later.Tables) > 0 }
		if !slices.ContainsFunc(r.Versions[n:], hasTables) {
			r.Manifest = v.manifest
		}
		v.Tables, v.manifest = map[string]string{}, nil
		for _, t := range tables[i] {
			t.version, v.Tables[t.name] = n, t.md5
			s := r.segmentFor(t)
			additions[s] = append(additions[s], t)
		}
	}
	memory := duck.WithHeadroom(p.eng.Workspace.Settings.MemoryBytes())
	conn, err := duck.Open(ctx, duck.Options{Threads: p.workers(), Memory: memory, Spill: filepath.Join(dir, "spill")})
	if err != nil {
		return err
	}
	defer conn.Close()
	for s, added := range additions {
		if err := r.extend(ctx, conn, s, added, dir); err != nil {
			return err
		}
	}
	return r.save()
}

func (p *past) buildDataset(ctx context.Context, sandbox *engine.Engine, v *version, output engine.Folder, into string) (
	tables []builtTable, err error,
) {
	revision, err := p.repo.Revision(git.ParseHash(v.Commit))
	if err != nil {
		return nil, err
	}
	graph, err := dag.Load(revision.FS(), workspace.DAGFile)
	if err != nil {
		return nil, err
	}
	if err := sandbox.Require(ctx, p.request(revision, graph, []*dag.Step{graph.Step(v.URI)}, output)); err != nil {
		return nil, err
	}
	dir := dataset.Dir(sandbox.Data(output), v.URI)
	m, err := dataset.Load(dir)
	if err != nil {
		return nil, err
	}
	v.Sample, v.manifest = m.Sample, m
	for _, t := range m.Tables {
		built := builtTable{name: t.Name, isKeyed: len(t.PrimaryKey) > 0, file: filepath.Join(into, t.File().Name), md5: t.MD5}
		for _, c := range t.Columns {
			built.columns = append(built.columns, duck.Column{Name: c.Name, Type: c.Type})
		}
		if err := files.LinkOrCopy(ctx, filepath.Join(dir, t.File().Name), built.file); err != nil {
			return nil, err
		}
		tables = append(tables, built)
	}
	return tables, nil
}

// convertSnapshot is buildDataset for a snapshot's own tables.
func (p *past) convertSnapshot(ctx context.Context, sandbox *engine.Engine, v *version, into string) ([]builtTable, error) {
	conn, err := p.database(ctx, into)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	m, read, err := p.readSnapshot(ctx, sandbox, conn, v, into)
	if err != nil {
		return nil, err
	}
	v.manifest = m
	var tables []builtTable
	for i, t := range read {
		file := filepath.Join(into, "table-"+strconv.Itoa(i)+".parquet")
		err := conn.Exec(ctx, "COPY ("+t.Query+") TO "+duck.Literal(file))
		blob, sumErr := store.SumFile(ctx, file)
		if err != nil || sumErr != nil {
			return nil, errors.Join(err, sumErr)
		}
		tables = append(tables, builtTable{name: t.Name, columns: t.Columns, file: file, md5: blob.MD5})
	}
	return tables, nil
}

// readSnapshot opens the bytes that a version pins, with the read options of its commit.
func (p *past) readSnapshot(ctx context.Context, sandbox *engine.Engine, conn *duck.Conn, v *version, scratch string) (
	*dataset.Manifest, []tabular.Table, error,
) {
	revision, err := p.repo.Revision(git.ParseHash(v.Commit))
	if err != nil {
		return nil, nil, err
	}
	d, err := snapshot.Load(revision.FS(), v.URI.Source())
	if err != nil {
		return nil, nil, err
	}
	m, err := build.SnapshotManifest(v.URI, d)
	if err != nil {
		return nil, nil, err
	}
	path, err := sandbox.Stores.Get(ctx, m.Snapshot.Blob, v.Private)
	if err != nil {
		return nil, nil, err
	}
	file := tabular.File{Path: path, Label: d.Path, Name: d.URI.Name(), Ext: d.URI.Ext(), Read: d.Read}
	tables, err := tabular.Open(ctx, conn, scratch, file)
	isForScripts := d.Source.AllowUnreadable || tabular.IsReadOnDemand(file)
	if err != nil && isForScripts && ctx.Err() == nil {
		return nil, nil, errors.Join(tabular.ErrNotTabular, err)
	}
	return m, tables, err
}
