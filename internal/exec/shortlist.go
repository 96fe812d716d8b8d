package exec

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// shortlist narrows v to the rows that indexes put forward for the best k, and those that no index covers.
// The sort then ranks them by their true values.
func (r *run) shortlist(use *plan.Shortlist, v *view.View, k int) (*view.View, error) {
	if !v.InOrderOf(use.Column.Version()) {
		return v, nil
	}
	blocks, err := v.Blocks(r.ctx)
	if err != nil {
		return nil, err
	}
	indexes, err := r.openIndexes(use.Column, use.Kind(), blocks)
	if err != nil {
		return nil, err
	}
	parts := make([]view.Part, len(blocks))
	var searched []index.Searched
	var into []*roaring.Bitmap
	for i, b := range blocks {
		parts[i] = view.Part{Start: b.Start, Bits: b.Bitmap()}
		if x := indexes[i]; x != nil {
			searched = append(searched, allowedRows(x, b))
			parts[i].Bits = roaring.And(parts[i].Bits, x.Uncovered())
			into = append(into, parts[i].Bits)
		}
	}
	var found [][]uint32
	err = v.Use(func() (err error) {
		found, err = use.Shortlist(r.ctx, searched, k)
		return err
	})
	if err != nil {
		return nil, err
	}
	count := 0
	for i, rows := range found {
		for _, row := range rows {
			into[i].Add(searched[i].Position(row))
		}
		count += len(rows)
	}
	short := v
	if count >= k { // or else rows without a value are wanted too, which only a scan finds
		short = v.WithRows(view.NewBitmap(parts))
	}
	r.analysis.usedIndex(use.Column, use.Kind(), v.Len()-short.Len(), short.Len())
	return short, nil
}

// openIndexes returns each block's index, or nil where it has none.
func (r *run) openIndexes(c *tensorstore.Column, kind tensorstore.IndexKind, blocks []view.Block) ([]*tensorstore.Index, error) {
	indexes := make([]*tensorstore.Index, len(blocks))
	return indexes, parallel.Each(r.ctx, r.indexWorkers(c.Version().Dataset().Remote(), len(blocks)), len(blocks), func(i int) (err error) {
		indexes[i], err = c.Index(r.ctx, blocks[i].Segment, kind)
		return err
	})
}

// allowedRows returns the stored rows that a block selects and that its index speaks for.
func allowedRows(x *tensorstore.Index, b view.Block) index.Searched {
	s, rows := index.Searched{Index: x, Count: x.Rows()}, b.Segment.End-b.Segment.Start
	whole := b.WholeSegment()
	if whole && x.Void() == nil {
		return s
	}
	switch s.Allowed = column.NewBits(x.Rows()); {
	case whole:
		s.Allowed.Fill(x.Rows())
	case rows == int64(x.Rows()):
		b.Bitmap().WriteDenseTo(s.Allowed)
	default:
		b.Bitmap().Iterate(func(position uint32) bool {
			s.Allowed.Set(int(x.Stored(position)))
			return true
		})
	}
	for i, void := range x.Void() {
		s.Allowed[i] &^= void
	}
	s.Count = s.Allowed.Count()
	return s
}
