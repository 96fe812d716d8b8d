package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBits(rng *rand.Rand, n int) (Bits, []bool) {
	b, model := NewBits(n), make([]bool, n)
	density := []float64{0, 0.02, 0.5, 1}[rng.IntN(4)]
	for i := range model {
		if model[i] = rng.Float64() < density; model[i] {
			b.Set(i)
		}
	}
	return b, model
}

func checkBits(t *testing.T, what string, b Bits, model []bool) {
	t.Helper()
	var want []int
	for i, set := range append(slices.Clone(model), make([]bool, 130)...) {
		if b.Get(i) != set {
			t.Fatalf("%s: bit %d of %d is %v", what, i, len(model), !set)
		}
		if set {
			want = append(want, i)
		}
	}
	if got := slices.Collect(b.All); !slices.Equal(got, want) || b.Count() != len(want) || b.Any() != (want != nil) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestBitsAgreeWithBools(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	between := func(from, to int) int { // often on the edge of a word
		n := from + rng.IntN(to-from+1)
		return max(from, n&^(63*rng.IntN(2)))
	}
	for range 3000 {
		n := between(0, 300)
		from := between(0, n)
		to := between(from, n)
		b, model := randomBits(rng, n)
		some := slices.Contains(model[from:to], true)
		if b.AnyIn(from, to) != some || (b.Slice(from, to) != nil) != some {
			t.Fatalf("%x has bits in %d..%d: %v", b, from, to, some)
		}
		checkBits(t, "Slice", b.Slice(from, to), model[from:to])
		checkBits(t, "Word", Bits{b.Word(from)}, model[from:min(from+64, n)])

		other, otherModel := randomBits(rng, between(0, 300))
		union := make([]bool, 300)
		for i := range union {
			union[i] = i < n && model[i] || i < len(otherModel) && otherModel[i]
		}
		checkBits(t, "Union", Union(b, other), union)

		b.Keep(from, to-from, other)
		for i := range to - from {
			model[from+i] = model[from+i] && i < len(otherModel) && otherModel[i]
		}
		checkBits(t, "Keep", b, model)

		b.Fill(to)
		model = slices.Repeat([]bool{true}, to)
		if from < to {
			b.Clear(from)
			model[from] = false
		}
		b.Set(to + 200)
		checkBits(t, "Fill, Clear and Set", b, append(append(model, make([]bool, 200)...), true))
	}
}

// All ends of ranges are among these keys, so they show every difference between sets.
var probeKeys = []uint64{0, 1, 2, 3, 4, 5, 6, 7, 1 << 63, math.MaxUint64 - 2, math.MaxUint64 - 1, math.MaxUint64}

func TestKeySetAgreesWithAListOfRanges(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	randomRange := func() KeyRange {
		return KeyRange{probeKeys[rng.IntN(len(probeKeys))], probeKeys[rng.IntN(len(probeKeys))]}
	}
	probes := append([]uint64{8, 1<<63 + 1}, probeKeys...) // with one in each gap
	randomSet := func() (KeySet, func(uint64) bool) {
		ranges := make([]KeyRange, rng.IntN(6))
		for i := range ranges {
			ranges[i] = randomRange()
		}
		return NewKeySet(ranges...), func(key uint64) bool {
			return slices.ContainsFunc(ranges, func(r KeyRange) bool { return r.Lo <= key && key <= r.Hi })
		}
	}
	for range 5000 {
		a, inA := randomSet()
		b, inB := randomSet()
		r, not, both := randomRange(), a.Complement(), a.Intersect(b)
		for _, set := range []KeySet{a, not, both} {
			for i, r := range set {
				if r.Lo > r.Hi || i > 0 && (r.Lo <= set[i-1].Hi || r.Lo == set[i-1].Hi+1) {
					t.Fatalf("the ranges of %v touch or are out of order", set)
				}
			}
		}
		covers := true
		for _, key := range probes {
			if a.Has(key) != inA(key) || not.Has(key) == inA(key) || both.Has(key) != (inA(key) && inB(key)) {
				t.Fatalf("key %d in %v, its complement %v, or %v shared with %v", key, a, not, both, b)
			}
			covers = covers && (key < r.Lo || key > r.Hi || inA(key))
		}
		overlapping := slices.DeleteFunc(slices.Clone(a), func(s KeyRange) bool { return max(s.Lo, r.Lo) > min(s.Hi, r.Hi) })
		if a.Covers(r) != covers || !slices.Equal(a.Overlapping(r), overlapping) {
			t.Fatalf("%v against %v: want covers %v and overlap %v", a, r, covers, overlapping)
		}
	}
}
