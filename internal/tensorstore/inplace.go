package tensorstore

import (
	"context"
	"slices"
	"unsafe"

	"github.com/tensorql/tensorql/internal/column"
)

// bare reports whether a page is nothing but equal samples end to end.
func (p *page) bare() bool {
	return p.encoding == encodingPlain && p.layout.Rank > 0 && !p.layout.Ragged() && p.Nulls == 0 && !p.elemNulls && p.length > 0
}

// continuedBy reports whether two pages of one chunk read as one array.
func (p *page) continuedBy(next *page) bool {
	return p.bare() && next.bare() && next.offset == p.offset+int64(p.length) &&
		slices.Equal(p.layout.Shapes, next.layout.Shapes)
}

// advance moves to the next page if that holds a row before limit and continues the current one.
func (c *cursor) advance(limit int64) (bool, error) {
	last, chunk := c.page, c.chunk()
	if c.end >= min(limit, c.segment.limit()) || !last.bare() {
		return false, nil
	}
	if err := c.move(c.end); err != nil {
		return false, err
	}
	return c.chunk() == chunk && last.continuedBy(c.page), nil
}

// InPlaceEnd returns how far a range can go and still be read without a copy, deleted rows aside: to the end of its first page,
// or of the pages that lie end to end with that.
func (c *Column) InPlaceEnd(ctx context.Context, rows column.Rows) (int64, error) {
	cur, err := c.openAt(ctx, rows.From)
	if err != nil {
		return 0, err
	}
	s, h := cur.segment, cur.segment.holes.Load()
	limit := s.place(h, min(max(rows.To, rows.From+1), s.End)-1) + 1
	var end int64
	for more := true; more; more, err = cur.advance(limit) {
		end = cur.end
	}
	return min(s.position(h, end), rows.To), err
}

// inPlace returns a range that spans several mapped pages as one vector, or nil if they do not lie end to end.
func (c *cursor) inPlace(rows column.Rows) (*column.Vector, error) {
	if err := c.seek(rows.From); err != nil || rows.To <= c.end || !c.page.bare() {
		return nil, err
	}
	first, skipped := c.page, int(rows.From-c.start)
	for {
		if _, err := c.data(); err != nil || c.page.mapped.Load() == nil {
			return nil, err
		}
		if c.end >= rows.To {
			break
		}
		if more, err := c.advance(rows.To); !more {
			return nil, err
		}
	}
	volume := column.Volume(first.layout.Shapes)
	size := volume * c.DType.Size()
	data := unsafe.Slice(first.mapped.Load(), (skipped+rows.Len())*size)[skipped*size:]
	c.bytes += len(data)
	return column.Tensors(rows.Len(), first.layout, &column.Vector{DType: c.DType, Len: rows.Len() * volume, Data: data}), nil
}
