package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// scaled is the sample data of d0, with every value times a factor.
func scaled(rows, factor int) string {
	text := "country,year,value\n"
	for i := range rows {
		text += fmt.Sprintf("d0,%d,%d\n", 2000+i, i*factor)
	}
	return text
}

func (d *deployment) wantBranches(names string) {
	d.t.Helper()
	d.equal("branches", strings.Join(strings.Fields(d.remote("branch", "--format=%(refname:short)")), " "), names)
}

// onReviewBranch pushes a colleague's change to etl/d0.
func (d *deployment) onReviewBranch(change func(checkout), commitOptions ...string) {
	c := d.clone("--branch=etl/d0")
	change(c)
	c.git("add", "-A")
	c.git(append([]string{"commit", "-q"}, commitOptions...)...)
	c.git("push", "-qf")
}

func TestHeldReleaseWaitsUntilItIsMendedOrDecided(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c := d.clone()
	c.exits(0, "", "run")
	d.serve("d0", scaled(11, 1000))
	d.staysPut(func() {
		c.exits(3, "d0: would be held for review on origin/etl/d0\nrescaled", "autoupdate", "--dry-run")
	})

	d.mainStaysPut(func() {
		var report struct {
			Jobs []struct {
				Status, Branch string
				Findings       []struct{ Kind, Dataset string }
			}
		}
		d.ok(json.Unmarshal([]byte(c.exits(3, "etl autoupdate --accept d0", "autoupdate", "--json").stdout), &report))
		job := report.Jobs[0]
		d.equal("report", job.Status+" "+job.Branch, "held origin/etl/d0")
		d.equal("finding", fmt.Sprint(job.Findings[0]), "{rescaled snapshot://demo/latest/d0.csv}")
	})
	d.equal("held", d.pinned("etl/d0", "d0"), scaled(11, 1000))
	d.equal("status", c.git("status", "-s"), "")
	c.wantBuilt("garden.d0", 10)

	d.meanwhile(func(c checkout) { c.write("notes.txt", "The main branch moves on.") })
	d.staysPut(func() {
		d.clone("--depth=1").exits(3, "d0: held", "autoupdate")
		c.exits(3, "d0: held\n--no-build", "autoupdate", "--no-build")
		c.exits(0, "", "autoupdate", "--reject", "--dry-run")
	})
	d.serve("d0", scaled(12, 1000))
	c.exits(3, "d0: held", "autoupdate")
	d.equal("the branch starts from", d.remote("rev-parse", "etl/d0^"), d.remote("rev-parse", "main"))

	c.exits(0, "rejected", "autoupdate", "--reject", "d0")
	d.staysPut(func() {
		c.exits(0, "d0: unchanged\nrejected", "autoupdate", "--accept") // Only naming the job undoes a rejection.
		out := c.exits(0, "", "autoupdate", "--quiet")
		d.equal("quiet output", out.stdout+out.stderr, "")
	})

	d.serve("d0", series("d0", 12))
	c.exits(0, "d0: pushed", "autoupdate")
	d.wantBranches("main")

	// What is accepted is what was reviewed, though the provider has moved on.
	d.serve("d0", scaled(13, 1000))
	c.exits(3, "d0: held", "autoupdate")
	d.serve("d0", scaled(13, 77))
	c.exits(0, "d0: pushed", "autoupdate", "--accept", "d0")
	d.equal("main", d.pinned("main", "d0"), scaled(13, 1000))
	d.wantBranches("main")
	c.wantBuilt("garden.d0", 13)
	d.serve("d0", scaled(13, 1000))
	c.exits(0, "d0: unchanged", "autoupdate")

	// A branch of the user's own is a review already.
	d.serve("d0", scaled(14, 77))
	c.exits(0, "to origin/mine\nrescaled", "autoupdate", "--branch", "mine")
	d.wantBranches("main mine")
}

func TestEachKindOfMergeReleases(t *testing.T) {
	t.Parallel()
	for name, merge := range map[string][]string{
		"commit": {"merge", "--no-ff", "--no-commit", "origin/etl/d0"},
		"squash": {"merge", "--squash", "origin/etl/d0"},
		"rebase": {"cherry-pick", "main..origin/etl/d0"},
	} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t, 1)
			c := d.clone()
			d.serve("d0", scaled(11, 1000))
			c.exits(3, "d0: held", "autoupdate")
			d.onReviewBranch(func(c checkout) { c.write("mapping.txt", "mine") }, "-m", "Map")
			d.meanwhile(func(c checkout) { c.git(merge...); c.write("notes.txt", "merged") })
			c.exits(0, "d0: unchanged", "autoupdate")
			d.equal("main", d.pinned("main", "d0"), scaled(11, 1000))
			d.wantBranches("main")
		})
	}
}

func TestPeoplesWorkOnTheReviewBranchIsNeverLost(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c := d.clone()
	d.serve("d0", scaled(11, 1000))
	c.exits(3, "d0: held", "autoupdate")
	d.onReviewBranch(func(c checkout) { c.edit(dvc("d0"), "title: Sample", "title: Mine") }, "--amend", "--no-edit")
	theirs := d.remote("rev-parse", "etl/d0")
	d.staysPut(func() {
		c.exits(3, "To release it, merge etl/d0 with --no-ff.", "autoupdate")
		c.exits(1, "merge that branch instead", "autoupdate", "--accept")
	})
	for _, rows := range []int{12, 13} {
		d.serve("d0", scaled(rows, 1000))
		c.exits(3, "d0: held", "autoupdate")
	}
	d.equal("held", d.pinned("etl/d0", "d0"), scaled(13, 1000))
	d.equal("their commit", d.remote("rev-parse", "etl/d0~2"), theirs)

	kept := "etl-kept/d0-" + d.remote("rev-parse", "etl/d0")[:10]
	d.serve("d0", series("d0", 13))
	c.exits(0, "d0: pushed\n"+kept, "autoupdate")
	d.wantBranches(kept + " main")
	if text := d.remote("show", kept+":"+dvc("d0")); !strings.Contains(text, "title: Mine") {
		t.Error(text)
	}
}

func TestRevertedDataIsHeldUnlessThatIsWaived(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.serve("d0", series("d0", 11))
	d.clone().exits(0, "d0: pushed", "autoupdate")
	d.meanwhile(func(c checkout) { c.git("revert", "--no-commit", "HEAD") })
	d.mainStaysPut(func() { d.clone("--depth=1").exits(3, "reverted: snapshot://demo/latest/d0.csv", "autoupdate") })
	d.meanwhile(func(c checkout) {
		c.edit("steps/garden/demo/latest/d0.meta.yml", "tables:", "gate: {waive: [reverted]}\ntables:")
	})
	d.clone().exits(0, "d0: pushed", "autoupdate")
	d.wantBranches("main")
}

func TestReviewAlwaysAndPaused(t *testing.T) {
	t.Parallel()
	d := deploy(t, 2)
	stale := d.clone()
	d.meanwhile(func(c checkout) {
		c.edit(dvc("d0"), "{name: d0}", "{name: d0, review: always}")
		c.edit(dvc("d1"), "{name: d1}", "{name: d1, paused: rebasing}")
	})
	stale.exits(0, "d0: unchanged\nd1: paused\n  rebasing", "autoupdate")
	d.equal("pulls", fmt.Sprint(d.pulls()), "1")
	d.serve("d0", series("d0", 11))
	c := d.clone()
	d.mainStaysPut(func() {
		c.exits(3, "d0: held\nreview: always\nd1: paused", "autoupdate")
		c.pin("d1", 11)
		c.commit(3, "d1: paused", "--check", dvc("d1"))
	})
	c.edit(dvc("d0"), "review: always", "review: often")
	c.exits(2, "write suspect or always", "autoupdate", "d0")
}

func TestCommitCheckHoldsAsAJobDoes(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c := d.clone()
	d.serve("d0", scaled(11, 1000))
	c.exits(0, "updated", "snapshot")
	d.mainStaysPut(func() { c.commit(3, "d0: held for review on origin/etl/d0\nrescaled", "--check", dvc("d0")) })
	d.staysPut(func() { c.commit(3, "d0: held", "--check", dvc("d0")) })

	// An edit of the text says nothing about the held data, and --accept keeps it.
	c.git("checkout", dvc("d0"))
	c.edit(dvc("d0"), "title: Sample", "title: Edited")
	c.commit(0, "Pushed", "--check", dvc("d0"))
	d.wantBranches("etl/d0 main")
	c.exits(0, "d0: pushed", "autoupdate", "--accept")
	d.equal("main", d.pinned("main", "d0"), scaled(11, 1000))
	if text := d.remote("show", "main:"+dvc("d0")); !strings.Contains(text, "title: Edited") {
		t.Error(text)
	}
}

func TestComparisonThatFailsHolds(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.ok(os.Remove(d.store.Path(store.Sum([]byte(series("d0", 10))).Key())))
	d.serve("d0", series("d0", 11))
	d.mainStaysPut(func() { d.clone().exits(3, "d0: held\nuncompared", "autoupdate") })
}

func TestCommitsSayNothingOfPrivateData(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) { c.edit("dag/main.yml", "snapshot://", "snapshot-private://") })
	private := t.TempDir()
	keepIn(t, store.Folder(private), series("d0", 10))
	c := d.clone().with("ETL_PRIVATE_STORE=" + private)
	d.serve("d0", series("d0", 11))
	c.exits(0, "d0: pushed\n11 rows", "autoupdate")
	d.serve("d0", scaled(12, 1000))
	c.exits(3, "d0: held", "autoupdate")
	log, _, _ := strings.Cut(d.remote("log", "-2", "--reverse", "--format=%B", "etl/d0"), "Etl-Waiting-Since:")
	log = strings.ReplaceAll(log, "Etl-Gate: 1 passed", "")
	if !strings.Contains(log, "rescaled") || strings.ContainsAny(strings.ReplaceAll(log, "d0", ""), "0123456789") {
		t.Error(log)
	}
}

func TestAdviceOnANewCountryCodeWorks(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) {
		c.write("steps/garden/demo/latest/d0.sql", "SELECT harmonize(country) AS country, year, value FROM snapshot.d0")
		c.write("steps/garden/demo/latest/d0.countries.json", `{"d0": "France"}`)
	})
	c := d.clone("--depth=1")
	d.serve("d0", series("d0", 10)+"EA21,2009,4\n")
	advice := c.exits(1, "d0: failed\n'etl harmonize garden/demo/latest/d0'", "autoupdate").stdout
	d.staysPut(func() { c.exits(1, "d0: failed", "autoupdate", "--accept") })
	follow := func(pattern string) {
		cmd := exec.Command("sh", "-c", regexp.MustCompile(pattern).FindString(advice))
		cmd.Dir, cmd.Env = c.dir, append(os.Environ(), testkit.GitEnv()...)
		if out := call(cmd); out.code != 0 || cmd.Args[2] == "" {
			t.Fatalf("%s: %+v\n%s", cmd, out, advice)
		}
	}
	follow(`git fetch .*`)
	c.exits(0, "", "harmonize", "garden/demo/latest/d0", "--map", "EA21==Euro area 21")
	c.exits(0, "Euro area 21", "diff")
	c.git("commit", "-qam", "Map the new code")
	follow(`git push [^']*`)
	d.meanwhile(func(c checkout) { c.git("merge", "--squash", "origin/etl/d0") })
	fresh := d.clone()
	fresh.exits(0, "d0: unchanged", "autoupdate")
	fresh.exits(0, "", "run")
	fresh.wantBuilt("garden.d0", 11)
	d.wantBranches("main")
}
