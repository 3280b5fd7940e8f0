package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/samples"
)

func TestClusterThroughKillsAndFaults(t *testing.T) {
	minio := testkit.StartMinIO(t, "team")
	address := testkit.StartTemporal(t)
	servers := append([]string{"TEMPORAL_ADDRESS=" + address}, minio.Env...)
	for name, story := range map[string]func(*rig){
		"large":       func(r *rig) { largeBuild(r, false) },
		"killed":      func(r *rig) { largeBuild(r, true) },
		"covid":       shippedPipeline,
		"shared":      sharedExecution,
		"interrupted": interrupted,
		"stopped":     stoppedWorker,
		"failing":     failingStep,
		"threads":     oneThreadReport,
		"private":     privateSteps,
		"lost":        lostInputs,
		"unlike":      unlikeWorker,
		"hosted":      func(r *rig) { hosted(r, address) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(newRig(t, servers))
		})
	}
}

// largeDAG has 200 steps on one snapshot. The second half waits for a gate in the middle.
func largeDAG() map[string]string {
	const steps, middle = 200, 100
	random := rand.New(rand.NewPCG(200, 0))
	name := func(i int) string { return map[bool]string{true: "gate", false: fmt.Sprint("s", i)}[i == middle] }
	files := map[string]string{
		"raw.csv":                   "k,n\n1,2\n2,3\n3,5\n",
		"snapshots/x/1/raw.csv.dvc": "meta:\n  origin: {producer: Test, title: Sample}\n",
		"steps/macros/wrap.sql":     "CREATE MACRO wrap(n) AS (n % 1000003)::BIGINT;",
		"steps/garden/x/1/s0.sql":   "FROM snapshot.raw",
		"steps/garden/x/1/gate.sh":  gate,
	}
	dag := "steps:\n  data://garden/x/1/s0: [snapshot://x/1/raw.csv]\n"
	for i := 1; i < steps; i++ {
		deps := []string{name(i / 2)}
		if other := random.IntN(i); other != i/2 {
			deps = append(deps, name(other))
		}
		if i > middle && deps[len(deps)-1] != "gate" {
			deps = append(deps, "gate")
		}
		dag += fmt.Sprintf("  data://garden/x/1/%s: [data://garden/x/1/%s]\n", name(i), strings.Join(deps, ", data://garden/x/1/"))
		if i != middle {
			files["steps/garden/x/1/"+name(i)+".sql"] = fmt.Sprintf("SELECT k, wrap(sum(n) * %d) AS n FROM (FROM garden.%s) GROUP BY k",
				i, strings.Join(deps, " UNION ALL FROM garden."))
			files["steps/garden/x/1/"+name(i)+".meta.yml"] = fmt.Sprintf("tables: {%s: {primary_key: [k], variables: {n: {title: Step %d}}}}", name(i), i)
		}
	}
	files["dag/main.yml"] = dag
	return files
}

// sameAsLocal builds a copy of dir's sources with etl and no cache, and compares every file.
func (r *rig) sameAsLocal(dir string, args ...string) {
	r.Helper()
	local := r.clone(dir)
	r.ends(r.start(local, []string{"ETL_CACHE=", "SIGNALS=" + filepath.Join(local, "none")}, append([]string{"etl", "run"}, args...)...), 0)
	want, got := testkit.Sums(r, filepath.Join(local, "data")), testkit.Sums(r, filepath.Join(dir, "data"))
	if len(want) == 0 || !maps.Equal(got, want) {
		r.Errorf("the cluster built\n%v\nand etl\n%v", got, want)
	}
}

func (r *rig) clone(dir string) string {
	to := r.TempDir()
	for _, err := range []error{os.CopyFS(to, os.DirFS(dir)), os.RemoveAll(filepath.Join(to, "data")), os.RemoveAll(filepath.Join(to, ".etl"))} {
		if err != nil {
			r.Fatal(err)
		}
	}
	return to
}

func largeBuild(r *rig, kills bool) {
	dir := r.workspace(largeDAG())
	r.run(dir, 0, "etl", "snapshot", "x/1/raw", "--path-to-file", "raw.csv")
	workers := map[string]*job{"a": r.worker("a"), "b": r.worker("b"), "c": r.worker("c")}
	args := []string{"etl-cluster", "run", "--heartbeat-timeout", "5s"}
	coordinator := r.start(dir, nil, args...)
	if kills {
		workers[r.runs(1)[0]].kill()
		r.runs(2)
		coordinator.kill()
		coordinator = r.start(dir, nil, args...)
		r.joins(coordinator)
	}
	r.open()
	r.ends(coordinator, 0)

	built := 0
	for name, w := range workers {
		n := strings.Count(w.output(), "\nbuilt ")
		if built += n; n == 0 && !kills {
			r.Errorf("worker %s built nothing", name)
		}
	}
	// The killed worker may have finished two steps without telling Temporal.
	if runs := len(r.runs(1)); kills && (runs != 2 || built < 200 || built > 202) || !kills && (runs != 1 || built != 200) {
		r.Errorf("the gate ran %d times, and workers built %d steps", runs, built)
	}
	r.sameAsLocal(dir)
	r.has(r.run(dir, 0, args...), "Nothing to do: 201 fresh")
}

// The samples are in no store, so the coordinator has to send them.
func shippedPipeline(r *rig) {
	dir := r.TempDir()
	if err := samples.CopyWorkspace(filepath.Join("..", ".."), dir); err != nil {
		r.Fatal(err)
	}
	r.worker("a")
	const pattern = "covid/latest|regions|income_groups|population"
	r.has(r.run(dir, 0, "etl-cluster", "run", pattern, "--export"), "SAMPLE DATA")
	r.sameAsLocal(dir, pattern, "--export")
	r.has(r.run(r.clone(dir), 0, "etl-cluster", "run", "grapher/covid", "--grapher"), "built     grapher://grapher/covid", "1 built, 8 restored")
}

func sharedExecution(r *rig) {
	first := r.start(r.workspace(oneGate()), nil, "etl-cluster", "run")
	r.until("it misses a worker", func() bool { return strings.Contains(first.output(), "Waiting for a worker") })
	r.worker("a")
	r.runs(1)
	second := r.start(r.workspace(oneGate()), nil, "etl-cluster", "run")
	r.joins(second)
	r.open()
	r.ends(first, 0)
	r.ends(second, 0)
	if runs := r.runs(1); len(runs) != 1 {
		r.Errorf("ran on %v", runs)
	}
}

// Ctrl-C ends the script on the worker, and no other build that needs the step.
func interrupted(r *rig) {
	r.worker("a")
	first := r.start(r.workspace(oneGate()), nil, "etl-cluster", "run")
	r.runs(1)
	pid, err := strconv.Atoi(strings.TrimSpace(read(filepath.Join(r.signals, "pid"))))
	if err != nil {
		r.Fatal(err)
	}
	second := r.start(r.workspace(oneGate()), nil, "etl-cluster", "run")
	r.joins(second)
	_ = first.Process.Signal(os.Interrupt)
	r.has(r.ends(first, 1), "etl-cluster: interrupted")
	r.until("the script has ended", func() bool { return syscall.Kill(pid, 0) != nil })
	r.open()
	r.has(r.ends(second, 0), "1 built")
}

// A worker that is asked to stop hands its step back, without the wait for a heartbeat.
func stoppedWorker(r *rig) {
	a := r.worker("a")
	coordinator := r.start(r.workspace(oneGate()), nil, "etl-cluster", "run", "--heartbeat-timeout", "1h")
	r.runs(1)
	_ = a.Process.Signal(syscall.SIGTERM)
	r.ends(a, 0)
	r.open()
	r.worker("b")
	r.has(r.ends(coordinator, 0), "1 built")
}

func failingStep(r *rig) {
	r.worker("a")
	dir := r.workspace(map[string]string{
		"dag/main.yml":               "steps:\n  data://garden/x/1/query:\n  data://garden/x/1/script:\n  data://garden/x/1/next: [data://garden/x/1/query]\n",
		"steps/garden/x/1/query.sql": "SELECT 1 AS n,\n  missing",
		"steps/garden/x/1/next.sql":  "FROM garden.query",
		"steps/garden/x/1/script.sh": `echo "$WORKER" >> "$SIGNALS/runs"; echo no such country; exit 3`,
	})
	remote := r.run(dir, 1, "etl-cluster", "run", "--continue-on-failure")
	if runs := r.runs(1); len(runs) != 1 {
		r.Errorf("ran on %v", runs)
	}
	r.has(remote, "garden/x/1/script | no such country", "2 failed, 1 skipped", "query.sql:2")
	_, got, _ := strings.Cut(remote, "FAILED")
	if _, want, _ := strings.Cut(r.run(dir, 1, "etl", "run", "--continue-on-failure"), "FAILED"); got != want {
		r.Errorf("the cluster said%s\nand etl%s", got, want)
	}
}

func oneThreadReport(r *rig) {
	r.worker("a")
	dir := r.workspace(map[string]string{
		"dag/main.yml":                "steps:\n  data://garden/x/1/spread:\n",
		"steps/garden/x/1/spread.sql": "SELECT stddev(n) AS spread FROM range(9) r(n)",
	})
	r.has(r.run(dir, 0, "etl-cluster", "run", "--json"), `"file": "steps/garden/x/1/spread.sql"`, "the result of stddev")
}

func privateSteps(r *rig) {
	shared := r.TempDir()
	r.env = append(r.env, "ETL_CACHE="+shared)
	w := r.worker("a")
	dir := r.workspace(map[string]string{
		"dag/main.yml": "steps:\n  data://garden/x/1/open:\n  data-private://garden/x/1/secret: [data://garden/x/1/open]\n" +
			"  data://garden/x/1/secret_too: [data-private://garden/x/1/secret]\n",
		"steps/garden/x/1/open.sql":       "SELECT 1 AS n",
		"steps/garden/x/1/secret.sql":     "SELECT n + 1 AS secret FROM garden.open",
		"steps/garden/x/1/secret_too.sql": "FROM garden.secret",
	})
	r.has(r.run(dir, 0, "etl-cluster", "run", "secret_too", "--private"), "3 built")
	r.sameAsLocal(dir, "--private")
	seen := w.output()
	for name := range testkit.Sums(r, shared) {
		seen += read(filepath.Join(shared, name))
	}
	if r.has(seen, "garden/x/1/open"); strings.Contains(seen, "secret") {
		r.Errorf("a private step left the coordinator: %q", seen)
	}
}

func lostInputs(r *rig) {
	shared := r.TempDir()
	r.env = append(r.env, "ETL_CACHE="+shared)
	r.worker("a")
	dir := r.workspace(map[string]string{
		"dag/main.yml":              "steps:\n  data://garden/x/1/base:\n  data://garden/x/1/top: [data://garden/x/1/base]\n",
		"steps/garden/x/1/base.sql": "SELECT 1 AS n",
		"steps/garden/x/1/top.sql":  "FROM garden.base",
	})
	r.ends(r.start(dir, []string{"ETL_CACHE="}, "etl", "run", "base"), 0)
	r.has(r.run(dir, 0, "etl-cluster", "run"), "1 built, 1 fresh") // only this machine had the input
	r.has(r.run(dir, 0, "etl-cluster", "run", "--force"), "2 built")

	table := read(filepath.Join(dir, "data/garden/x/1/base/base.parquet"))
	blob := "etl-cache-1/blobs/" + store.Sum([]byte(table)).Key()
	for i, junk := range []string{strings.Repeat("x", len(table)), "short"} {
		testkit.WriteFiles(r, shared, map[string]string{blob: junk})
		fresh := r.clone(dir)
		testkit.WriteFiles(r, fresh, map[string]string{"steps/garden/x/1/top.sql": fmt.Sprintf("SELECT n + %d AS n FROM garden.base", i+1)})
		r.has(r.run(fresh, 0, "etl-cluster", "run", "top"), "copy of data://garden/x/1/base is unusable", "2 built")
		r.sameAsLocal(fresh)
	}
}

func unlikeWorker(r *rig) {
	interpreter := filepath.Join(r.TempDir(), "interpreter")
	if err := os.WriteFile(interpreter, []byte("#!/bin/sh\nif [ $1 = --version ]; then echo $VERSION; else exec sh $1; fi\n"), 0o755); err != nil {
		r.Fatal(err)
	}
	files := oneGate()
	files["etl.yml"] = "interpreters: {sh: " + interpreter + "}"
	r.env = append(r.env, "VERSION=new")
	r.open()
	r.worker("a", "VERSION=old")
	r.has(r.run(r.workspace(files), 1, "etl-cluster", "run"), `is "old" on the worker on`, `and "new" on the coordinator`)
}
