package view

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// blockRows is the size of the blocks of a source that is not stored.
const blockRows = 1 << 20

// Block is a segment of a stored source, or a run of another source's rows, with those that a view selects.
// Every bitmap over one source has its parts at the same blocks.
type Block struct {
	Start    int64
	From, To uint32               // bound the selected rows, counted from Start
	Bits     *roaring.Bitmap      // the selected rows, or nil if they are all of From..To
	Segment  *tensorstore.Segment // nil if the source is not stored
}

// WholeSegment reports whether the block is a segment with all its rows selected.
func (b Block) WholeSegment() bool {
	return b.Segment != nil && b.Bits == nil && int64(b.To-b.From) == b.Segment.End-b.Segment.Start
}

// Blocks returns the blocks that have a selected row. The selection must not be a [List].
func (v *View) Blocks(ctx context.Context) ([]Block, error) {
	var segments []tensorstore.Segment
	if stored, ok := v.Source.(Stored); ok {
		var err error
		if segments, err = stored.Segments(ctx); err != nil {
			return nil, err
		}
	}
	// at returns the block that holds a row, and its end. Rows come in increasing order.
	at := func(row int64) (Block, int64) {
		if segments == nil {
			start := row - row%blockRows
			return Block{Start: start}, start + blockRows
		}
		for segments[0].End <= row {
			segments = segments[1:]
		}
		return Block{Start: segments[0].Start, Segment: &segments[0]}, segments[0].End
	}
	var blocks []Block
	switch rows := v.Rows.(type) {
	case Span:
		for row := rows.From; row < rows.To; {
			b, end := at(row)
			b.From, b.To = uint32(row-b.Start), uint32(min(end, rows.To)-b.Start)
			blocks, row = append(blocks, b), end
		}
	case *Bitmap:
		for _, p := range rows.parts {
			b, _ := at(p.Start)
			b.From, b.To, b.Bits = p.Bits.Minimum(), p.Bits.Maximum()+1, p.Bits
			blocks = append(blocks, b)
		}
	}
	return blocks, nil
}

// Mask sets bit i of mask to whether row from+i is selected, for the rows from..to within From..To.
func (b Block) Mask(mask column.Bits, from, to uint32) {
	if b.Bits == nil {
		mask.Fill(int(to - from))
		return
	}
	clear(mask)
	it := b.Bits.Iterator()
	for it.AdvanceIfNeeded(from); it.HasNext() && it.PeekNext() < to; {
		mask.Set(int(it.Next() - from))
	}
}

// Bitmap returns the selected rows, which must not be changed.
func (b Block) Bitmap() *roaring.Bitmap {
	if b.Bits != nil {
		return b.Bits
	}
	all := roaring.New()
	all.AddRange(uint64(b.From), uint64(b.To))
	return all
}
