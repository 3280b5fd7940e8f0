package sqlstep

import (
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

// Query is a SELECT over built tables, which are named as in steps.
type Query struct {
	SQL    string
	Inputs []*dataset.Manifest
	Macros []dataset.File
	Files  build.Files
}

// ErrNotQuery means that the SQL is not exactly one SELECT.
var ErrNotQuery = errors.New("give one SELECT, DESCRIBE or SUMMARIZE")

// Run calls use with a database and the query's text for it.
func (q Query) Run(ctx context.Context, use func(conn *duck.Conn, query string) error) error {
	dir, err := os.MkdirTemp("", "etl-query-")
	if err != nil {
		return err
	}
	w, err := newWorker(ctx, dir, false)
	if err != nil {
		return errors.Join(err, os.Remove(dir))
	}
	defer func() { _ = w.close() }() // it holds nothing worth keeping
	task := build.Task{URI: "data://query/query/query/query", Inputs: q.Inputs, StepFiles: build.StepFiles{Macros: q.Macros}}
	s := &session{worker: w, files: q.Files, task: task, spec: &meta.Spec{}, scratch: dir, sources: map[string]string{}}
	code := s.read("query", q.SQL)
	if len(code) != 1 || !isQuery(code[0]) && !code[0].At(0).Is("describe", "summarize") {
		return ErrNotQuery
	}
	if err := w.setThreads(ctx, runtime.GOMAXPROCS(0)); err != nil {
		return err
	}
	if err := s.setUpScope(ctx, code); err != nil {
		return err
	}
	st := code[0]
	s.names.Stem = "" // a query has no files to adjust
	if err := s.mountViews(ctx); err != nil {
		return err
	}
	query := "FROM (" + st.Text + "\n)"
	if shapedByData(st) {
		err = w.Exec(ctx, "CREATE TEMP TABLE _result AS "+st.Text)
		query = "FROM _result"
	}
	if err == nil {
		err = use(w.Conn, query)
	}
	return errors.Join(s.names.Err(), s.explain(st, err))
}
