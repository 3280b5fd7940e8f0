package engine_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit/enginetest"
)

const (
	uri     dag.URI = "data://garden/t/latest/a"
	sqlFile         = "steps/garden/t/latest/a.sql"
	dagText         = "steps:\n  " + string(uri) + ":\n"
)

// fixture is a workspace with one SQL step.
type fixture struct {
	*testing.T
	eng  *engine.Engine
	root string
}

func newFixture(t *testing.T, settings string) fixture {
	eng := enginetest.Open(t, map[string]string{workspace.SettingsFile: settings, workspace.DAGFile: dagText, sqlFile: "SELECT 1 AS x"})
	return fixture{T: t, eng: eng.Engine, root: eng.Workspace.Root}
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(name, text string) {
	path := filepath.Join(f.root, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o777))
	f.check(os.WriteFile(path, []byte(text), 0o666))
}

func (f fixture) request(sources fs.FS) engine.Request {
	graph, err := dag.Load(sources, workspace.DAGFile)
	f.check(err)
	return engine.Targets(graph, graph.Step(uri))
}

// build carries out a request for the step, and returns its status.
func (f fixture) build(eng *engine.Engine, request engine.Request) build.Status {
	f.Helper()
	if request.Selection.Steps == nil {
		request.Selection = f.request(eng.Workspace.Sources).Selection
	}
	report, err := eng.Build(f.Context(), request)
	f.check(errors.Join(err, report.Err()))
	return report.Steps[0].Status
}

func (f fixture) table(data string) []byte {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(dataset.Dir(data, uri), "a.parquet"))
	f.check(err)
	return content
}

func (f fixture) assertAbsent(names ...string) {
	f.Helper()
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(f.root, name)); !errors.Is(err, fs.ErrNotExist) {
			f.Errorf("%s was made", name)
		}
	}
}

func TestOtherSourcesBuildIntoAnotherFolder(t *testing.T) {
	f := newFixture(t, "")
	old := fstest.MapFS{workspace.DAGFile: {Data: []byte(dagText)}, sqlFile: {Data: []byte("SELECT 2 AS x")}}
	output := engine.Folder(t.TempDir())
	f.build(f.eng, engine.Request{Sources: old, Output: output})
	f.assertAbsent("data", ".etl")

	f.build(f.eng, engine.Request{})
	if bytes.Equal(f.table(f.eng.Data(output)), f.table(f.eng.Workspace.Data)) {
		t.Error("both folders hold the same table, though their SQL differs")
	}
}

func TestOnlyIntactTablesOfTheSameKeyAreReused(t *testing.T) {
	f := newFixture(t, "")
	f.build(f.eng, engine.Request{})
	elsewhere := func() build.Status {
		return f.build(f.eng, engine.Request{Output: engine.Folder(t.TempDir()), Reuse: []string{t.TempDir(), f.eng.Workspace.Data}})
	}
	if status := elsewhere(); status != build.Restored {
		t.Errorf("an intact table was %s", status)
	}
	f.write(sqlFile, "SELECT 2 AS x")
	if status := elsewhere(); status != build.Built {
		t.Errorf("an edited step was %s", status)
	}
	f.build(f.eng, engine.Request{})
	f.write("data/garden/t/latest/a/a.parquet", "damaged")
	if status := elsewhere(); status != build.Built {
		t.Errorf("a damaged table was %s", status)
	}
}

func TestNoPullLeavesAnUnpinnedDescriptorAlone(t *testing.T) {
	f := newFixture(t, "")
	f.write(workspace.DAGFile, dagText+"    - snapshot://t/latest/s.csv\n")
	f.write("snapshots/t/latest/s.csv.dvc", "meta:\n  origin:\n    producer: P\n    title: T\n")
	f.write("snapshots/t/latest/s.sh", "touch ran")
	request := f.request(f.eng.Workspace.Sources)
	request.NoPull = true
	err := f.eng.Require(t.Context(), request)
	if err == nil || !strings.Contains(err.Error(), "nothing says which bytes it had") {
		t.Errorf("got %v", err)
	}
	f.assertAbsent("snapshots/t/latest/ran")
}

func TestASandboxKnowsTheStoresAndWritesToNone(t *testing.T) {
	f := newFixture(t, "store: shared\ncache: cache\n")
	sandbox, remove, err := f.eng.Sandbox()
	f.check(err)
	defer remove()
	f.build(sandbox, engine.Request{})

	blob := store.Sum([]byte("new data"))
	f.write("new.csv", "new data")
	f.check(sandbox.Stores.Keep(t.Context(), filepath.Join(f.root, "new.csv"), blob))
	asked := false
	f.check(sandbox.Stores.Publish(t.Context(), blob, false, func() error { asked = true; return nil }))
	if !asked {
		t.Error("the privacy check was skipped")
	}
	f.assertAbsent("data", ".etl", "shared", "cache")
}

func TestAReaderKeepsTheBuildThatItOpened(t *testing.T) {
	f := newFixture(t, "")
	f.build(f.eng, engine.Request{})
	want := f.table(f.eng.Workspace.Data)
	reader := f.eng.Read()
	defer reader.Close()
	m, err := reader.Open(uri)
	f.check(err)
	table := m.Tables[0].File()
	early, err := reader.Path(t.Context(), m, table)
	f.check(err)

	f.write(sqlFile, "SELECT 2 AS x")
	f.build(f.eng, engine.Request{})

	late, err := reader.Path(t.Context(), m, table)
	f.check(err)
	lent := filepath.Join(t.TempDir(), "lent.parquet")
	giveBack, err := reader.Lend(t.Context(), m, table, lent)
	f.check(err)
	defer giveBack()
	for _, path := range []string{early, late, lent} {
		got, err := os.ReadFile(path)
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s does not hold the table that was opened: %v", path, err)
		}
	}
}

func TestAReaderStillFindsDamage(t *testing.T) {
	f := newFixture(t, "")
	f.build(f.eng, engine.Request{})
	f.write("data/garden/t/latest/a/a.parquet", "damaged")
	reader := f.eng.Read()
	defer reader.Close()
	m, err := reader.Open(uri)
	f.check(err)
	if _, err := reader.Path(t.Context(), m, m.Tables[0].File()); err == nil || !strings.Contains(err.Error(), "altered output") {
		t.Errorf("got %v", err)
	}
	f.build(f.eng, engine.Request{})
	if _, err := reader.Path(t.Context(), m, m.Tables[0].File()); err == nil {
		t.Error("a rebuild hid the damage in the table that is held open")
	}
}
