package kernel

import (
	"math"
	"math/bits"
)

// And clears the bits of dst that are clear in src, over the length of src.
func And(dst, src []uint64) {
	dst = dst[:len(src)]
	done := 0
	if useAVX2 {
		andAVX2(dst, src)
		done = len(src) &^ 7
	}
	for i := done; i < len(src); i++ {
		dst[i] &= src[i]
	}
}

// SetBitsSlack is how much longer than most the destination of [SetBits] must be.
const SetBitsSlack = 64

// SetBits writes first plus the place of each set bit of mask to dst, and returns how many there are.
// The places must fit 16 bits. If there are more than most it stops early and returns some number above most.
func SetBits(dst []uint16, mask []uint64, first, most int) int {
	dst = dst[:most+SetBitsSlack]
	if useAVX2 {
		var room [1 << 16 / 64 / 64]uint64
		occupied := room[:(len(mask)+63)/64]
		Between64(occupied, mask, 1, math.MaxUint64)
		return setBitsAVX2(dst, mask, occupied, first, most)
	}
	n := 0
	for i := 0; i < len(mask) && n <= most; i++ {
		for word := mask[i]; word != 0; word &= word - 1 {
			dst[n] = uint16(first + i<<6 + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}
