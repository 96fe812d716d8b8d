// Package table holds the tables that operators build out of views. None copies a sample: each maps its rows to its inputs'.
package table

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/rowlist"
	"github.com/tensorql/tensorql/internal/view"
)

// Traceable is a table some of whose columns only pass on the values of an input's.
type Traceable interface {
	// Origin returns the view that a column's values come from and its place there, or nil if they are made here.
	Origin(col int) (*view.View, int)
}

// Side is one input of a [Beside].
type Side struct {
	View *view.View
	Rows *rowlist.List // the view's row for each of the table's, or -1 for NULLs; nil if they are the same rows
}

// Beside has the columns of one view and then those of another. A row's position and identity are its left side's.
type Beside struct {
	rows  int64
	sides [2]Side
	costs
}

// costs remembers RowBytes, which through a WITH binding used twice at each level would take exponential time.
type costs []float64

func costsOf(views ...*view.View) (c costs) {
	for _, v := range views {
		for col := range v.Fields {
			c = append(c, v.RowBytes(col))
		}
	}
	return c
}

// RowBytes implements [expr.Table].
func (c costs) RowBytes(col int) float64 { return c[col] }

// NewBeside returns a table of the given number of rows.
func NewBeside(rows int64, left, right Side) *Beside {
	return &Beside{rows, [2]Side{left, right}, costsOf(left.View, right.View)}
}

// Len implements [expr.Table].
func (t *Beside) Len() int64 { return t.rows }

func (t *Beside) side(col int) (Side, int) {
	if width := len(t.sides[0].View.Fields); col >= width {
		return t.sides[1], col - width
	}
	return t.sides[0], col
}

// Origin implements [Traceable].
func (t *Beside) Origin(col int) (*view.View, int) {
	side, col := t.side(col)
	return side.View, col
}

// Read implements [expr.Table].
func (t *Beside) Read(ctx context.Context, col int, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	side, col := t.side(col)
	if side.Rows == nil || rows.Len() == 0 {
		return side.View.Read(ctx, col, rows, detail, spare)
	}
	mapped, err := side.Rows.Read(rows)
	if err != nil {
		return nil, err
	}
	return expr.ReadSparse(mapped, func(rows column.Rows) (*column.Vector, error) {
		return side.View.Read(ctx, col, rows, detail, spare)
	})
}
