// Package steptest runs the tests in a step's <name>.test.yml: given rows for some inputs, the rows or the error to expect.
package steptest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Run runs the tests of some steps. The tests' failures are in the report.
func Run(ctx context.Context, eng *engine.Engine, graph *dag.Graph, steps []*dag.Step) (Report, error) {
	report := Report{Tests: []Result{}}
	steps, err := withTests(eng, steps)
	if err != nil || len(steps) == 0 {
		return report, err
	}
	r, err := newRunner(ctx, eng, graph, steps)
	if err != nil {
		return report, err
	}
	defer r.close()
	var pending []func()
	for _, step := range steps {
		tests, err := load(eng.Workspace.Sources, step)
		if err != nil {
			file := step.URI.Source() + build.TestSuffix
			report.Tests = append(report.Tests, Result{Step: step.URI, File: file, Line: 1, Status: Invalid, Message: err.Error()})
			continue
		}
		s, err := r.subject(ctx, step)
		for _, t := range tests {
			at := len(report.Tests)
			report.Tests = append(report.Tests, Result{Step: step.URI, Name: t.name, File: t.file, Line: t.line, Status: Failed})
			if err != nil {
				report.Tests[at].Message = err.Error()
				continue
			}
			pending = append(pending, func() { r.run(ctx, s, t, &report.Tests[at]) })
		}
	}
	parallel.Visit(ctx, pending, func(run func()) { run() })
	return report, ctx.Err()
}

// withTests picks the steps that have tests, and says so if a file only looks like one.
func withTests(eng *engine.Engine, steps []*dag.Step) (tested []*dag.Step, err error) {
	finder := build.NewFinder(eng.Workspace, nil)
	for _, step := range steps {
		listing, err := finder.List(step.URI)
		if err != nil {
			return nil, err
		}
		file := step.URI.Source() + build.TestSuffix
		switch {
		case len(listing.Tests) > 0:
			tested = append(tested, step)
		case slices.Contains(listing.Own, file):
			eng.Note("%s was not run: it is a side file, since its step is a script or quotes its name.", file)
		case slices.Contains(listing.Own, step.URI.Source()+".test.yaml"):
			eng.Note("%s.test.yaml was not run; rename it to %s.", step.URI.Source(), file)
		}
	}
	return tested, nil
}

func (r *runner) run(ctx context.Context, s subject, t test, result *Result) {
	var standIns []sqlstep.Input
	for _, g := range t.given {
		in, err := r.standIn(ctx, s, t.file, g)
		if err != nil {
			result.Status, result.Message = Invalid, err.Error()
			return
		}
		standIns = append(standIns, in)
	}
	// Keys and checks would trip over the columns that a test leaves out, so they run only where an error is expected.
	trial := sqlstep.Trial{StandIns: append(s.empty(), standIns...), Verify: t.failure != ""}
	if !slices.ContainsFunc(t.expect, func(e expected) bool { return !e.temporary }) {
		for _, e := range t.expect {
			trial.Until = append(trial.Until, e.table)
		}
	}
	err := r.sql.Try(ctx, s.task, trial, func(conn *duck.Conn, made []sqlstep.Made) (err error) {
		result.Differences, err = t.compare(ctx, conn, made)
		return err
	})
	err = t.judge(err)
	if err == nil && len(result.Differences) == 0 {
		result.Status, result.Message = Passed, r.adviceForClone(ctx, s, t, standIns)
		return
	}
	notes := s.ungiven(standIns)
	if err != nil {
		notes = slices.Insert(notes, 0, err.Error())
	}
	result.Message = strings.Join(notes, "\n")
}

func (t test) compare(ctx context.Context, conn *duck.Conn, made []sqlstep.Made) (differences []Difference, err error) {
	for _, e := range t.expect {
		query := "FROM " + duck.Ident(e.table)
		if at := slices.IndexFunc(made, func(m sqlstep.Made) bool { return strings.EqualFold(m.Name, e.table) }); at >= 0 {
			query = made[at].Query
		}
		d, err := e.compare(ctx, conn, query)
		if err != nil {
			return differences, yamlfile.Errorf(t.file, e.line, "%s", firstPart(err))
		}
		if d != nil {
			differences = append(differences, *d)
		}
	}
	return differences, nil
}

// judge returns what is wrong with the way that the step ended.
func (t test) judge(err error) error {
	if t.failure == "" {
		return err
	}
	if err == nil {
		return fmt.Errorf("the step succeeded, but was expected to fail with %q", t.failure)
	}
	// The list of what is in scope names every column, and would match almost any word.
	message, _, _ := strings.Cut(err.Error(), "\nIn scope:")
	// So would the step's own path, which counts only where a file is what is expected.
	stem := strings.TrimSuffix(t.file, build.TestSuffix)
	if !strings.Contains(t.failure, path.Base(stem)+".") {
		message = strings.ReplaceAll(message, stem, "")
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if strings.Contains(words(message), words(t.failure)) {
		return nil
	}
	return fmt.Errorf("the step was expected to fail with %q, but failed with:\n%w", t.failure, err)
}
