package view

import (
	"sort"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
)

// maxListed is the size up to which a bitmap keeps a plain list of its rows for random access.
const maxListed = 1 << 22

// Part is the selected rows of one segment, counted from its first row.
type Part struct {
	Start int64
	Bits  *roaring.Bitmap
}

// Bitmap selects rows in the source's order.
type Bitmap struct {
	parts  []Part
	before []int64 // the rows selected ahead of each part, and then in all
	listed []func() []uint32
}

// NewBitmap selects the rows of parts, which are in order and no longer changed.
func NewBitmap(parts []Part) *Bitmap {
	b := &Bitmap{before: []int64{0}}
	for _, p := range parts {
		if p.Bits != nil && !p.Bits.IsEmpty() {
			b.parts = append(b.parts, p)
			b.before = append(b.before, b.Len()+int64(p.Bits.GetCardinality()))
			b.listed = append(b.listed, sync.OnceValue(p.Bits.ToArray))
		}
	}
	return b
}

// Parts returns the segments that have a selected row.
func (b *Bitmap) Parts() []Part { return b.parts }

// Len implements [Selection].
func (b *Bitmap) Len() int64 { return b.before[len(b.before)-1] }

// find returns the part that holds a row of the view, and the row's place in that segment.
func (b *Bitmap) find(row int64, random bool) (int, uint32) {
	i := sort.Search(len(b.parts), func(i int) bool { return row < b.before[i+1] })
	if random && b.Len() <= maxListed {
		return i, b.listed[i]()[row-b.before[i]]
	}
	value, _ := b.parts[i].Bits.Select(uint32(row - b.before[i]))
	return i, value
}

// Map implements [Selection].
func (b *Bitmap) Map(rows column.Rows) (column.Rows, error) {
	if rows.Len() == 0 {
		return column.Rows{}, nil
	}
	list := make([]int64, 0, rows.Len())
	if rows.List != nil {
		for _, row := range rows.List {
			i, value := b.find(row, true)
			list = append(list, b.parts[i].Start+int64(value))
		}
		return column.List(list), nil
	}
	for i, first := b.find(rows.From, false); len(list) < cap(list); i, first = i+1, 0 {
		it := b.parts[i].Bits.Iterator()
		for it.AdvanceIfNeeded(first); len(list) < cap(list) && it.HasNext(); {
			list = append(list, b.parts[i].Start+int64(it.Next()))
		}
	}
	if first, last := list[0], list[len(list)-1]; last-first == int64(len(list)-1) {
		return column.Range(first, last+1), nil
	}
	return column.List(list), nil
}

// Slice implements [Selection].
func (b *Bitmap) Slice(from, to int64) Selection {
	if from == to {
		return Span{}
	}
	i, first := b.find(from, false)
	j, last := b.find(to-1, false)
	parts := append([]Part(nil), b.parts[i:j+1]...)
	head, tail := &parts[0], &parts[j-i]
	head.Bits = head.Bits.Clone()
	head.Bits.RemoveRange(0, uint64(first))
	tail.Bits = tail.Bits.Clone()
	tail.Bits.RemoveRange(uint64(last)+1, roaring.MaxRange)
	return NewBitmap(parts)
}
