package querytest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// counting has ids from 0, and a weight of id % 4.
func counting(t tester, n int) dataset {
	return generated(t, "id int64 | w int8", n, func(i int64) naive.Row { return naive.Row{i, i % 4} })
}

// checkShares fails if a count is more than four standard deviations from its share of the total.
func checkShares(t *testing.T, counts naive.Table, shares ...float64) {
	t.Helper()
	if len(counts) != len(shares) {
		t.Fatalf("got counts %v for shares %v", counts, shares)
	}
	total := naive.Float(naive.Fold("SUM", slices.Concat(counts...)))
	for i, p := range shares {
		if math.Abs(naive.Float(counts[i][0])-p*total) > 4*math.Sqrt(total*p*(1-p)) {
			t.Errorf("got counts %v for shares %v", counts, shares)
		}
	}
}

func TestDistributions(t *testing.T) {
	four, many := counting(t, 4).inMemory(t), counting(t, 100_000).inMemory(t)
	t.Run("with replacement", func(t *testing.T) {
		checkShares(t, answer(t, four, "SELECT COUNT(*) FROM (SELECT * SAMPLE BY w LIMIT 150000) GROUP BY id ORDER BY id"), 1.0/6, 2.0/6, 3.0/6)
	})
	t.Run("without replacement", func(t *testing.T) {
		// The ordered pair (a, b) comes with probability a/6 * b/(6-a).
		pairs := map[[2]int64]int64{}
		for seed := range 1500 {
			rows := answer(t, four, fmt.Sprint("SELECT w SAMPLE BY w REPLACE FALSE LIMIT 2 SEED ", seed))
			pairs[[2]int64{rows[0][0].(int64), rows[1][0].(int64)}]++
		}
		var counts naive.Table
		var shares []float64
		for _, p := range [][2]int64{{1, 2}, {1, 3}, {2, 1}, {2, 3}, {3, 1}, {3, 2}} {
			counts, shares = append(counts, naive.Row{pairs[p]}), append(shares, float64(p[0]*p[1])/float64(6*(6-p[0])))
		}
		if checkShares(t, counts, shares...); len(pairs) != len(shares) {
			t.Errorf("drew %v", pairs)
		}
	})
	t.Run("over all rows", func(t *testing.T) {
		const text = "SELECT COUNT(DISTINCT id) FROM (SELECT * SAMPLE BY 1 REPLACE FALSE LIMIT 5 PERCENT) GROUP BY id // 25000"
		checkShares(t, answer(t, many, text), 0.25, 0.25, 0.25, 0.25)
	})
	t.Run("two call sites of RANDOM", func(t *testing.T) {
		const text = "SELECT COUNT(*) FROM (SELECT RANDOM() < 0.1 AS a, RANDOM() < 0.5 AS b) GROUP BY a, b ORDER BY a, b"
		checkShares(t, answer(t, many, text), 0.45, 0.45, 0.05, 0.05)
	})
	t.Run("RANDOM in a view of RANDOM", func(t *testing.T) {
		half, err := setting{}.query(t.Context(), newSession(t), exec.Request{Text: "SELECT RANDOM() < 0.5 AS a", Input: many})
		check(t, err)
		checkShares(t, answer(t, half, "SELECT COUNT(*) GROUP BY a, RANDOM() < 0.5"), 0.25, 0.25, 0.25, 0.25)
	})
}

func TestSeedAloneDecides(t *testing.T) {
	d, session := counting(t, 70_000), newSession(t)
	plain, paged := d.inMemory(t), d.store(t, objstore.NewMemory(), tensorstore.Options{SegmentRows: 30_000, PageRows: 999})
	run := func(r exec.Request) (*view.View, naive.Table) {
		v, err := session.Query(t.Context(), r)
		check(t, err)
		rows, err := readAll(t.Context(), v)
		check(t, err)
		return v, rows
	}
	for _, text := range []string{
		"SELECT id, RANDOM() WHERE w > 0 AND RANDOM() < 0.01",
		"SELECT id ORDER BY RANDOM() LIMIT 50",
		"SELECT id SAMPLE BY w",
		"SELECT id SAMPLE BY w REPLACE FALSE LIMIT 50",
	} {
		v, want := run(exec.Request{Text: text, Input: plain, Threads: 1})
		if !v.SeedUsed || !v.SeedDrawn {
			t.Errorf("%s: the view records %+v", text, v.Chance)
		}
		_, again := run(exec.Request{Text: " " + text, Input: paged, Seed: &v.Seed, Threads: 3, RulesOff: allRules()})
		if err := sameRows(again, want); err != nil {
			t.Errorf("%s, with the recorded seed: %v", text, err)
		}
		if _, other := run(exec.Request{Text: text, Input: plain, Seed: new(v.Seed + 1)}); sameRows(other, want) == nil {
			t.Errorf("%s: another seed gives the same rows", text)
		}
	}
	const seeded = "SELECT id SAMPLE BY w LIMIT 50 SEED 5"
	v, rows := run(exec.Request{Text: seeded, Input: plain})
	if check(t, sameRows(rows, answer(t, paged, seeded))); v.SeedUsed {
		t.Errorf("%s depends on the query's seed", seeded)
	}
}

// The coordinates are small integers, so distances are exact and ties are many.
func TestSummarizeIsGreedyKCenter(t *testing.T) {
	const picks = 25
	r := rand.New(rand.NewPCG(1, 2))
	d := generated(t, "id int64 | e float32[40]", 20_000, func(i int64) naive.Row {
		e := make([]naive.Value, 40)
		for k := range e {
			e[k] = float64(r.IntN(3))
		}
		return naive.Row{i, e}
	})
	want, gaps := naive.Table{{int64(0)}}, slices.Repeat([]float64{math.Inf(1)}, len(d.rows))
	for last := 0; len(want) < picks; want = append(want, naive.Row{int64(last)}) {
		center := d.rows[last][1].([]naive.Value)
		for i, row := range d.rows {
			distance := 0.0
			for k, x := range row[1].([]naive.Value) {
				step := x.(float64) - center[k].(float64)
				distance += step * step
			}
			gaps[i] = min(gaps[i], distance)
		}
		last = slices.Index(gaps, slices.Max(gaps))
	}
	tr, stored := &trial{session: newSession(t)}, d.inMemory(t)
	for _, s := range settings()[:5] {
		tr.run(t, s, stored, relation{text: fmt.Sprint("SELECT id SUMMARIZE BY e LIMIT ", picks), rows: want})
	}
}
