package table

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/view"
)

// Concat has the rows of one view and then those of another, whose columns have the same types.
type Concat struct {
	first, second *view.View
	// Whole means that every row is a whole stored row.
	Whole bool
	costs
}

// NewConcat returns first followed by second.
func NewConcat(first, second *view.View, whole bool) *Concat {
	c := costsOf(first)
	for col, bytes := range costsOf(second) {
		c[col] = max(c[col], bytes)
	}
	return &Concat{first, second, whole, c}
}

// Parts returns the two views.
func (t *Concat) Parts() [2]*view.View { return [2]*view.View{t.first, t.second} }

// Width is the number of columns.
func (t *Concat) Width() int { return len(t.costs) }

// Len implements [expr.Table].
func (t *Concat) Len() int64 { return t.first.Len() + t.second.Len() }

// Read implements [expr.Table].
func (t *Concat) Read(ctx context.Context, col int, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	cut := t.first.Len()
	var early, late []int64
	for i := range rows.Len() {
		if row := rows.At(i); row < cut {
			early = append(early, row)
		} else {
			late = append(late, row-cut)
		}
	}
	switch {
	case late == nil && early == nil:
		return t.first.Read(ctx, col, column.Rows{}, detail, spare)
	case late == nil:
		return t.first.Read(ctx, col, rows, detail, spare)
	case early == nil && rows.List == nil:
		return t.second.Read(ctx, col, column.Range(rows.From-cut, rows.To-cut), detail, spare)
	}
	b, err := t.second.Read(ctx, col, column.List(late), detail, spare)
	if err != nil || early == nil {
		return b, err
	}
	a, err := t.first.Read(ctx, col, column.List(early), detail, nil)
	if err != nil {
		return nil, err
	}
	out := a.Like()
	for i, fromA := 0, 0; i < rows.Len(); i++ {
		if rows.At(i) < cut {
			out.Append(a, fromA, fromA+1)
			fromA++
		} else {
			out.Append(b, i-fromA, i-fromA+1)
		}
	}
	return out, nil
}
