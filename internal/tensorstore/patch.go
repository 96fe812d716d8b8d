package tensorstore

import (
	"cmp"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// patch gives one tensor new values at increasing rows. It keeps the leaves and pages of the other rows where they are.
type patch struct {
	w        *Writer
	version  *Version // whose rows these are
	segments []Segment
	parts    []part // the result, by segment
	out      *tableWriter

	old     *cursor        // nil for a new tensor
	blanks  bool           // old has some, so it cannot be read ahead
	decoded *column.Vector // old's page, once a part of it was needed
	at      int            // the segment being written, or -1
	next    int64          // the stored row that out needs next

	written column.Bits  // the segment's stored rows that have new values
	marks   *IndexWriter // takes the bitmaps that tell its indexes so
}

// newPatch starts from the values of old, a column of v, or else from NULLs.
func (w *Writer) newPatch(v *Version, t tensor, old *Column) (*patch, error) {
	segments, err := v.Segments(w.ctx)
	p := &patch{w: w, version: v, segments: segments, parts: slices.Repeat([]part{blankPart()}, len(segments)), at: -1, marks: &IndexWriter{w: w}}
	p.out = newTableWriter(t, &w.dataset.options, w.staging)
	if old != nil {
		p.old, p.blanks = &cursor{Column: old, ctx: w.ctx, segments: segments}, old.hasBlanks()
		for i, s := range segments {
			p.parts[i] = s.node.parts[old.index]
		}
	}
	return p, err
}

// write gives positions their values.
func (p *patch) write(positions column.Rows, values *column.Vector) error {
	rows, err := p.version.storedRows(p.w.ctx, positions)
	if err != nil {
		return err
	}
	if p.old != nil && rows.List != nil && !p.blanks {
		p.old.expect(rows, func(c *cursor) bool { // a page that gets all new values
			from, _ := slices.BinarySearch(rows.List, c.start)
			to, _ := slices.BinarySearch(rows.List, c.end)
			return to-from == c.page.rows
		})
		defer func() { p.old.coming = nil }()
	}
	return p.w.use(func() error {
		for i, n := 0, rows.Len(); i < n; {
			row := rows.At(i)
			if err := p.moveTo(row); err != nil {
				return err
			}
			most := min(n, i+int(p.segments[p.at].limit()-row))
			end := i + 1
			if rows.List == nil {
				end = most
			}
			for end < most && rows.List[end] == row+int64(end-i) {
				end++
			}
			if err := p.out.append(values, i, end); err != nil {
				return err
			}
			for k := 0; p.parts[p.at].indexes != nil && k < end-i; k++ {
				p.written.Set(int(row-p.segments[p.at].first) + k)
			}
			i, p.next = end, row+int64(end-i)
		}
		return nil
	})
}

func (p *patch) moveTo(row int64) error {
	if p.at < 0 || row >= p.segments[p.at].limit() {
		at := p.at + 1
		if err := p.endSegment(); err != nil {
			return err
		}
		for row >= p.segments[at].limit() {
			at++
		}
		p.at, p.next = at, p.segments[at].first
	}
	return p.keepUntil(row)
}

func (p *patch) endSegment() (err error) {
	if p.at < 0 {
		return nil
	}
	s, result := &p.segments[p.at], &p.parts[p.at]
	indexes, fresh := result.indexes, result.blank()
	if err = p.keepUntil(s.limit()); err == nil {
		*result, err = p.out.finish()
		result.patched = !fresh
	}
	if err == nil {
		result.indexes, err = p.keptIndexes(indexes, p.written, s.node.stored)
	}
	p.at, p.written = -1, nil
	return err
}

// keepUntil carries the old values over, up to a stored row of the open segment.
func (p *patch) keepUntil(row int64) error {
	if !p.parts[p.at].blank() {
		return p.carry(row)
	}
	rows := row - p.next
	p.next = row
	return cmp.Or(p.w.ctx.Err(), p.out.appendNulls(rows))
}

func (p *patch) carry(row int64) (err error) {
	for p.next < row && err == nil {
		if err = p.w.ctx.Err(); err == nil {
			p.next, err = p.keepSome(row)
		}
	}
	return err
}

// keepSome carries over the largest unit that starts at next and ends by limit, and returns its end.
func (p *patch) keepSome(limit int64) (int64, error) {
	c := p.old
	if p.next >= c.end {
		if err := c.seekSlot(p.next); err != nil {
			return 0, err
		}
		if end := p.next + int64(c.slot.rows); p.next == c.segment.first+int64(c.slot.first) && end <= limit {
			return end, p.out.keepLeaf(c.slot.leafEntry)
		}
		if err := c.seek(p.next); err != nil {
			return 0, err
		}
		if p.decoded, c.fetched = nil, nil; p.next == c.start && c.end <= limit {
			return c.end, p.out.keepPage(c.page, c.chunk())
		}
	}
	if p.decoded == nil {
		var err error
		if p.decoded, err = c.slice(c.start, c.end); err != nil {
			return 0, err
		}
	}
	end := min(limit, c.end)
	return end, p.out.append(p.decoded, int(p.next-c.start), int(end-c.start))
}

// finish returns the tensor's part of each segment.
func (p *patch) finish() ([]part, error) {
	err := p.w.use(p.endSegment)
	for i := 0; err == nil && i < len(p.parts); i++ {
		if p.parts[i].blank() {
			p.at, p.next = i, p.segments[i].first
			err = p.endSegment()
		}
	}
	if err != nil {
		return p.parts, err
	}
	return p.finishWritten()
}

// finishWritten is finish that leaves blank parts as they are.
func (p *patch) finishWritten() ([]part, error) {
	err := p.w.use(p.endSegment)
	if err == nil {
		err = cmp.Or(p.out.close(), p.marks.close())
	}
	return p.parts, err
}

func (w *Writer) use(f func() error) error { return Use([]*Dataset{w.dataset}, f) }
