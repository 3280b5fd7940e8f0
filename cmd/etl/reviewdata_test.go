package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"
)

// stamped has a feed publish under a title line that is never the same twice.
func stamped(d *deployment) (publish func(text string)) {
	d.meanwhile(func(c checkout) {
		text, _, _ := strings.Cut(c.read(dvc("d0")), "outs:")
		c.write(dvc("d0"), text+"read: {header: 2}\n")
	})
	stamp := 0
	return func(text string) {
		stamp++
		d.serve("d0", fmt.Sprintf("Generated at %d\n%s", stamp, text))
	}
}

func TestAReleaseIsKnownByItsDataAndNotItsBytes(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	publish := stamped(d)
	c := d.clone()
	run := func(text string, code int, want string) {
		t.Helper()
		publish(text)
		c.exits(code, want, "autoupdate")
	}
	run(series("d0", 10), 0, "d0: pushed")
	d.staysPut(func() { run(series("d0", 10), 0, "d0: unchanged") })

	run(scaled(11, 1000), 3, "rescaled")
	d.staysPut(func() { run(scaled(11, 1000), 3, "rescaled") })
	c.exits(0, "rejected", "autoupdate", "--reject")
	d.staysPut(func() { run(scaled(11, 1000), 0, "rejected") })
	run(scaled(11, 100), 3, "rescaled")

	run(series("d0", 11), 0, "d0: pushed")
	d.meanwhile(func(c checkout) { c.git("revert", "--no-commit", "HEAD") })
	c = d.clone()
	d.mainStaysPut(func() { run(series("d0", 11), 3, "reverted") })

	// The provider itself may undo a revision.
	run(series("d0", 12), 0, "d0: pushed")
	run(strings.Replace(series("d0", 12), "2011,11", "2011,12", 1), 0, "d0: pushed")
	d.mainStaysPut(func() { run(series("d0", 12), 3, "reverted") })
}

func TestAFileCutInsideItsLastNumberIsHeld(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	c := d.clone()
	whole := series("d0", 13)
	d.serve("d0", whole[:len(whole)-2])
	d.mainStaysPut(func() { c.exits(3, "may be cut short", "autoupdate") })
	d.serve("d0", whole)
	c.exits(0, "d0: pushed", "autoupdate")

	// A producer who stops writing the last line break is asked about once.
	d.serve("d0", strings.TrimSpace(series("d0", 14)))
	c.exits(3, "may be cut short", "autoupdate")
	c.exits(0, "d0: pushed", "autoupdate", "--accept")
	d.serve("d0", strings.TrimSpace(series("d0", 15)))
	c.exits(0, "d0: pushed", "autoupdate")
}

func TestAScriptGetsNewBytesWhateverTheTables(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	publish := stamped(d)
	d.meanwhile(func(c checkout) {
		c.git("rm", "-q", "steps/garden/demo/latest/d0.sql")
		c.write("steps/garden/demo/latest/d0.sh", "exit 1")
	})
	c := d.clone()
	for range 2 {
		publish(series("d0", 10))
		c.exits(0, "d0: pushed", "autoupdate", "--no-build")
	}
}

func TestASnapshotWithoutStepsIsJudgedAndTunedByItsDescriptor(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) {
		c.git("rm", "-rq", "steps")
		c.write("dag/main.yml", "steps:\n")
	})
	tune := func(keys string) checkout {
		d.meanwhile(func(c checkout) { c.edit(dvc("d0"), "autoupdate:", keys+"\nautoupdate:") })
		return d.clone()
	}
	d.serve("d0", series("d0", 7))
	d.mainStaysPut(func() { d.clone().exits(3, "went-back: snapshot://demo/latest/d0.csv", "autoupdate") })
	tune("gate: {back_periods: 3, lost_share: 0.5}").exits(0, "d0: pushed", "autoupdate")
}

func TestLargeLossesAreHeldForAPerson(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) {
		text, _, _ := strings.Cut(c.read(dvc("d0")), "outs:")
		c.write(dvc("d0"), text)
		c.write("steps/garden/demo/latest/d0.meta.yml", "tables: {d0: {primary_key: [country]}}")
	})
	c := d.clone()
	run := func(text string, code int, want string) {
		t.Helper()
		d.serve("d0", text)
		c.exits(code, want, "autoupdate")
	}
	run("country,2020,2021,2022\nA,1,2,3\nB,4,5,6\n", 0, "d0: pushed")
	d.mainStaysPut(func() {
		run("country,2020,2021\nA,1,2\nB,4,5\n", 3, "went-back")
		run("country,2020,2021,2022\nA,1,2,3\n", 3, "lost")
		run("country,2020,2021,2022\n", 1, "shrank")
	})
	run("country,2021,2022,2023\nA,2,3,4\nB,5,6,7\n", 0, "d0: pushed")

	// This feed has only its newest day.
	run("country,date,value\nA,2026-01-01,1\nB,2026-01-01,2\nC,2026-01-01,3\n", 3, "lost")
	c.exits(0, "d0: pushed", "autoupdate", "--accept")
	d.mainStaysPut(func() { run("country,date,value\nA,2026-01-02,1\n", 3, "shrank from 3 rows to 1 row") })
}

func TestSmallLossesAreHeldOnceTheyAddUp(t *testing.T) {
	t.Parallel()
	// Each feed is made up, and gives the text of its nth release. No release loses enough to be held by itself.
	days := func(keeps func(day int) bool) string {
		text := "country,year,value\n"
		for day := range 4000 {
			if keeps(day) {
				text += fmt.Sprintf("A,%s,%d\n", time.Date(2000, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), 50+day%7)
			}
		}
		return text
	}
	for name, feed := range map[string]struct {
		release func(n int) string
		heldAt  int // 0 for never
	}{
		"scattered values": {func(n int) string {
			return days(func(day int) bool { return day < 3000+30*n && (day < 100 || day >= 100+2*n) })
		}, 2},
		"a window that shrinks": {func(n int) string { return days(func(day int) bool { return day >= 4*n && day < 300+n }) }, 4},
		"a window that wobbles": {func(n int) string {
			return days(func(day int) bool { return day >= 7*n+2*(n%2) && day < 300+7*n })
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t, 1)
			d.meanwhile(func(c checkout) {
				text, _, _ := strings.Cut(c.read(dvc("d0")), "outs:")
				c.write(dvc("d0"), text)
			})
			c := d.clone()
			for n := range cmp.Or(feed.heldAt, 2) + 2 {
				d.serve("d0", feed.release(n))
				if n == 0 || n != feed.heldAt {
					c.exits(0, "d0: pushed", "autoupdate")
					continue
				}
				// A fresh, shallow clone knows as much. Once a person has accepted the losses, the count starts again.
				d.mainStaysPut(func() { d.clone("--depth=1").exits(3, "lost: \nsmall losses have added up since", "autoupdate") })
				c.exits(0, "d0: pushed", "autoupdate", "--accept")
			}
		})
	}
}
