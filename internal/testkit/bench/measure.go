package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/etl/etl/internal/testkit"
)

const ms = time.Millisecond

// bench is what a suite works with.
type bench struct {
	dir   string // the suite's own empty folder, where commands run
	etl   string
	seed  uint64
	runs  int
	quick bool
	env   []string // added to each command's environment
}

// abort unwinds a suite that cannot go on, as t.Fatal does a test.
type abort struct{ error }

func must(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func attempt(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.error
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// timing is one run of a process.
type timing struct {
	wall, cpu time.Duration
	megabytes int64 // peak resident memory
	stdout    string
}

// saying keeps a run that skipped its work from counting.
func (t timing) saying(text string) timing {
	if !strings.Contains(t.stdout, text) {
		must(fmt.Errorf("want %s in the output:\n%s", text, t.stdout))
	}
	return t
}

// once runs a command, which must succeed.
func (b *bench) once(program string, args ...string) timing {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), b.env...)
	forgetOwnPeak()
	start := time.Now()
	if err := cmd.Run(); err != nil {
		must(fmt.Errorf("%s: %w\n%s", cmd, err, stderr.Bytes()))
	}
	wall := time.Since(start)
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return timing{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak / 1e6, stdout.String()}
}

// forgetOwnPeak keeps the benchmark's memory out of a command's figure.
// Linux starts a new process's peak at its parent's.
func forgetOwnPeak() {
	if runtime.GOOS != "linux" {
		return
	}
	const resetPeak = "5" // See proc_pid_clear_refs(5).
	debug.FreeOSMemory()
	must(os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0))
}

// measure returns the median run of a command, calling prepare, if any, before each.
func (b *bench) measure(prepare func(), program string, args ...string) timing {
	return b.median(func() timing {
		if prepare != nil {
			prepare()
		}
		return b.once(program, args...)
	})
}

func (b *bench) median(run func() timing) timing {
	var timings []timing
	var spent time.Duration
	// Long runs vary less, so fewer of them do.
	for len(timings) < b.runs && spent < 15*time.Second {
		timings = append(timings, run())
		spent += timings[len(timings)-1].wall
	}
	slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.wall, b.wall) })
	return timings[len(timings)/2]
}

// build compiles cmd/<name> and returns the binary.
func (b *bench) build(name string) string {
	binary := b.path(name)
	out, err := exec.Command("go", "build", "-o", binary, "github.com/etl/etl/cmd/"+name).CombinedOutput()
	if err != nil {
		must(fmt.Errorf("building %s: %w\n%s", name, err, out))
	}
	return binary
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, filepath.FromSlash(name)) }

func (b *bench) write(name, text string) {
	b.stream(name, func(w *bufio.Writer) { _, _ = w.WriteString(text) })
}

// stream writes a file piece by piece, because a child's peak memory starts from
// this process's. The writer keeps its first error, so fill need not check any.
func (b *bench) stream(name string, fill func(*bufio.Writer)) {
	must(os.MkdirAll(filepath.Dir(b.path(name)), 0o777))
	file, err := os.Create(b.path(name))
	must(err)
	w := bufio.NewWriter(file)
	fill(w)
	must(errors.Join(w.Flush(), file.Close()))
}

func (b *bench) remove(names ...string) {
	for _, name := range names {
		must(os.RemoveAll(b.path(name)))
	}
}

// corpus returns the absolute path of a file in the folder that ETL_CORPUS names.
func corpus(name string) string {
	path, err := filepath.Abs(testkit.Corpus(&host{}, name))
	must(err)
	return path
}

// pythonWith returns the first python3 on PATH that has a peer's module.
func pythonWith(module string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if python := filepath.Join(dir, "python3"); exec.Command(python, "-c", "import "+module).Run() == nil {
			return python
		}
	}
	must(fmt.Errorf("no python3 on PATH has %s", module))
	return ""
}
