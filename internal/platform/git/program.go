package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// run runs the git program at the top of the checkout, and returns what it printed.
func (r *Repo) run(args ...string) (string, error) {
	return r.runWith(context.Background(), nil, args...)
}

// errNoAnswer is how git says that what it was asked for does not exist.
var errNoAnswer = errors.New("git: exit status 1")

// command prepares the git program to run unattended, with more environment variables.
func (r *Repo) command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	noHooks := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor="}
	cmd := exec.CommandContext(ctx, "git", append(noHooks, args...)...)
	cmd.Dir = r.top
	cmd.Env = append(environment(), env...)
	// In a session of its own, git has no terminal to prompt on. It also survives
	// a kill of etl's process group, and so always gets to remove its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	// A process that git leaves behind, such as a shared ssh connection, may keep the pipes open.
	cmd.WaitDelay = time.Second
	return cmd
}

// runWith is run with more environment variables, for a command that may have to be stopped.
func (r *Repo) runWith(ctx context.Context, env []string, args ...string) (string, error) {
	cmd := r.command(ctx, env, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return string(out), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is a git repository, but there is no git program on PATH; install git 2.31 or later", r.top)
	case ctx.Err() != nil:
		return "", ctx.Err()
	case cmd.ProcessState.ExitCode() == 1 && stderr.Len() == 0:
		return "", errNoAnswer
	}
	said := cmp.Or(strings.TrimSpace(stderr.String()), "git: "+err.Error())
	return "", errors.New(strings.ReplaceAll(withoutSecrets(said), "\n", "\n  "))
}

// environment is etl's own, less what would point git at another repository, as when etl runs in a hook.
func environment() []string {
	dropped := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG"}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(dropped, name)
	})
	// Some of git's messages are recognised by their words, so they must not be translated.
	return append(env, "LANGUAGE=en", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_LITERAL_PATHSPECS=1")
}

// withoutSecrets removes the token, and any user and password in a URL, from one of git's messages.
func withoutSecrets(message string) string {
	if token := Token(); token != "" {
		message = strings.ReplaceAll(message, token, "***")
	}
	return regexp.MustCompile(`(https?://)[^/\s]*@`).ReplaceAllString(message, "$1")
}

// mentions reports whether git failed with any of these phrases.
func mentions(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// readConfig returns the value in force for each key, such as remote.origin.url, as git spells it.
func (r *Repo) readConfig() (map[string]string, error) {
	out, err := r.run("config", "--list", "-z")
	config := map[string]string{}
	for _, record := range records(out) {
		key, value, _ := strings.Cut(record, "\n")
		config[key] = value
	}
	return config, err
}
