package table

import (
	"context"
	"sort"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/view"
)

// Split has a row for each step along the leading axis of a view's tensors. It repeats the scalars.
type Split struct {
	input   *view.View
	offsets []int64 // the first row here of each row of the input, and then the total
	costs
}

// NewSplit splits row i of input into rows offsets[i]..offsets[i+1].
func NewSplit(input *view.View, offsets []int64) *Split {
	return &Split{input, offsets, costsOf(input)}
}

// StackOf returns the groups that a column of v stacks, and its place in their members, if it is no more than that.
// Splitting such a column needs no stack, so it works for samples of different shapes too.
func StackOf(v *view.View, col int) (*Groups, int) {
	groups, grouped := v.Source.(*Groups)
	if c, plain := v.Exprs[col].(*expr.Column); grouped && plain && c.Index >= 0 && groups.Columns[c.Index].Stacked {
		return groups, groups.Columns[c.Index].Index
	}
	return nil, 0
}

// Origin implements [Traceable].
func (t *Split) Origin(col int) (*view.View, int) {
	if groups, member := StackOf(t.input, col); groups != nil && !groups.Members.Fields[member].Encoded {
		return groups.Members, member
	}
	if t.input.Fields[col].Rank() == 0 {
		return t.input, col
	}
	return nil, 0
}

// Len implements [expr.Table].
func (t *Split) Len() int64 { return t.offsets[len(t.offsets)-1] }

// locate returns the input's row for each of some rows, and how far along its leading axis each lies.
func (t *Split) locate(rows column.Rows) (parents, steps []int64) {
	parents, steps = make([]int64, rows.Len()), make([]int64, rows.Len())
	for i := range parents {
		row := rows.At(i)
		parents[i] = int64(sort.Search(len(t.offsets), func(k int) bool { return t.offsets[k] > row }) - 1)
		steps[i] = row - t.offsets[parents[i]]
	}
	return parents, steps
}

// members turns what locate returned into rows of the members of the input's groups, in the memory of steps.
func (t *Split) members(groups *Groups, parents, steps []int64) (column.Rows, error) {
	owners, err := t.input.Rows.Map(column.List(parents))
	for i := 0; err == nil && i < len(steps); i++ {
		steps[i] += groups.Offsets[owners.At(i)]
	}
	return column.List(steps), err
}

// Read implements [expr.Table].
func (t *Split) Read(ctx context.Context, col int, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	parents, steps := t.locate(rows)
	for c := range t.input.Fields {
		// Any stacked column leads back to the rows that were grouped, and so to their positions.
		if groups, member := StackOf(t.input, c); groups != nil && (c == col || col < 0) {
			if col < 0 {
				member = col
			}
			return t.readMembers(ctx, groups, member, parents, steps, detail)
		}
	}
	if col < 0 || t.input.Fields[col].Rank() == 0 {
		return t.input.Read(ctx, col, column.List(parents), detail, spare)
	}
	v, err := t.readSteps(ctx, col, parents, steps)
	if err == nil && detail != column.Values && v.Rank > 0 {
		v = v.Outline()
	}
	return v, err
}

func (t *Split) readMembers(ctx context.Context, groups *Groups, col int, parents, steps []int64, detail column.Detail) (*column.Vector, error) {
	members, err := t.members(groups, parents, steps)
	if err != nil {
		return nil, err
	}
	if col < 0 {
		return groups.Members.Read(ctx, col, members, detail, nil)
	}
	e := expr.Decoded(expr.NewColumn(col, groups.Members.Fields[col]))
	return (&expr.Batch{Context: ctx, Table: groups.Members, Rows: members}).Read(e, detail)
}

func (t *Split) readSteps(ctx context.Context, col int, parents, steps []int64) (*column.Vector, error) {
	e := expr.Decoded(expr.NewColumn(col, t.input.Fields[col]))
	out := column.Empty(column.Type{DType: e.Type().DType, Shape: e.Type().Shape[1:]})
	var parent *column.Vector
	for i, step := range steps {
		if i == 0 || parents[i] != parents[i-1] {
			var err error
			if parent, err = (&expr.Batch{Context: ctx, Table: t.input, Rows: column.Range(parents[i], parents[i]+1)}).Eval(e); err != nil {
				return nil, err
			}
		}
		if parent.Nulls.Any() {
			out.AppendNull()
			continue
		}
		slices, shape := parent.Elems, parent.Shape(0)
		if len(shape) > 1 {
			slices = column.Tensors(shape[0], column.Uniform(shape[1:]...), parent.Elems)
		}
		out.Append(slices, int(step), int(step)+1)
	}
	return out, nil
}
