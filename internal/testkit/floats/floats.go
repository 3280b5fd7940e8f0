// Package floats draws floats that are hard to add, and adds them with math/big.
package floats

import (
	"math"
	"math/big"
	"math/rand/v2"
)

// Draw returns n values of one or two kinds. Some cancel an earlier one.
func Draw(r *rand.Rand, n int) []float64 {
	pick := func(values ...float64) float64 { return values[r.IntN(len(values))] }
	around := func(exponent int) float64 { return math.Ldexp(1+r.Float64(), exponent) }
	kinds := []func() float64{
		func() float64 { return float64(r.IntN(1e7)) / 100 },
		func() float64 { return around(r.IntN(180) - 80) },
		func() float64 { return around(r.IntN(2097) - 1074) },
		func() float64 { return around(int(pick(-86, 105)) + r.IntN(4)) }, // at the edges of a narrow sum
		func() float64 { return math.Float64frombits(r.Uint64N(1 << r.IntN(55))) },
		func() float64 { return pick(math.MaxFloat64, 0x1p970, 0x1p969, 5e-324) },
		func() float64 { return pick(0, 1, 3, 0x1p-53, 0x1p-52, 0x1p53, 0x1p-80, 0x1p100) }, // these make ties
		func() float64 { return pick(math.Inf(1), math.NaN(), 0, 0.1, 0.2, 0.3, 1, 2, 3, 4, 5, 6) },
	}
	mix := []func() float64{kinds[r.IntN(len(kinds))], kinds[r.IntN(len(kinds))]}
	values := make([]float64, n)
	for i := range values {
		if i > 0 && r.IntN(4) == 0 {
			values[i] = -values[i-1-r.IntN(min(i, 3))]
		} else {
			values[i] = mix[r.IntN(2)]() * pick(1, -1)
		}
	}
	return values
}

// SumAndMean returns the floats nearest to the true sum and mean of one value or more.
func SumAndMean(values []float64) (sum, mean float64) {
	const precision = 2400 // This holds any sum, and leaves no mean on a false tie.
	total, nonFinite := new(big.Float).SetPrec(precision), 0.0
	for _, x := range values {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			nonFinite += x
		} else {
			total.Add(total, big.NewFloat(x))
		}
	}
	if nonFinite != 0 {
		return nonFinite, nonFinite
	}
	sum, _ = total.Float64()
	mean, _ = total.Quo(total, big.NewFloat(float64(len(values)))).Float64()
	return sum, mean
}

// Same reports whether two floats have the same bits, or are both NaN.
func Same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}
