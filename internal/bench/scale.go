package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
)

// host is as much of a test as testkit needs to run servers.
type host struct {
	testing.TB
	b        *bench
	cleanups []func()
}

func (h *host) Helper()                           {}
func (h *host) Cleanup(f func())                  { h.cleanups = append(h.cleanups, f) }
func (h *host) Fatal(args ...any)                 { must(errors.New(fmt.Sprint(args...))) }
func (h *host) Skip(args ...any)                  { h.Fatal(args...) }
func (h *host) Fatalf(format string, args ...any) { must(fmt.Errorf(format, args...)) }

func (h *host) TempDir() string {
	dir, err := os.MkdirTemp(h.b.dir, "server")
	must(err)
	return dir
}

func (h *host) close() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
}

// expect ends the suite unless a run's JSON has a status that many times.
func expect(t timing, status string, times int) timing {
	if got := strings.Count(t.stdout, `"`+status+`"`); got != times {
		must(fmt.Errorf("%d steps were %s, not %d", got, status, times))
	}
	return t
}

func cacheSuite(b *bench) {
	servers := &host{b: b}
	defer servers.close()
	defer func() { b.env = nil }()
	s3 := append(testkit.StartMinIO(servers, "team").Env, "ETL_CACHE=s3://team/cache")
	b.covidWorkspace()
	clean := func() { b.remove("data", ".etl/state") }
	built := b.measure(clean, b.etl, "run", covidStep)
	restore := func(work, pattern string) {
		got := expect(b.measure(clean, b.etl, "run", pattern, "--json"), "built", 0)
		b.report(row{work: work, got: got, peer: "building it", peerGot: built, ratio: 0.2})
	}
	b.env = s3
	clean()
	b.report(row{work: "Cache: build the COVID pipeline and upload it to MinIO", got: b.once(b.etl, "run", covidStep), peer: "building it", peerGot: built})
	restore("Cache: restore the COVID pipeline from MinIO", covidStep)
	restore("Cache: restore its grapher dataset alone", "grapher/"+covidStep)
	b.report(row{work: "Cache: the no-op after that", got: b.measure(nil, b.etl, "run", "grapher/"+covidStep), limit: 40 * ms})
	if b.quick {
		return
	}

	b.writeCatalogue("usual", 1000)
	b.env = nil
	cold := b.once(b.etl, "-C", "usual", "run")
	b.env = s3
	fresh := func(args ...string) timing {
		b.remove("usual/data", "usual/.etl/state")
		return b.once(b.etl, append([]string{"-C", "usual", "run", "--json"}, args...)...)
	}
	b.report(row{work: "Cache: build the catalogue (1,000 chains) and upload it", got: fresh(), peer: "building it", peerGot: cold})
	b.report(row{work: "Cache: restore the catalogue", got: expect(fresh(), "restored", 3000), peer: "building it", peerGot: cold})
	b.report(row{work: "Cache: restore its grapher datasets alone", got: expect(fresh("grapher/"), "restored", 3000), peer: "building it", peerGot: cold})
	b.report(row{work: "Cache: the no-op after that", got: b.measure(nil, b.etl, "-C", "usual", "run", "grapher/")})
}

// clusterSuite has everything on one machine, so its scaling is of steps that wait.
func clusterSuite(b *bench) {
	servers := &host{b: b}
	defer servers.close()
	defer func() { b.env = nil }()
	program := b.build("etl-cluster")
	b.env = append(testkit.StartMinIO(servers, "team").Env, "ETL_CACHE=s3://team/cache",
		"TEMPORAL_ADDRESS="+testkit.StartTemporal(servers), "TEMPORAL_CONFIG_FILE="+b.path("none.toml"), "TEMPORAL_API_KEY=", "TEMPORAL_NAMESPACE=default")

	// run builds steps of its own on workers of its own, and returns the coordinator's timing and the workers' CPU time.
	run := func(queue string, workers, slots, steps int, ext, code string, chained bool) (timing, time.Duration) {
		pool := &host{b: b}
		defer pool.close()
		var processes []*exec.Cmd
		for range workers {
			worker := exec.Command(program, "worker", "--queue", queue, "--workers", fmt.Sprint(slots))
			worker.Dir, worker.Env = pool.TempDir(), append(os.Environ(), b.env...)
			testkit.Serve(pool, worker, func() bool { _, err := os.Stat(worker.Dir + "/.etl"); return err == nil })
			processes = append(processes, worker)
		}
		dag := "steps:\n"
		for i := range steps {
			if dag += fmt.Sprintf("  data://garden/%s/1/s%d:\n", queue, i); chained && i > 0 {
				dag += fmt.Sprintf("    - data://garden/%s/1/s%d\n", queue, i-1)
			}
			b.write(fmt.Sprintf("%s/steps/garden/%[1]s/1/s%d.%s", queue, i, ext), strings.ReplaceAll(code, "NUMBER", fmt.Sprint(i)))
		}
		b.write(queue+"/dag/main.yml", dag)
		got := expect(b.once(program, "-C", queue, "run", "--queue", queue, "--json"), "built", steps)
		pool.close()
		var cpu time.Duration
		for _, worker := range processes {
			cpu += worker.ProcessState.UserTime() + worker.ProcessState.SystemTime()
		}
		return got, cpu
	}

	const wait, tiny = "sleep 2\nprintf 'n\\nNUMBER\\n' > \"$ETL_OUTPUT/t.csv\"\n", "SELECT NUMBER AS n"
	one, _ := run("one", 1, 1, 24, "sh", wait, false)
	four, _ := run("four", 4, 1, 24, "sh", wait, false)
	b.report(row{work: "Cluster: 24 steps that wait 2 s, on four workers", got: four, peer: "one worker", peerGot: one, ratio: 1 / 3.5})
	chain, _ := run("chain", 1, 2, 50, "sql", tiny, true)
	b.report(row{work: "Cluster: a chain of 50 tiny steps", got: chain})
	wide, cpu := run("wide", 2, 4, 500, "sql", tiny, false)
	b.report(row{work: fmt.Sprintf("Cluster: 500 independent tiny steps (the workers' CPU: %s)", duration(cpu)), got: wide})
}
