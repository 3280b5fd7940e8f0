package site

import (
	"slices"
	"testing"

	"github.com/etl/etl/internal/executor/series"
)

func TestTimelineOpensWhereMostReport(t *testing.T) {
	line := timelineOf(series.Data{Series: []series.Series{
		{Times: []int32{0, 91, 182}, Periods: []string{"1970-Q1", "1970-Q2", "1970-Q3"}},
		{Times: []int32{0, 91}, Periods: []string{"1970-01", "1970-Q2"}},
		{Times: []int32{0}, Periods: []string{"1970-Q1"}},
	}})
	if line.opening != 91 || !slices.Equal(line.times, []int32{0, 91, 182}) {
		t.Errorf("got %+v", line)
	}
	if !slices.Equal(line.periods, []string{"", "1970-Q2", "1970-Q3"}) {
		t.Errorf("a time that entities name differently must have no period; got %q", line.periods)
	}
}

func TestTimelineJoinsTimesThatDiffer(t *testing.T) {
	line := timelineOf(series.Data{Series: []series.Series{
		{Times: []int32{5, 9}},
		{Times: []int32{-3, 5, 7, 12}},
		{Times: []int32{5, 7}},
		{Times: []int32{-3, 5}},
	}})
	if line.opening != 7 || !slices.Equal(line.times, []int32{-3, 5, 7, 9, 12}) || line.periods != nil {
		t.Errorf("got %+v", line)
	}
}

func timelineOf(d series.Data) timeline {
	var all tallies
	for _, s := range d.Series {
		all.add(s)
	}
	return all.timeline(d.Frequency)
}
