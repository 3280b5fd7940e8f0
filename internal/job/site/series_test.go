package site

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/etl/etl/internal/executor/series"
)

func TestSeriesRoundTrip(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := series.Series{Entity: "a \"b\"\x01"}
		when, n := r.Int32N(4000)-2000, 0.0
		for range 1 + r.IntN(40) {
			when += []int32{1, 1, 1, 7, 1 + r.Int32N(500)}[r.IntN(5)]
			n = []float64{n, n, math.Float64frombits(r.Uint64()), float64(r.Int64()), float64(-r.IntN(99)), r.Float64(), math.NaN(), math.Inf(1)}[r.IntN(8)]
			s.Times, s.Numbers = append(s.Times, when), append(s.Numbers, n)
		}
		var got struct {
			Entity  string
			Steps   []int32
			Numbers []*float64
		}
		if err := json.Unmarshal(appendSeries(nil, s), &got); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var times []int32
		when = 0
		for pair := range slices.Chunk(got.Steps, 2) {
			for range pair[1] {
				when += pair[0]
				times = append(times, when)
			}
		}
		exact := slices.EqualFunc(got.Numbers, s.Numbers, func(a *float64, b float64) bool { return a == nil && !finite(b) || a != nil && *a == b })
		if got.Entity != s.Entity || !slices.Equal(times, s.Times) || !exact {
			t.Fatalf("seed %d: %+v became %s", seed, s, appendSeries(nil, s))
		}
	}
}
