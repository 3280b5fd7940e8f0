package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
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

// close stops the servers, and returns the CPU time that they used.
func (h *host) close() time.Duration {
	ended := func() time.Duration {
		var usage syscall.Rusage
		must(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := ended()
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
	h.cleanups = nil
	return ended() - before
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
	b.report(row{work: "Cache: build the COVID pipeline and upload it to MinIO",
		got: b.once(b.etl, "run", covidStep), peer: "building it", peerGot: built})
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
	b.report(row{work: "Cache: restore its grapher datasets alone",
		got: expect(fresh("grapher/"), "restored", 3000), peer: "building it", peerGot: cold})
	b.report(row{work: "Cache: the no-op after that", got: b.measure(nil, b.etl, "-C", "usual", "run", "grapher/")})
}

// load is a DAG of like steps, and the workers that build it.
type load struct {
	name           string
	workers, slots int
	steps          int
	ext, code      string // NUMBER in the code stands for the step's
	chained        bool
}

// onCluster builds a load on servers of its own. It returns the coordinator's timing, and the others' CPU time in words.
func (b *bench) onCluster(program string, l load) (timing, string) {
	temporal, minio, workers := &host{b: b}, &host{b: b}, &host{b: b}
	defer func() { workers.close(); temporal.close(); minio.close() }()
	b.env = append(testkit.StartMinIO(minio, "team").Env, "ETL_CACHE=s3://team/cache", "TEMPORAL_ADDRESS="+testkit.StartTemporal(temporal),
		"TEMPORAL_CONFIG_FILE="+b.path("none.toml"), "TEMPORAL_API_KEY=", "TEMPORAL_NAMESPACE=default")
	for range l.workers {
		worker := exec.Command(program, "worker", "--workers", fmt.Sprint(l.slots))
		worker.Dir, worker.Env = workers.TempDir(), append(os.Environ(), b.env...)
		testkit.Serve(workers, worker, func() bool { _, err := os.Stat(worker.Dir + "/.etl"); return err == nil })
	}
	dag := "steps:\n"
	for i := range l.steps {
		dag += fmt.Sprintf("  data://garden/x/1/s%d:\n", i)
		if l.chained && i > 0 {
			dag += fmt.Sprintf("    - data://garden/x/1/s%d\n", i-1)
		}
		b.write(fmt.Sprintf("%s/steps/garden/x/1/s%d.%s", l.name, i, l.ext), strings.ReplaceAll(l.code, "NUMBER", fmt.Sprint(i)))
	}
	b.write(l.name+"/dag/main.yml", dag)
	got := expect(b.once(program, "-C", l.name, "run", "--json"), "built", l.steps)
	return got, fmt.Sprintf("workers %s, Temporal %s, MinIO %s", duration(workers.close()), duration(temporal.close()), duration(minio.close()))
}

// clusterSuite has everything on one machine, so its scaling is of steps that wait.
func clusterSuite(b *bench) {
	const wait, tiny = "sleep 2\nprintf 'n\\nNUMBER\\n' > \"$ETL_OUTPUT/t.csv\"\n", "SELECT NUMBER AS n"
	program := b.build("etl-cluster")
	one, _ := b.onCluster(program, load{name: "one", workers: 1, slots: 1, steps: 24, ext: "sh", code: wait})
	four, _ := b.onCluster(program, load{name: "four", workers: 4, slots: 1, steps: 24, ext: "sh", code: wait})
	b.report(row{work: "Cluster: 24 steps that wait 2 s, on four workers", got: four, peer: "one worker", peerGot: one, ratio: 1 / 3.5})
	chain, _ := b.onCluster(program, load{name: "chain", workers: 1, slots: 2, steps: 50, ext: "sql", code: tiny, chained: true})
	b.report(row{work: "Cluster: a chain of 50 tiny steps", got: chain})
	wide, cpu := b.onCluster(program, load{name: "wide", workers: 2, slots: 4, steps: 500, ext: "sql", code: tiny})
	b.report(row{work: "Cluster: 500 independent tiny steps (CPU of the others: " + cpu + ")", got: wide})
}
