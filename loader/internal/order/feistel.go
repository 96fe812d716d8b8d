package order

import (
	"math/bits"

	"github.com/tensorql/tensorql/internal/kernel"
)

const (
	golden = 0x9e3779b97f4a7c15
	mixA   = 0xbf58476d1ce4e5b9
	mixB   = 0x94d049bb133111eb
)

// derive makes the n-th key that follows from key, with SplitMix64's finaliser.
func derive(key, n uint64) uint64 {
	x := key + (n+1)*golden
	x = (x ^ x>>30) * mixA
	x = (x ^ x>>27) * mixB
	return x ^ x>>31
}

// A permutation of [0, n) is a keyed Feistel network with cycle walking.
//
// The range of a number's high part need not be a power of two, so the network covers only about
// sqrt(n) numbers too many, and walking is rare.
type permutation struct {
	n, key  uint64
	lowBits int
	highs   uint32 // the range of the high part
	passes  int    // of two rounds each
}

func newPermutation(n int64, key uint64) permutation {
	last := uint64(max(n, 1) - 1)
	width := bits.Len64(last)
	p := permutation{n: uint64(n), key: key, lowBits: width / 2, highs: uint32(last>>(width/2)) + 1}
	// Two numbers keep their distance through a pass about once in sqrt(n), so small ranges need more passes.
	switch {
	case width <= 6:
		p.passes = 12
	case width <= 12:
		p.passes = 5
	default:
		p.passes = 3
	}
	return p
}

// apply replaces each of xs, all below n, by its image.
func (p *permutation) apply(xs []int64) {
	p.encrypt(xs)
	for i := range xs {
		for uint64(xs[i]) >= p.n {
			p.encrypt(xs[i : i+1])
		}
	}
}

// encrypt takes all of xs through one pass at a time, so that the processor overlaps their multiplications.
func (p *permutation) encrypt(xs []int64) {
	for i := range uint64(p.passes) {
		kernel.FeistelPass(xs, derive(p.key, 2*i), derive(p.key, 2*i+1), p.lowBits, p.highs)
	}
}
