package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
)

func TestEightJobsAtOnce(t *testing.T) {
	overBothTransports(t, 8, func(t *testing.T, d *deployment) {
		rows := 10
		for _, layout := range []string{"one checkout", "eight checkouts"} {
			for _, verb := range []string{"commit", "autoupdate"} {
				rows++
				checkouts := slices.Repeat([]checkout{d.clone()}, 8)
				calls := make([][]string, 8)
				var want []string
				for i := range checkouts {
					if layout == "eight checkouts" {
						checkouts[i] = d.clone()
					}
					name := fmt.Sprint("d", i)
					d.serve(name, series(name, rows))
					if calls[i] = []string{verb, name}; verb == "commit" {
						checkouts[i].pin(name, rows)
						calls[i] = []string{verb, "-m", "Update " + name, dvc(name)}
					}
					want = append(want, "Update "+name+"\n\n"+dvc(name))
				}
				before := d.remote("rev-parse", "main")
				var jobs sync.WaitGroup
				for i, c := range checkouts {
					jobs.Go(func() {
						if out := call(c.command(calls[i]...)); out.code != 0 {
							t.Errorf("%s, %v: %+v", layout, calls[i], out)
						}
					})
				}
				jobs.Wait()

				var got []string
				for _, commit := range strings.Fields(d.remote("rev-list", before+"..main")) {
					got = append(got, d.remote("show", "--format=%s", "--name-only", commit))
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Errorf("%s, %s: the commits are %q", layout, verb, got)
				}
				for i, c := range slices.CompactFunc(checkouts, func(a, b checkout) bool { return a.dir == b.dir }) {
					d.wantRows("main", fmt.Sprint("d", i), rows)
					c.git("fsck", "--strict")
					c.git("pull", "-q", "--ff-only")
					d.equal("status", c.git("status", "-s"), "")
				}
			}
		}
	})
}

func TestUpdaterKilledAtRandom(t *testing.T) {
	rounds := testkit.Rounds(4, 50)
	overBothTransports(t, 1, func(t *testing.T, d *deployment) {
		c, rows, random := d.clone(), 10, rand.New(rand.NewPCG(4, 4))
		for _, args := range [][]string{{"autoupdate"}, {"commit", "-m", "Update", dvc("d0")}} {
			advance := func() {
				rows++
				if d.serve("d0", series("d0", rows)); args[0] == "commit" {
					c.pin("d0", rows)
				}
			}
			var whole time.Duration
			finish := func() {
				start := time.Now()
				c.exits(0, "", args...)
				whole = max(whole*9/10, time.Since(start))
				d.wantRows("main", "d0", rows)
			}
			advance()
			finish()
			for round := range rounds {
				if advance(); round%3 == 0 {
					d.meanwhile(func(c checkout) { c.write("notes.txt", fmt.Sprint(rows)) })
				}
				cmd := c.command(args...)
				cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				d.ok(cmd.Start())
				time.Sleep(time.Duration(random.Int64N(int64(whole))))
				_, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait()
				d.pinned("main", "d0")
				if round%2 == 0 { // the producer may have moved on by the next run
					advance()
				}
				finish()
				c.git("pull", "-q", "--ff-only")
				d.equal("status", c.git("status", "-s"), "")
			}
		}
		c.git("fsck", "--strict")
	})
}

func TestClonesHoldOneReleaseAtOnce(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	checkouts := []checkout{d.clone(), d.clone(), d.clone("--depth=1"), d.clone()}
	allExit := func(code int) {
		var jobs sync.WaitGroup
		for _, c := range checkouts {
			jobs.Go(func() {
				if out := call(c.command("autoupdate")); out.code != code {
					t.Errorf("want exit code %d, got %+v", code, out)
				}
			})
		}
		jobs.Wait()
	}
	for _, rows := range []int{11, 12} {
		d.serve("d0", scaled(rows, 1000))
		d.mainStaysPut(func() { allExit(3) })
		d.equal("held", d.pinned("etl/d0", "d0"), scaled(rows, 1000))
		d.equal("commits", d.remote("rev-list", "--count", "main..etl/d0"), "1")
	}
	d.serve("d0", series("d0", 12))
	allExit(0)
	d.wantRows("main", "d0", 12)
	d.wantBranches("main")
}

func TestReviewKilledAtRandom(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c, random := d.clone(), rand.New(rand.NewPCG(5, 5))
	whole := time.Second
	// killThenFinish kills one call at a random moment, and makes it again.
	killThenFinish := func(code int, args ...string) {
		cmd := c.command(args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		d.ok(cmd.Start())
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		_, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait()
		d.pinned("main", "d0")
		start := time.Now()
		c.exits(code, "", args...)
		if code != 0 { // A held release is checked in full each time.
			whole = time.Since(start)
		}
	}
	factor := 1
	for round := range testkit.Rounds(4, 50) {
		rows, other := 11+round, 1001-factor
		d.serve("d0", scaled(rows, other))
		d.mainStaysPut(func() { killThenFinish(3, "autoupdate") })
		d.equal("held", d.pinned("etl/d0", "d0"), scaled(rows, other))
		d.equal("status", c.git("status", "-s"), "")
		if round%2 == 0 {
			d.serve("d0", scaled(rows, factor))
			killThenFinish(0, "autoupdate")
		} else {
			factor = other
			killThenFinish(0, "autoupdate", "--accept")
		}
		d.equal("main", d.pinned("main", "d0"), scaled(rows, factor))
		d.wantBranches("main")
		c.git("pull", "-q", "--ff-only")
	}
	c.git("fsck", "--strict")
}
