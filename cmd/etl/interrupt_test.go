package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
)

// waitUntilBusy returns once a process has used more CPU time than starting takes.
func waitUntilBusy(t *testing.T, pid int) {
	for {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			t.Skip("there is no /proc to tell when the work has begun")
		}
		fields := strings.Fields(string(stat))
		state, userTicks := fields[2], fields[13]
		if ticks, _ := strconv.Atoi(userTicks); ticks > 50 || state == "Z" {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Each of these would go on for an hour or more, so one that ends has ended early.
func TestInterruptEndsEndlessWork(t *testing.T) {
	t.Parallel()
	const endless = "SELECT range AS n FROM range(1e14::BIGINT)"
	for name, c := range map[string]struct {
		args  []string
		huge  string // a pattern for files that are made to hold a terabyte, of holes
		pipes bool
	}{
		"hashing a snapshot":    {args: []string{"run"}, huge: ".etl/store/*/*"},
		"hashing an output":     {args: []string{"run"}, huge: "data/garden/*/*/*/*.parquet"},
		"hashing for a query":   {args: []string{"query", "FROM garden.rain"}, huge: "data/garden/*/*/*/*.parquet"},
		"hashing for check":     {args: []string{"check"}, huge: ".etl/store/*/*"},
		"a query to a file":     {args: []string{"query", endless, "-o", "rain.csv"}},
		"a query to stdout":     {args: []string{"query", endless, "--format", "json"}},
		"a query from a pipe":   {args: []string{"query", "-"}, pipes: true},
		"a message from a pipe": {args: []string{"sdmx", "read", "-", "-o", "rain.csv"}, pipes: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir, temp := rainWorkspace(t, nil), t.TempDir()
			etl(t, dir, "run")
			// The state folder has only hints and locks.
			files := func() map[string]string {
				all := map[string]string{}
				for name, blob := range testkit.Sums(t, dir) {
					if !strings.HasPrefix(name, ".etl/state/") {
						all[name] = blob.MD5
					}
				}
				return all
			}
			before, restore := files(), enlarge(t, dir, c.huge)

			var stdout, stderr strings.Builder
			cmd := command(dir, c.args...)
			cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TMPDIR="+temp), &stdout, &stderr
			stdin, err := cmd.StdinPipe()
			noError(t, err)
			noError(t, cmd.Start())
			t.Cleanup(func() { _ = cmd.Process.Kill() })
			if c.pipes { // This is more than a pipe holds, so the write returns only once etl is reading.
				_, err = stdin.Write([]byte(strings.Repeat(" ", 1<<20)))
				noError(t, err)
			} else {
				waitUntilBusy(t, cmd.Process.Pid)
			}
			noError(t, cmd.Process.Signal(os.Interrupt))
			giveUp := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
			defer giveUp.Stop()

			if code := exitCode(cmd.Wait()); code != 1 || stdout.Len() > 0 || !strings.HasSuffix(stderr.String(), "etl: interrupted\n") {
				t.Errorf("exit code %d\n%.200s%s", code, &stdout, &stderr)
			}
			restore()
			if after := files(); !maps.Equal(before, after) {
				t.Errorf("the workspace went from\n%v\nto\n%v", before, after)
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("it left %v", left)
			}
		})
	}
}

// enlarge makes the files that match a pattern huge, until restore.
func enlarge(t *testing.T, dir, pattern string) (restore func()) {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	noError(t, err)
	sizes := map[string]int64{}
	for _, name := range names {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		noError(t, err)
		sizes[path] = info.Size()
		noError(t, os.Truncate(path, 1<<40))
	}
	return func() {
		for path, size := range sizes {
			noError(t, os.Truncate(path, size))
		}
	}
}

func TestQueryKeepsToTheMemoryLimitAndPrintsAllOrNothing(t *testing.T) {
	t.Parallel()
	dir := rainWorkspace(t, map[string]string{"etl.yml": "memory_limit: 200MiB\n"})
	if got := selectRows(t, dir, "SELECT current_setting('memory_limit')")[0][0]; got != "200.0 MiB" {
		t.Errorf("the limit is %s", got)
	}
	out := call(command(dir, "query", "--format", "csv", "SELECT if(range = 499999, error('late'), range) FROM range(500000)"))
	if out.code != 1 || out.stdout != "" || !strings.Contains(out.stderr, "late") {
		t.Errorf("exit code %d, %d bytes printed, and %s", out.code, len(out.stdout), out.stderr)
	}
}
