package tensorstore

import (
	"context"
	"iter"
	"math/bits"
	"sort"

	"github.com/tensorql/tensorql/internal/column"
)

// holes are the deleted rows of a segment. They translate between a version's positions and its stored rows,
// so that nothing outside this package meets a deleted row. Nil stands for none.
type holes struct {
	bits   column.Bits // set for a deleted row
	before []int32     // for each word, the rows before it that are left; then all that are
}

func newHoles(deleted column.Bits) *holes {
	h := &holes{bits: deleted, before: make([]int32, len(deleted)+1)}
	for i, word := range h.bits {
		h.before[i+1] = h.before[i] + int32(bits.OnesCount64(^word))
	}
	return h
}

// holes returns a segment's, reading them on first use.
func (v *Version) holes(ctx context.Context, s *Segment) (*holes, error) {
	if h := s.holes.Load(); h != nil || s.node.stored == s.node.rows {
		return h, nil
	}
	err := v.dataset.once(ctx, &s.holes, func() bool { return s.holes.Load() != nil }, func() error { return v.readHoles(ctx, s) })
	return s.holes.Load(), err
}

func (v *Version) readHoles(ctx context.Context, s *Segment) error {
	deleted, err := v.dataset.readRowSet(ctx, s.node.deleted, "deleted", s.node.stored-s.node.rows, s.node.stored)
	if err == nil {
		s.holes.Store(newHoles(deleted))
	}
	return err
}

// place returns the stored row at one of the segment's positions.
func (s *Segment) place(h *holes, position int64) int64 {
	n := int(position - s.Start)
	if h == nil {
		return s.first + int64(n)
	}
	// The row has moved on by no more than the number of holes.
	low := n >> 6
	high := min(len(h.bits)-1, (n+int(s.node.stored-s.node.rows))>>6)
	word := low + sort.Search(high-low, func(i int) bool { return int(h.before[low+i+1]) > n })
	left, at := ^h.bits[word], 0
	n -= int(h.before[word])
	for width := 32; width > 0; width >>= 1 {
		if count := bits.OnesCount64(left >> at & (1<<width - 1)); count <= n {
			n, at = n-count, at+width
		}
	}
	return s.first + int64(word<<6+at)
}

// position undoes place. For a deleted row, or the segment's limit, it is the position of the next row.
func (s *Segment) position(h *holes, stored int64) int64 {
	n := int(stored - s.first)
	if h == nil {
		return s.Start + int64(n)
	}
	return s.Start + int64(h.before[n>>6]) + int64(bits.OnesCount64(^h.bits.Word(n&^63)&(1<<(n&63)-1)))
}

// stretches yields the ranges without a hole among the segment's stored rows from..to.
func (s *Segment) stretches(h *holes, from, to int64) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		if h == nil {
			yield(from, to)
			return
		}
		for at, limit := int(from-s.first), int(to-s.first); at < limit; {
			first := h.skip(at, limit, ^uint64(0))
			if at = h.skip(first, limit, 0); first < at && !yield(s.first+int64(first), s.first+int64(at)) {
				return
			}
		}
	}
}

// skip moves on, up to limit, for as long as the bits are those of like.
func (h *holes) skip(at, limit int, like uint64) int {
	for ; at < limit; at += 64 {
		if unlike := h.bits.Word(at) ^ like; unlike != 0 {
			return min(limit, at+bits.TrailingZeros64(unlike))
		}
	}
	return limit
}

// spread lays bits that stand for positions over the rows from..to of the segment, with a clear bit at each hole.
func (h *holes) spread(narrow column.Bits, from, to int) column.Bits {
	wide, taken := column.NewBits(to-from), 0
	for i := range wide {
		inside := ^uint64(0) >> max(0, from+i<<6+64-to)
		word, gaps := narrow.Word(taken), h.bits.Word(from+i<<6)&inside
		n := bits.OnesCount64(inside &^ gaps)
		if taken += n; bits.TrailingZeros64(^word) >= n { // as before a scan's first test
			wide[i] = inside &^ gaps
			continue
		}
		for ; gaps != 0; gaps &= gaps - 1 {
			below := gaps&-gaps - 1
			word = word&below | word&^below<<1
		}
		wide[i] = word & inside
	}
	return wide
}

// squeeze undoes spread, by clearing the bits of narrow that are clear in wide.
func (h *holes) squeeze(narrow, wide column.Bits, from, to int) {
	given := 0
	for i, word := range wide {
		inside := ^uint64(0) >> max(0, from+i<<6+64-to)
		gaps := h.bits.Word(from+i<<6) & inside
		n := bits.OnesCount64(inside &^ gaps)
		wide[i] = closeGaps(word, gaps)
		narrow.Keep(given, n, wide[i:i+1])
		given += n
	}
}

// closeGaps takes out some of a word's clear bits, in a step for each of them or for each set bit, whichever are fewer.
func closeGaps(word, gaps uint64) (closed uint64) {
	if bits.OnesCount64(word) < bits.OnesCount64(gaps) {
		for ; word != 0; word &= word - 1 {
			bit := word & -word
			closed |= bit >> bits.OnesCount64(gaps&(bit-1))
		}
		return closed
	}
	for gaps != 0 {
		below := uint64(1)<<(bits.Len64(gaps)-1) - 1
		word, gaps = word&below|word>>1&^below, gaps&below
	}
	return word
}

// storedRows translates positions to stored rows. A range stays one if it has no hole.
func (v *Version) storedRows(ctx context.Context, rows column.Rows) (column.Rows, error) {
	if v.stored == v.rows || rows.Len() == 0 {
		return rows, nil
	}
	if v.dataset.Remote() {
		v.loadHoles(ctx, rows)
	}
	if rows.List == nil {
		return v.storedRange(ctx, rows)
	}
	stored := make([]int64, len(rows.List))
	s := new(Segment)
	var h *holes
	for i, row := range rows.List {
		if stored[i] = row; row < 0 {
			continue
		}
		if row < s.Start || row >= s.End {
			var err error
			if s, h, err = v.segmentOf(ctx, row); err != nil {
				return rows, err
			}
		}
		stored[i] = s.place(h, row)
	}
	return column.List(stored), nil
}

func (v *Version) storedRange(ctx context.Context, rows column.Rows) (column.Rows, error) {
	var list []int64
	for row := rows.From; row < rows.To; {
		s, h, err := v.segmentOf(ctx, row)
		if err != nil {
			return rows, err
		}
		end := min(rows.To, s.End)
		from, to := s.place(h, row), s.place(h, end-1)+1
		if end-row == int64(rows.Len()) && to-from == end-row {
			return column.Range(from, to), nil
		}
		if list == nil {
			list = make([]int64, 0, min(rows.Len(), maxSegmentRows))
		}
		for ; from < to; from += 64 {
			left := ^uint64(0) >> max(0, from+64-to)
			if h != nil {
				left &^= h.bits.Word(int(from - s.first))
			}
			for ; left != 0; left &= left - 1 {
				list = append(list, from+int64(bits.TrailingZeros64(left)))
			}
		}
		row = end
	}
	return column.List(list), nil
}
