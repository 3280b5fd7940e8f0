package steptest

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
)

// sideSchema holds the data files beside a step.
const sideSchema = "step"

// shape is what this machine can tell of a step's tables without pulling or building any data.
type shape struct {
	from   dag.URI
	tables []sqlstep.Input // without queries, and without columns where those are not known
	// known is false where the tables are only those that the step's files lead one to expect.
	known bool
	read  readopts.Options // of a snapshot
	// reference is set for a dataset that is made from the repository's files alone, and so keeps its real rows.
	reference *dataset.Manifest
	err       error // why reference data could not be built
}

// subject is a step, ready to be tried on any rows.
type subject struct {
	task   build.Task // whose only inputs are the reference data
	shapes []*shape
}

func (r *runner) subject(ctx context.Context, step *dag.Step) (s subject, err error) {
	s.task = build.Task{URI: step.URI, Share: parallel.Cores()}
	if s.task.StepFiles, err = r.finder.Find(step.URI); err != nil {
		return s, err
	}
	for _, dep := range step.Deps {
		if r.shapes[dep] == nil {
			r.shapes[dep] = r.shapeOf(ctx, dep)
		}
		found := r.shapes[dep]
		if found.err != nil {
			return s, fmt.Errorf("its reference data does not build: %w", found.err)
		}
		if found.reference != nil {
			s.task.Inputs = append(s.task.Inputs, found.reference)
		}
		s.shapes = append(s.shapes, found)
	}
	return s, nil
}

// empty returns a stand-in without rows for each table whose columns are known, other than reference data.
func (s subject) empty() (standIns []sqlstep.Input) {
	for _, found := range s.shapes {
		if !found.known || found.reference != nil {
			continue
		}
		for _, t := range found.tables {
			t.Query = rows{}.selectAs(nil, t.Columns)
			standIns = append(standIns, t)
		}
	}
	return standIns
}

func (r *runner) shapeOf(ctx context.Context, step *dag.Step) *shape {
	found := &shape{from: step.URI}
	if step.URI.Kind() == dag.Snapshot {
		r.readSnapshot(ctx, step, found)
		return found
	}
	if !r.pinned[step] {
		found.reference, found.err = r.reference(ctx, step)
		if found.err == nil {
			found.learn(found.reference.Tables)
		}
		return found
	}
	built, err := dataset.LoadBare(dataset.Dir(r.eng.Data(""), step.URI))
	if err != nil || !r.current[step.URI] {
		r.bind(ctx, step, found)
	}
	if err == nil && !found.known {
		found.learn(built.Tables)
	}
	return found
}

func (found *shape) learn(tables []dataset.Table) {
	found.known, found.tables = true, nil
	for _, t := range tables {
		in := sqlstep.Input{From: found.from, Name: t.Name, Key: t.PrimaryKey}
		for _, c := range t.Columns {
			in.Columns = append(in.Columns, duck.Column{Name: c.Name, Type: c.Type})
		}
		found.tables = append(found.tables, in)
	}
}

// reference returns a dataset that needs no snapshot. Unless it is up to date, it is built in the sandbox.
func (r *runner) reference(ctx context.Context, step *dag.Step) (*dataset.Manifest, error) {
	if r.current[step.URI] {
		return r.files.Open(step.URI)
	}
	request := engine.Targets(r.graph, step)
	request.Reuse = []string{r.eng.Data("")}
	request.NoPull, request.NoCache, request.Quiet = true, true, true
	if err := r.sandbox.Require(ctx, request); err != nil {
		return nil, err
	}
	r.files.reference[step.URI] = true
	return r.files.sandbox.Open(step.URI)
}

// readSnapshot learns a snapshot's columns if its bytes are on this machine.
// Whatever goes wrong only leaves them unknown, since a test must not need the snapshot.
func (r *runner) readSnapshot(ctx context.Context, step *dag.Step, found *shape) {
	if d, err := r.files.Descriptor(step); err == nil {
		found.read = d.Read
	}
	for _, name := range slices.Sorted(maps.Keys(found.read.Layouts(step.URI.Name()))) {
		found.tables = append(found.tables, sqlstep.Input{From: step.URI, Name: name})
	}
	m, err := r.files.Input(step)
	if err != nil || !r.files.Holds(ctx, m.Snapshot.Blob, m.Private) {
		return
	}
	task := build.Task{URI: "data://test/test/test/test", Inputs: []*dataset.Manifest{m}}
	_ = r.sql.Inspect(ctx, task, nil, func(_ *duck.Conn, tables []sqlstep.Input) error {
		if len(tables) > 0 {
			found.known, found.tables = true, tables
		}
		return nil
	})
}

// declaredType is the type that a descriptor's read.types gives a column, or "".
func (found *shape) declaredType(table, column string) string {
	types := map[string]string{"text": textType, "integer": integerType, "number": floatType, "boolean": "BOOLEAN", "date": "DATE"}
	declared := found.read.Layouts(table)[table].Types
	if name, exact := declared[column]; exact {
		return types[name]
	}
	for _, pattern := range slices.Sorted(maps.Keys(declared)) {
		if matches, _ := path.Match(pattern, column); matches {
			return types[declared[pattern]]
		}
	}
	return ""
}

// bind learns a SQL step's columns by running it on empty inputs. Failing that, its files give the tables' names and keys.
func (r *runner) bind(ctx context.Context, step *dag.Step, found *shape) {
	s, err := r.subject(ctx, step)
	if s.task.Language() != build.SQL {
		return
	}
	sql, _ := readText(r.eng.Workspace.Sources, s.task.Code.Name)
	spec, specErr := s.task.LoadSpec(ctx, r.files)
	for _, name := range sqlstep.OutputTables(sql, step.URI.Name()) {
		table := sqlstep.Input{From: step.URI, Name: name}
		if specErr == nil {
			table.Key = spec.Tables[name].PrimaryKey
		}
		found.tables = append(found.tables, table)
	}
	// Without rows, a PIVOT would lack columns and nothing would say so.
	if err != nil || sqlstep.IsShapedByData(sql) {
		return
	}
	_ = r.sql.Try(ctx, s.task, sqlstep.Trial{StandIns: s.empty()}, func(_ *duck.Conn, made []sqlstep.Made) error {
		var tables []dataset.Table
		for _, m := range made {
			tables = append(tables, m.Table)
		}
		found.learn(tables)
		return nil
	})
}
