package tensorstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// errEnough ends a walk over rows early.
var errEnough = errors.New("enough")

// Remote reports whether reads are round trips, and so worth announcing ahead and making side by side.
func (d *Dataset) Remote() bool { return d.mapper == nil }

// LoadTables reads, side by side, the roots and leaves that some rows need and that are not in memory.
func (c *Column) LoadTables(ctx context.Context, rows column.Rows) error {
	rows, err := c.version.storedRows(ctx, rows)
	if err != nil {
		return err
	}
	return c.loadTables(ctx, rows)
}

// loadTables is LoadTables for stored rows.
func (c *Column) loadTables(ctx context.Context, rows column.Rows) error {
	cur, err := c.open(ctx)
	if err != nil {
		return err
	}
	segments, err := distinct(rows, func(row int64) (*Segment, int64, int64, error) {
		if row < 0 || row >= c.version.stored {
			return nil, 0, 0, c.version.errOutside(row)
		}
		s := findStored(cur.segments, row)
		return s, s.first, s.limit(), nil
	}, func(s *Segment) bool { return s.tables[c.index].Load() == nil })
	if err == nil {
		err = c.loadRoots(ctx, segments)
	}
	if err != nil {
		return err
	}
	slots, err := distinct(rows, func(row int64) (*leafSlot, int64, int64, error) {
		if err := cur.seekSlot(row); err != nil {
			return nil, 0, 0, err
		}
		first := cur.segment.first + int64(cur.slot.first)
		return cur.slot, first, first + int64(cur.slot.rows), nil
	}, func(s *leafSlot) bool { return s.leaf.Load() == nil })
	if err != nil {
		return err
	}
	return c.loadLeaves(ctx, slots)
}

func (c *Column) loadRoots(ctx context.Context, segments []*Segment) error {
	return c.version.dataset.sideBySide(ctx, len(segments), func(i int) error {
		_, err := c.table(ctx, segments[i])
		return err
	})
}

// leafRunBytes is the size up to which neighbouring leaves share a request. A first batch waits for them, so several run side by side.
const leafRunBytes = 256 << 10

func (c *Column) loadLeaves(ctx context.Context, slots []*leafSlot) error {
	slots = slices.DeleteFunc(slices.Clone(slots), func(s *leafSlot) bool { return s.leaf.Load() != nil })
	slices.SortFunc(slots, func(a, b *leafSlot) int {
		return cmp.Or(bytes.Compare(a.at.object[:], b.at.object[:]), cmp.Compare(a.at.offset, b.at.offset))
	})
	var runs [][]*leafSlot
	for len(slots) > 0 {
		first, n := slots[0].at, 1
		for n < len(slots) && slots[n].at.object == first.object && slots[n].at.end()-first.offset <= leafRunBytes {
			n++
		}
		runs, slots = append(runs, slots[:n]), slots[n:]
	}
	return c.version.dataset.sideBySide(ctx, len(runs), func(i int) error {
		_, err := c.readLeaves(ctx, runs[i]...)
		return err
	})
}

// loadHoles reads the bitmaps of deleted rows that some positions need. An error is left for the position that it concerns.
func (v *Version) loadHoles(ctx context.Context, rows column.Rows) {
	all, err := v.Segments(ctx)
	if err != nil {
		return
	}
	segments, _ := distinct(rows, func(row int64) (*Segment, int64, int64, error) {
		if row < 0 || row >= v.rows {
			return nil, 0, 0, errEnough
		}
		s := findSegment(all, row)
		return s, s.Start, s.End, nil
	}, func(s *Segment) bool { return s.node.stored > s.node.rows && s.holes.Load() == nil })
	_ = v.dataset.sideBySide(ctx, len(segments), func(i int) error {
		_, err := v.holes(ctx, segments[i])
		return err
	})
}

// loadUnshared reads the roots and leaves that each of two remote columns has and the other lacks,
// in the segments that spans pair up. It leaves errors for later.
func loadUnshared(a, b *cursor, spans []span) {
	sides := [2]*cursor{a, b}
	roots, leaves := [2]map[ref]bool{{}, {}}, [2]map[ref]bool{{}, {}}
	for side, c := range sides {
		for _, s := range c.segments {
			roots[side][s.node.parts[c.index].table] = true
		}
	}
	var slots [2][]*leafSlot
	d, ctx := a.version.dataset, a.ctx
	err := d.sideBySide(ctx, 2, func(side int) error {
		c := sides[side]
		var own []*Segment
		seen := map[*Segment]bool{}
		for _, paired := range spans {
			first := [2]int64{paired.a, paired.b}[side]
			for row := first; row < first+paired.n; {
				s := findSegment(c.segments, row)
				if row = s.End; !seen[s] && !roots[1-side][s.node.parts[c.index].table] {
					own, seen[s] = append(own, s), true
				}
			}
		}
		err := c.loadRoots(ctx, own)
		for i := 0; err == nil && i < len(own); i++ {
			t := own[i].tables[c.index].Load()
			for k := range t.leaves {
				slots[side], leaves[side][t.leaves[k].at] = append(slots[side], &t.leaves[k]), true
			}
		}
		return err
	})
	if err == nil {
		_ = d.sideBySide(ctx, 2, func(side int) error {
			own := slices.DeleteFunc(slots[side], func(s *leafSlot) bool { return leaves[1-side][s.at] })
			return sides[side].loadLeaves(ctx, own[:min(len(own), maxUnsharedLeaves)])
		})
	}
}

// maxUnsharedLeaves keeps what loadUnshared reads well within the cache of leaves.
const maxUnsharedLeaves = 128

// eachUnit calls find for each row that is not in the range that it last returned.
func eachUnit(rows column.Rows, find func(row int64) (from, to int64, err error)) (err error) {
	var from, to int64
	for row := rows.From; rows.List == nil && row < rows.To && err == nil; row = to {
		_, to, err = find(row)
	}
	for i := 0; i < len(rows.List) && err == nil; i++ {
		if row := rows.List[i]; row >= 0 && (row < from || row >= to) {
			from, to, err = find(row)
		}
	}
	return err
}

// distinct returns those of the units that hold rows that are missing, each once.
func distinct[T comparable](rows column.Rows, find func(row int64) (unit T, from, to int64, err error), missing func(T) bool) (units []T, err error) {
	seen := map[T]bool{}
	err = eachUnit(rows, func(row int64) (int64, int64, error) {
		unit, from, to, err := find(row)
		if err == nil && missing(unit) && !seen[unit] {
			units, seen[unit] = append(units, unit), true
		}
		return from, to, err
	})
	return units, err
}

// eachBlock visits the blocks that reading some rows whole would fetch, or their excerpts if grain is not 0. One may come more than once.
func (c *Column) eachBlock(ctx context.Context, rows column.Rows, grain int, visit func(blockKey)) error {
	rows, err := c.version.storedRows(ctx, rows)
	if err != nil {
		return err
	}
	cur, err := c.open(ctx)
	if err != nil {
		return err
	}
	return eachUnit(rows, func(row int64) (int64, int64, error) {
		if err := cur.seek(row); err != nil {
			return 0, 0, err
		}
		chunk := chunkKey{c.version.dataset, cur.chunk()}
		if e, divided := cur.excerptOf(int(row-cur.start), grain); divided && rows.List != nil { // a range is read by the page
			if e.from < e.to {
				visit(blockKey{chunk, cur.page.extent, e})
			}
			return row, row + 1, nil
		}
		for e := range cur.page.blocks {
			if e.cacheable() {
				visit(blockKey{chunkKey: chunk, extent: e})
			}
		}
		return cur.start, cur.end, nil
	})
}
