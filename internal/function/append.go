package function

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// bindAppend is || on tensors, which joins them along the first axis as it does DuckDB's lists.
func bindAppend(c *call) (Bound, error) {
	a, b := c.args[0].Type, c.args[1].Type
	switch {
	case isBareNull(a):
		return alwaysNull(elementType(b, b.Shape)), nil
	case isBareNull(b):
		return alwaysNull(elementType(a, a.Shape)), nil
	case a.Rank() != b.Rank():
		return Bound{}, &ArgError{
			int(bit(b.Rank() < a.Rank())), fmt.Sprintf("|| appends tensors with the same number of axes, not %s and %s", a, b),
			"to add one item, put it in brackets: list || [item]",
		}
	case !mayEqual(a.Shape[1:], b.Shape[1:]):
		return Bound{}, &ArgError{Index: 1, Message: cannotAppend(a.Shape, b.Shape).Error()}
	}
	NamesAsClasses(c.args)
	common, err := Unify(c.args)
	if err != nil {
		return Bound{}, err
	}
	for i := range c.args {
		if err := c.convert(i, common); err != nil {
			return Bound{}, err
		}
	}
	t := elementType(common, common.Shape)
	if t.Shape[0] = column.Varies; a.Shape[0] != column.Varies && b.Shape[0] != column.Varies {
		t.Shape[0] = a.Shape[0] + b.Shape[0]
	}
	if common.Kind == column.Box && t.Rank() > 1 {
		t.Kind, t.BoxFormat = column.Box, common.BoxFormat
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) { return appendSamples(t, args, n) }}, nil
}

func cannotAppend(a, b []int) error {
	return fmt.Errorf("|| cannot append shapes %s and %s, which differ after the first axis", column.FormatShape(a), column.FormatShape(b))
}

func appendSamples(t column.Type, args []*column.Vector, n int) (*column.Vector, error) {
	var shape []int
	out, err := allocate(t, n, steady(args...), func(row int) ([]int, bool, error) {
		if isNull(args[0], row) || isNull(args[1], row) {
			return nil, true, nil
		}
		a, b := shapeAt(args[0], row), shapeAt(args[1], row)
		switch {
		case a[0] == 0: // an empty list has no items whose shape could differ
			return b, false, nil
		case b[0] > 0 && !slices.Equal(a[1:], b[1:]):
			return nil, false, cannotAppend(a, b)
		}
		shape = append(shape[:0], a...)
		shape[0] += b[0]
		return shape, false, nil
	})
	if err != nil {
		return nil, err
	}
	var run [1]axis
	return fill(out, func(row int) error {
		at := out.Offset(row)
		for _, v := range args {
			from, to := span(v, row)
			run[0] = axis{n: to - from, stride: 1}
			gather(out.Elems, at, v.Elems, from, run[:])
			at += to - from
		}
		return nil
	})
}
