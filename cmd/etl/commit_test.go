package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

func TestCommitTakesOnlyTheListedFiles(t *testing.T) {
	overBothTransports(t, 3, func(t *testing.T, d *deployment) {
		c := d.clone()
		testkit.GitCommit(t, c.dir, map[string]string{"unpushed.txt": "mine"})
		c.pin("d0", 11)
		c.pin("d1", 11)
		c.git("add", dvc("d1"))
		c.write(dvc("d2"), "meta: {half")
		c.write("dag/main.yml", "steps: [half")
		c.write("untracked.txt", "")
		for _, hook := range []string{"pre-commit", "commit-msg", "post-commit", "pre-push", "reference-transaction", "post-index-change"} {
			c.write(".git/hooks/"+hook, "#!/bin/sh\ntouch hook-ran\nexit 1\n")
			d.ok(os.Chmod(filepath.Join(c.dir, ".git/hooks", hook), 0o777))
		}
		d.meanwhile(func(c checkout) { c.write("notes.txt", "second\n") })
		head, tip := c.git("rev-parse", "HEAD"), d.remote("rev-parse", "main")

		d.staysPut(func() { c.commit(0, "Would push to origin/main:\n"+dvc("d0"), "--dry-run", dvc("d0")) })
		if _, err := d.store.Size(t.Context(), store.Sum([]byte(series("d0", 11))).Key()); err == nil {
			t.Error("a dry run uploaded")
		}
		c.commit(0, "Pushed", dvc("d0"), "./"+dvc("d0"), filepath.Join(c.dir, dvc("d0")))
		d.equal("the commit", d.remote("show", "--format=%P %s", "--name-status", "main"), tip+" Update\n\nM\t"+dvc("d0"))
		d.wantRows("main", "d0", 11)
		d.staysPut(func() { c.commit(0, "No changes", dvc("d0")) })

		d.ok(os.RemoveAll(filepath.Join(c.dir, ".git/hooks")))
		d.equal("HEAD", c.git("rev-parse", "HEAD"), head)
		d.equal("status", c.git("status", "-s"), " M dag/main.yml\nM  "+dvc("d0")+"\nM  "+dvc("d1")+"\n M "+dvc("d2")+"\n?? untracked.txt")
	})
}

func TestCommitRefusesWhatIsNoDescriptor(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	c := d.clone()
	c.pin("d0", 11)
	c.write("snapshots/demo/latest/d0.py", "")
	c.write("elsewhere/x.csv.dvc", c.read(dvc("d0")))
	c.write(dvc("half"), "meta: {half")
	c.write(dvc("folder")+"/x", "")
	d.ok(os.Remove(filepath.Join(c.dir, dvc("d1"))))
	d.ok(os.Symlink("d0.csv.dvc", filepath.Join(c.dir, dvc("link"))))
	d.ok(os.Symlink("latest", filepath.Join(c.dir, "snapshots/demo/linked")))
	d.staysPut(func() {
		for name, want := range map[string]string{
			"notes.txt": "not a .dvc file under", "snapshots/demo/latest/d0.py": "not a .dvc file under", "snapshots": "not a .dvc file under",
			"elsewhere/x.csv.dvc": "not a .dvc file under", filepath.Join(d.colleague.dir, dvc("d0")): "not a .dvc file under", "": "not a .dvc file under",
			"snapshots/../" + dvc("d0"): "without '..'", dvc("link"): "symlink", "snapshots/demo/linked/d0.csv.dvc": "symlink",
			dvc("d1"): "does not exist", dvc("folder"): "not a regular file", dvc("half"): "half.csv.dvc",
		} {
			c.commit(2, name+"\n"+want, dvc("d0"), name)
		}
		c.commit(2, "at least 1")
		c.commit(2, "cannot be a branch", "--branch", "a..b", dvc("d0"))
		c.exits(2, "needs a message", "commit", dvc("d0"))
	})
	c.exits(0, "Pushed", "-C", "snapshots/demo", "commit", "-m", "Update", "latest/d0.csv.dvc")
}

func TestCommitFailsWhenThePushDoes(t *testing.T) {
	overBothTransports(t, 1, func(t *testing.T, d *deployment) {
		c := d.clone()
		c.pin("d0", 11)
		d.beforeReceiving("echo protected branch; exit 1")
		d.staysPut(func() { c.commit(1, "cannot push\nprotected branch", dvc("d0")) })
		d.equal("status", c.git("status", "-s"), " M "+dvc("d0"))
		d.beforeReceiving("true")
		c.with("ETL_GIT_BRANCH=absent").commit(1, "no branch absent", dvc("d0"))
		c.with("ETL_GIT_REMOTE=absent").commit(2, "git remote add absent", dvc("d0"))
		c.git("remote", "add", "gone", d.url+"-gone")
		c.with("ETL_GIT_REMOTE=gone").commit(1, "cannot fetch from gone", dvc("d0"))
		c.commit(0, "Pushed", dvc("d0"))
	})
}

func TestCommitRetriesALostRace(t *testing.T) {
	overBothTransports(t, 1, func(t *testing.T, d *deployment) {
		c := d.clone()
		d.meanwhile(func(c checkout) { c.edit(dvc("d0"), "title: Sample", "title: Theirs") })
		theirs := d.remote("rev-parse", "main")
		d.remote("update-ref", "refs/heads/main", "main~")
		// Their push lands after ours has been sent.
		d.beforeReceiving("rm hooks/pre-receive; env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main " + theirs)
		c.pin("d0", 11)
		c.commit(0, "moved\nPushed", dvc("d0"))
		d.equal("parent", d.remote("rev-parse", "main~"), theirs)
		d.wantRows("main", "d0", 11)
		if text := d.remote("show", "main:"+dvc("d0")); !strings.Contains(text, "title: Theirs") {
			t.Errorf("their edit is gone:\n%s", text)
		}
	})
}

func TestCommitNeverOverwritesAnEdit(t *testing.T) {
	overBothTransports(t, 7, func(t *testing.T, d *deployment) {
		c := d.clone()
		d.meanwhile(func(c checkout) {
			c.edit(dvc("d0"), "title: Sample", "title: Theirs  # with a note")
			c.edit(dvc("d1"), "/d1}", "/other}")
			c.pin("d2", 12)
			d.ok(os.Remove(filepath.Join(c.dir, dvc("d3"))))
			c.edit(dvc("d4"), "title: Sample", "title: Theirs")
			c.edit(dvc("d5"), "meta:\n", "meta:\n  is_public: false\n")
			c.write("snapshots/demo/latest/d6.sh", "true\n")
		})
		c.edit(dvc("d4"), "producer: Test", "producer: Ours")
		c.pin("d0", 11)
		for name, want := range map[string]string{
			"d1": "changed its source", "d2": "pinned other data", "d3": "deleted it", "d4": "edited its text", "d5": "changed its source", "d6": "d6.sh",
		} {
			c.pin(name, 11)
			before := c.read(dvc(name))
			d.staysPut(func() { c.commit(1, dvc(name)+"\n"+want, dvc("d0"), dvc(name)) })
			d.equal("descriptor", c.read(dvc(name)), before)
			c.git("checkout", "-q", "--", dvc(name))
		}
		want := strings.Replace(c.read(dvc("d0")), "title: Sample", "title: Theirs  # with a note", 1)
		c.pushRows(11)
		d.equal("pushed text", d.remote("show", "main:"+dvc("d0"))+"\n", want)
		c.git("pull", "-q", "--ff-only")
		d.equal("status", c.git("status", "-s"), "")
	})
}

func TestCommitAgainAndAgain(t *testing.T) {
	overBothTransports(t, 1, func(t *testing.T, d *deployment) {
		for _, kind := range []string{"plain", "behind", "buildkite", "worktree", "reference", "blobless"} {
			d.remote("config", "uploadpack.allowFilter", "true")
			flags := map[string][]string{"buildkite": {"--depth=1"}, "reference": {"--reference", d.bare}, "blobless": {"--filter=blob:none"}}
			c := d.clone(flags[kind]...)
			switch kind {
			case "buildkite":
				c.git("checkout", "-q", "--detach")
			case "worktree":
				linked := filepath.Join(t.TempDir(), "linked")
				c.git("config", "extensions.worktreeConfig", "true")
				c.git("worktree", "add", "-q", "--track", "-b", "job", linked, "origin/main")
				c.dir = linked
			}
			if kind != "plain" {
				d.meanwhile(func(c checkout) { c.write("notes.txt", kind) })
			}
			original := c.read(dvc("d0"))
			for _, rows := range []int{11, 12, 11} {
				c.pushRows(rows)
			}
			// The producer goes back to the very data that HEAD has.
			c.write(dvc("d0"), original)
			c.commit(0, "Pushed", dvc("d0"))
			d.wantRows("main", "d0", 10)
			c.git("pull", "-q", "--ff-only", "origin", "main")
			d.equal(kind+" status", c.git("status", "-s"), "")
			c.git("fsck", "--strict")
		}
	})
}

func TestStaleCheckoutNeverMovesAPinBack(t *testing.T) {
	overBothTransports(t, 1, func(t *testing.T, d *deployment) {
		stale, agent := d.clone(), d.clone("--depth=1")
		agent.git("checkout", "-q", "--detach")
		reset := func() { agent.git("checkout", "-qf", "HEAD"); agent.git("clean", "-qffxd") }
		agent.pushRows(11)
		reset()
		d.staysPut(func() {
			stale.commit(0, "No changes", dvc("d0"))
			agent.commit(0, "No changes", dvc("d0"))
		})
		d.equal("status", stale.git("status", "-s"), "")
		agent.pushRows(12) // over its own push

		stale.edit(dvc("d0"), "title: Sample", "title: Better")
		stale.commit(0, "Pushed", dvc("d0"))
		d.wantRows("main", "d0", 12)
		stale.pushRows(13)

		d.staysPut(func() { agent.commit(0, "No changes", dvc("d0")) })
		reset()
		d.meanwhile(func(c checkout) { c.pin("d0", 12) }) // a rollback
		agent.pin("d0", 14)
		d.staysPut(func() { agent.commit(1, "pinned other data", dvc("d0")) })
	})
}

func TestCommitToAReviewBranch(t *testing.T) {
	overBothTransports(t, 1, func(t *testing.T, d *deployment) {
		c := d.clone()
		for i, title := range []string{"Sample", "Sample2"} {
			c.edit(dvc("d0"), title, title+"2")
			c.pin("d0", 11+i)
			c.commit(0, "to origin/review/d0", "--branch", "review/d0", dvc("d0"))
			d.wantRows("review/d0", "d0", 11+i)
		}
		d.wantRows("main", "d0", 10)
		d.equal("status", c.git("status", "-s"), " M "+dvc("d0"))

		d.remote("update-ref", "refs/heads/main", "review/d0")
		d.meanwhile(func(c checkout) { c.write("notes.txt", "merged") })
		c.pin("d0", 13)
		c.commit(0, "Pushed", "--branch", "review/d0", dvc("d0"))
		d.equal("parent", d.remote("rev-parse", "review/d0~"), d.remote("rev-parse", "main"))
	})
}

func TestCommitFromASubfolderAndOfANewFile(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) { c.write("ws/etl.yml", c.read("etl.yml")) })
	c := d.clone()
	text := c.read(dvc("d0"))
	c.dir = filepath.Join(c.dir, "ws")
	c.write(dvc("d0"), text)
	c.commit(0, "Pushed", dvc("d0"))
	d.equal("files", d.remote("show", "--format=", "--name-status", "main"), "A\tws/"+dvc("d0"))
	d.equal("status", c.git("status", "-sb"), "## main...origin/main")
	c.write(dvc("d0"), strings.ReplaceAll(text, "\n", "\r\n"))
	c.commit(0, "No changes", dvc("d0"))
	c.exits(0, "command: etl autoupdate -C ws d0", "buildkite")
}

func TestPinIsPushedOnlyAfterItsBlob(t *testing.T) {
	t.Parallel()
	d := deploy(t, 3)
	c := d.clone().with(testkit.StartMinIO(t, "public", "private").Env...)
	shared := c.with("ETL_STORE=s3://public/snapshots", "ETL_PRIVATE_STORE=s3://private")
	c.pin("d0", 11)
	c.pin("d1", 11)
	c.pin("d2", 11)
	c.edit(dvc("d1"), "meta:\n", "meta:\n  is_public: false\n")
	c.edit("dag/main.yml", "snapshot://demo/latest/d1", "snapshot-private://demo/latest/d1")
	c.edit("dag/main.yml", "snapshot://demo/latest/d2", "snapshot-private://demo/latest/d2") // private in the DAG alone
	mirror := filepath.Join(t.TempDir(), "mirror")
	d.ok(os.Rename(filepath.Join(c.dir, ".etl/store"), mirror))
	d.staysPut(func() {
		c.with("ETL_STORE=").commit(1, "only in this checkout", dvc("d0"))
		c.with("ETL_STORE=.etl/store").commit(1, "only in this checkout", "--dry-run", dvc("d0"))
		shared.commit(1, "in no store or mirror", dvc("d0"))
		shared = shared.with("ETL_MIRRORS=" + mirror)
		shared.with("AWS_SECRET_ACCESS_KEY=not-the-password").commit(1, "AWS_ACCESS_KEY_ID", dvc("d0"))
		shared.with("ETL_STORE=s3://absent").commit(1, `no bucket "absent"`, dvc("d0"))
		shared.with("ETL_PRIVATE_STORE=").commit(1, "no private_store", dvc("d1"))
		shared.with("ETL_PRIVATE_STORE=").commit(1, "no private_store", dvc("d2"))
	})
	shared.commit(0, "Pushed", dvc("d0"), dvc("d1"), dvc("d2"))

	// A dry run of a further edit finds each blob in its own bucket, and only there.
	d.ok(os.RemoveAll(mirror))
	swapped := c.with("ETL_STORE=s3://private", "ETL_PRIVATE_STORE=s3://public/snapshots")
	for _, name := range []string{"d0", "d1", "d2"} {
		c.edit(dvc(name), "title: Sample", "title: Other")
		shared.commit(0, "Would push", "--dry-run", dvc(name))
		swapped.commit(1, "in no store or mirror", "--dry-run", dvc(name))
	}
}

func TestCommitKeepsTheIndexsMarks(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	long := "a/" + strings.Repeat("long", 40)
	d.meanwhile(func(c checkout) { c.write(long, "x"); c.write("z", "x") })
	for i, version := range []string{"2", "3", "4"} {
		c := d.clone()
		c.git("update-index", "--assume-unchanged", "notes.txt", "z")
		if version != "2" {
			c.git("update-index", "--skip-worktree", long)
		}
		c.git("update-index", "--index-version", version)
		c.write("notes.txt", "a local secret")
		before := c.git("ls-files", "-v")
		c.pushRows(11 + i)
		d.equal("marks in version "+version, c.git("ls-files", "-v"), before)
		d.equal("status", c.git("status", "-s"), "")
		c.git("fsck")
	}
}

func TestCommitWithAUsersOwnGitSettings(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c := d.clone()
	c.write(".git/global", "[color.diff]\n\tmeta = yellow\n[color]\n\tui = always\n[core]\n\tsplitIndex = true\n"+
		"[push]\n\tfollowTags = true\n\tgpgSign = true\n[fetch]\n\tprune = true\n\tpruneTags = true\n[user]\n\tname = Sample\n")
	c = c.with("GIT_CONFIG_GLOBAL="+filepath.Join(c.dir, ".git/global"), "GIT_AUTHOR_NAME=")
	c.git("tag", "-am", "Mine", "mine")
	c.git("update-index", "--split-index")
	d.meanwhile(func(c checkout) { c.write("notes.txt", "second") })
	c.pushRows(11)
	d.equal("author", d.remote("show", "-s", "--format=%an", "main"), "Sample")
	d.equal("their tags", d.remote("tag"), "")
	d.equal("our tags", c.git("tag"), "mine")
	d.equal("status", c.git("status", "-s"), "M  "+dvc("d0"))
	c.exits(0, "d0", "run", "--modified", "--dry-run")
	c.with("PATH=").commit(2, "install git", dvc("d0"))
}

func TestLocksLeftByAPowerCutStopNoPush(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c := d.clone()
	d.meanwhile(func(c checkout) { c.write("notes.txt", "second") })
	for _, name := range []string{"index", "HEAD", "refs/heads/main", "refs/remotes/origin/main"} {
		c.write(".git/"+name+".lock", "")
	}
	c.pin("d0", 11)
	c.commit(0, "Pushed\nindex.lock", dvc("d0"))
	d.wantRows("main", "d0", 11)
}
