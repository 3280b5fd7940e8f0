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
	// RealPaths, if set, turns the paths of copies in what the script prints into those of the user's own files.
	RealPaths *strings.Replacer
	// Attached gives the script etl's own terminal in place of Output, for a debugger.
	Attached bool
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
	if s.Attached {
		// It stays in etl's process group, since only that may read the terminal.
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return cmd.Run()
	}
	last := &Tail{Limit: 4 << 10}
	cmd.Stdout = last
	if s.Output != nil {
		cmd.Stdout = io.MultiWriter(last, s.Output)
	}
	printed := &lineWriter{to: cmd.Stdout, replacer: s.RealPaths}
	if s.RealPaths != nil {
		cmd.Stdout = printed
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
	printed.flush(len(printed.pending))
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

// lineWriter replaces text in whole lines, since a pipe may cut a path in two.
type lineWriter struct {
	to       io.Writer
	replacer *strings.Replacer
	pending  []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	const longestLine = 64 << 10
	w.pending = append(w.pending, p...)
	w.flush(max(bytes.LastIndexAny(w.pending, "\r\n")+1, len(w.pending)-longestLine))
	return len(p), nil
}

func (w *lineWriter) flush(n int) {
	if n > 0 {
		_, _ = io.WriteString(w.to, w.replacer.Replace(string(w.pending[:n]))) // A lost line must not fail the script.
		w.pending = w.pending[n:]
	}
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
