package tensorstore

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// Column reads one tensor of one version.
type Column struct {
	// Field is the tensor as declared, except that an axis on which all of this version's rows agree has that length.
	column.Field
	Summary Summary

	version *Version
	index   int
}

func newColumn(v *Version, index int, t tensor) *Column {
	c := &Column{Field: t.Field, Summary: summarize(v.nodes, index), version: v, index: index}
	c.Shape, c.Summary.Stats = slices.Clone(t.Shape), c.ownStats(c.Summary.Stats)
	for axis, n := range c.Summary.MinShape {
		if n == c.Summary.MaxShape[axis] {
			c.Shape[axis] = n
		}
	}
	return c
}

// StatsIn describes the column's rows in a segment.
func (c *Column) StatsIn(s *Segment) Stats { return c.ownStats(s.node.parts[c.index].Stats) }

// ownStats adds to stored statistics what [Test.Judge] must know of the column.
func (c *Column) ownStats(s Stats) Stats {
	s.tensors = c.Rank() > 0
	return s
}

// Read returns the given rows. A range up to [Column.InPlaceEnd] is read in place.
// Other rows are copied, into the memory of spare if that is not nil: a vector that column.Empty made for this type.
// Image files too may then lie in that memory, and change when spare is used again.
func (c *Column) Read(ctx context.Context, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	rows, err := c.version.storedRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	return c.readStored(ctx, rows, detail, spare)
}

func (c *Column) readStored(ctx context.Context, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	cur, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer cur.close()
	cur.expect(rows, nil)
	if detail != column.Values && c.Rank() > 0 {
		return cur.outline(rows, detail)
	}
	if c.Tiled() {
		dst := c.reuse(spare)
		return dst, cur.gatherRegions(rows, nil, dst)
	}
	if rows.List != nil {
		if spare == nil && c.revisits(rows) {
			return cur.gatherSorted(rows)
		}
		dst := c.reuse(spare)
		if spare != nil && c.Encoded {
			cur.room = &spare.Data
		}
		return dst, cur.gather(rows.List, dst)
	}
	if rows.Len() > 0 && c.version.dataset.mapper != nil {
		if v, err := cur.inPlace(rows); v != nil || err != nil {
			return v, err
		}
	}
	var dst *column.Vector
	for row := rows.From; row < rows.To; row = cur.end {
		if err := cur.seek(row); err != nil {
			return nil, err
		}
		piece, err := cur.slice(row, min(rows.To, cur.end))
		if err != nil || piece.Len == rows.Len() {
			return piece, err
		}
		if dst == nil {
			dst = c.reuse(spare)
			c.reserve(dst, rows.Len())
		}
		dst.Append(piece, 0, piece.Len)
	}
	if dst == nil {
		dst = c.reuse(spare)
	}
	return dst, nil
}

func (c *Column) reuse(spare *column.Vector) *column.Vector {
	if spare == nil {
		return column.Empty(c.Type)
	}
	spare.Reset()
	return spare
}

// reserve makes room for n rows where their size is known.
func (c *Column) reserve(dst *column.Vector, n int) {
	if c.Fixed() && !c.Encoded && c.Summary.Nulls < c.version.stored {
		flat := dst.Flat()
		// The rows may yet prove to be NULL, or missing.
		const most = 256 << 20
		if size := column.Volume(c.Shape) * c.DType.Size(); size > 0 {
			flat.Data = slices.Grow(flat.Data, min(n, most/size)*size)
		}
	}
}

// slice decodes rows of the current page.
func (c *cursor) slice(from, to int64) (*column.Vector, error) {
	data, err := c.data()
	if err != nil {
		return nil, err
	}
	v, bytes := c.page.slice(data, c.DType, int(from-c.start), int(to-c.start))
	c.bytes += bytes
	return v, nil
}

// outline reads shapes and NULLs, which the page table holds.
func (c *cursor) outline(rows column.Rows, detail column.Detail) (*column.Vector, error) {
	v := &column.Vector{DType: c.DType, Len: rows.Len(), Layout: column.Layout{Rank: c.Rank()}, Strs: make([]string, rows.Len())}
	for i := range v.Len {
		row := rows.At(i)
		if row >= 0 {
			if err := c.seek(row); err != nil {
				return nil, err
			}
		}
		at := int(row - c.start)
		if row < 0 || c.page.nulls.Get(at) {
			v.Nulls.Set(i)
			v.Push(i, nil)
			continue
		}
		v.Push(i, c.page.layout.Shape(at))
		if detail == column.Notes && c.Encoded {
			f := c.page.files[at]
			v.Strs[i] = column.FileNote(fileFormats[f.format], f.end-c.page.fileStart(at))
		}
	}
	return v, nil
}

// PageAt returns the end of the page that holds a row, and that page's statistics.
func (c *Column) PageAt(ctx context.Context, row int64) (end int64, stats Stats, err error) {
	cur, err := c.openAt(ctx, row)
	if err != nil {
		return 0, stats, err
	}
	s, h := cur.segment, cur.segment.holes.Load()
	end, stats = s.position(h, cur.end), c.ownStats(cur.page.Stats)
	stats.Loose = end-s.position(h, cur.start) < int64(cur.page.rows)
	return end, stats, nil
}
