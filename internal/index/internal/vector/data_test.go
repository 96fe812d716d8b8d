package vector_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mixture draws vectors from eight flat clouds of six dimensions, with a little noise.
func mixture(n, length int) [][]float64 {
	r := rand.New(rand.NewPCG(1, 2))
	axes := make([][]float64, 8*7)
	for i := range axes {
		for range length {
			axes[i] = append(axes[i], r.NormFloat64())
		}
	}
	vectors := make([][]float64, n)
	for i := range vectors {
		cloud := axes[7*r.IntN(8):][:7]
		v := slices.Clone(cloud[0])
		for _, axis := range cloud[1:] {
			weight := r.NormFloat64() / 2
			for j, x := range axis {
				v[j] += weight * x
			}
		}
		for j := range v {
			v[j] += (r.Float64() - 0.5) / 2
		}
		vectors[i] = v
	}
	return vectors
}

// hole stands for a NULL element, as nil does for a NULL row.
const hole = 12345.678

func vectorsOf(d column.DType, vectors ...[]float64) *column.Vector {
	all := column.Empty(column.Type{DType: d, Shape: []int{column.Varies}})
	for _, v := range vectors {
		if v == nil {
			all.AppendNull()
			continue
		}
		elems := column.New(d, len(v))
		for i, x := range v {
			switch {
			case x == hole:
				elems.Nulls.Set(i)
			case d.IsFloat():
				elems.SetFloat(i, x)
			default:
				elems.SetInt(i, int64(x))
			}
		}
		all.Append(column.Tensors(1, column.Uniform(len(v)), elems), 0, 1)
	}
	return all
}

// table is a dataset of id and e, with a vector index on e.
type table struct {
	testing.TB
	dataset *tensorstore.Dataset
	session *exec.Session
	dtype   column.DType
	rows    int64
}

func newTable(t testing.TB, store objstore.Store, d column.DType, segmentRows int, vectors [][]float64) *table {
	fields := []column.Field{{Name: "id", Type: column.Type{DType: column.Int64}}, {Name: "e", Type: column.Type{DType: d, Shape: []int{column.Varies}}}}
	stored, err := tensorstore.Prepare(t.Context(), store, fields, tensorstore.Options{Indexer: index.Builder{}, SegmentRows: segmentRows})
	check(t, err)
	tb := &table{TB: t, dataset: stored, session: exec.NewSession(exec.Access{}), dtype: d}
	t.Cleanup(func() { check(t, cmp.Or(tb.session.Close(), stored.Close())) })
	tb.add(vectors)
	_, err = tb.query("CREATE INDEX ON e USING vector")
	check(t, err)
	return tb
}

func inMemory(t testing.TB, vectors [][]float64) *table {
	return newTable(t, objstore.NewMemory(), column.Float32, 0, vectors)
}

func (t *table) add(vectors [][]float64) {
	ids := make([]int64, len(vectors))
	for i := range ids {
		ids[i], t.rows = t.rows, t.rows+1
	}
	w := t.dataset.NewWriter(t.Context())
	check(t, w.Append([]*column.Vector{column.Of(column.Int64, ids), vectorsOf(t.dtype, vectors...)}))
	_, err := w.Commit("")
	check(t, err)
}

// query returns the first column. A parameter is a vector or a number.
func (t *table) query(text string, params ...any) (*column.Vector, error) {
	request := exec.Request{Text: text, Input: view.OfVersion(t.dataset.Head()), Dataset: t.dataset}
	for _, p := range params {
		switch p := p.(type) {
		case []float64:
			typ := column.Type{DType: column.Float64, Shape: []int{len(p)}}
			request.Params = append(request.Params, expr.Const{Info: expr.Info{Result: typ}, Value: vectorsOf(column.Float64, p)})
		case float64:
			request.Params = append(request.Params, expr.Const{Info: expr.Info{Result: column.Type{DType: column.Float64}}, Value: column.Of(column.Float64, []float64{p})})
		}
	}
	v, err := t.session.Query(t.Context(), request)
	if err != nil {
		return nil, err
	}
	values, err := v.Collect(t.Context(), v.Exprs[:1])
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (t *table) ids(text string, params ...any) []int64 {
	t.Helper()
	v, err := t.query(text, params...)
	check(t, err)
	return column.As[int64](v.Data)
}

func (t *table) explain(text string, params ...any) string {
	t.Helper()
	v, err := t.query("EXPLAIN ANALYZE "+text, params...)
	check(t, err)
	return strings.Join(v.Strs, "\n")
}

var sparedRows = regexp.MustCompile(`vector index on e: saved reading (\d+) rows`)

// spared is how many rows the index kept a query from reading.
func (t *table) spared(text string, params ...any) int {
	t.Helper()
	found := sparedRows.FindStringSubmatch(t.explain(text, params...))
	if found == nil {
		return 0
	}
	n, err := strconv.Atoi(found[1])
	check(t, err)
	return n
}

// metrics gives each order's naive cost, the least first.
var metrics = map[string]func(e, q []float64) float64{
	"COSINE_SIMILARITY(e, ?) DESC": func(e, q []float64) float64 { return -dot(e, q) / math.Sqrt(dot(e, e)) },
	"DOT(e, ?) DESC":               func(e, q []float64) float64 { return -dot(e, q) },
	"L2_NORM(e - ?)": func(e, q []float64) (sum float64) {
		for i := range e {
			sum += (e[i] - q[i]) * (e[i] - q[i])
		}
		return sum
	},
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// recall is the share of the naive best k that a query returns. Only vectors that are not nil may be returned.
func (t *table) recall(where, order, effort string, k int, vectors, queries [][]float64) float64 {
	t.Helper()
	hits, cost := 0, metrics[order]
	for _, q := range queries {
		var costs []float64
		for _, e := range vectors {
			if e != nil {
				costs = append(costs, cost(e, q))
			}
		}
		slices.Sort(costs)
		got := t.ids("SELECT id "+where+" ORDER BY "+order+" APPROXIMATE "+effort+" LIMIT "+strconv.Itoa(k), q)
		if len(got) != k {
			t.Fatalf("%s %s: %d rows, not %d", where, order, len(got), k)
		}
		for _, id := range got {
			if vectors[id] == nil {
				t.Fatalf("%s %s returned row %d", where, order, id)
			}
			if cost(vectors[id], q) <= costs[k-1] {
				hits++
			}
		}
	}
	return float64(hits) / float64(k*len(queries))
}

// findsNearest checks each metric's recall, and that the index spared at least some rows.
func (t *table) findsNearest(where string, k, spared int, vectors, queries [][]float64) {
	t.Helper()
	for order := range metrics {
		if recall := t.recall(where, order, "", k, vectors, queries); recall < 0.95 {
			t.Errorf("%s %s: recall at %d is %.3f", where, order, k, recall)
		}
		if got := t.spared("SELECT id "+where+" ORDER BY "+order+" APPROXIMATE LIMIT "+strconv.Itoa(k), queries[0]); got < spared {
			t.Errorf("%s %s: the index spared %d rows, not %d", where, order, got, spared)
		}
	}
}
