package process

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func shellScript(t *testing.T, text string) Script {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script.sh")
	runnable, err := Runnable(path, []byte(text))
	if err := errors.Join(err, os.WriteFile(path, runnable, 0o666)); err != nil {
		t.Fatal(err)
	}
	return Script{Interpreter: "sh -e", Path: path, Dir: filepath.Dir(path)}
}

func TestAScriptSavedOnWindowsRunsWithItsVariables(t *testing.T) {
	var output strings.Builder
	script := shellScript(t, "\ufeffecho $WORD\r\necho done >&2\r\n")
	script.Env, script.Output = []string{"WORD=hello"}, &output
	if err := script.Run(t.Context()); err != nil || output.String() != "hello\ndone\n" {
		t.Errorf("got %q, %v", output.String(), err)
	}
}

func TestFailuresSayWhy(t *testing.T) {
	missing := shellScript(t, "")
	missing.Interpreter = "./no-such-program"
	for want, script := range map[string]Script{
		"9999\n10000":                 shellScript(t, "seq 10000; exit 3"),
		"children were still running": shellScript(t, "sleep 60 &"),
		"set interpreters in etl.yml": missing,
	} {
		err := script.Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 5000 {
			t.Errorf("got %v, want a short error with %q", err, want)
		}
	}
}

type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestCancellingEndsAScript(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	script := shellScript(t, "echo started; sleep 3600")
	script.Output = cancelOnWrite(cancel)
	if err := script.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARelativeInterpreterStartsAtTheRoot(t *testing.T) {
	if got := Command(".venv/bin/python -u", "/ws"); !slices.Equal(got, []string{"/ws/.venv/bin/python", "-u"}) {
		t.Errorf("got %q", got)
	}
}
