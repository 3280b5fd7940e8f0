package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestStepTests(t *testing.T) { stories(t, "steptest", testscript.Params{}) }

func TestShippedStepTests(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	etl(t, dir, "init", ".")
	passes := func(when string) {
		if out := etl(t, dir, "test", "covid"); !strings.Contains(out.stderr, "6 passed, 0 failed") {
			t.Errorf("%s: %s%s", when, out.stdout, out.stderr)
		}
	}
	samples := filepath.Join(dir, "snapshots", "samples")
	noError(t, os.Rename(samples, samples+".away"))
	passes("without snapshots")
	noError(t, os.Rename(samples+".away", samples))
	passes("with nothing built")
	etl(t, dir, "run", "garden/covid")
	passes("with built inputs")

	noError(t, os.Remove(filepath.Join(dir, "steps/garden/covid/latest/cases_deaths.test.yml")))
	etl(t, dir, "test", "--new", "garden/covid")
	etl(t, dir, "test", "--new", "meadow/covid")
	noError(t, os.RemoveAll(filepath.Join(dir, "data")))
	noError(t, os.RemoveAll(samples))
	if out := etl(t, dir, "test"); !strings.Contains(out.stderr, "2 passed, 0 failed") {
		t.Errorf("first tests do not pass in a fresh clone: %s%s", out.stdout, out.stderr)
	}
}
