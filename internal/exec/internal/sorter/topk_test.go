package sorter

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
)

func TestTopKAgreesWithNaiveSort(t *testing.T) {
	for seed := range uint64(2000) {
		rng := rand.New(rand.NewPCG(seed, 4))
		n := rng.IntN(pick(rng, 10, 300, 300, 1500))
		if seed%400 == 0 {
			n = 3 * sieveRows
		}
		in, k := randomInput(rng, n), pick(rng, 0, 1, 2, 10, 10, 100, n/2, n+1)
		parts, numbered := make([]*TopK, 1+rng.IntN(3)), rng.IntN(2) == 0
		for i := range parts {
			parts[i] = NewTopK(in.keys, k)
		}
		for i, rows := range in.batches {
			first := in.starts[i]
			if numbered {
				first = i
			}
			pick(rng, parts...).Add(in.batch(i), rows, int64(first))
		}
		if got, want := Merge(parts), in.sorted()[:min(k, n)]; !slices.Equal(got, want) {
			t.Fatalf("seed %d: top %d of %d by %+v:\n got %v\nwant %v", seed, k, n, in.keys, got, want)
		}
	}
}

func TestCandidatesAreTheValuesUpToTheLastHeld(t *testing.T) {
	for seed := range uint64(600) {
		rng := rand.New(rand.NewPCG(seed, 5))
		const n = 100
		in, k := randomInput(rng, n), pick(rng, 1, 5, 50, 95, n+1)
		top := NewTopK(in.keys, k)
		top.Add(in.values, column.Range(0, n), 0)
		set, nulls, ok := top.Candidates()
		v := in.values[0]
		if ok != (k <= n && !v.DType.IsString()) {
			t.Fatalf("seed %d: ok is %v for the top %d of %v", seed, ok, k, v.DType)
		}
		if !ok {
			continue
		}
		keys, last := make([]uint64, n), in.order()[k-1]
		v.Keys(keys)
		for i, key := range keys {
			got := set.Has(key)
			if v.Nulls.Get(i) {
				got = nulls
			}
			if want := compareNaively(in.keys[0], v, i, last) <= 0; got != want {
				t.Fatalf("seed %d: by %+v, row %d is a candidate: %v", seed, in.keys[0], i, got)
			}
		}
	}
}
