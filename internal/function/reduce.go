package function

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// runs cuts scalars into n consecutive runs, each of which a reduction turns into one value.
type runs struct {
	flat    *column.Vector
	n       int
	width   int   // of every run, if there are no offsets
	offsets []int // n+1 of them
}

// fold reduces each run to a scalar. A failure is a [RowError] that names the run.
type fold func(runs) (*column.Vector, error)

func infallible(f func(runs) *column.Vector) fold {
	return func(r runs) (*column.Vector, error) { return f(r), nil }
}

// runsOf has a run for each row.
func runsOf(v *column.Vector) runs { return runs{v.Flat(), v.Len, v.Offset(1), v.Offsets} }

func (r runs) at(i int) (from, to int) {
	if r.offsets == nil {
		return i * r.width, (i + 1) * r.width
	}
	return r.offsets[i], r.offsets[i+1]
}

func (r runs) withoutNulls() runs {
	if !r.flat.Nulls.Any() {
		return r
	}
	out := runs{flat: r.flat.Like(), n: r.n, offsets: make([]int, r.n+1)}
	for i := range r.n {
		from, to := r.at(i)
		for from < to {
			end := from
			for end < to && !r.flat.Nulls.Get(end) {
				end++
			}
			out.flat.Append(r.flat, from, end)
			from = end + 1
		}
		out.offsets[i+1] = out.flat.Len
	}
	return out
}

// reduce binds a fold that gives values of type t: over each whole sample, or along the axes that axis= names.
func (c *call) reduce(t column.Type, f fold) (Bound, error) {
	x := c.args[0].Type
	var axes []int
	if len(c.args) > 1 && !isBareNull(c.args[1].Type) && !isBareNull(x) {
		var err error
		if axes, err = c.axes(1); err != nil {
			return Bound{}, err
		}
	}
	if axes == nil || len(axes) == x.Rank() {
		return Bound{Type: t, fusion: fusion{reducesAll: true}, Eval: func(args []*column.Vector, _ int) (*column.Vector, error) {
			return foldRows(args[0], f)
		}}, nil
	}
	var order []int
	for k, length := range x.Shape {
		if !slices.Contains(axes, k) {
			order, t.Shape = append(order, k), append(t.Shape, length)
		}
	}
	if !slices.Contains(axes, x.Rank()-1) {
		t = KeepBoxes(c.name, x, t)
	}
	slices.Sort(axes)
	order = append(order, axes...)
	return Bound{Type: t, Eval: func(args []*column.Vector, _ int) (*column.Vector, error) {
		x, err := permute(args[0], order)
		if err != nil {
			return nil, err
		}
		return foldTrailing(t, x, f)
	}}, nil
}

// axes reads argument i as one or more different axes of the first argument.
func (c *call) axes(i int) ([]int, error) {
	arg, x := c.args[i], c.args[0].Type
	if arg.Const == nil || !arg.Type.DType.IsInteger() || arg.Type.Rank() > 1 || holedRows(1, arg.Const).Any() {
		return nil, c.needs(i, "a constant integer, or a list of them, for the axes", "")
	}
	axes := []int{}
	for given, k := arg.Const.Flat(), 0; k < given.Len; k++ {
		at := axis{n: x.Rank(), stride: 1}.pick(positionAt(given, k))
		switch {
		case at == missing:
			return nil, &ArgError{Index: i, Message: fmt.Sprintf("%s has no axis %s", x, wholeAt(given, k))}
		case slices.Contains(axes, at):
			return nil, &ArgError{Index: i, Message: fmt.Sprintf("axis %d is named twice", at)}
		}
		axes = append(axes, at)
	}
	return axes, nil
}

func foldRows(x *column.Vector, f fold) (*column.Vector, error) {
	out, err := f(runsOf(x))
	if err != nil {
		return nil, err
	}
	out.Nulls = column.Union(out.Nulls, x.Nulls)
	return out, nil
}

// foldTrailing reduces the axes of x that come after those of t.
func foldTrailing(t column.Type, x *column.Vector, f fold) (*column.Vector, error) {
	if t.Rank() == 0 {
		return foldRows(x, f)
	}
	rows, err := layOut(t, x.Len, steady(x), func(row int) ([]int, bool, error) {
		return x.Shape(row)[:t.Rank()], x.Nulls.Get(row), nil
	})
	if err != nil {
		return nil, err
	}
	r := runs{flat: x.Elems, n: rows.Offset(x.Len), width: column.Volume(x.Shape(0)[t.Rank():])}
	if err := checkBatch(r.n, 8); err != nil {
		return nil, err
	}
	if x.Ragged() {
		r.offsets = make([]int, 1, r.n+1)
		for row := range x.Len {
			size := column.Volume(x.Shape(row)[t.Rank():])
			for range column.Volume(rows.Shape(row)) {
				r.offsets = append(r.offsets, r.offsets[len(r.offsets)-1]+size)
			}
		}
	}
	elems, err := f(r)
	if err != nil {
		return nil, blameRow(err, rows)
	}
	return withElements(rows, elems), nil
}
