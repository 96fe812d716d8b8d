package vector_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index/internal/vector"
	"github.com/tensorql/tensorql/internal/objstore"
)

const queries = 12

func TestRecall(t *testing.T) {
	const n = 5000
	r := rand.New(rand.NewPCG(3, 4))
	same := func(x, _ float64) float64 { return x }
	for _, c := range []struct {
		name        string
		dtype       column.DType
		length      int
		segmentRows int
		change      func(x, scale float64) float64
	}{
		{"mixture", column.Float32, 100, 0, same},
		{"segments", column.Float32, 33, 700, same},
		{"two values", column.Float32, 2, 0, same},
		{"no structure", column.Float32, 48, 0, func(_, _ float64) float64 { return r.NormFloat64() }},
		{"wide norms", column.Float64, 65, 0, func(x, scale float64) float64 { return x * scale }},
		{"common mean", column.Float64, 40, 0, func(x, _ float64) float64 { return x + 100 }},
		{"float16", column.Float16, 24, 0, same},
		{"bfloat16", column.BFloat16, 24, 0, func(x, _ float64) float64 { return math.Round(8 * x) }},
		{"int8", column.Int8, 24, 0, func(x, _ float64) float64 { return math.Round(10 * x) }},
		{"uint8", column.Uint8, 24, 0, func(x, _ float64) float64 { return math.Round(10*x) + 128 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			vectors := mixture(n+queries, c.length)
			for _, v := range vectors {
				scale := math.Exp(2 * r.NormFloat64())
				for i := range v {
					v[i] = c.change(v[i], scale)
				}
			}
			tb := newTable(t, objstore.NewMemory(), c.dtype, c.segmentRows, vectors[:n])
			tb.findsNearest("", 10, n*9/10, vectors[:n], vectors[n:])
		})
	}
}

func TestFiltersAndLimits(t *testing.T) {
	const n = 12000
	vectors := mixture(n+queries, 20)
	tb := inMemory(t, vectors[:n])
	for _, c := range []struct {
		where     string
		passes    func(id int) bool
		k, spared int
	}{
		{"", func(int) bool { return true }, 1, n - 50},
		{"", func(int) bool { return true }, 700, n - 1500},
		{"WHERE id % 20 = 3", func(id int) bool { return id%20 == 3 }, 10, n/20 - 100},
		{"WHERE id >= 9000 AND id % 2 = 0", func(id int) bool { return id >= 9000 && id%2 == 0 }, 10, 1400},
		{"WHERE id % 1000 = 0", func(id int) bool { return id%1000 == 0 }, 12, 0},
		// These lie far from most queries.
		{"WHERE e[0] < -1.5", func(id int) bool { return vectors[id][0] < -1.5 }, 10, 500},
	} {
		passing := make([][]float64, n)
		for id := range passing {
			if c.passes(id) {
				passing[id] = vectors[id]
			}
		}
		tb.findsNearest(c.where, c.k, c.spared, passing, vectors[n:])
	}
}

func TestEffort(t *testing.T) {
	const n, order = 12000, "L2_NORM(e - ?)"
	vectors := mixture(n+40, 20)
	tb := inMemory(t, vectors[:n])
	low, high := tb.recall("", order, "EFFORT 0.01", 10, vectors[:n], vectors[n:]), tb.recall("", order, "EFFORT 1e9", 10, vectors[:n], vectors[n:])
	if low > 0.99 || high != 1 {
		t.Errorf("recall is %v at a low effort, and %v at a high one", low, high)
	}
	const text = "SELECT id ORDER BY " + order + " APPROXIMATE EFFORT ? LIMIT 3"
	if plan := tb.explain(text, vectors[n], 2.5); !strings.Contains(plan, "among approximate candidates, effort 2.5  [vector index on e]") {
		t.Error(plan)
	}
	for _, bad := range []any{0.0, -1.0, math.NaN(), math.Inf(1), vectors[0]} {
		if _, err := tb.query(text, vectors[n], bad); err == nil || !strings.Contains(err.Error(), "EFFORT") {
			t.Errorf("EFFORT %v: %v", bad, err)
		}
	}
}

// agrees checks that a query has the outcome, rows or error, that it has without APPROXIMATE.
func (t *table) agrees(text string, q []float64) {
	t.Helper()
	outcome := func(how string) string {
		v, err := t.query(strings.Replace(text, " LIMIT", how+" LIMIT", 1), q)
		if err != nil {
			message, _, _ := strings.Cut(err.Error(), "\n")
			return message
		}
		return fmt.Sprint(column.As[int64](v.Data))
	}
	if got, want := outcome(" APPROXIMATE EFFORT 50"), outcome(""); got != want {
		t.Errorf("%s with %v:\n got %.300s\nwant %.300s", text, q, got, want)
	}
}

func TestSpellings(t *testing.T) {
	vectors := mixture(2001, 9)
	tb, q := inMemory(t, vectors[:2000]), vectors[2000]
	for text, indexed := range map[string]bool{
		"SELECT id ORDER BY COSINE_SIMILARITY(?, e) DESC":                         true,
		"SELECT id ORDER BY 1 - COSINE_SIMILARITY(e, ?)":                          true,
		"SELECT id ORDER BY 1.0 - COSINE_SIMILARITY(e, ?) DESC":                   true,
		"SELECT id ORDER BY COSINE_SIMILARITY(e, ?)":                              true,
		"SELECT id ORDER BY DOT(?, e) DESC, id DESC":                              true,
		"SELECT id ORDER BY DOT(e, ?)":                                            true,
		"SELECT id ORDER BY L2_NORM(? - e)":                                       true,
		"SELECT id, L2_NORM(e - ?) AS far ORDER BY far":                           true,
		"SELECT id, e AS v, DOT(v, ?) AS s ORDER BY 1 - s":                        true,
		"SELECT id FROM (SELECT id, e - ? AS d WHERE id > 5) ORDER BY L2_NORM(d)": true,
		"SELECT id ORDER BY L2_NORM(e - ?) DESC":                                  false,
		"SELECT id ORDER BY L2_NORM(e + ?)":                                       false,
		"SELECT id ORDER BY L2_NORM(-e - ?)":                                      false,
		"SELECT id ORDER BY L1_NORM(e - ?)":                                       false,
		"SELECT id ORDER BY id - DOT(e, ?)":                                       false,
		"SELECT id ORDER BY DOT(e, e + ?) DESC":                                   false,
		"SELECT id ORDER BY COSINE_SIMILARITY(e, ?) DESC NULLS FIRST":             false,
	} {
		tb.agrees(text+" LIMIT 7 OFFSET 2", q)
		if spared := tb.spared(text+" APPROXIMATE LIMIT 7", q); spared > 1800 != indexed {
			t.Errorf("%s: the index spared %d rows", text, spared)
		}
		if plan := tb.explain(text+" LIMIT 7", q); strings.Contains(plan, "vector index") {
			t.Errorf("without APPROXIMATE:\n%s", plan)
		}
	}
}

func TestAwkwardRows(t *testing.T) {
	const n = 1500
	vectors := mixture(n+1, 3)
	q, nan, inf := vectors[n], math.NaN(), math.Inf(1)
	awkward := [][]float64{nil, {0, 0, 0}, {1, hole, 2}, {nan, 1, 1}, {inf, 1, 1}, {1, -inf, 1}, {1e30, 1e30, -1e30}, {1e-30, 0, 0}, q, {2 * q[0], 2 * q[1], 2 * q[2]}}
	for i := 0; i < n; i += 7 {
		vectors[i] = awkward[i/7%len(awkward)]
	}
	mostlyEmpty := slices.Repeat([][]float64{nil, {0, 0, 0}, {nan, 0, 0}}, n/3)
	copy(mostlyEmpty[700:], vectors[1:5])
	for name, rows := range map[string][][]float64{
		"mixed": vectors[:n], "mostly empty": mostlyEmpty, "all NULL": make([][]float64, n), "all zero": slices.Repeat(awkward[1:2], n),
		"all the same": slices.Repeat(vectors[1:2], n), "one row": vectors[1:2], "other lengths": slices.Concat(vectors[:n], [][]float64{{1}, {1, 2}, {}}),
	} {
		t.Run(name, func(t *testing.T) {
			tb := inMemory(t, rows)
			for order := range metrics {
				for _, q := range [][]float64{q, {1e-3, 0, 1e-3}, {0, 0, 0}, {1, nan, 1}, {1, hole, 1}, {1e25, 1, 1}, {1}, {1, 2}} {
					for _, rest := range []string{" LIMIT 10", " LIMIT 120", " LIMIT 1490"} {
						tb.agrees("SELECT id ORDER BY "+order+rest, q)
					}
				}
				tb.agrees("SELECT id WHERE id < 1500 ORDER BY "+order+" LIMIT 50", q)
			}
		})
	}
}

func TestEdits(t *testing.T) {
	vector.HoldOnly(t, 50<<10)
	store, err := objstore.NewDisk(t.TempDir())
	check(t, err)
	all := mixture(6000+queries, 17)
	rows, asked := slices.Clone(all[:4000]), all[6000:]
	tb := newTable(t, store, column.Float32, 0, rows)
	edit := func(text string, params ...any) {
		_, err := tb.query(text, params...)
		check(t, err)
	}
	edit("DELETE WHERE id % 3 = 0")
	for id := 0; id < len(rows); id += 3 {
		rows[id] = nil
	}
	tb.findsNearest("", 10, 2500, rows, asked)

	edit("UPDATE SET e = ? WHERE id % 600 = 1", asked[1])
	for id := 1; id < len(rows); id += 600 {
		rows[id] = asked[1]
	}
	tb.findsNearest("", 10, 2500, rows, asked)
	tb.findsNearest("", 7, 2500, rows, asked[1:2])

	tb.add(all[4000:5500])
	tb.add(all[5500:6000]) // too few for an index
	rows = append(rows, all[4000:6000]...)
	tb.findsNearest("", 10, 4000, rows, asked)

	tb.add(slices.Repeat([][]float64{{1, 2}, {1, 2, 3}}, 600))
	edit("DELETE WHERE id >= 6000")
	w := tb.dataset.NewWriter(t.Context())
	_, err = w.Compact()
	check(t, err)
	_, err = w.Commit("")
	check(t, err)
	tb.findsNearest("", 10, 4500, rows, asked)
}
