package scriptstep

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/process"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// Environment is what decides a script's result besides its own files and inputs.
// For a language without an interpreter, which is SQL, it is empty.
type Environment struct {
	Interpreter string
	Version     string
	Locks       []dataset.File
}

// Identify describes the environment of a workspace's scripts in one language.
func Identify(ctx context.Context, ws *workspace.Workspace, language string) (e Environment, err error) {
	e.Interpreter = ws.Settings.Interpreters[language]
	if e.Interpreter == "" {
		return e, nil
	}
	for _, name := range ws.Settings.LockFiles {
		text, err := fs.ReadFile(ws.Sources, strings.TrimPrefix(name, "./"))
		if err != nil {
			return e, fmt.Errorf("%s: lock_files: %w; name files by their paths from the workspace's root", workspace.SettingsFile, err)
		}
		e.Locks = append(e.Locks, dataset.File{Name: name, Blob: store.Sum(text)})
	}
	e.Version, err = Version(ctx, e.Interpreter, ws.Root)
	return e, err
}

// String is the environment's part of a key.
func (e Environment) String() string {
	text := e.Interpreter + e.Version
	for _, lock := range e.Locks {
		text += "\n" + lock.Name + " " + lock.MD5
	}
	return text
}

// Version is what an interpreter prints for --version or, where it has no such
// option, the hash of its program.
func Version(ctx context.Context, interpreter, root string) (string, error) {
	const patience = 5 * time.Minute // 'uv run python' may first install the environment
	words := process.Command(interpreter, root)
	if len(words) == 0 {
		return "", nil
	}
	program, err := exec.LookPath(words[0])
	if err != nil {
		return "not installed", nil // running the step says so, with the remedy
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, append(words[1:], "--version")...)
	cmd.Dir = root
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second
	cmd.Env = append(cmd.Environ(), "LC_ALL=C")
	err = cmd.Run()
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s --version: %w", interpreter, ctx.Err())
	}
	// Stdout comes first, because launchers log to stderr. Older R prints its version only there.
	if version := cmp.Or(strings.TrimSpace(stdout.String()), strings.TrimSpace(stderr.String())); err == nil && version != "" {
		return version, nil
	}
	blob, err := store.SumFile(ctx, program)
	return "md5 " + blob.MD5, err
}
