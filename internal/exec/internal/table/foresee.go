package table

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/view"
)

// TraceColumn implements [view.Traceable].
func (t *Beside) TraceColumn(ctx context.Context, col int, rows column.Rows, visit view.Visit) error {
	side, col := t.side(col)
	if side.Rows != nil && rows.Len() > 0 {
		mapped, err := side.Rows.Read(rows)
		if err != nil {
			return err
		}
		rows = column.List(slices.DeleteFunc(slices.Clone(mapped), func(row int64) bool { return row < 0 }))
	}
	return side.View.TraceColumn(ctx, col, rows, visit)
}

// TraceColumn implements [view.Traceable].
func (t *Concat) TraceColumn(ctx context.Context, col int, rows column.Rows, visit view.Visit) error {
	early, late := divide(rows, t.first.Len())
	if err := t.first.TraceColumn(ctx, col, early, visit); err != nil {
		return err
	}
	return t.second.TraceColumn(ctx, col, late, visit)
}

// TraceColumn implements [view.Traceable].
func (t *Groups) TraceColumn(ctx context.Context, col int, rows column.Rows, visit view.Visit) error {
	c := t.Columns[col]
	switch {
	case c.Key:
		return t.Firsts.TraceColumn(ctx, c.Index, rows, visit)
	case !c.Stacked:
		return nil
	case rows.List == nil:
		return t.Members.TraceColumn(ctx, c.Index, column.Range(t.Offsets[rows.From], t.Offsets[rows.To]), visit)
	}
	var members []int64
	for _, group := range slices.Compact(slices.Sorted(slices.Values(rows.List))) {
		for member := t.Offsets[group]; member < t.Offsets[group+1]; member++ {
			members = append(members, member)
		}
	}
	return t.Members.TraceColumn(ctx, c.Index, column.List(members), visit)
}

// TraceColumn implements [view.Traceable].
func (t *Split) TraceColumn(ctx context.Context, col int, rows column.Rows, visit view.Visit) error {
	parents, steps := t.locate(rows)
	groups, member := StackOf(t.input, col)
	if groups == nil {
		return t.input.TraceColumn(ctx, col, column.List(slices.Compact(parents)), visit)
	}
	members, err := t.members(groups, parents, steps)
	if err != nil {
		return err
	}
	return groups.Members.TraceColumn(ctx, member, members, visit)
}
