package order

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func epochRows(s Spec, epoch int) []int64 {
	rows := make([]int64, s.Rows)
	s.Epoch(epoch).Fill(rows, 0, 1)
	return rows
}

func randomSpec(r *rand.Rand) Spec {
	upTo := func(limits ...int64) int64 { return r.Int64N(limits[r.IntN(len(limits))]) }
	s := Spec{Rows: upTo(4, 40, 400, 6000), Shuffle: r.IntN(10) > 0, Seed: r.Uint64()}
	if r.IntN(3) > 0 {
		s.BlockRows, s.WindowBlocks, s.Lanes = 1+upTo(2, 10, 200), 1+upTo(2, 10, 300), 1+int(upTo(2, 12, 200))
	}
	return s
}

func TestEveryRowComesOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		s := randomSpec(r)
		rows := epochRows(s, r.IntN(100))
		if s.Shuffle {
			slices.Sort(rows)
		}
		for i, row := range rows {
			if row != int64(i) {
				t.Fatalf("%+v: found row %d in place of %d", s, row, i)
			}
		}
	}
}

func TestStridesAgreeWithTheWholeEpoch(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		s := randomSpec(r)
		if s.Rows == 0 {
			continue
		}
		all, start, stride := epochRows(s, 1), r.Int64N(s.Rows), 1+r.Int64N(30)
		got := make([]int64, 1+r.Int64N(divideUp(s.Rows-start, stride)))
		s.Epoch(1).Fill(got, start, stride)
		for i, row := range got {
			if p := start + int64(i)*stride; row != all[p] {
				t.Fatalf("%+v from %d by %d: position %d is row %d, want %d", s, start, stride, p, row, all[p])
			}
		}
	}
}

func TestHugeViews(t *testing.T) {
	const huge = math.MaxInt64
	for _, s := range []Spec{
		Plan(1<<32+1, 100, -1, 0, true, 1),
		Plan(5e12+7, 100, 1<<30, 0, true, 1),
		Plan(maxRows, 1, -1, 0, true, 1),
		Plan(maxRows-1, 1000, 1<<30, 0, true, 1),
		{Rows: maxRows, Shuffle: true, BlockRows: huge, WindowBlocks: huge, Lanes: 7},
		{Rows: maxRows, Shuffle: true, BlockRows: maxRows - 1, WindowBlocks: huge, Lanes: 1},
		{Rows: maxRows, Shuffle: true, BlockRows: 1, WindowBlocks: 1, Lanes: math.MaxInt},
	} {
		const n = 5000
		rows := make([]int64, 3*n)
		o := s.Epoch(0)
		o.Fill(rows[:n], 0, 1)
		o.Fill(rows[n:2*n], n, s.Rows/(n+1))
		o.Fill(rows[2*n:], s.Rows-n, 1)
		slices.Sort(rows)
		if middle := float64(rows[len(rows)/2]) / float64(s.Rows); math.Abs(middle-0.5) > 0.1 {
			t.Errorf("%+v: the median row lies at %.2f of the view", s, middle)
		}
		if rows[0] < 0 || rows[len(rows)-1] >= s.Rows || len(slices.Compact(rows)) != 3*n {
			t.Errorf("%+v: rows repeat or are out of range", s)
		}
	}
}

// A block is fetched once and then dropped, so a lane may never be part-way through more than a window of them.
func TestLanesKeepToTheirWindow(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		s := randomSpec(r)
		if !s.Shuffle || s.BlockRows == 0 {
			continue
		}
		rows := epochRows(s, 0)
		for lane := range s.Lanes {
			lastUse, open := map[int64]int{}, map[int64]bool{}
			for p := lane; p < len(rows); p += s.Lanes {
				lastUse[rows[p]/s.BlockRows] = p
			}
			for p := lane; p < len(rows); p += s.Lanes {
				block := rows[p] / s.BlockRows
				if open[block] = true; int64(len(open)) > s.WindowBlocks {
					t.Fatalf("%+v: lane %d holds %d blocks at position %d", s, lane, len(open), p)
				}
				if lastUse[block] == p {
					delete(open, block)
				}
			}
		}
	}
}

func TestPlan(t *testing.T) {
	const gib = 1 << 30
	for _, c := range []struct {
		name                    string
		rows, rowBytes, window  int64
		blockRows, windowBlocks int64
	}{
		{"fits exactly", 1 << 20, 1024, gib, 0, 0},
		{"one row more", 1<<20 + 1, 1024, gib, 1024, 5},
		{"all", 1 << 40, 1 << 30, -1, 0, 0},
		{"size overflows", 1 << 40, 1 << 30, gib, 1, 1},
		{"photos", 1281167, 110000, 2 * gib, 9, 11},
		{"small window", 60000, 784, 192 * 4 * 7840, 10, 4},
		{"no window", 10, 8, 0, 1, 1},
		{"empty rows", 10, 0, gib, 0, 0},
	} {
		want := Spec{Rows: c.rows, Shuffle: true, Seed: 7, BlockRows: c.blockRows, WindowBlocks: c.windowBlocks, Lanes: 192}
		if got := Plan(c.rows, c.rowBytes, c.window, 0, true, 7); got != want || got.Validate() != nil {
			t.Errorf("%s: got %+v, want %+v", c.name, got, want)
		}
	}
	if got := Plan(1<<30, 1024, gib, 8, false, 0); got != (Spec{Rows: 1 << 30, Lanes: 8}) {
		t.Errorf("without shuffling: got %+v", got)
	}
}

func TestValidateRefusesBadSpecs(t *testing.T) {
	for _, s := range []Spec{
		{Rows: -1}, {Rows: maxRows + 1}, {BlockRows: 1, Lanes: 1}, {WindowBlocks: 1, Lanes: 1},
		{BlockRows: 1, WindowBlocks: 1}, {BlockRows: -1, WindowBlocks: 1, Lanes: 1},
	} {
		if s.Validate() == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
}

func BenchmarkFill(b *testing.B) {
	for _, c := range []struct {
		name string
		spec Spec
	}{
		{"uniform", Plan(60000, 784, -1, 0, true, 1)},
		{"lanes", Plan(1e9, 784, 1<<30, 0, true, 1)},
	} {
		for _, n := range []int64{256, 30000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				o, dst := c.spec.Epoch(0), make([]int64, n)
				b.ReportAllocs()
				for start := int64(0); b.Loop(); start = (start + n) % (c.spec.Rows - n) {
					o.Fill(dst, start, 1)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(int64(b.N)*n), "ns/row")
			})
		}
	}
}
