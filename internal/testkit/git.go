package testkit

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// GitEnv frees git, and etl's use of it, from the settings of this machine.
func GitEnv() []string {
	return []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_COUNT=0", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost",
	}
}

// Git runs git in dir, which must succeed, and returns what it printed without the last line break.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(Program(t, "git"), args...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), GitEnv()...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s in %s: %v\n%s%s", cmd, dir, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// GitCommit writes files in a checkout and commits them.
func GitCommit(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	WriteFiles(t, dir, files)
	Git(t, dir, slices.AppendSeq([]string{"add", "--"}, maps.Keys(files))...)
	Git(t, dir, "commit", "-qm", "Edit")
}

// GitRemote makes a bare repository whose main branch holds files, and a checkout of it.
func GitRemote(t testing.TB, files map[string]string) (bare, checkout string) {
	t.Helper()
	dir := t.TempDir()
	bare, checkout = filepath.Join(dir, "remote.git"), filepath.Join(dir, "checkout")
	Git(t, dir, "init", "-q", "--template=", "--bare", "-b", "main", bare)
	Git(t, dir, "init", "-q", "--template=", "-b", "main", checkout)
	GitCommit(t, checkout, files)
	Git(t, checkout, "remote", "add", "origin", bare)
	Git(t, checkout, "push", "-qu", "origin", "main")
	return bare, checkout
}
