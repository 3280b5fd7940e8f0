package git

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/etl/etl/internal/testkit"
)

func locked(t *testing.T, dir string) (*Repo, *Remote) {
	repo := must(Open(dir))
	t.Cleanup(must(repo.Lock(t.Context(), func() {})))
	return repo, must(repo.Remote("origin"))
}

func TestPushChecksTheRealDiff(t *testing.T) {
	bare, dir := testkit.GitRemote(t, contents{"ws/owned": "1", "ws/other": "1", "top": "1"})
	repo, remote := locked(t, filepath.Join(dir, "ws"))
	main := must(remote.Fetch(t.Context(), ""))
	withTree := func(tree string, parents ...string) *Revision {
		return must(repo.Resolve(testkit.Git(t, dir, append([]string{"commit-tree", "-m", "x", tree}, parents...)...)))
	}
	check(errors.Join(os.Remove(filepath.Join(dir, "ws/owned")), os.Symlink("other", filepath.Join(dir, "ws/owned"))))
	testkit.Git(t, dir, "add", "-A")
	for want, commit := range map[string]*Revision{
		"\n  other":               must(repo.Commit(main.Tip, "x", map[string][]byte{"owned": nil, "other": nil})),
		"\n  ../top":              must(repo.Commit(main.Tip, "x", map[string][]byte{"../top": nil})),
		"owned (deleted)":         withTree(testkit.Git(t, dir, "mktree"), "-p", "HEAD"),
		"owned (no regular file)": withTree(testkit.Git(t, dir, "write-tree"), "-p", "HEAD"),
		"would drop commits":      withTree("HEAD^{tree}"),
	} {
		if err := remote.Push(t.Context(), main, commit, []string{"owned"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got := testkit.Git(t, bare, "rev-parse", "main"); got != main.Tip.Hash.String() {
		t.Errorf("main moved to %s", got)
	}
}

func TestDiffTreesAgreesWithGit(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"kept": ""})
	repo, random := must(Open(dir)), rand.New(rand.NewPCG(3, 4))
	before := testkit.Git(t, dir, "write-tree")
	for range 25 {
		// Few names at several depths make files and folders take each other's place.
		for range 3 {
			name := fmt.Sprintf("%d/%d/%d", random.IntN(2), random.IntN(2), random.IntN(2))[:1+2*random.IntN(3)]
			mode := []string{"100644", "100755", "120000"}[random.IntN(3)]
			testkit.Git(t, dir, "update-index", "--add", "--replace", "--cacheinfo", mode+","+HashOf(nil).String()+","+name)
		}
		after := testkit.Git(t, dir, "write-tree")
		changes := map[string]filemode.FileMode{}
		check(repo.diffTrees(".", ParseHash(before), ParseHash(after), changes))
		want := strings.Fields(testkit.Git(t, dir, "diff-tree", "-r", "--name-only", before, after))
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(changes)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		before = after
	}
}

func TestPushNeverOverwritesANewerTip(t *testing.T) {
	bare, dir := testkit.GitRemote(t, contents{"a": "1"})
	repo, remote := locked(t, dir)
	main := must(remote.Fetch(t.Context(), ""))
	testkit.GitCommit(t, dir, contents{"theirs": "1"})
	testkit.Git(t, dir, "push", "-q")
	commit := must(repo.Commit(main.Tip, "x", map[string][]byte{"a": nil}))
	if err := remote.Push(t.Context(), main, commit, []string{"a"}); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	testkit.Git(t, bare, "show", "main:theirs")
}

func TestTreesAndIndexesAreAsGitWritesThem(t *testing.T) {
	for _, version := range []string{"2", "4"} {
		bare, dir := testkit.GitRemote(t, contents{"a.b": "1", "a0": "1", "a-/x": "1"})
		testkit.Git(t, dir, "update-index", "--index-version", version)
		testkit.WriteFiles(t, dir, contents{"a0": "2"}) // same size, and as new as the index
		repo, remote := locked(t, dir)
		main, added := must(remote.Fetch(t.Context(), "")), []string{"a/new/x", "a/new/y", "a.b"}
		commit := must(repo.Commit(main.Tip, "x", map[string][]byte{added[0]: nil, added[1]: nil, added[2]: nil}))
		testkit.WriteFiles(t, dir, contents{added[0]: "", added[1]: "", added[2]: ""})
		check(errors.Join(remote.Push(t.Context(), main, commit, added), repo.Stage(commit, added), repo.FastForward("main", commit)))
		if got := testkit.Git(t, dir, "status", "-sb"); got != "## main...origin/main\n M a0" {
			t.Errorf("index version %s: status is\n%s", version, got)
		}
		testkit.Git(t, bare, "fsck", "--strict")
		testkit.Git(t, dir, "fsck", "--strict")
	}
}

func TestStagedAndLastSeenFollowOtherProcesses(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"a": "1"})
	repo, remote := locked(t, dir)
	main := must(remote.Fetch(t.Context(), ""))
	if must(repo.Staged([]string{"a"}))["a"] != HashOf([]byte("1")) || !remote.IsLastSeen(main) {
		t.Error("the checkout is not as it was made")
	}
	testkit.GitCommit(t, dir, contents{"a": "2"})
	testkit.Git(t, dir, "push", "-q")
	if must(repo.Staged([]string{"a"}))["a"] != HashOf([]byte("2")) || remote.IsLastSeen(main) {
		t.Error("another process's commit and push went unseen")
	}
}

func TestPushNeverBringsBackARemovedCommit(t *testing.T) {
	bare, dir := testkit.GitRemote(t, contents{"a": "1"})
	testkit.GitCommit(t, dir, contents{"secret": "1"})
	testkit.Git(t, dir, "push", "-q")
	repo, remote := locked(t, dir)
	main := must(remote.Fetch(t.Context(), ""))
	testkit.Git(t, bare, "update-ref", "refs/heads/main", "main~")
	commit := must(repo.Commit(main.Tip, "x", map[string][]byte{"a": nil}))
	if err := remote.Push(t.Context(), main, commit, []string{"a"}); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
}

func TestPushLeavesUnpushedCommitsBehind(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"a": "1"})
	testkit.GitCommit(t, dir, contents{"mine": "1"})
	repo, remote := locked(t, dir)
	main := must(remote.Fetch(t.Context(), ""))
	commit := must(repo.Commit(must(repo.Resolve("HEAD")), "x", map[string][]byte{"a": nil}))
	if err := remote.Push(t.Context(), main, commit, []string{"a"}); !mentions(err, "unpushed commits") {
		t.Errorf("got %v", err)
	}
}

func TestTokenNeverTravelsUnencrypted(t *testing.T) {
	_, dir := testkit.GitRemote(t, contents{"a": "1"})
	testkit.Git(t, dir, "config", "url.http://host.invalid/.pushInsteadOf", filepath.Dir(dir))
	t.Setenv("ETL_GIT_TOKEN", "sample-token")
	if _, err := must(Open(dir)).Remote("origin"); !mentions(err, "unencrypted") { // Remote contacts nothing.
		t.Errorf("got %v", err)
	}
}
