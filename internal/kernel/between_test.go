package kernel

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

func TestBetween(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		checkBetween(t, s, Between8, edgyUint[uint8](s))
		checkBetween(t, s, Between16, edgyUint[uint16](s))
		checkBetween(t, s, Between32, edgyUint[uint32](s))
		checkBetween(t, s, Between64, edgyUint[uint64](s))
		checkBetween(t, s, BetweenF32, edgyFloat[float32](s))
		checkBetween(t, s, BetweenF64, edgyFloat[float64](s))
	})
}

// edgyUint favours the neighbours of zero and of the top bit.
func edgyUint[T uint8 | uint16 | uint32 | uint64](s *source) func() T {
	return func() T { return []T{0, ^T(0) / 2, T(s.Uint64())}[s.IntN(3)] + T(s.IntN(5)) - 2 }
}

func edgyFloat[T float32 | float64](s *source) func() T {
	edges := []float64{0, 1, math.NaN(), math.Inf(1), math.MaxFloat32, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64}
	return func() T {
		x := []float64{edges[s.IntN(len(edges))], s.Float64()}[s.IntN(2)]
		return T(math.Copysign(x, s.NormFloat64()))
	}
}

func checkBetween[T cmp.Ordered](t *testing.T, s *source, between func([]uint64, []T, T, T), pick func() T) {
	t.Helper()
	for range trials {
		v, lo, hi := values(s, s.length(), pick), pick(), pick()
		if lo > hi {
			lo, hi = hi, lo
		}
		words := (len(v) + 63) / 64
		got := values(s, words+1, s.Uint64)
		want := append(make([]uint64, words), got[words])
		for i, x := range v {
			if lo <= x && x <= hi {
				want[i/64] |= 1 << (i % 64)
			}
		}
		if between(got, v, lo, hi); !slices.Equal(got, want) {
			t.Fatalf("%d of %T in [%v, %v]:\ngot  %x\nwant %x", len(v), lo, lo, hi, got, want)
		}
	}
}
