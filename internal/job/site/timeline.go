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

func timelineOf(d series.Data) timeline {
	hasPeriods := d.Frequency != "daily" && slices.ContainsFunc(d.Series, func(s series.Series) bool { return s.Periods != nil })
	var line timeline
	fullest := 0
	for _, t := range tallyTimes(d.Series) {
		line.times = append(line.times, t.time)
		fullest = max(fullest, t.values)
		if 2*t.values >= fullest {
			line.opening = t.time
		}
		if hasPeriods {
			line.periods = append(line.periods, t.period)
		}
	}
	return line
}

// tallyTimes gives a tally for each time that has a value, in order.
func tallyTimes(all []series.Series) (tallies []tally) {
	places := map[int32]int{}
	for _, s := range all {
		place := 0
		for i, time := range s.Times {
			// Entities mostly share their times, so the next tally is usually the right one, and the map is spared.
			if place == len(tallies) || tallies[place].time != time {
				var found bool
				place, found = places[time]
				if !found {
					place = len(tallies)
					places[time] = place
					tallies = append(tallies, tally{time: time})
				}
			}
			t := &tallies[place]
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
	slices.SortFunc(tallies, func(a, b tally) int { return cmp.Compare(a.time, b.time) })
	return tallies
}
