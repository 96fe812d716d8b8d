package function

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// bindIf chooses element by element. Where IF chooses whole samples, the planner makes a CASE of it.
func bindIf(c *call) (Bound, error) {
	NamesAsClasses(c.args[1:])
	elements := []Arg{{}, c.args[1], c.args[2]} // the blank keeps an error's index right
	elements[1].Type.Shape, elements[2].Type.Shape = nil, nil
	t, err := Unify(elements)
	if err != nil {
		return Bound{}, err
	}
	if err := c.booleans(0); err != nil {
		return Bound{}, err
	}
	for i := 1; i < len(c.args); i++ {
		if err := c.convert(i, t); err != nil {
			return Bound{}, err
		}
	}
	b, err := c.elementwise(t.DType, nullsSpread, choose)
	if err != nil {
		return Bound{}, err
	}
	if b.Type.Kind != column.Box {
		b.Type = elementType(t, b.Type.Shape)
	}
	// Any argument may be NULL, and then a length that it fixes does not bind the others.
	for _, arg := range c.args {
		for k, length := range arg.Type.Shape {
			if length == column.Varies {
				b.Type.Shape[b.Type.Rank()-arg.Type.Rank()+k] = column.Varies
			}
		}
	}
	b.Eval = spreadingNullTensors(b.Type.Shape, b.Eval)
	return b, nil
}

func choose(args []*column.Vector, n int) (*column.Vector, error) {
	condition, out := args[0], column.New(args[1].DType, n)
	size := out.DType.Size()
	for i := range n {
		v := args[2]
		if condition.Data[i&mask(condition)] != 0 && !isNull(condition, i) {
			v = args[1]
		}
		switch k := i & mask(v); {
		case v.Nulls.Get(k):
			out.Nulls.Set(i)
		case size == 0:
			out.Strs[i] = v.Strs[k]
		default:
			copy(out.Data[i*size:], v.Data[k*size:(k+1)*size])
		}
	}
	return out, nil
}

// spreadingNullTensors gives eval a NULL tensor as one NULL element, so that an UPDATE whose condition is NULL
// keeps the sample. A row is NULL only if the other arguments do not make up the result's shape.
func spreadingNullTensors(shape []int, eval Kernel) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		if !slices.ContainsFunc(args, isHoledTensor) {
			return eval(args, n)
		}
		out, err := eval(mapped(args, nullsAsElements), n)
		if err != nil {
			return nil, err
		}
		var shapeless column.Bits
		for row := range n {
			shaped := slices.ContainsFunc(args, func(v *column.Vector) bool { return v.Rank == len(shape) && !isNull(v, row) })
			if !shaped || !mayEqual(shape, shapeAt(out, row)) {
				shapeless.Set(row)
			}
		}
		return without(out, n, shapeless)
	}
}

func isHoledTensor(v *column.Vector) bool { return v.Rank > 0 && v.Nulls.Any() }

func nullsAsElements(v *column.Vector) *column.Vector {
	if !isHoledTensor(v) {
		return v
	}
	single := column.Uniform(slices.Repeat([]int{1}, v.Rank)...)
	hole, out := column.Tensors(1, single, column.AllNull(scalarOf(v.DType), 1)), v.Like()
	for row := range v.Len {
		if v.Nulls.Get(row) {
			out.Append(hole, 0, 1)
		} else {
			out.Append(v, row, row+1)
		}
	}
	return out
}
