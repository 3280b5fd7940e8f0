// Package process runs users' scripts so that none outlives its run.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/etl/etl/internal/platform/textfile"
)

// Script is a file to run.
type Script struct {
	Interpreter string // a command, with any arguments after spaces
	Root        string // where an interpreter with a relative path starts from
	Path        string
	Dir         string
	Env         []string  // added to the environment
	Output      io.Writer // gets stdout and stderr; may be nil
}

// Command splits an interpreter setting into a program and its arguments.
func Command(interpreter, root string) []string {
	words := strings.Fields(interpreter)
	if len(words) > 0 && strings.Contains(words[0], "/") && !filepath.IsAbs(words[0]) {
		words[0] = filepath.Join(root, words[0])
	}
	return words
}

// Runnable returns a shell script as plain UTF-8 with Unix line ends, because a shell
// takes the marks that Windows saves for part of a word. Other files stay as they are.
func Runnable(name string, raw []byte) ([]byte, error) {
	if filepath.Ext(name) != ".sh" {
		return raw, nil
	}
	text, _, err := textfile.Decode(name, raw)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

// Run runs the script. Its error ends with the last of the script's output.
func (s Script) Run(ctx context.Context) error {
	words := append(Command(s.Interpreter, s.Root), s.Path)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = s.Dir
	cmd.Env = append(cmd.Environ(), s.Env...)
	last := &Tail{Limit: 4 << 10}
	cmd.Stdout = last
	if s.Output != nil {
		cmd.Stdout = io.MultiWriter(last, s.Output)
	}
	cmd.Stderr = cmd.Stdout
	// The script gets a process group of its own, so that its children can be ended with it.
	cmd.SysProcAttr = attributes()
	killGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Cancel = killGroup
	cmd.WaitDelay = 200 * time.Millisecond

	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("cannot start %s; install it, or set interpreters in etl.yml: %w", words[0], err)
	} else if err != nil {
		return err
	}
	err := cmd.Wait()
	_ = killGroup() // usually empty by now
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrWaitDelay):
		return errors.New("the script ended while its children were still running; wait for them before it exits")
	case err != nil:
		return fmt.Errorf("%w%s", err, strings.TrimRight("\n"+last.String(), "\n"))
	}
	return nil
}

// Tail keeps the last Limit bytes of what is written to it.
type Tail struct {
	Limit int
	bytes []byte
}

func (t *Tail) String() string { return strings.ToValidUTF8(string(t.bytes), "") }

func (t *Tail) Write(p []byte) (int, error) {
	t.bytes = append(t.bytes, p...)
	t.bytes = t.bytes[max(0, len(t.bytes)-t.Limit):]
	return len(p), nil
}
