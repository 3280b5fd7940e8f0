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
	rounds := testRounds(4, 50)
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
