package progress

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/platform/activity"
)

const garden = "data://garden/a/latest/b"

// pass lets time go by on the test's own clock.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// visible is what a terminal would show of the output.
func visible(output string) string {
	erase := regexp.MustCompile(`^\x1b\[(\d+)F\x1b\[J`)
	var lines []string
	for output != "" {
		if m := erase.FindStringSubmatch(output); m != nil {
			up, _ := strconv.Atoi(m[1])
			lines, output = lines[:len(lines)-up], output[len(m[0]):]
			continue
		}
		line, rest, _ := strings.Cut(output, "\n")
		lines, output = append(lines, line), rest
	}
	return strings.Join(lines, "\n")
}

func wantVisible(t *testing.T, s *Screen, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := visible(fmt.Sprint(s.out)); got != strings.Join(want, "\n") {
		t.Errorf("the screen shows\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func terminal(width int) *Screen {
	return &Screen{out: &strings.Builder{}, columns: func() int { return width }}
}

func TestTerminalShowsAStepsWorkAndLeavesOnlyItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := terminal(100)
		d := s.Build(2)
		d.Event(build.Result{URI: garden, Status: build.Running})
		work := activity.Begin(activity.InStep(activity.Watch(t.Context(), s), garden), "loading", 10000)
		work.Add(2500)
		pass(2 * time.Second)
		fmt.Fprintln(d, "a warning")
		wantVisible(t, s, "a warning", "[0/2]  2.0s  "+garden+"  loading (2,500 of 10,000)")

		work.End()
		fmt.Fprint(d.Output(garden), "first\nunfinished")
		d.Event(build.Result{URI: garden, Status: build.Built, Seconds: 2})
		d.Close()
		wantVisible(t, s, "a warning", "  garden/a/latest/b | first", "  garden/a/latest/b | unfinished", "built     "+garden+"  2s")
	})
}

func TestTerminalShowsOtherWorkOnceItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := terminal(30)
		work := activity.Begin(activity.Watch(t.Context(), s), "comparing\x1b\na table with a long name", 0)
		pass(showAfter / 2)
		wantVisible(t, s)
		pass(showAfter)
		wantVisible(t, s, " 1.5s  comparing a table with")
		work.End()
		wantVisible(t, s)
	})
}

func TestLogHearsOnlyOfLongWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScreen(&strings.Builder{})
		ctx := activity.Watch(t.Context(), s)
		long := activity.Begin(ctx, "reading releases", 0)
		long.Add(3)
		d := s.Build(1)
		pass(logEvery / 2)
		d.Event(build.Result{URI: garden, Status: build.Running, Reason: "forced"})
		short := activity.Begin(activity.InStep(ctx, garden), "writing b", 0)
		pass(logEvery)
		long.End()
		pass(logEvery)
		short.End()
		d.Close()
		pass(time.Hour)
		wantVisible(t, s,
			"running   "+garden+"  (forced)", "still     reading releases (3 so far)  10s", "still     "+garden+"  writing b  15s")
	})
}

func TestAStatusStaysBelowResultsUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := terminal(80)
		s.SetStatus("downloading a 1 MB")
		pass(showAfter / 2)
		s.SetStatus("downloading a 2 MB")
		wantVisible(t, s)
		pass(showAfter / 2)
		s.Println(s.out, "b: unchanged")
		wantVisible(t, s, "b: unchanged", " 1.0s  downloading a 2 MB")
		s.SetStatus("")
		wantVisible(t, s, "b: unchanged")
	})
}
