package site

import (
	"maps"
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

func timelineOf(d series.Data) timeline {
	counts, periods := map[int32]int{}, map[int32]string{}
	for _, s := range d.Series {
		for i, time := range s.Times {
			counts[time]++
			if s.Periods == nil || d.Frequency == "daily" {
				continue
			}
			if counts[time] == 1 {
				periods[time] = s.Periods[i]
			} else if periods[time] != s.Periods[i] {
				periods[time] = ""
			}
		}
	}
	line := timeline{times: slices.Sorted(maps.Keys(counts))}
	fullest := 0
	for _, time := range line.times {
		fullest = max(fullest, counts[time])
		if 2*counts[time] >= fullest {
			line.opening = time
		}
		if len(periods) > 0 {
			line.periods = append(line.periods, periods[time])
		}
	}
	return line
}
