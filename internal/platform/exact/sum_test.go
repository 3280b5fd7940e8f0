package exact

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/etl/etl/internal/testkit/floats"
)

// sumInPieces adds values as threads would: in pieces, which are then merged.
func sumInPieces(r *rand.Rand, values []float64) *Sum {
	if len(values) < 2 || r.IntN(2) == 0 {
		var sum Sum
		for _, x := range values {
			sum.Add(x)
		}
		return &sum
	}
	cut := r.IntN(len(values) + 1)
	sum, other := sumInPieces(r, values[:cut]), sumInPieces(r, values[cut:])
	sum.Merge(other)
	other.Release()
	return sum
}

func check(t *testing.T, sum *Sum, values []float64) {
	t.Helper()
	defer sum.Release()
	total, mean := floats.SumAndMean(values)
	if !floats.Same(sum.Total(), total) || !floats.Same(sum.Mean(), mean) || sum.Count() != uint64(len(values)) {
		t.Fatalf("%d values from %x: got the sum %x and the mean %x of %d, want %x and %x",
			len(values), values[:min(len(values), 40)], sum.Total(), sum.Mean(), sum.Count(), total, mean)
	}
}

func TestSumsAndMeansAreExactlyRoundedInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		values := floats.Draw(r, 1+r.IntN(1<<r.IntN(6)))
		r.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		check(t, sumInPieces(r, values), values)
	}
}

func TestManyLargeValuesDoNotOverflow(t *testing.T) {
	largestNarrow := math.Nextafter(0x1p108, 0)
	for _, x := range []float64{largestNarrow, -largestNarrow, math.MaxFloat64} {
		values := slices.Repeat([]float64{x}, 1<<13)
		var added, merged Sum
		for range values {
			added.Add(x)
			var one Sum
			one.Add(x)
			merged.Merge(&one)
			one.Release()
		}
		check(t, &added, values)
		check(t, &merged, values)
	}
}

func TestOrdinaryValuesNeedNoMemoryBesideTheSum(t *testing.T) {
	var sum Sum
	for _, x := range []float64{0, 1e-25, -0.1, 3e32, math.Inf(1)} {
		if sum.Add(x); sum.tally&isWide != 0 {
			t.Fatalf("%v made the sum wide", x)
		}
	}
}
