package site

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/etl/etl/internal/executor/series"
)

// suggester picks the entities that a chart shows at first: the world and its continents or,
// where they are absent, those with the highest last value. It holds no other series.
type suggester struct{ continents, highest []series.Series }

func continentPlace(s series.Series) int {
	return slices.Index([]string{"World", "Africa", "Asia", "Europe", "North America", "South America"}, s.Entity)
}

func rank(s series.Series) float64 {
	switch {
	case s.Entity == "World":
		return math.Inf(1)
	case s.Numbers == nil:
		return 0
	}
	return s.Numbers[len(s.Numbers)-1]
}

func (g *suggester) add(s series.Series) {
	const most = 5
	if continentPlace(s) >= 0 {
		g.continents = append(g.continents, s)
	}
	place := len(g.highest)
	for place > 0 && cmp.Less(rank(g.highest[place-1]), rank(s)) {
		place--
	}
	if place < most {
		g.highest = slices.Insert(g.highest[:min(len(g.highest), most-1)], place, s)
	}
}

func (g *suggester) picked() []series.Series {
	if len(g.continents) < 3 {
		return g.highest
	}
	slices.SortFunc(g.continents, func(a, b series.Series) int { return cmp.Compare(continentPlace(a), continentPlace(b)) })
	return g.continents
}

// spark gives the points of a small line, 100 wide and 24 high, through the means of equal spans of time.
func spark(s series.Series) string {
	const spans = 50
	var sums, counts [spans + 1]float64
	for i, n := range s.Numbers {
		if width := float64(s.Times[len(s.Times)-1]) - float64(s.Times[0]); width > 0 && finite(n) {
			x := int(spans * (float64(s.Times[i]) - float64(s.Times[0])) / width)
			sums[x], counts[x] = sums[x]+n, counts[x]+1
		}
	}
	low, high := 0.0, math.SmallestNonzeroFloat64
	for x, count := range counts {
		if count > 0 {
			sums[x] /= count
			low, high = min(low, sums[x]), max(high, sums[x])
		}
	}
	var points []byte
	for x, count := range counts {
		if count > 0 {
			points = fmt.Appendf(points, "%d,%.1f ", x*100/spans, 24*(high-sums[x])/(high-low))
		}
	}
	return string(points)
}
