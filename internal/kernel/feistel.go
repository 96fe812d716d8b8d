package kernel

// The loader's order rests on FeistelPass, so its results can never change.
const (
	feistelMixA = 0x9e3779b1
	feistelMixB = 0x85ebca6b
)

// FeistelPass takes each of xs through two rounds of a Feistel network that permutes [0, highs<<lowBits).
//
// A number is split into its low bits (at most 31) and the rest, which is below highs (at most 1<<31).
// Each round adds a keyed hash of one part to the other, modulo that part's range.
// Unlike xor, adding suits any range, and reaches the odd permutations too.
func FeistelPass(xs []int64, lowKey, highKey uint64, lowBits int, highs uint32) {
	if useAVX2 && len(xs) >= 4 {
		feistelAVX2(xs, lowKey, highKey, uint64(lowBits), uint64(highs), feistelMixA, feistelMixB)
		xs = xs[len(xs)&^3:]
	}
	lowBits &= 31
	mask := uint32(1)<<lowBits - 1
	for i, x := range xs {
		high := uint32(x >> lowBits)
		low := (uint32(x) + feistelHash(high, lowKey)) & mask
		high += uint32(uint64(feistelHash(low, highKey)) * uint64(highs) >> 32)
		high = min(high, high-highs) // modulo highs: the difference wraps unless high is too large
		xs[i] = int64(high)<<lowBits | int64(low)
	}
}

func feistelHash(x uint32, key uint64) uint32 {
	h := uint64(x^uint32(key))*feistelMixA ^ key
	h = uint64(uint32(h^h>>32)) * feistelMixB
	return uint32(h ^ h>>32)
}
