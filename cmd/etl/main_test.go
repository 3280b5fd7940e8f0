package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this package's main on PATH as etl, for scripts and for Go tests.
func TestMain(m *testing.M) {
	// The race detector otherwise sleeps for a second as each process exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"etl": main})
}

func TestCommandLine(t *testing.T) { stories(t, "cli", testscript.Params{}) }

// stories runs the scripts in testdata/<dir>. Besides the commands in p, they
// have "exits CODE PROGRAM ARG..." and "replace FILE OLD NEW".
func stories(t *testing.T, dir string, p testscript.Params) {
	p.Dir = filepath.Join("testdata", dir)
	p.RequireExplicitExec = true
	if p.Cmds == nil {
		p.Cmds = map[string]func(*testscript.TestScript, bool, []string){}
	}
	p.Cmds["exits"] = exits
	p.Cmds["replace"] = replace
	testscript.Run(t, p)
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if code := exitCode(ts.Exec(args[1], args[2:]...)); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}

func exitCode(err error) int {
	var exit *exec.ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return exit.ExitCode()
	}
	return -1
}

// outcome is what one call of etl printed and returned.
type outcome struct {
	stdout, stderr string
	code           int
}

// command prepares a call of etl in dir, free of the caller's etl and Buildkite settings.
func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("etl", args...)
	cmd.Dir = dir
	for _, variable := range cmd.Environ() {
		if !strings.HasPrefix(variable, "ETL_") && !strings.HasPrefix(variable, "BUILDKITE") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

func call(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	code := exitCode(cmd.Run())
	return outcome{stdout.String(), stderr.String(), code}
}

// etl calls etl in dir, and fails the test unless it succeeds.
func etl(t testing.TB, dir string, args ...string) outcome {
	t.Helper()
	out := call(command(dir, args...))
	if out.code != 0 {
		t.Fatalf("etl %s: exit code %d\n%s%s", strings.Join(args, " "), out.code, out.stdout, out.stderr)
	}
	return out
}

func TestHelpGoesToStdout(t *testing.T) {
	if out := etl(t, t.TempDir(), "--help"); !strings.Contains(out.stdout, "etl run covid/latest/cases_deaths") || out.stderr != "" {
		t.Errorf("got %+v", out)
	}
}
