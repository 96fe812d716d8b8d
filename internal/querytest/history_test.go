package querytest

import (
	"math/rand/v2"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// layout is a way to store a dataset that must not change any result.
type layout struct {
	sizes  tensorstore.Options
	edited uint64 // if not 0, the seed of a history of edits that ends in the dataset's rows
}

func (l layout) store(t tester, d dataset, store objstore.Store) *view.View {
	t.Helper()
	if l.edited == 0 {
		return d.store(t, store, l.sizes)
	}
	h := &history{t: t, r: rand.New(rand.NewPCG(l.edited, 0)), want: d}
	return h.play(store, l.sizes)
}

// history arrives at a dataset the long way: rows are deleted from between its own, singly and by whole pages and segments;
// wrong values are put right; a tensor is dropped, and the last one is added.
type history struct {
	t    tester
	r    *rand.Rand
	want dataset
}

func (h *history) play(store objstore.Store, sizes tensorstore.Options) *view.View {
	last := len(h.want.fields) - 1
	first := dataset{fields: slices.Concat([]column.Field{{Name: "dropped", Type: column.Type{DType: column.Int8}}}, h.want.fields[:last])}
	doomed, spoilt := roaring64.New(), make([][]int64, last)
	longest := 2*min(max(sizes.SegmentRows, 8), 2*len(h.want.rows)) + 2 // enough to cover a segment, if the rows fill one
	gaps, wrong := h.runs(), h.runs()
	for i := 0; i <= len(h.want.rows); i++ {
		junk := gaps()
		if h.r.IntN(len(h.want.rows)+1) == 0 {
			junk += 1 + h.r.IntN(longest)
		}
		for range junk {
			doomed.AddInt(len(first.rows))
			first.rows = append(first.rows, h.spoil(make(naive.Row, last), func(int) bool { return true }))
		}
		if i < len(h.want.rows) {
			spoil := wrong() > 0
			first.rows = append(first.rows, h.spoil(h.want.rows[i][:last], func(col int) bool {
				if !spoil || col%3 == 1 {
					return false
				}
				spoilt[col] = append(spoilt[col], int64(i))
				return true
			}))
		}
	}
	stored := first.store(h.t, store, sizes).Versions[0].Dataset()
	w := stored.NewWriter(h.t.Context())
	defer func() { w.Abort() }()
	check(h.t, w.AddTensor(column.Field{Name: "early", Type: column.Type{DType: column.Text}}, nil))
	check(h.t, w.DropTensor(0))
	check(h.t, w.Delete(doomed))
	_, err := w.Commit("")
	check(h.t, err)

	w = stored.NewWriter(h.t.Context())
	all := column.Range(0, int64(len(h.want.rows))).Listed()
	check(h.t, w.AddTensor(h.want.fields[last], h.fill(last, all)))
	indexAll(h.t, w, sizes)
	check(h.t, w.DropTensor(last))
	for col, rows := range spoilt {
		check(h.t, w.Update([]int{col}, h.fill(col, rows)))
	}
	version, err := w.Commit("")
	check(h.t, err)
	return view.OfVersion(version)
}

// runs returns a source of small counts, which stay at zero for long stretches so that some pages are left alone.
func (h *history) runs() func() int {
	left, odds := 0, 0
	return func() int {
		if left--; left < 0 {
			left, odds = h.r.IntN(len(h.want.rows)/3+2), oneOf(h.r, []int{0, 1, 3, 50})
		}
		if odds == 0 || h.r.IntN(odds) > 0 {
			return 0
		}
		return 1 + h.r.IntN(2)
	}
}

// spoil returns a row as first stored, with other values in the chosen columns. Tensors come from other rows,
// since a new shape would change the columns' types.
func (h *history) spoil(row naive.Row, chosen func(col int) bool) naive.Row {
	out := append(naive.Row{int64(7)}, row...)
	for col := range row {
		switch t := h.want.fields[col].Type; {
		case !chosen(col):
		case t.Rank() == 0 && t.DType != column.JSON && t.DType != column.Bytes && h.r.IntN(2) == 0:
			out[col+1] = edgeValue(h.r, t)
		case len(h.want.rows) > 0:
			out[col+1] = oneOf(h.r, h.want.rows)[col]
		}
	}
	return out
}

func (h *history) fill(col int, rows []int64) tensorstore.Fill {
	return func(write func(column.Rows, []*column.Vector) error) error {
		for part := range slices.Chunk(rows, len(rows)/3+1) {
			values := make([]naive.Value, len(part))
			for i, row := range part {
				values[i] = h.want.rows[row][col]
			}
			if err := write(column.List(part), []*column.Vector{vectorOf(h.want.fields[col].Type, values)}); err != nil {
				return err
			}
		}
		return nil
	}
}
