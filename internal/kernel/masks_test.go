package kernel

import (
	"slices"
	"testing"
)

func TestAnd(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		for range trials {
			n := s.length()
			dst, src := values(s, n, s.Uint64), values(s, n, s.Uint64)
			want := slices.Clone(dst)
			for i := range want {
				want[i] &= src[i]
			}
			if And(dst, src); !slices.Equal(dst, want) {
				t.Fatalf("wrong for %d words", n)
			}
		}
	})
}

func TestSetBits(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		for range trials {
			words, thinning := min(s.length(), 1024), s.IntN(12)
			first, most := 64*s.IntN(1025-words), s.IntN(5000)
			mask := values(s, words, func() uint64 {
				word := ^uint64(0)
				for range thinning {
					word &= s.Uint64()
				}
				return word
			})
			var want []uint16
			for i := range 64 * words {
				if mask[i/64]>>(i%64)&1 == 1 {
					want = append(want, uint16(first+i))
				}
			}
			dst := values(s, most+SetBitsSlack, func() uint16 { return 0 })
			if n := SetBits(dst, mask, first, most); len(want) > most != (n > most) || n <= most && !slices.Equal(dst[:n], want) {
				t.Fatalf("got %d places of %d, with at most %d wanted", n, len(want), most)
			}
		}
	})
}
