package exec

import (
	"maps"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

// combineBitmaps is a set operation on whole rows of one version. Its result is in the dataset's order.
func (r *run) combineBitmaps(n *plan.SetOp, left, right *view.View) (*view.View, error) {
	a, err := r.bitmapsOf(left)
	if err != nil {
		return nil, err
	}
	b, err := r.bitmapsOf(right)
	if err != nil {
		return nil, err
	}
	combine := map[string]func(a, b *roaring.Bitmap) *roaring.Bitmap{"UNION": roaring.Or, "INTERSECT": roaring.And, "EXCEPT": roaring.AndNot}[n.Op]
	var parts []view.Part
	for _, start := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))))) {
		parts = append(parts, view.Part{Start: start, Bits: combine(a.at(start), b.at(start))})
	}
	out := r.over(view.Stored{Version: left.Versions[0]}, n.Result, left)
	out.Rows, out.Numberings = view.NewBitmap(parts), left.Numberings
	return out, nil
}

// bitmaps holds rows by the start of their segment.
type bitmaps map[int64]*roaring.Bitmap

func (b bitmaps) at(start int64) *roaring.Bitmap {
	if b[start] == nil {
		b[start] = roaring.New()
	}
	return b[start]
}

func (r *run) bitmapsOf(v *view.View) (bitmaps, error) {
	out := bitmaps{}
	if isSet(v) {
		blocks, err := v.Blocks(r.ctx)
		for _, b := range blocks {
			out[b.Start] = b.Bitmap()
		}
		return out, err
	}
	segments, err := v.Versions[0].Segments(r.ctx)
	if err != nil {
		return nil, err
	}
	return out, v.Stream(r.ctx, []expr.Expr{expr.Hidden(expr.PositionColumn)}, func(_ column.Rows, values []*column.Vector) error {
		for _, row := range column.As[int64](values[0].Data) {
			start := segments[sort.Search(len(segments), func(i int) bool { return row < segments[i].End })].Start
			out.at(start).Add(uint32(row - start))
		}
		return nil
	})
}
