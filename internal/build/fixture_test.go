package build_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

// fixture is a workspace with a fake executor. A step's one table is text: its code up to any
// "#", then its inputs' tables in brackets. The code "fail" fails, and "roll" gives the value of roll.
type fixture struct {
	*testing.T
	dir   string
	roll  string
	cache *fakeCache        // may be nil
	work  func(name string) // if set, it is called as each step runs
	files *build.LocalFiles

	mu      sync.Mutex
	ran     []string // the steps that the last run gave to the executor
	fetched []string // the steps whose tables it took from the cache
	events  []build.Result
}

// fakeCache holds each key's manifest and, unless it was lost, its table.
type fakeCache struct {
	manifests, tables sync.Map
}

func (c *fakeCache) lose(name string) {
	for key, m := range c.manifests.Range {
		if m.(dataset.Manifest).URI.Name() == name {
			c.tables.Delete(key)
		}
	}
}

func uri(name string) string { return "data://garden/n/1/" + name }

// newFixture takes steps written as "name: dep dep". Each one's code is its name.
func newFixture(t *testing.T, steps ...string) *fixture {
	f := &fixture{T: t, dir: t.TempDir()}
	f.declare(steps...)
	for _, step := range steps {
		name, _, _ := strings.Cut(step, ":")
		f.edit(name, name)
	}
	return f
}

func (f *fixture) declare(steps ...string) {
	text := "steps:\n"
	for _, step := range steps {
		name, deps, _ := strings.Cut(step, ":")
		text += "  " + uri(name) + ":\n"
		for dep := range strings.FieldsSeq(deps) {
			text += "    - " + uri(dep) + "\n"
		}
	}
	testkit.WriteFiles(f, f.dir, map[string]string{workspace.DAGFile: text})
}

func (f *fixture) edit(name, code string) {
	testkit.WriteFiles(f, f.dir, map[string]string{"steps/garden/n/1/" + name + ".sql": code})
}

// clone returns a workspace with the same sources and cache, and nothing built.
func (f *fixture) clone() *fixture {
	other := &fixture{T: f.T, dir: f.TempDir(), roll: f.roll, cache: f.cache}
	for _, folder := range []string{"dag", "steps"} {
		f.check(os.CopyFS(filepath.Join(other.dir, folder), os.DirFS(filepath.Join(f.dir, folder))))
	}
	return other
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) tablePath(name string) string {
	return filepath.Join(f.dir, "data/garden/n/1", name, "t.parquet")
}

// table returns a step's table under data/, or "" if it is not there.
func (f *fixture) table(name string) string {
	text, _ := os.ReadFile(f.tablePath(name))
	return string(text)
}

func targets(names ...string) dag.Query {
	query := dag.Query{Exact: true}
	for _, name := range names {
		query.Patterns = append(query.Patterns, uri(name))
	}
	return query
}

func (f *fixture) try(ctx context.Context, query dag.Query, options build.Options) (build.Report, error) {
	f.Helper()
	ws, err := workspace.Open(f.dir)
	f.check(err)
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	f.check(err)
	selection, err := graph.Select(query)
	f.check(err)
	f.files = build.NewLocalFiles(ws, snapshot.Stores{})
	f.ran, f.fetched, f.events = nil, nil, nil
	builder := &build.Builder{
		Files:    f.files,
		Executor: executor{f},
		Engine:   func(context.Context, string) (string, error) { return "fake", nil },
		Notify:   func(event build.Result) { f.events = append(f.events, event) },
	}
	if f.cache != nil {
		builder.Cached, builder.Fetch = f.cached, f.fetch
	}
	return builder.Run(ctx, selection, options)
}

func (f *fixture) run(query dag.Query, options build.Options) build.Report {
	f.Helper()
	report, err := f.try(f.Context(), query, options)
	f.check(err)
	return report
}

// expect compares a report with statuses written as "a built, b fresh".
func (f *fixture) expect(report build.Report, want string) {
	f.Helper()
	var got []string
	for _, step := range report.Steps {
		got = append(got, fmt.Sprint(step.URI.Name(), " ", step.Status))
	}
	if strings.Join(got, ", ") != want {
		f.Fatalf("got %s\nwant %s\n%+v", strings.Join(got, ", "), want, report.Steps)
	}
}

func (f *fixture) equal(what, got, want string) {
	f.Helper()
	if got != want {
		f.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func sorted(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }

func (f *fixture) note(list *[]string, task build.Task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	*list = append(*list, task.URI.Name())
}

func (f *fixture) stage(task build.Task, table string) error {
	dir, err := f.files.Stage(task.URI)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "t.parquet"), []byte(table), 0o666)
}

func (f *fixture) cached(_ context.Context, task build.Task) (dataset.Manifest, bool) {
	m, found := f.cache.manifests.Load(task.Key)
	if !found || task.Force {
		return dataset.Manifest{}, false
	}
	return m.(dataset.Manifest), true
}

func (f *fixture) fetch(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	m, found := f.cached(ctx, task)
	m.Restored, m.Deferred = true, task.Lazy
	if found && task.Lazy {
		return m, nil
	}
	table, kept := f.cache.tables.Load(task.Key)
	if !found || !kept {
		return m, errors.New("not in the cache")
	}
	f.note(&f.fetched, task)
	return m, f.stage(task, table.(string))
}

type executor struct{ *fixture }

func (e executor) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	if e.cache != nil {
		if m, err := e.fetch(ctx, task); err == nil {
			return m, nil
		}
	}
	e.note(&e.ran, task)
	if e.work != nil {
		e.work(task.URI.Name())
	}
	table, err := e.compute(ctx, task)
	if err != nil {
		return dataset.Manifest{}, err
	}
	m := dataset.Manifest{URI: task.URI, Tables: []dataset.Table{{Name: "t", Blob: store.Sum([]byte(table))}}}
	if e.cache != nil {
		e.cache.tables.Store(task.Key, table)
		e.cache.manifests.Store(task.Key, m)
	}
	return m, e.stage(task, table)
}

func (e executor) compute(ctx context.Context, task build.Task) (string, error) {
	code, err := e.files.Source(ctx, task.Code)
	if err != nil {
		return "", err
	}
	table, _, _ := strings.Cut(string(code), "#")
	switch table {
	case "fail":
		return "", errors.New("it was told to fail")
	case "roll":
		table = e.roll
	}
	for _, input := range task.Inputs {
		path, err := e.files.Path(ctx, input, input.Tables[0].File())
		if err != nil {
			return "", err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		table += "(" + string(text) + ")"
	}
	return table, ctx.Err()
}
