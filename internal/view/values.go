package view

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
)

// Values is a table held in memory, such as the results of aggregates.
type Values struct {
	Rows    int64
	Vectors []*column.Vector
}

// Len implements [expr.Table].
func (t *Values) Len() int64 { return t.Rows }

// Read implements [expr.Table].
func (t *Values) Read(_ context.Context, col int, rows column.Rows, detail column.Detail, _ *column.Vector) (*column.Vector, error) {
	if col < 0 {
		return column.AllNull(expr.Hidden(col).Type(), rows.Len()), nil
	}
	var v *column.Vector
	if rows.List == nil {
		v = t.Vectors[col].Slice(int(rows.From), int(rows.To))
	} else {
		indexes := make([]int, len(rows.List))
		for i, row := range rows.List {
			indexes[i] = int(row)
		}
		v = t.Vectors[col].Take(indexes)
	}
	if detail != column.Values && v.Rank > 0 {
		return v.Outline(), nil
	}
	return v, nil
}

// RowBytes implements [expr.Table].
func (t *Values) RowBytes(col int) float64 {
	const sampled = 64
	v := t.Vectors[col]
	v = v.Slice(0, min(v.Len, sampled))
	return float64(v.MemSize()) / float64(max(v.Len, 1))
}
