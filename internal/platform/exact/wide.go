package exact

// #include <stdlib.h>
import "C"

import (
	"math"
	"math/bits"
	"unsafe"
)

// wideTotal is like the limbs of a Sum, but has room for 2^56 of any floats.
// It lives on C's heap, because Go's collector cannot see the sums that point to it.
type wideTotal [35]uint64

const (
	limbsBelowNarrow = 15
	wideUnit         = narrowUnit - 64*limbsBelowNarrow
)

// Release frees what a sum of very large or very small values holds, and empties it.
func (s *Sum) Release() {
	if s.tally&isWide != 0 {
		C.free(unsafe.Pointer(s.wide()))
		*s = Sum{}
	}
}

func (s *Sum) wide() *wideTotal { return *(**wideTotal)(unsafe.Pointer(&s.limbs[0])) }

// widen moves the total out of the sum's own limbs, unless it has left them already.
func (s *Sum) widen() *wideTotal {
	if s.tally&isWide != 0 {
		return s.wide()
	}
	total := (*wideTotal)(C.malloc(C.size_t(unsafe.Sizeof(wideTotal{}))))
	*total = wideTotal{}
	total.add(limbsBelowNarrow, s.limbs[:])
	s.limbs[0] = uint64(uintptr(unsafe.Pointer(total)))
	s.tally |= isWide
	return total
}

// addUnusual takes a value other than zero that cannot go into the sum's own limbs.
func (s *Sum) addUnusual(x float64) {
	switch {
	case math.IsNaN(x):
		s.tally |= hasNaN
	case math.IsInf(x, 1):
		s.tally |= hasPlusInf
	case math.IsInf(x, -1):
		s.tally |= hasMinusInf
	default:
		raw := math.Float64bits(x)
		mantissa, exponent := raw&(impliedBit-1), raw>>fractionBits&exponentMask
		if exponent == 0 {
			exponent = 1 // A subnormal has the scale of the smallest normal float, and no implied bit.
		} else {
			mantissa |= impliedBit
		}
		position := uint64(int(exponent) - bias - wideUnit)
		low, high, _ := shifted(raw, mantissa, position%64)
		s.widen().add(int(position/64), []uint64{low, high})
	}
}

func (s *Sum) mergeWide(other *Sum) {
	if other.tally&isWide != 0 {
		s.widen().add(0, other.wide()[:])
	} else {
		s.widen().add(limbsBelowNarrow, other.limbs[:])
	}
}

// add adds an integer in two's complement, moved up by a number of limbs.
func (w *wideTotal) add(offset int, limbs []uint64) {
	var carry uint64
	for i, limb := range limbs {
		w[offset+i], carry = bits.Add64(w[offset+i], limb, carry)
	}
	// The limbs above stay as they are once the sign and the carry add up to zero.
	sign := uint64(int64(limbs[len(limbs)-1]) >> 63)
	for i := offset + len(limbs); i < len(w) && sign+carry != 0; i++ {
		w[i], carry = bits.Add64(w[i], sign, carry)
	}
}
