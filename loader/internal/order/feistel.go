package order

import "math/bits"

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
// A number is split into its low bits and the rest. Each round adds a hash of one part to the other,
// modulo that part's range. The high range need not be a power of two, so the network covers only about
// sqrt(n) numbers too many, and walking is rare. Unlike xor, adding reaches the odd permutations too.
type permutation struct {
	n, key  uint64
	lowBits int
	highs   uint64 // the range of the high part
	passes  int    // of two rounds each
}

func newPermutation(n int64, key uint64) permutation {
	last := uint64(max(n, 1) - 1)
	width := bits.Len64(last)
	p := permutation{n: uint64(n), key: key, lowBits: width / 2, highs: last>>(width/2) + 1}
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
	key, shift, highs := p.key, uint(p.lowBits)&63, p.highs
	mask := uint64(1)<<shift - 1
	for range p.passes {
		lowKey, highKey := derive(key, 0), derive(key, 1)
		key = highKey
		for i, x := range xs {
			high := uint64(x) >> shift
			low := (uint64(x) + hash(high^lowKey)) & mask
			high += hash(low^highKey) * highs >> 32
			high = min(high, high-highs) // modulo highs: the difference wraps unless high is too large
			xs[i] = int64(high<<shift | low)
		}
	}
}

// hash returns 32 bits, enough for either part of a number below maxRows.
func hash(x uint64) uint64 {
	x *= mixA
	return (x ^ x>>32) * mixB >> 32
}
