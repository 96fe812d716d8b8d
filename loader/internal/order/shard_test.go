package order

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// dealt is the naive account of a rank's batches: deal out positions one by one, wrapping round to level the ranks.
func dealt(s Shard, all []int64) (batches [][]int64, padding int) {
	var mine []int64
	for p := s.Start; p < s.Rows || (p-s.Start)%int64(s.World) != 0; p++ {
		if p%int64(s.World) == int64(s.Rank) {
			mine = append(mine, all[p%s.Rows])
			if p >= s.Rows {
				padding++
			}
		}
	}
	batches = slices.Collect(slices.Chunk(mine, s.BatchSize))
	if s.DropLast {
		return batches[:(s.Rows-s.Start)/int64(s.World*s.BatchSize)], 0
	}
	return batches, padding
}

func TestShardsMatchDealing(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 1000 {
		spec := randomSpec(r)
		o, all := spec.Epoch(0), epochRows(spec, 0)
		s := Shard{Rows: spec.Rows, Start: r.Int64N(spec.Rows+1) * r.Int64N(2), World: 1 + r.IntN(9), BatchSize: 1 + r.IntN(40), DropLast: r.IntN(3) == 0}
		for s.Rank = range s.World {
			want, wantPadding := dealt(s, all)
			if err := s.Validate(); err != nil || s.Batches() != int64(len(want)) {
				t.Fatalf("%+v: %d batches, want %d (%v)", s, s.Batches(), len(want), err)
			}
			for b := range want {
				got, padding := s.Fill(nil, o, int64(b))
				if !slices.Equal(got, want[b]) || padding != wantPadding*((b+1)/len(want)) {
					t.Fatalf("%+v: batch %d is %v with %d of padding, want %v", s, b, got, padding, want[b])
				}
			}
		}
	}
}

func TestResumingInOtherWorldsCoversEachRowOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	var rows []int64
	for range 1000 {
		spec := randomSpec(r)
		o, seen := spec.Epoch(2), make([]int, spec.Rows)
		for start := int64(0); start < spec.Rows; {
			s := Shard{Rows: spec.Rows, Start: start, World: 1 + r.IntN(9), BatchSize: 1 + r.IntN(40)}
			batches := r.Int64N(s.Batches() + 1)
			for b := range batches {
				for s.Rank = range s.World {
					var padding int
					rows, padding = s.Fill(rows, o, b)
					for _, row := range rows[:len(rows)-padding] {
						seen[row]++
					}
				}
			}
			start = s.Consumed(batches)
		}
		if row := slices.IndexFunc(seen, func(n int) bool { return n != 1 }); row >= 0 {
			t.Fatalf("%+v: row %d came %d times", spec, row, seen[row])
		}
	}
}

func TestRanksShareOnlyBlocksCutByLanes(t *testing.T) {
	spec := Spec{Rows: 100003, Shuffle: true, BlockRows: 17, WindowBlocks: 4, Lanes: 24}
	extraFetches := func(world int) int {
		fetches := 0
		for rank := range world {
			s := Shard{Rows: spec.Rows, Rank: rank, World: world, BatchSize: math.MaxInt}
			rows, padding := s.Fill(nil, spec.Epoch(0), 0)
			blocks := map[int64]bool{}
			for _, row := range rows[:len(rows)-padding] {
				blocks[row/spec.BlockRows] = true
			}
			fetches += len(blocks)
		}
		return fetches - int(divideUp(spec.Rows, spec.BlockRows))
	}
	for _, world := range []int{1, 2, 3, 8, 24} {
		if extra := extraFetches(world); extra >= spec.Lanes {
			t.Errorf("%d ranks fetch %d blocks twice, with %d lanes", world, extra, spec.Lanes)
		}
	}
	if extra := extraFetches(5); extra < 1000 {
		t.Errorf("5 ranks should share most blocks, but fetch only %d twice", extra)
	}
}

func TestValidateNamesTheFault(t *testing.T) {
	for want, s := range map[string]Shard{
		"batch size":      {World: 1},
		"world size must": {BatchSize: 1},
		"rank must":       {BatchSize: 1, World: 2, Rank: 2},
		"start row":       {BatchSize: 1, World: 1, Rows: 3, Start: 4},
		"cannot share":    {BatchSize: 1, World: 1, Rows: math.MaxInt64},
	} {
		if err := s.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error about %q", s, err, want)
		}
	}
}
