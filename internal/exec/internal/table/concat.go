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
	early, late := divide(rows, cut)
	switch {
	case late.Len() == 0:
		return t.first.Read(ctx, col, early, detail, spare)
	case early.Len() == 0:
		return t.second.Read(ctx, col, late, detail, spare)
	}
	b, err := t.second.Read(ctx, col, late, detail, spare)
	if err != nil {
		return nil, err
	}
	a, err := t.first.Read(ctx, col, early, detail, nil)
	if err != nil {
		return nil, err
	}
	out := a.Like()
	// Rows come in runs from one side or the other.
	for from, fromA := 0, 0; from < rows.Len(); {
		to, isEarly := from+1, rows.At(from) < cut
		for to < rows.Len() && rows.At(to) < cut == isEarly {
			to++
		}
		if isEarly {
			out.Append(a, fromA, fromA+to-from)
			fromA += to - from
		} else {
			out.Append(b, from-fromA, to-fromA)
		}
		from = to
	}
	return out, nil
}

// divide returns the rows before cut, and the others counted from there.
func divide(rows column.Rows, cut int64) (early, late column.Rows) {
	if rows.List == nil {
		return column.Range(min(rows.From, cut), min(rows.To, cut)), column.Range(max(rows.From-cut, 0), max(rows.To-cut, 0))
	}
	for _, row := range rows.List {
		if row < cut {
			early.List = append(early.List, row)
		} else {
			late.List = append(late.List, row-cut)
		}
	}
	return early, late
}
