package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/view"
)

// Groups has a row for each group. Only aggregates hold values: keys and stacked samples are read from the groups' rows.
type Groups struct {
	Count   int64
	Columns []GroupColumn

	Firsts  *view.View // the first row of each group, with a column for each key
	Results *view.Values
	Members *view.View // all rows, group after group, with a column for each that is stacked
	Offsets []int64    // where each group starts in Members, and then their total
}

// GroupColumn is a column of Members if Stacked, of Firsts if Key, and otherwise of Results.
type GroupColumn struct {
	Index        int
	Key, Stacked bool
}

// Len implements [expr.Table].
func (t *Groups) Len() int64 { return t.Count }

// Origin implements [Traceable].
func (t *Groups) Origin(col int) (*view.View, int) {
	if c := t.Columns[col]; c.Key {
		return t.Firsts, c.Index
	}
	return nil, 0
}

// RowBytes implements [expr.Table].
func (t *Groups) RowBytes(col int) float64 {
	switch c := t.Columns[col]; {
	case c.Key:
		return t.Firsts.RowBytes(c.Index)
	case c.Stacked:
		return t.Members.RowBytes(c.Index) * float64(t.Members.Len()) / float64(max(t.Count, 1))
	default:
		return t.Results.RowBytes(c.Index)
	}
}

// Read implements [expr.Table].
func (t *Groups) Read(ctx context.Context, col int, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	if col < 0 {
		return t.Results.Read(ctx, col, rows, detail, spare)
	}
	switch c := t.Columns[col]; {
	case c.Key:
		return t.Firsts.Read(ctx, c.Index, rows, detail, spare)
	case c.Stacked:
		return t.stack(ctx, c.Index, rows, detail)
	default:
		return t.Results.Read(ctx, c.Index, rows, detail, spare)
	}
}

func (t *Groups) stack(ctx context.Context, col int, groups column.Rows, detail column.Detail) (*column.Vector, error) {
	field := t.Members.Fields[col]
	out := &column.Vector{DType: field.DType, Layout: column.Layout{Rank: field.Rank() + 1}}
	if detail == column.Values {
		out.Elems = column.Empty(column.Type{DType: field.DType})
	} else {
		out.Strs = make([]string, groups.Len())
	}
	for ; out.Len < groups.Len(); out.Len++ {
		group := groups.At(out.Len)
		members := column.Range(t.Offsets[group], t.Offsets[group+1])
		shape, err := t.stackedShape(ctx, col, members, detail)
		if err == nil && detail == column.Values {
			err = t.appendMembers(ctx, col, members, shape, out.Elems)
		}
		if err != nil {
			return nil, fmt.Errorf("tensor %q, group %d: %w", field.Name, group, err)
		}
		out.Push(out.Len, shape)
	}
	return out, nil
}

// stackedShape returns the shape of a group's stack. Only notes, which are for show, can have axes that vary.
func (t *Groups) stackedShape(ctx context.Context, col int, members column.Rows, detail column.Detail) ([]int, error) {
	field := t.Members.Fields[col]
	shape := slices.Clone(field.Shape)
	if !field.Fixed() {
		outlines, err := t.Members.Read(ctx, col, members, column.Shapes, nil)
		if err != nil {
			return nil, err
		}
		var first []int
		for row := range outlines.Len {
			switch own := outlines.Shape(row); {
			case outlines.Nulls.Get(row):
			case first == nil:
				first, shape = own, slices.Clone(own)
			case detail != column.Notes && !slices.Equal(first, own):
				return nil, fmt.Errorf("samples of shapes %s and %s cannot be stacked; reduce them, or add UNGROUP BY SPLIT",
					column.FormatShape(first), column.FormatShape(own))
			default:
				for axis := range own {
					if own[axis] != first[axis] {
						shape[axis] = column.Varies
					}
				}
			}
		}
		for axis := 0; first == nil && axis < len(shape); axis++ {
			shape[axis] = max(shape[axis], 0)
		}
	}
	return append([]int{members.Len()}, shape...), nil
}

// appendMembers adds the elements of a group's samples to flat. A NULL sample becomes NULL elements.
func (t *Groups) appendMembers(ctx context.Context, col int, members column.Rows, shape []int, flat *column.Vector) error {
	volume, size := column.Volume(shape[1:]), flat.DType.Size()
	if float64(members.Len())*float64(volume)*float64(max(size, 1)) > column.MaxSampleBytes {
		return fault.New(fault.ErrLimit, "stacked as %s it is over the limit of 4 GiB a sample; reduce it, or make smaller groups", column.FormatShape(shape))
	}
	flat.Data = slices.Grow(flat.Data, members.Len()*volume*size)
	e := expr.Decoded(expr.NewColumn(col, t.Members.Fields[col]))
	step := max(1, (1<<20)/max(1, volume*size))
	for from := 0; from < members.Len(); from += step {
		if err := ctx.Err(); err != nil {
			return err
		}
		v, err := (&expr.Batch{Context: ctx, Table: t.Members, Rows: members.Slice(from, min(from+step, members.Len()))}).Eval(e)
		if err != nil {
			return err
		}
		if v.Rank == 0 || !v.Nulls.Any() {
			flat.Append(v.Flat(), 0, v.Flat().Len)
			continue
		}
		for row := range v.Len {
			flat.Append(v.Elems, v.Offset(row), v.Offset(row+1))
			for k := 0; v.Nulls.Get(row) && k < volume; k++ {
				flat.AppendNull()
			}
		}
	}
	return nil
}
