package build_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/testkit"
)

func TestStepsRunAfterTheirDependenciesAndOnlyOnce(t *testing.T) {
	f := newFixture(t, "d: b c", "c: a", "b: a", "a:")
	f.expect(f.run(dag.Query{}, build.Options{Workers: 4}), "a built, b built, c built, d built")
	f.equal("d", f.table("d"), "d(b(a))(c(a))")
	f.equal("ran", sorted(f.ran), "a b c d")

	f.expect(f.run(dag.Query{}, build.Options{}), "a fresh, b fresh, c fresh, d fresh")
	f.check(os.RemoveAll(f.dir + "/.etl"))
	f.expect(f.run(dag.Query{}, build.Options{}), "a fresh, b fresh, c fresh, d fresh")
	f.expect(f.run(targets("b"), build.Options{Force: true}), "a built, b built")
}

func TestARebuildToTheSameTableGoesNoFurther(t *testing.T) {
	f := newFixture(t, "a:", "b: a", "c: b")
	f.run(dag.Query{}, build.Options{})
	f.edit("a", "a# a comment")
	f.expect(f.run(dag.Query{}, build.Options{}), "a built, b fresh, c fresh")

	testkit.WriteFiles(t, f.dir, map[string]string{"steps/garden/n/1/a.meta.yml": "dataset: {title: New}"})
	f.expect(f.run(dag.Query{}, build.Options{}), "a metadata, b metadata, c metadata")
	f.equal("ran", sorted(f.ran), "")
}

func TestEachRebuildGivesItsReason(t *testing.T) {
	for want, change := range map[string]func(*fixture){
		"steps/garden/n/1/c.sql changed":  func(f *fixture) { f.edit("c", "other") },
		uri("a") + " changed":             func(f *fixture) { f.edit("a", "other") },
		uri("b") + " is gone":             func(f *fixture) { f.declare("a:", "b:", "c: a") },
		"the order of its inputs changed": func(f *fixture) { f.declare("a:", "b:", "c: b a") },
		"missing output t.parquet":        func(f *fixture) { f.check(os.Remove(f.tablePath("c"))) },
		"altered output t.parquet":        func(f *fixture) { f.check(os.WriteFile(f.tablePath("c"), nil, 0o666)) },
	} {
		f := newFixture(t, "a:", "b:", "c: a b")
		f.run(dag.Query{}, build.Options{})
		change(f)
		f.equal("the reason", f.run(dag.Query{}, build.Options{}).Steps[2].Reason, want)
	}
}

func TestAFailureStopsTheRunUnlessToldToContinue(t *testing.T) {
	f := newFixture(t, "a:", "b: a", "c: b", "other:")
	f.run(targets("a"), build.Options{})
	f.edit("a", "fail")
	report := f.run(dag.Query{}, build.Options{Workers: 1})
	f.expect(report, "a failed, b skipped, c skipped, other skipped")
	f.equal("the error", report.Steps[0].Reason, "it was told to fail")
	f.equal("why c was skipped", report.Steps[2].Reason, uri("a")+" failed")
	f.equal("the old table", f.table("a"), "a")

	f.expect(f.run(dag.Query{}, build.Options{Workers: 1, ContinueOnFailure: true}), "a failed, b skipped, c skipped, other built")
}

// The clock is fake, so the time that a run takes says exactly how many steps ran at once.
func TestWorkersLimitTheStepsAtOnce(t *testing.T) {
	for workers, want := range map[int]time.Duration{1: 7 * time.Hour, 2: 4 * time.Hour, 3: 3 * time.Hour, 9: 2 * time.Hour} {
		for _, cache := range []*fakeCache{nil, {}} {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, "a:", "b:", "c:", "d:", "e:", "f:", "last: a b c d e f")
				f.cache = cache
				f.work = func(string) { time.Sleep(time.Hour) }
				if report := f.run(dag.Query{}, build.Options{Workers: workers}); !report.OK() || report.Elapsed != want {
					t.Errorf("%d workers took %s, want %s: %+v", workers, report.Elapsed, want, report.Steps)
				}
			})
		}
	}
}

func TestCancellingKeepsWhatHadFinished(t *testing.T) {
	f := newFixture(t, "a:", "b: a", "c: b", "d: a")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.work = func(name string) {
		if name == "b" {
			cancel()
		}
	}
	report, err := f.try(ctx, dag.Query{}, build.Options{Workers: 1, ContinueOnFailure: true})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
	f.expect(report, "a built, b skipped, c skipped, d skipped")
	f.equal("ran", sorted(f.ran), "a b")
	f.expect(f.run(dag.Query{}, build.Options{}), "a fresh, b built, c built, d built")
}

func TestADryRunSaysWhatWouldRunAndWritesNothing(t *testing.T) {
	f := newFixture(t, "a:", "other:", "b: a other")
	f.run(dag.Query{}, build.Options{})
	f.edit("a", "new")
	before := testkit.Sums(t, f.dir)
	report := f.run(dag.Query{}, build.Options{DryRun: true})
	f.expect(report, "a built, other fresh, b built")
	f.equal("the reason", report.Steps[2].Reason, "if "+uri("a")+" changes")
	f.equal("ran", sorted(f.ran), "")
	for name, sum := range testkit.Sums(t, f.dir) {
		if before[name] != sum {
			t.Errorf("%s was written", name)
		}
	}
}

func TestOnlyTakesDependenciesAsTheyAre(t *testing.T) {
	f := newFixture(t, "a:", "b: a")
	onlyB := targets("b")
	onlyB.Only = true
	if reason := f.run(onlyB, build.Options{}).Steps[0].Reason; !strings.Contains(reason, "is not built; run without --only") {
		t.Errorf("got %q", reason)
	}
	f.run(targets("a"), build.Options{})
	f.edit("a", "new")
	f.expect(f.run(onlyB, build.Options{}), "b built")
	f.equal("b", f.table("b"), "b(a)")
}
