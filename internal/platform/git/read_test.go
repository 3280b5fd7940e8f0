package git

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/etl/etl/internal/testkit"
)

type contents = map[string]string

func TestMain(m *testing.M) {
	for _, variable := range testkit.GitEnv() {
		name, value, _ := strings.Cut(variable, "=")
		os.Setenv(name, value)
	}
	m.Run()
}

// must turns an error into a panic, which fails the test with its place.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func TestOutsideARepository(t *testing.T) {
	if _, err := Open(t.TempDir()); !errors.Is(err, ErrNoRepository) {
		t.Errorf("got %v", err)
	}
}

func TestRevisionAsFS(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"outside": "o", "ws/a.b": "1", "ws/a/x": "2", "ws/é ü/empty": ""})
	check(os.Symlink("../outside", filepath.Join(dir, "ws/link")))
	testkit.Git(t, dir, "add", "-A")
	testkit.GitCommit(t, dir, contents{"ws/a/x": "3"})
	testkit.Git(t, dir, "gc", "-q")
	repo := must(Open(filepath.Join(dir, "ws")))

	old := must(repo.MainBranch("origin", "")).Tip.FS()
	if err := fstest.TestFS(old, "a.b", "a/x", "é ü/empty"); err != nil {
		t.Error(err)
	}
	now := must(repo.Resolve("HEAD")).FS()
	if got := fmt.Sprintf("%s%s%s", must(fs.ReadFile(old, "a/x")), must(fs.ReadFile(now, "a/x")), must(fs.ReadFile(now, "link"))); got != "23o" {
		t.Errorf("read %q", got)
	}
	for _, name := range []string{"outside", "a.b/c", "a/y"} {
		if _, err := fs.Stat(now, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLinksAreFollowedAsOnDisk(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"x": "top", "deep/x": "deep", "deep/er/x": "deeper", "ws/x": "ws"})
	dir = must(filepath.EvalSymlinks(dir))
	links := contents{
		"folder": "../deep/er/", "up": "folder/../x", "chain": "./up", "absolute": dir + "/deep/x", "self": ".",
		"loop": "loop", "dangling": "absent", "through-a-file": "x/../x",
	}
	for name, target := range links {
		check(os.Symlink(target, filepath.Join(dir, "ws", name)))
	}
	testkit.Git(t, dir, "add", "-A")
	testkit.Git(t, dir, "commit", "-qm", "Link")
	committed := must(must(Open(filepath.Join(dir, "ws"))).Resolve("HEAD")).FS()
	for link := range links {
		for _, name := range []string{link, link + "/x"} {
			got, err := fs.ReadFile(committed, name)
			want, diskErr := os.ReadFile(filepath.Join(dir, "ws", name))
			isFolder := errors.Is(diskErr, syscall.EISDIR)
			if string(got) != string(want) || !isFolder && (err == nil) != (diskErr == nil) {
				t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, want, diskErr)
			}
		}
	}
}

func TestWithoutTheGitProgram(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"a": ""})
	t.Setenv("PATH", t.TempDir())
	if _, err := Open(dir); !mentions(err, "install git") {
		t.Errorf("got %v", err)
	}
	if _, err := Open(t.TempDir()); !errors.Is(err, ErrNoRepository) {
		t.Errorf("outside a repository: got %v", err)
	}
}

func TestChangedSeesEditsThatLookLikeNone(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"ws/same-time": "1", "ws/touched": "1", "ws/assumed": "1", "ws/skipped": "1", "ws/marked": "1"})
	backdate := func() { check(os.Chtimes(filepath.Join(dir, "ws/same-time"), time.Unix(1e9, 0), time.Unix(1e9, 0))) }
	backdate()
	testkit.Git(t, dir, "update-index", "--refresh")
	testkit.Git(t, dir, "update-index", "--assume-unchanged", "ws/assumed", "ws/marked")
	testkit.Git(t, dir, "update-index", "--skip-worktree", "ws/skipped")
	testkit.Git(t, dir, "config", "core.trustCtime", "false")
	time.Sleep(1100 * time.Millisecond) // Git keeps ctime in whole seconds.
	testkit.WriteFiles(t, dir, contents{"ws/same-time": "2", "ws/touched": "1", "ws/assumed": "2", "ws/skipped": "2"})
	backdate()
	repo := must(Open(filepath.Join(dir, "ws")))
	if got := must(repo.Changed(must(repo.Resolve("HEAD")))); !slices.Equal(got, []string{"assumed", "same-time", "skipped"}) {
		t.Errorf("got %v", got)
	}
}

func TestResolveAndMergeBaseAgreeWithGit(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"a": ""})
	random := rand.New(rand.NewPCG(1, 2))
	commits := []string{testkit.Git(t, dir, "rev-parse", "HEAD")}
	recent := func() string { return commits[max(0, len(commits)-1-random.IntN(6))] }
	for i := range 30 {
		commits = append(commits, testkit.Git(t, dir, "commit-tree", "-m", fmt.Sprint(i), "-p", recent(), "-p", recent(), "HEAD^{tree}"))
	}
	testkit.Git(t, dir, "tag", "-am", "tag", "v1", commits[30])
	repo := must(Open(dir))
	for _, name := range []string{"main", "origin/main", "v1", "v1~2", "v1^", "v1^0", "v1~1^1", commits[9][:7], commits[9]} {
		if got, want := must(repo.Resolve(name)).Hash.String(), testkit.Git(t, dir, "rev-parse", name+"^{commit}"); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	for _, name := range []string{"", "nope", "main~1", "v1^9", "config", "../x", "v1~x"} {
		if _, err := repo.Resolve(name); err == nil || !strings.Contains(err.Error(), "no revision") {
			t.Errorf("%q: got %v", name, err)
		}
	}
	for range 40 {
		a, b := commits[random.IntN(31)], commits[random.IntN(31)]
		got := must(repo.MergeBase(must(repo.Resolve(a)), must(repo.Resolve(b))))
		if want := testkit.Git(t, dir, "merge-base", "--all", a, b); !strings.Contains(want, got.Hash.String()) {
			t.Errorf("%s and %s: got %s, want one of %s", a, b, got.Hash, want)
		}
	}
}

func TestChangedSinceTheForkPoint(t *testing.T) {
	bare, dir := testkit.GitRemote(t, contents{
		".gitignore": "*.pyc\n", "outside": "1", "ws/.gitignore": "/data/\n", "ws/same": "1", "ws/theirs": "1",
		"ws/steps/edited": "1", "ws/steps/committed": "1", "ws/gone/deep/x": "1", "ws/kind": "1",
	})
	other := t.TempDir()
	testkit.Git(t, other, "clone", "-q", bare, ".")
	testkit.GitCommit(t, other, contents{"ws/theirs": "2"})
	testkit.Git(t, other, "push", "-q")
	testkit.Git(t, dir, "fetch", "-q")
	testkit.GitCommit(t, dir, contents{"ws/steps/committed": "2"})
	check(errors.Join(os.RemoveAll(filepath.Join(dir, "ws/gone")), os.Remove(filepath.Join(dir, "ws/kind"))))
	testkit.WriteFiles(t, dir, contents{
		"outside": "2", "ws/same": "1", "ws/steps/edited": "2", "ws/steps/data/new": "", "ws/steps/x.pyc": "", "ws/data/built": "", "ws/kind/folder": "",
	})

	repo := must(Open(filepath.Join(dir, "ws")))
	base := must(repo.ForkPoint(must(repo.Resolve("origin/main"))))
	steps := []string{"steps/committed", "steps/data/new", "steps/edited", "steps/x.pyc"}
	if got, want := must(repo.Changed(base)), append([]string{"data/built", "gone/deep/x", "kind", "kind/folder"}, steps...); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := must(repo.Changed(base, "steps", "absent")); !slices.Equal(got, steps) {
		t.Errorf("got %v, want %v", got, steps)
	}
	many := []string{"../outside", "../../beyond", "/beyond", "steps/edited", "steps/*", ":!x"}
	if got := must(repo.Changed(base, many...)); !slices.Equal(got, []string{"../outside", "steps/edited"}) {
		t.Errorf("got %v", got)
	}
}

func TestClonesThatGoGitAloneMisreads(t *testing.T) {
	bare, dir := testkit.GitRemote(t, contents{"a": "old"})
	testkit.GitCommit(t, dir, contents{"a": "new"})
	testkit.Git(t, dir, "push", "-q")
	testkit.Git(t, bare, "config", "uploadpack.allowFilter", "true")
	for range 2 { // the first packs loose objects, and the second deletes them
		testkit.Git(t, dir, "maintenance", "run", "--task=loose-objects")
	}
	blobless, shared := t.TempDir(), t.TempDir()
	testkit.Git(t, blobless, "clone", "-q", "--filter=blob:none", "file://"+bare, ".")
	testkit.Git(t, shared, "clone", "-q", "--shared", bare, ".")
	for _, clone := range []string{dir, blobless, shared} {
		if got := must(fs.ReadFile(must(must(Open(clone)).Resolve("HEAD~")).FS(), "a")); string(got) != "old" {
			t.Errorf("read %q", got)
		}
	}
}
