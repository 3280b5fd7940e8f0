package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit/providertest"
)

func (d *deployment) pulls() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.requests
}

func (d *deployment) duringPull(do func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.onPull = func() { d.onPull = nil; do() }
}

func TestAutoupdatePushesEachJobThatPasses(t *testing.T) {
	overBothTransports(t, 7, func(t *testing.T, d *deployment) {
		d.meanwhile(func(c checkout) {
			c.edit(dvc("d4"), "{name: d4}", "{name: d3}")
			c.edit(dvc("d6"), "source:", "sauce:")
		})
		c := d.clone()
		d.serve("d0", series("d0", 12))
		d.serve("d1", series("d1", 12)+"d1,2000,7\n") // breaks the primary key
		d.serve("d2", series("d2", 0))
		d.serve("d3", series("d3", 12))
		d.serve("d4", "")
		before := d.remote("rev-parse", "main")

		out := c.exits(1, "", "autoupdate", "--json")
		var report struct {
			Jobs []struct {
				Name, Status, Commit, Error string
				Snapshots                   []struct {
					Before int `json:"rows_before"`
					After  int `json:"rows_after"`
				}
			}
		}
		d.ok(json.Unmarshal([]byte(out.stdout), &report))
		want := [][3]string{
			{"d0", "pushed", ""}, {"d1", "failed", "data://garden/demo/latest/d1"}, {"d2", "failed", "rows"},
			{"d3", "failed", "404"}, {"d5", "unchanged", ""}, {"d6", "failed", "sauce"},
		}
		if len(report.Jobs) != len(want) {
			t.Fatal(out)
		}
		for i, job := range report.Jobs {
			if job.Name != want[i][0] || job.Status != want[i][1] || !strings.Contains(job.Error, want[i][2]) {
				t.Errorf("got %+v, want %v", job, want[i])
			}
		}
		d.equal("rows", fmt.Sprint(report.Jobs[0].Snapshots), "[{10 12}]")
		d.equal("commits", d.remote("log", "--format=%H %B", "--name-only", before+"..main"), report.Jobs[0].Commit+
			" Update d0\n\nsnapshot://demo/latest/d0.csv: updated, 141 B, 12 rows (was 10), up to 2011\n\n"+
			"data://garden/demo/latest/d0\n  d0: 10 -> 12 rows; 2 added, 0 removed, 0 revised\n  year came: 2010, 2011\n\n"+
			"Etl-Gate: 1 passed\n\n\n"+dvc("d0"))
		d.wantRows("main", "d0", 12)
		d.equal("status", c.git("status", "-sb"), "## main...origin/main")

		d.staysPut(func() {
			c.exits(0, "d0: unchanged\nd5: unchanged", "autoupdate", "d0", "d5")
			c.exits(2, `no job "d00"`, "autoupdate", "d00")
		})
		c.exits(0, "d1: pushed", "autoupdate", "--no-build", "d1")
	})
}

func TestAutoupdateJudgesAgainstTheRemotesPin(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c, stale := d.clone(), d.clone("--depth=1")
	d.serve("d0", series("d0", 20))
	c.exits(0, "updated", "snapshot") // as if killed after pinning
	c.exits(0, "pushed\n20 rows (was 10)", "autoupdate")
	d.staysPut(func() { stale.exits(0, "unchanged", "autoupdate") })
	d.serve("d0", series("d0", 11)) // more than the stale checkout knows of
	d.mainStaysPut(func() { stale.exits(3, "d0: held\nwent-back", "autoupdate") })
	d.equal("status", stale.git("status", "-s"), "")

	d.serve("d0", series("d0", 21))
	d.meanwhile(func(c checkout) { c.edit(dvc("d0"), "producer: Test", "producer: Before") })
	d.duringPull(func() { d.meanwhile(func(c checkout) { c.edit(dvc("d0"), "title: Sample", "title: During") }) })
	stale.exits(0, "21 rows (was 20)", "autoupdate")
	if text := d.remote("show", "main:"+dvc("d0")); !strings.Contains(text, "producer: Before\n    title: During") {
		t.Errorf("their edits are gone:\n%s", text)
	}
	stale.git("pull", "-q", "--ff-only")

	d.serve("d0", series("d0", 22))
	d.duringPull(func() { d.meanwhile(func(c checkout) { c.pin("d0", 30) }) })
	stale.exits(1, "pinned other data", "autoupdate")
	d.meanwhile(func(c checkout) { c.edit(dvc("d0"), "/d0}", "/other}") })
	pulls := d.pulls()
	d.staysPut(func() { stale.exits(1, "changed its source", "autoupdate") })
	d.equal("pulls", fmt.Sprint(d.pulls()), fmt.Sprint(pulls))
	d.equal("status", stale.git("status", "-s"), "")
}

func TestAutoupdateOfSDMXCommitsNewContentOnly(t *testing.T) {
	t.Parallel()
	const owned = "snapshots/demo/latest/jobs.sdmx.dvc"
	d, flow := deploy(t, 0), providertest.Example("jobs")
	flow.Updated = "2026-02-01T11:00:00+0100"
	provider := providertest.Start(flow)
	defer provider.Close()
	d.meanwhile(func(c checkout) {
		c.write("etl.yml", c.read("etl.yml")+fmt.Sprintf("providers: {ESTAT: {url: %q}}\n", provider.URL))
		c.write(owned, "meta:\n  origin:\n    title: Sample\nsource:\n  sdmx: {provider: ESTAT, dataflow: jobs}\nautoupdate: {name: jobs}\n")
	})
	c, other := d.clone(), d.clone()
	c.exits(0, "jobs: pushed\n20 rows", "autoupdate")
	d.staysPut(func() {
		other.exits(0, "jobs: unchanged", "autoupdate")
		other.exits(0, "updated", "snapshot")
		other.commit(0, "No changes", owned) // other bytes, the same content
	})
	flow.Rows, flow.Updated = append(flow.Rows, []string{"F", "DE", "2025", "6", ""}), "2026-02-02T11:00:00+0100"
	provider.Put(flow)
	c.exits(0, "jobs: pushed\n21 rows (was 20)", "autoupdate")
}

func TestAutoupdateDryRunAndReviewBranch(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	c := d.clone()
	d.serve("d0", series("d0", 11))
	d.serve("d1", series("d1", 11)+"d1,2000,7\n")
	d.staysPut(func() {
		c.exits(1, "d0: would push to origin/main\n11 rows (was 10)\nd1: failed", "autoupdate", "--dry-run")
	})
	d.equal("status", c.git("status", "-s", "--ignored"), "")
	if _, err := d.store.Size(t.Context(), store.Sum([]byte(series("d0", 11))).Key()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a dry run uploaded: %v", err)
	}
	for _, rows := range []int{11, 12} {
		d.serve("d0", series("d0", rows))
		c.exits(0, fmt.Sprintf("to origin/review\n(was %d)", rows-1), "autoupdate", "--branch", "review", "d0")
		d.wantRows("review", "d0", rows)
	}
	d.wantRows("main", "d0", 10)
	d.equal("status", c.git("status", "-s"), "")
}

func TestAutoupdateListsEveryObstacleFirst(t *testing.T) {
	t.Parallel()
	d := deploy(t, 3)
	d.meanwhile(func(c checkout) {
		c.edit(dvc("d1"), "autoupdate: {name: d1}\n", "")
		c.edit(dvc("d1"), "    path:", "    sample: true\n    path:")
		c.edit("dag/main.yml", "    - snapshot://demo/latest/d0.csv\n", "    - snapshot://demo/latest/d0.csv\n    - data://garden/demo/latest/d1\n")
	})
	const mix = "data://garden/demo/latest/d0 would mix\n"
	c, bare := d.clone(), d.clone().with("ETL_STORE=")
	d.ok(os.RemoveAll(filepath.Join(bare.dir, ".git")))
	bare.exits(2, mix+"etl snapshot demo/latest/d1\nno store is configured\ngit init\ngit remote add origin", "autoupdate")
	c.with("ETL_STORE=", "ETL_GIT_REMOTE=other").exits(2, mix+"no store is configured\ngit remote add other", "autoupdate")
	c.exits(2, mix, "autoupdate", "--no-build", "d0")
	byHand := d.clone()
	byHand.pin("d0", 11)
	byHand.commit(2, mix, "--check", dvc("d0"))
	d.equal("pulls", fmt.Sprint(d.pulls()), "0")

	// Real data in this checkout alone would still leave production with the sample.
	for _, name := range []string{"d0", "d1", "d2"} {
		d.serve(name, series(name, 11))
	}
	c.exits(0, "updated", "snapshot", "d1")
	c.exits(1, mix+"push that with 'etl commit\nd0: failed\nd2: pushed", "autoupdate")
	c.commit(0, "Pushed", dvc("d1"))
	c.exits(0, "d0: pushed", "autoupdate")
}

func TestOnlyPushedDataReachesTheDataFolder(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) {
		c.write("dag/main.yml", c.read("dag/main.yml")+"  data://meadow/demo/latest/d0:\n    - snapshot://demo/latest/d0.csv\n")
		c.write("steps/meadow/demo/latest/d0.sql", "FROM snapshot.d0")
	})
	c := d.clone()
	c.exits(0, "", "run")
	d.serve("d0", series("d0", 11)+"d0,2000,7\n")
	c.exits(1, "does not build", "autoupdate")
	d.serve("d0", series("d0", 11))
	c.exits(0, "pushed", "autoupdate", "--branch", "review")
	c.pin("d0", 12)
	c.commit(0, "Would push", "--check", "--dry-run", dvc("d0"))
	c.git("checkout", dvc("d0"))
	c.wantBuilt("meadow.d0", 10)

	c.exits(0, "pushed", "autoupdate")
	c.wantBuilt("meadow.d0", 11)
	c.exits(0, "Nothing to do", "run")

	d.serve("d0", series("d0", 12))
	d.beforeReceiving("exit 1")
	c.exits(1, "cannot push", "autoupdate")
	c.exits(0, "Nothing to do", "run")
}

func TestStaleCheckoutKeepsWhatBecamePrivateOutOfTheStore(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	stale := d.clone()
	d.meanwhile(func(c checkout) { c.edit("dag/main.yml", "snapshot://", "snapshot-private://") })
	d.serve("d0", series("d0", 11))
	d.staysPut(func() {
		stale.exits(1, "made it private", "autoupdate")
		stale.pin("d0", 11)
		stale.commit(1, "made it private", dvc("d0"))
	})
	if _, err := d.store.Size(t.Context(), store.Sum([]byte(series("d0", 11))).Key()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the public store has the bytes: %v", err)
	}
}

func TestCommitMessageKeepsProvidersTextInertAndRestrictedKeysOut(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	d.meanwhile(func(c checkout) {
		c.edit("steps/garden/demo/latest/d1.meta.yml", "tables:", "dataset: {non_redistributable: true}\ntables:")
	})
	d.serve("d0", series("d0", 10)+"[skip ci] @all fixes #1,2000,1\n")
	d.serve("d1", series("d1", 10)+"Hushed,2000,1\n")
	d.clone().exits(0, "d0: pushed\nd1: pushed", "autoupdate")
	log := d.remote("log", "-2", "--format=%B")
	if strings.Count(log, "1 added") != 2 || !strings.Contains(log, "skip ci") || strings.ContainsAny(log, "[@#") || strings.Contains(log, "Hushed") {
		t.Error(log)
	}
}

func TestStaleCheckoutQuotesNoKeysThatHaveBecomeRestricted(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	stale := d.clone()
	d.meanwhile(func(c checkout) {
		c.edit("steps/garden/demo/latest/d0.meta.yml", "tables:", "dataset: {non_redistributable: true}\ntables:")
	})
	d.serve("d0", series("d0", 10)+"Hushed,2000,1\n")
	stale.exits(0, "d0: pushed", "autoupdate")
	if log := d.remote("log", "-1", "--format=%B"); !strings.Contains(log, "1 added") || strings.Contains(log, "Hushed") {
		t.Error(log)
	}
}

func TestOldBranchBuildsNothingPublicFromAnInputThatBecamePrivate(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	d.meanwhile(func(c checkout) {
		c.edit("dag/main.yml", "d0.csv\n", "d0.csv\n    - snapshot://demo/latest/d1.csv\n")
		c.write("steps/garden/demo/latest/d0.sql", "FROM snapshot.d0 UNION ALL FROM snapshot.d1")
	})
	cache := t.TempDir()
	stale := d.clone().with("ETL_CACHE=" + cache)
	d.meanwhile(func(c checkout) {
		c.write("dag/main.yml", strings.ReplaceAll(c.read("dag/main.yml"), "snapshot://demo/latest/d1", "snapshot-private://demo/latest/d1"))
		c.pin("d1", 11)
	})
	// A build of the main branch with --private leaves the bytes on the machine.
	keepIn(t, store.Folder(filepath.Join(stale.dir, ".etl/store")), series("d1", 11))
	d.serve("d0", series("d0", 11))
	d.staysPut(func() { stale.exits(1, "made it private", "autoupdate", "d0") })
	if entries, _ := os.ReadDir(cache); len(entries) > 0 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestDryRunRefusesAPinThatIsNotKnownToBePublic(t *testing.T) {
	t.Parallel()
	c := deploy(t, 2).clone().with("ETL_PRIVATE_STORE=" + t.TempDir())
	c.edit("dag/main.yml", "- snapshot://demo/latest/d0", "# snapshot://demo/latest/d0")
	c.pin("d0", 11)
	c.commit(1, "not known to be public", "--dry-run", dvc("d0"))
	c.commit(1, "not known to be public", dvc("d0"))
}

func TestJobMarksAPrivatePinAsPrivate(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) { c.edit("dag/main.yml", "snapshot://", "snapshot-private://") })
	folder := t.TempDir()
	keepIn(t, store.Folder(folder), series("d0", 10))
	private := "ETL_PRIVATE_STORE=" + folder
	first, second := d.clone().with(private), d.clone().with(private)
	for i, c := range []checkout{first, second, first} {
		d.serve("d0", series("d0", 11+i))
		c.exits(0, "d0: pushed", "autoupdate")
	}
	first.edit("dag/main.yml", "snapshot-private://", "snapshot://")
	if out := call(first.command("run", "d0")); out.code == 0 || !strings.Contains(out.stdout+out.stderr, "is_public: false") {
		t.Errorf("a public step read the private pin:\n%s%s", out.stdout, out.stderr)
	}
}

func TestUnderBuildkite(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	c := d.clone().with("BUILDKITE=true")
	d.serve("d0", series("d0", 11))
	d.serve("d1", series("d1", 11)+"<b>,2000,1\n<b>,2000,2\n")
	c.exits(0, "--- d0: pull\n--- d0: build\n--- d0: push\n+++ Summary", "autoupdate", "d0") // with no agent

	agent := checkout{deployment: d, dir: t.TempDir()}
	agent.write("buildkite-agent", "#!/bin/sh\n{ echo \"$@\"; cat; } > \"$0.log\"\n")
	d.ok(os.Chmod(filepath.Join(agent.dir, "buildkite-agent"), 0o777))
	c = c.with("PATH=" + agent.dir + ":" + os.Getenv("PATH"))
	annotated := func(parts ...string) {
		t.Helper()
		for _, part := range parts {
			if text := agent.read("buildkite-agent.log"); !strings.Contains(text, part) || strings.Contains(text, "<b>") {
				t.Errorf("want %q in the annotation:\n%s", part, text)
			}
		}
	}
	d.serve("d0", series("d0", 12))
	log := c.exits(1, "", "autoupdate").stderr
	if _, group, _ := strings.Cut(log, "--- d1: build\n"); !strings.Contains(strings.Split(group, "+++ Summary")[0], "^^^ +++\n") || strings.Count(log, "^^^ +++") != 1 {
		t.Errorf("the failed group, and no other, should be expanded:\n%s", log)
	}
	annotated("annotate --style error", "12 rows (was 11)", "d1: failed", "&lt;b&gt;")

	c.exits(0, "--- ", "run")
	annotated("annotate --style success")
	c.exits(0, "", "snapshot", "d1")
	c.exits(1, "+++ failed data://garden/demo/latest/d1", "run")
	annotated("annotate --style error", "data://garden/demo/latest/d1", "&lt;b&gt;")
}
