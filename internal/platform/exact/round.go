package exact

import (
	"math"
	"math/big"
	"math/bits"
)

// nearest rounds limbs * 2^unit / divisor to a float, with ties to even.
// The limbs are in two's complement, and are overwritten.
func nearest(limbs []uint64, unit int, divisor uint64) float64 {
	if int64(limbs[len(limbs)-1]) >= 0 {
		return nearestUnsigned(limbs, unit, divisor)
	}
	var borrow uint64
	for i := range limbs {
		limbs[i], borrow = bits.Sub64(0, limbs[i], borrow)
	}
	return -nearestUnsigned(limbs, unit, divisor)
}

func nearestUnsigned(limbs []uint64, unit int, divisor uint64) float64 {
	// The value is about high * 2^exponent. Of the bits below high and low, it only matters whether one is set.
	var high, low, third, rest uint64
	top := len(limbs) - 1
	for ; limbs[top] == 0; top-- {
		if top == 0 {
			return 0
		}
	}
	for _, limb := range limbs[:top+1] {
		high, low, third, rest = limb, high, low, rest|third
	}
	zeros := uint(bits.LeadingZeros64(high))
	high, low, rest = high<<zeros|low>>(64-zeros), low<<zeros|third>>(64-zeros), rest|third<<zeros
	exponent := unit + 64*top - int(zeros)

	if divisor > 1 {
		// Div64 needs a divisor above the upper half of what it divides. The quotient has 63 bits or 64.
		scale := bits.LeadingZeros64(divisor)
		rest |= low & 1
		high, low = bits.Div64(high>>1, high<<63|low>>1, divisor<<scale)
		exponent += scale - 63
	}
	// The lowest bit is far below the 53 that are kept, so it can stand for all the rest and break a false tie.
	mantissa := high>>1 | min(high&1|low|rest, 1)
	return scaled(int64(mantissa), exponent+1)
}

// scaled rounds mantissa * 2^exponent.
func scaled(mantissa int64, exponent int) float64 {
	if -1000 < exponent && exponent < 900 {
		powerOfTwo := math.Float64frombits(uint64(exponent+1023) << fractionBits)
		return float64(mantissa) * powerOfTwo
	}
	// A subnormal keeps fewer bits, so the way above would round it twice.
	value := new(big.Float).SetInt64(mantissa)
	x, _ := value.SetMantExp(value, exponent).Float64()
	return x
}
