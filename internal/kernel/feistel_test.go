package kernel

import (
	"slices"
	"testing"
)

func TestFeistelPass(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		for range trials {
			lowKey, highKey, lowBits := s.Uint64(), s.Uint64(), s.IntN(32)
			highs := []int64{1 << 31, 1 + s.Int64N(1<<s.IntN(32))}[s.IntN(2)]
			lows := int64(1) << lowBits
			got := values(s, s.length(), func() int64 { return s.Int64N(highs * lows) })
			var want []int64
			for _, x := range got {
				low := (x + int64(feistelHash(uint32(x/lows), lowKey))) % lows
				high := (x/lows + int64(feistelHash(uint32(low), highKey))*highs/(1<<32)) % highs
				want = append(want, high*lows+low)
			}
			if FeistelPass(got, lowKey, highKey, lowBits, uint32(highs)); !slices.Equal(got, want) {
				t.Fatalf("%d highs and %d low bits:\ngot  %v\nwant %v", highs, lowBits, got, want)
			}
		}
	})
}
