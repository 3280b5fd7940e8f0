package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/cli"
	"github.com/etl/etl/internal/testkit"
)

// TestMain puts both programs on PATH.
func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){
		"etl-cluster": main,
		"etl":         func() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
	})
}

// rig is one test's own queue, cache and store on shared servers.
type rig struct {
	*testing.T
	env   []string
	queue string
	// signals is the folder, $SIGNALS to scripts, where they leave marks and wait for files.
	signals string
}

func newRig(t *testing.T, servers []string) *rig {
	r := &rig{T: t, queue: filepath.Base(t.Name()), signals: t.TempDir()}
	r.env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0", "SIGNALS=" + r.signals,
		"ETL_CACHE=s3://team/" + r.queue + "/cache", "ETL_STORE=s3://team/" + r.queue + "/store"}, servers...)
	return r
}

// job is a process whose output can be read while it runs.
type job struct {
	*exec.Cmd
	log string
}

func (r *rig) start(dir string, env []string, args ...string) *job {
	r.Helper()
	if args[0] == "etl-cluster" {
		args = append(args, "--queue", r.queue)
	}
	j := &job{exec.Command(args[0], args[1:]...), filepath.Join(r.TempDir(), "log")}
	log, err := os.Create(j.log)
	if err != nil {
		r.Fatal(err)
	}
	defer log.Close()
	j.Dir, j.Env, j.Stdout, j.Stderr = dir, append(append(j.Env, r.env...), env...), log, log
	if err := j.Start(); err != nil {
		r.Fatal(err)
	}
	watchdog := time.AfterFunc(3*time.Minute, func() { _ = j.Process.Kill() })
	r.Cleanup(func() {
		watchdog.Stop()
		if j.kill(); r.Failed() {
			r.Logf("%s:\n%s", j, j.output())
		}
	})
	return j
}

func (j *job) output() string { return read(j.log) }

func (j *job) kill() { _, _ = j.Process.Kill(), j.Wait() }

func read(path string) string {
	text, _ := os.ReadFile(path) // empty until it is written
	return string(text)
}

// ends waits for an exit code, and returns the output.
func (r *rig) ends(j *job, code int) string {
	r.Helper()
	if _ = j.Wait(); j.ProcessState.ExitCode() != code {
		r.Fatalf("%s: %s, want %d", j, j.ProcessState, code)
	}
	return j.output()
}

func (r *rig) run(dir string, code int, args ...string) string {
	r.Helper()
	return r.ends(r.start(dir, nil, args...), code)
}

// worker starts one in an empty folder. Scripts see its name as $WORKER.
func (r *rig) worker(name string, env ...string) *job {
	r.Helper()
	j := r.start(r.TempDir(), append(env, "WORKER="+name), "etl-cluster", "worker", "--workers", "2")
	r.until("the worker is ready", func() bool { return strings.Contains(j.output(), "Working for") })
	return j
}

func (r *rig) workspace(files map[string]string) string {
	dir := r.TempDir()
	testkit.WriteFiles(r, dir, files)
	return dir
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// gate is a script that notes who runs it, and waits until it is opened.
const gate = `echo $$ > "$SIGNALS/pid"
echo "$WORKER" >> "$SIGNALS/runs"
until [ -e "$SIGNALS/open" ] || [ ! -d "$SIGNALS" ]; do sleep 0.05; done
printf 'k,n\n0,1\n' > "$ETL_OUTPUT/gate.csv"
`

// runs waits until the gate has been started n times, and returns by whom.
func (r *rig) runs(n int) (workers []string) {
	r.Helper()
	r.until("the gate runs", func() bool {
		workers = strings.Fields(read(filepath.Join(r.signals, "runs")))
		return len(workers) >= n
	})
	return workers
}

// joins waits until a coordinator has reached the gate, and has had time to start it a second time if it were going to.
func (r *rig) joins(coordinator *job) {
	r.Helper()
	r.until("it reaches the gate", func() bool { return strings.Contains(coordinator.output(), "running   data://garden/x/1/gate") })
	time.Sleep(time.Second)
}

func (r *rig) open() { testkit.WriteFiles(r, r.signals, map[string]string{"open": ""}) }

func TestWrongCalls(t *testing.T) {
	address := testkit.FreeAddress(t)
	r := newRig(t, []string{"ETL_STORE=", "ETL_CACHE=", "TEMPORAL_ADDRESS=" + address})
	dir := r.workspace(oneGate())
	r.has(r.run(dir, 2, "etl-cluster", "run"), "set cache in etl.yml")
	r.has(r.run(dir, 2, "etl-cluster", "worker"), "set cache in etl.yml")
	r.env = append(r.env, "ETL_CACHE="+t.TempDir())
	r.has(r.run(dir, 0, "etl-cluster", "run", "--dry-run"), "build     data://garden/x/1/gate")
	r.has(r.run(dir, 1, "etl-cluster", "run"), "etl-cluster: cannot reach Temporal at "+address)
	r.has(r.ends(r.start(dir, []string{"ETL_CACHE_READ_ONLY=1"}, "etl-cluster", "run"), 2), "cannot be read-only")
}

func oneGate() map[string]string {
	return map[string]string{"dag/main.yml": "steps:\n  data://garden/x/1/gate:\n", "steps/garden/x/1/gate.sh": gate}
}
