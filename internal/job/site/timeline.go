package site

import (
	"cmp"
	"slices"

	"github.com/etl/etl/internal/executor/series"
)

// timeline is the times at which any of an indicator's entities has a value.
type timeline struct {
	times []int32
	// periods has the producer's name for each time, or "" where entities disagree. It is nil for days, and where there are none.
	periods []string
	// opening is where the map and the ranking start. It is the latest time with at least half as many values as the fullest,
	// since the very last often has only the few entities that report early.
	opening int32
}

// tally is what the entities have at one time.
type tally struct {
	time   int32
	values int
	period string
}

// tallies has a tally for each time that has a value.
type tallies struct {
	all        []tally
	places     map[int32]int
	hasPeriods bool
}

func (ts *tallies) add(s series.Series) {
	if ts.places == nil {
		ts.places = map[int32]int{}
	}
	ts.hasPeriods = ts.hasPeriods || s.Periods != nil
	place := 0
	for i, time := range s.Times {
		// Entities mostly share their times, so the next tally is usually the right one, and the map is spared.
		if place == len(ts.all) || ts.all[place].time != time {
			var found bool
			place, found = ts.places[time]
			if !found {
				place = len(ts.all)
				ts.places[time] = place
				ts.all = append(ts.all, tally{time: time})
			}
		}
		t := &ts.all[place]
		t.values++
		place++
		if s.Periods == nil {
			continue
		}
		if t.values == 1 {
			t.period = s.Periods[i]
		} else if t.period != s.Periods[i] {
			t.period = ""
		}
	}
}

func (ts *tallies) timeline(frequency string) timeline {
	var line timeline
	fullest := 0
	for _, t := range slices.SortedFunc(slices.Values(ts.all), func(a, b tally) int { return cmp.Compare(a.time, b.time) }) {
		line.times = append(line.times, t.time)
		fullest = max(fullest, t.values)
		if 2*t.values >= fullest {
			line.opening = t.time
		}
		if ts.hasPeriods && frequency != "daily" {
			line.periods = append(line.periods, t.period)
		}
	}
	return line
}
