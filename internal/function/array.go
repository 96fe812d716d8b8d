package function

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

func bindArray(c *call) (Bound, error) {
	t, err := Unify(c.args)
	if err != nil {
		return Bound{}, err
	}
	shape := varying(t.Rank())
	for i := range c.args {
		for k, length := range c.args[i].Type.Shape {
			if differ(shape[k], length) {
				return Bound{}, &ArgError{Index: i, Message: unevenItems(shape, c.args[i].Type.Shape).Error()}
			}
			shape[k] = max(shape[k], length)
		}
		if err := c.convert(i, t); err != nil {
			return Bound{}, err
		}
	}
	item := t
	t = elementType(item, slices.Concat([]int{len(c.args)}, item.Shape))
	if item.Kind == column.Box && item.Rank() > 0 {
		t.Kind, t.BoxFormat = column.Box, item.BoxFormat
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) { return stack(t, args, n) }}, nil
}

func unevenItems(a, b []int) error {
	return fmt.Errorf("the items of an array must have one shape, not %s and %s", column.FormatShape(a), column.FormatShape(b))
}

// stack gives a NULL item as NULL elements. A row of tensors that are all NULL has no shape, and is itself NULL.
func stack(t column.Type, items []*column.Vector, n int) (*column.Vector, error) {
	shape := []int{len(items)}
	out, err := allocate(t, n, t.Rank() == 1 || steady(items...), func(row int) ([]int, bool, error) {
		shape = shape[:1]
		for _, v := range items {
			switch {
			case isNull(v, row):
			case len(shape) == 1:
				shape = append(shape, shapeAt(v, row)...)
			case !slices.Equal(shape[1:], shapeAt(v, row)):
				return nil, false, unevenItems(shape[1:], shapeAt(v, row))
			}
		}
		return shape, len(shape) < t.Rank(), nil
	})
	if err != nil {
		return nil, err
	}
	var run [1]axis
	for row := range n {
		at, end := span(out, row)
		if at == end {
			continue
		}
		size := (end - at) / len(items)
		for _, v := range items {
			if isNull(v, row) {
				for i := range size {
					out.Elems.Nulls.Set(at + i)
				}
			} else {
				from, _ := span(v, row)
				run[0] = axis{n: size, stride: 1}
				gather(out.Elems, at, v.Flat(), from, run[:])
			}
			at += size
		}
	}
	return out, nil
}
