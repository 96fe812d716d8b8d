package table

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
)

// TiledShape implements [expr.Tiled].
func (t *Beside) TiledShape(col int) []int {
	side, col := t.side(col)
	return side.View.TiledShape(col)
}

// ReadRegions implements [expr.Tiled].
func (t *Beside) ReadRegions(ctx context.Context, col int, rows column.Rows, regions []column.Region) (*column.Vector, error) {
	side, col := t.side(col)
	if side.Rows == nil || rows.Len() == 0 {
		return side.View.ReadRegions(ctx, col, rows, regions)
	}
	mapped, err := side.Rows.Read(rows)
	if err != nil {
		return nil, err
	}
	return expr.ReadSparseRegions(mapped, regions, func(rows column.Rows, regions []column.Region) (*column.Vector, error) {
		return side.View.ReadRegions(ctx, col, rows, regions)
	})
}

// TiledShape implements [expr.Tiled]. Asking both parts could take exponential time, so the one with larger rows answers.
func (t *Concat) TiledShape(col int) []int {
	if t.first.RowBytes(col) >= t.costs[col] {
		return t.first.TiledShape(col)
	}
	return t.second.TiledShape(col)
}

// ReadRegions implements [expr.Tiled].
func (t *Concat) ReadRegions(ctx context.Context, col int, rows column.Rows, regions []column.Region) (*column.Vector, error) {
	out := column.Empty(t.first.Fields[col].Type)
	for i := range regions {
		part, row := t.first, rows.At(i)
		if row >= t.first.Len() {
			part, row = t.second, row-t.first.Len()
		}
		v, err := part.ReadRegions(ctx, col, column.Range(row, row+1), regions[i:i+1])
		if err != nil || len(regions) == 1 {
			return v, err
		}
		out.Append(v, 0, 1)
	}
	return out, nil
}
