package sqlstep

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Query is a SELECT over built tables, which are named as in steps.
type Query struct {
	SQL    string
	Inputs []*dataset.Manifest
	Macros []dataset.File
	Files  build.Files
	Views  []View
	Memory uint64 // bytes; 0 means DuckDB's default
}

// View is any SELECT, as a table that a query can name.
type View struct {
	// Input is one of the query's inputs. It gives the metadata, and its own tables are hidden.
	Input        *dataset.Manifest
	Schema, Name string
	Columns      []duck.Column
	Query        string
}

// ErrNotQuery means that the SQL does not end in a SELECT, or has a statement that a step could not have either.
var ErrNotQuery = errors.New("give one SELECT, DESCRIBE or SUMMARIZE, after any statements that make tables, views or macros for it")

// Run runs all but the last statement, and calls use with that one's result.
// If use runs out of memory it may be called again, so it must leave nothing behind when it fails.
func (q Query) Run(ctx context.Context, use func(Result) error) error {
	dir, err := os.MkdirTemp("", "etl-query-")
	if err != nil {
		return err
	}
	w, err := newWorker(ctx, dir, q.Memory, false)
	if err != nil {
		return errors.Join(err, os.Remove(dir))
	}
	defer func() { _ = w.close() }() // it holds nothing worth keeping
	task := build.Task{URI: "data://query/query/query/query", Inputs: q.Inputs, StepFiles: build.StepFiles{Macros: q.Macros}}
	s := &session{worker: w, files: q.Files, task: task, spec: &meta.Spec{}, scratch: dir, sources: map[string]string{}}
	for _, v := range q.Views {
		s.scope = append(s.scope, &source{channel: v.Schema, full: v.Schema, name: v.Name, columns: v.Columns, input: v.Input, query: v.Query})
	}
	code := s.read("query", q.SQL)
	if _, err := queryStatements(code); err != nil {
		return err
	}
	if err := w.setThreads(ctx, runtime.GOMAXPROCS(0)); err != nil {
		return err
	}
	if err := s.setUpScope(ctx, code); err != nil {
		return err
	}
	s.names.Stem = "" // a query has no files to adjust
	return s.answer(ctx, code, use)
}

// answer runs a query's statements, whose scope is set up.
func (s *session) answer(ctx context.Context, code []sqltext.Statement, use func(Result) error) error {
	statements, err := queryStatements(code)
	if err != nil {
		return err
	}
	if err := s.trace(ctx, statements); err != nil {
		return err
	}
	if err := s.mountViews(ctx); err != nil {
		return err
	}
	err = s.deliver(ctx, statements, use)
	// Unknown names often cause the next error, and are the better message.
	return cmp.Or(s.names.Err(), err)
}

// deliver runs a query's statements, whose tables are mounted.
func (s *session) deliver(ctx context.Context, statements []*statement, use func(Result) error) error {
	last := statements[len(statements)-1]
	var err error
	for _, st := range statements[:len(statements)-1] {
		if err = s.onLeanerThreads(ctx, func() error { return s.Exec(ctx, st.Text) }); err != nil {
			return s.explain(st.Statement, err)
		}
	}
	result := Result{Conn: s.Conn, Query: "FROM (" + last.Text + "\n)", session: s, last: last}
	if shapedByData(last.Statement) {
		err = s.onLeanerThreads(ctx, func() error { return s.Exec(ctx, "CREATE TEMP TABLE _result AS "+last.Text) })
		result.Query = "FROM _result"
	}
	if err == nil {
		err = s.onLeanerThreads(ctx, func() error { return use(result) })
	}
	return s.explain(last.Statement, err)
}

// queryStatements holds a query to a step's kinds of statement, so that it can write no file and change no setting.
func queryStatements(code []sqltext.Statement) (statements []*statement, err error) {
	if len(code) == 0 {
		return nil, ErrNotQuery
	}
	last := code[len(code)-1]
	if !isQuery(last) && !last.At(0).Is("describe", "summarize") {
		return nil, ErrNotQuery
	}
	for _, text := range code[:len(code)-1] {
		st, err := classify(text)
		if err != nil {
			return nil, errors.Join(err, ErrNotQuery)
		}
		if st.isPlainSelect() {
			return nil, errors.Join(yamlfile.Errorf(st.File, st.Line, "the result of this SELECT would be lost"), ErrNotQuery)
		}
		statements = append(statements, st)
	}
	return append(statements, &statement{Statement: last, query: &last}), nil
}
