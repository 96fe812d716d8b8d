package tensorstore

import (
	"context"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
)

// Tiled reports whether the column may have samples large enough to be stored in tiles.
func (c *Column) Tiled() bool {
	if !tileable(c.Type) || c.Summary.MaxShape == nil {
		return false
	}
	bytes := float64(c.DType.Size()) // the greatest lengths may come from different rows, and overflow together
	for _, n := range c.Summary.MaxShape {
		bytes *= float64(n)
	}
	return bytes > float64(c.version.dataset.options.TiledFrom)
}

// ReadRegions copies a region of each of the given rows, reading only the tiles that it touches.
// The column must hold tensors whose elements have a fixed width.
func (c *Column) ReadRegions(ctx context.Context, rows column.Rows, regions []column.Region) (*column.Vector, error) {
	if !tileable(c.Type) || len(regions) != rows.Len() {
		return nil, fmt.Errorf("tensor %q: cannot read %d regions of %d rows of %s", c.Name, len(regions), rows.Len(), c.Type)
	}
	cur, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer cur.close()
	rows, err = c.version.storedRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	cur.expect(rows, nil)
	dst := column.Empty(c.Type)
	return dst, cur.gatherRegions(rows, regions, dst)
}

// seekRegion moves to a row and returns the region to read of it, which is nil for NULL. With no regions, it is the whole sample.
func (c *cursor) seekRegion(rows column.Rows, regions []column.Region, i int) (column.Region, error) {
	row := rows.At(i)
	if row < 0 && rows.List != nil || regions != nil && regions[i] == nil {
		return nil, nil
	}
	if err := c.seek(row); err != nil || c.page.nulls.Get(int(row-c.start)) {
		return nil, err
	}
	switch shape := c.page.layout.Shape(int(row - c.start)); {
	case regions == nil:
		return column.Whole(shape), nil
	case !regions[i].Within(shape):
		return nil, c.errorAt(row, row+1, fmt.Errorf("the region %v is not within a sample of shape %s", regions[i], column.FormatShape(shape)))
	}
	return regions[i], nil
}

// gatherRegions copies regions of rows to the empty vector dst. It finds the tiles of all before reading any, so that the reads overlap.
func (c *cursor) gatherRegions(rows column.Rows, regions []column.Region, dst *column.Vector) error {
	flat, size, total := dst.Elems, c.DType.Size(), 0
	for i := range rows.Len() {
		region, err := c.seekRegion(rows, regions, i)
		if err != nil {
			return err
		}
		if region == nil {
			continue
		}
		total += column.Volume(region.Shape()) * size
		if err := c.checkLength(total); err != nil {
			return c.errorAt(c.start, c.end, err)
		}
	}
	if cap(flat.Data) < total {
		flat.Data = make([]byte, 0, total)
		column.AdviseHuge(flat.Data[:total])
	}
	var runs []tileRun
	for i := range rows.Len() {
		region, err := c.seekRegion(rows, regions, i)
		switch {
		case err != nil:
			return err
		case region == nil:
			dst.AppendNull()
		case c.page.tiles == nil:
			sample, err := c.slice(rows.At(i), rows.At(i)+1)
			if err != nil {
				return err
			}
			dst.AppendRegion(sample, 0, region)
		default:
			shape, had := region.Shape(), len(flat.Data)
			dst.Push(dst.Len, shape)
			dst.Len++
			flat.Len += column.Volume(shape)
			flat.Data = flat.Data[:flat.Len*size]
			if runs, err = c.planTiles(runs, region, flat.Data[had:]); err != nil {
				return c.errorAt(c.start, c.end, err)
			}
		}
	}
	return c.readTiles(runs)
}

// assemble returns the whole sample of the current page, which is tiled.
func (c *cursor) assemble() ([]byte, error) {
	dst, counted := column.Empty(c.Type), c.bytes
	err := c.gatherRegions(column.Range(c.start, c.end), nil, dst)
	c.bytes = counted // the caller counts what it uses
	return dst.Elems.Data, err
}
