package status

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/etl/etl/internal/executor/pull"
)

func on(text string) time.Time {
	t, _ := time.Parse(time.DateOnly, text)
	return t
}

func TestDue(t *testing.T) {
	// A release is the day on which it was seen, its newest period, the day on which that starts, and its numbers.
	type release [4]string
	for name, c := range map[string]struct {
		step, promised int
		releases       []release
		want           string
	}{
		"monthly, just met": {31, unpromised, []release{{"2026-03-01", "2026-01", "2026-01-01"}}, "2026-05-10"},
		"monthly, after a release": {31, unpromised, []release{
			{"2026-03-20", "2026-01", "2026-01-01"}, {"2026-04-20", "2026-02", "2026-02-01"}}, "2026-06-10"},
		"a revision is no release": {31, unpromised, []release{
			{"2026-03-01", "2026-01", "2026-01-01", "a"}, {"2026-04-20", "2026-01", "2026-01-01", "b"}}, "2026-05-10"},
		"annual, promised quarterly": {365, 90, []release{{"2026-03-01", "2024", "2024-01-01"}}, "2028-01-05"},
		"a single year":              {0, unpromised, []release{{"2026-03-01", "2024", "2024-01-01"}}, "2028-01-05"},
		"daily, published weekly":    {1, 7, []release{{"2026-03-20", "2026-03-01", "2026-03-01"}}, "2026-03-28"},
		"ended":                      {1, 0, []release{{"2026-03-20", "2020-03-01", "2020-03-01"}}, ""},
		"a forecast that is revised": {365, 180, []release{
			{"2026-04-01", "2030", "2030-01-01", "a"}, {"2026-10-01", "2030", "2030-01-01", "b"}}, "2027-07-03"},
		"a forecast with a new label": {365, 180, []release{
			{"2026-04-01", "2030", "2030-01-01", "a"}, {"2026-10-01", "2030", "2030-01-01", "a"}}, "2027-01-01"},
		"no time, and a promise": {0, 10, []release{{"2026-04-01", "", "", "a"}}, "2026-04-21"},
		"no time, no promise":    {0, unpromised, []release{{"2026-04-01", "", "", "a"}, {"2026-04-02", "", "", "b"}}, ""},
	} {
		var s snapshotRecord
		for _, r := range c.releases {
			s.observe(pull.Coverage{Newest: r[1], NewestStart: on(r[2]), StepDays: c.step, Numbers: r[3]}, on(r[0]))
		}
		if got := s.due(c.promised); !got.Equal(on(c.want)) {
			t.Errorf("%s: due %s, want %s", name, date(got), c.want)
		}
	}
}

func TestASteadyFeedIsOverdueOnlyOnceItDies(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		step := []int{1, 7, 30, 91, 365}[random.IntN(5)]
		lag := random.IntN(10 * step)
		var s snapshotRecord
		var now time.Time
		for n := range 20 {
			start := on("2000-01-01").AddDate(0, 0, n*step)
			now = start.AddDate(0, 0, step+lag+random.IntN(step/4+1))
			if n >= 2 && now.After(s.due(unpromised)) {
				t.Fatalf("seed %d: release %d came on %s, and was due by %s", seed, n, date(now), date(s.due(unpromised)))
			}
			s.observe(pull.Coverage{Newest: date(start), NewestStart: start, StepDays: step, Numbers: fmt.Sprint(n)}, now)
		}
		if s.due(unpromised).After(now.AddDate(0, 0, 2*step+graceDays)) {
			t.Errorf("seed %d: two missed releases go unnoticed", seed)
		}
	}
}

func TestHasStopped(t *testing.T) {
	for name, c := range map[string]struct{ every, runs, patience int }{
		"new": {1, 3, 35}, "daily": {1, 30, 4}, "weekly": {7, 4, 14}, "monthly": {31, 12, 62},
	} {
		var runs []time.Time
		for n := range c.runs {
			runs = withDay(runs, on("2026-01-01").AddDate(0, 0, n*c.every))
			runs = withDay(runs, runs[len(runs)-1].Add(time.Hour)) // A retry says nothing of the schedule.
		}
		last := runs[len(runs)-1]
		if hasStopped(runs, last.AddDate(0, 0, c.patience)) || !hasStopped(runs, last.AddDate(0, 0, c.patience+1)) {
			t.Errorf("%s: want it stopped after %d days", name, c.patience)
		}
	}
}
