// Package exact adds floats without rounding, and rounds once at the end. So the order
// of the values cannot show in a sum or a mean. The arithmetic is all on integers, which
// gives the same bits on every processor.
package exact

import (
	"math"
	"math/bits"
)

// Sum is a running total. The zero value is empty. It holds no Go pointer, so it
// can live in memory that C owns, and be moved or written to disk as plain bytes.
type Sum struct {
	// limbs is an integer in two's complement, lowest limb first, that counts units of 2^narrowUnit.
	// Once the total is wide, limbs[0] is instead the address of a larger integer.
	limbs [4]uint64
	// tally holds the number of values, and above that the flags.
	tally uint64
}

// The flags of a tally.
const (
	countMask   = 1<<56 - 1
	hasPlusInf  = 1 << 56
	hasMinusInf = 1 << 57
	hasNaN      = hasPlusInf | hasMinusInf // The two infinities add up to NaN too.
	isWide      = 1 << 58
)

// The parts of a float64, whose value is its mantissa times 2^(its exponent field - bias).
const (
	fractionBits = 52
	impliedBit   = 1 << fractionBits
	exponentMask = 0x7ff
	bias         = 1023 + fractionBits
)

// narrowUnit lets four limbs take values from 5e-26 to 3e32. Those from 1e-6 to 1e13
// all start in the second limb, so that the processor foresees the branch in Add.
const narrowUnit = -136

// Add takes one more value.
func (s *Sum) Add(x float64) {
	s.tally++
	raw := math.Float64bits(x)
	position := raw>>fractionBits&exponentMask - (bias + narrowUnit) // That of a tiny value wraps round.
	if position >= 3*64 || s.tally&isWide != 0 {
		if x != 0 {
			s.addUnusual(x)
		}
		return
	}
	low, high, sign := shifted(raw, raw&(impliedBit-1)|impliedBit, position%64)
	var carry uint64
	switch l := &s.limbs; position / 64 {
	case 0:
		l[0], carry = bits.Add64(l[0], low, 0)
		l[1], carry = bits.Add64(l[1], high, carry)
		l[2], carry = bits.Add64(l[2], sign, carry)
		l[3], _ = bits.Add64(l[3], sign, carry)
	case 1:
		l[1], carry = bits.Add64(l[1], low, 0)
		l[2], carry = bits.Add64(l[2], high, carry)
		l[3], _ = bits.Add64(l[3], sign, carry)
	default:
		l[2], carry = bits.Add64(l[2], low, 0)
		l[3], _ = bits.Add64(l[3], high, carry)
		if s.nearlyFull() {
			s.widen()
		}
	}
}

// shifted gives a mantissa the sign of the float raw, and moves it up by less than a limb.
// The result is two limbs, and what fills all the limbs above them.
func shifted(raw, mantissa, by uint64) (low, high, sign uint64) {
	sign = uint64(int64(raw) >> 63)
	signed := int64((mantissa ^ sign) - sign)
	return uint64(signed << by), uint64(signed >> 1 >> (63 - by)), sign
}

// nearlyFull reports whether a few more large totals could overflow the limbs.
// Until then, even 2^56 values that start in the two lower limbs cannot.
func (s *Sum) nearlyFull() bool {
	topBits := int64(s.limbs[3]) >> 60
	return uint64(topBits+1) > 1
}

// Merge takes all the values of another sum, which it leaves as it is.
func (s *Sum) Merge(other *Sum) {
	s.tally = (s.tally + other.tally&countMask) | other.tally&hasNaN
	if (s.tally|other.tally)&isWide != 0 {
		s.mergeWide(other)
		return
	}
	var carry uint64
	s.limbs[0], carry = bits.Add64(s.limbs[0], other.limbs[0], 0)
	s.limbs[1], carry = bits.Add64(s.limbs[1], other.limbs[1], carry)
	s.limbs[2], carry = bits.Add64(s.limbs[2], other.limbs[2], carry)
	s.limbs[3], _ = bits.Add64(s.limbs[3], other.limbs[3], carry)
	if s.nearlyFull() {
		s.widen()
	}
}

// Count is the number of values taken.
func (s *Sum) Count() uint64 { return s.tally & countMask }

// Total is the float nearest to the true sum. A sum of zero is never -0.
func (s *Sum) Total() float64 { return s.dividedBy(1) }

// Mean is the float nearest to the true mean of one value or more.
func (s *Sum) Mean() float64 { return s.dividedBy(s.Count()) }

func (s *Sum) dividedBy(divisor uint64) float64 {
	switch s.tally & hasNaN {
	case hasPlusInf:
		return math.Inf(1)
	case hasMinusInf:
		return math.Inf(-1)
	case hasNaN:
		// This is the NaN that SQL's 'nan' gives; that of math.NaN has other bits.
		return math.Float64frombits(0x7ff8 << 48)
	}
	if s.tally&isWide != 0 {
		limbs := *s.wide()
		return nearest(limbs[:], wideUnit, divisor)
	}
	limbs := s.limbs
	return nearest(limbs[:], narrowUnit, divisor)
}
