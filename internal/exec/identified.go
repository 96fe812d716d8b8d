package exec

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

// identified narrows v to the rows that a condition names by ROW_ID(), if it names some and they can be looked up.
func (r *run) identified(where plan.Predicate, v *view.View) (*view.View, error) {
	stored, ok := v.Source.(view.Stored)
	if !ok || !v.InOrderOf(stored.Version) {
		return v, nil
	}
	for _, term := range plan.Terms(where) {
		if c, ok := term.(*plan.Check); ok && c.RowIDs != nil {
			rows, err := stored.Locate(r.ctx, c.RowIDs)
			if err != nil {
				return nil, err
			}
			return r.among(v, rows)
		}
	}
	return v, nil
}

// among narrows v, which is in the order of its stored source, to some positions in increasing order.
func (r *run) among(v *view.View, rows []int64) (*view.View, error) {
	blocks, err := v.Blocks(r.ctx)
	if err != nil {
		return nil, err
	}
	parts := make([]view.Part, len(blocks))
	for i, b := range blocks {
		from, _ := slices.BinarySearch(rows, b.Segment.Start)
		to, _ := slices.BinarySearch(rows, b.Segment.End)
		bits := roaring.New()
		for _, row := range rows[from:to] {
			bits.Add(uint32(row - b.Start))
		}
		bits.And(b.Bitmap())
		parts[i] = view.Part{Start: b.Start, Bits: bits}
	}
	return v.WithRows(view.NewBitmap(parts)), nil
}
