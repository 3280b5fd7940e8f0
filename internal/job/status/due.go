package status

import (
	"slices"
	"time"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
)

// The rules of this file are set out for users in docs/status.md.
const (
	day = 24 * time.Hour
	// daysKept is how many days with a run, or with new data, a record remembers.
	daysKept = 10
	// graceDays covers a long holiday weekend.
	graceDays = 5
	// unpromised stands for an update_period_days that nobody has set.
	unpromised = -1
)

// withDay adds a time to a list that keeps one for each day, the latest.
func withDay(days []time.Time, t time.Time) []time.Time {
	days = slices.DeleteFunc(slices.Clone(days), func(earlier time.Time) bool { return date(earlier) >= date(t) })
	return append(days[max(0, len(days)+1-daysKept):], t)
}

// gaps returns the days between neighbouring times, shortest first.
func gaps(times []time.Time) []int {
	var days []int
	for i := 1; i < len(times); i++ {
		days = append(days, int(times[i].Truncate(day).Sub(times[i-1].Truncate(day))/day))
	}
	slices.Sort(days)
	return days
}

// hasStopped reports whether a job has been silent for much longer than its schedule explains.
func hasStopped(runs []time.Time, now time.Time) bool {
	// Until a job has shown its rhythm, it may be a monthly one.
	allowed := 35
	if between := gaps(runs); len(between) >= 3 {
		// Four days let a job that runs on weekdays get through its first weekend.
		allowed = max(4, 2*slices.Max(between))
	}
	return now.After(runs[len(runs)-1].AddDate(0, 0, allowed))
}

// observe takes in the coverage of a new pin.
func (s *snapshotRecord) observe(c pull.Coverage, now time.Time) {
	isFirst := len(s.Arrivals) == 0
	byNumbers := c.Newest == "" || c.NewestStart.After(now)
	switch {
	case isFirst && byNumbers && !s.Changed.IsZero():
		s.Arrivals = []time.Time{s.Changed}
	case isFirst, c.NewestStart.After(s.NewestStart):
		s.Arrivals = withDay(s.Arrivals, now)
	case byNumbers && (c.Numbers != s.Numbers || c.Numbers == ""):
		s.Arrivals = withDay(s.Arrivals, now)
	}
	s.Coverage = c
}

// goesByNumbers reports whether the newest period says nothing of the data's age: it has none, or it is a forecast.
func (s snapshotRecord) goesByNumbers() bool {
	return s.Newest == "" || s.NewestStart.After(s.Arrivals[len(s.Arrivals)-1])
}

// step is the length of a period in days. Where the data has only one, its spelling has to do.
func (s snapshotRecord) step() int {
	switch {
	case s.StepDays > 0 || s.Newest == "":
		return s.StepDays
	case len(s.Newest) == len("2026"):
		return 365
	case len(s.Newest) < len(time.DateOnly):
		return 92 // A month or a week is taken for a quarter, which errs towards patience.
	}
	return 0
}

// due returns when the snapshot turns overdue, or zero if nothing is expected of it.
func (s snapshotRecord) due(promised int) time.Time {
	if promised == 0 || len(s.Arrivals) == 0 {
		return time.Time{}
	}
	step, between := s.step(), gaps(s.Arrivals)
	wait := promised
	if promised == unpromised && len(between) > 0 && (step > 0 || len(between) >= 3) {
		wait = between[len(between)/2]
	}
	// A new period cannot come more often than its length, though a forecast can be revised at any time.
	if promised == unpromised || !s.goesByNumbers() {
		wait = max(wait, step)
	}
	switch {
	case wait <= 0:
		return time.Time{}
	case len(between) > 0 || s.goesByNumbers():
		// Counting from the last arrival allows for the producer's own lag, however long that is.
		return s.Arrivals[len(s.Arrivals)-1].AddDate(0, 0, wait+wait/2+graceDays)
	}
	// No release has been seen yet, so the lag is a generous guess: two periods, but no more than two years.
	lag := min(max(2*step, min(2*wait, 90)), 730)
	return s.NewestStart.AddDate(0, 0, min(step, 366)+wait+lag+graceDays)
}

// whatIsStale says what has not moved.
func (s snapshotRecord) whatIsStale() string {
	if s.goesByNumbers() {
		return "has had the same numbers since " + date(s.Arrivals[len(s.Arrivals)-1])
	}
	return "ends at " + s.Newest
}

// promisedDays returns the update_period_days of the nearest steps that are built from a snapshot, the shortest if they differ.
func (b *Board) promisedDays(d *snapshot.Descriptor) int {
	if b.graph == nil || d.StepIn(b.graph) == nil {
		return unpromised
	}
	for steps := d.StepIn(b.graph).Dependants; len(steps) > 0; {
		promised := unpromised
		var later []*dag.Step
		for _, step := range steps {
			if days := b.declaredDays(step); days != unpromised && (promised <= 0 || days > 0 && days < promised) {
				promised = days
			}
			for _, next := range step.Dependants {
				// Another producer's dataset that merely uses this one promises nothing about it.
				isOwn := next.URI.Namespace() == step.URI.Namespace() || len(next.Deps) == 1
				if isOwn && !slices.Contains(later, next) {
					later = append(later, next)
				}
			}
		}
		if promised != unpromised {
			return promised
		}
		steps = later
	}
	return unpromised
}

func (b *Board) declaredDays(step *dag.Step) int {
	spec, err := meta.LoadPolicy(b.eng.Workspace.Sources, step.URI)
	if err != nil || spec.Dataset.UpdatePeriodDays == nil { // A build reports a file that does not load.
		return unpromised
	}
	return max(0, *spec.Dataset.UpdatePeriodDays)
}
