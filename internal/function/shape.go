package function

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

func shapeFunctions() []builtin {
	return []builtin{{
		name: "SHAPE", min: 1, max: 1, shapeOnly: true, bind: bindShape,
		signature: "SHAPE(x)",
		doc:       "The length of each axis. It reads no elements, and decodes no image.",
		example:   "SHAPE([[1, 2, 3], [4, 5, 6]])", result: "[2,3]",
	}, {
		name: "NDIM", min: 1, max: 1, shapeOnly: true, bind: measure(func(shape []int) int { return len(shape) }),
		signature: "NDIM(x)",
		doc:       "The number of axes; 0 for a scalar.",
		example:   "NDIM([[1, 2, 3], [4, 5, 6]])", result: "2",
	}, {
		name: "SIZE", min: 1, max: 1, shapeOnly: true, bind: measure(column.Volume),
		signature: "SIZE(x)",
		doc:       "The number of elements; 1 for a scalar.",
		example:   "SIZE([[1, 2, 3], [4, 5, 6]])", result: "6",
	}, {
		name: "RESHAPE", min: 2, max: many, bind: bindReshape,
		signature: "RESHAPE(x, shape)",
		doc:       "The same elements in another shape, given as a list or as separate integers. One length may be -1, to be worked out.",
		example:   "RESHAPE([1, 2, 3, 4], [2, -1])", result: "[[1,2],[3,4]]",
	}, {
		name: "TRANSPOSE", min: 1, max: 2, bind: bindTranspose,
		signature: "TRANSPOSE(x [, axes])",
		doc:       "The sample with its axes reversed, or in the order of a constant list such as `[2, 0, 1]`.",
		example:   "TRANSPOSE([[1, 2], [3, 4]])", result: "[[1,3],[2,4]]",
	}, {
		name: "FLATTEN", min: 1, max: 1, bind: bindFlatten,
		signature: "FLATTEN(x)",
		doc:       "All elements along one axis, in row-major order.",
		example:   "FLATTEN([[1, 2], [3, 4]])", result: "[1,2,3,4]",
	}}
}

func bindShape(c *call) (Bound, error) {
	t := column.Type{DType: column.Int64, Shape: []int{c.args[0].Type.Rank()}}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		x := args[0]
		out, err := allocate(t, n, !x.Nulls.Any(), func(row int) ([]int, bool, error) { return t.Shape, x.Nulls.Get(row), nil })
		if err != nil {
			return nil, err
		}
		lengths := column.As[int64](out.Elems.Data)[:0]
		return fill(out, func(row int) error {
			for _, length := range x.Shape(row) {
				lengths = append(lengths, int64(length))
			}
			return nil
		})
	}}, nil
}

func measure(of func(shape []int) int) func(*call) (Bound, error) {
	return func(*call) (Bound, error) {
		return Bound{Type: scalarOf(column.Int64), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
			out := newResult(column.Int64, n, args[0])
			results := column.As[int64](out.Data)
			for row := range results {
				results[row] = int64(of(args[0].Shape(row)))
			}
			return out, nil
		}}, nil
	}
}

func bindFlatten(c *call) (Bound, error) {
	x := c.args[0].Type
	t := elementType(x, []int{staticVolume(x.Shape)})
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		return reshape(t, args[0], column.Of(column.Int64, []int64{-1}), n)
	}}, nil
}

func bindReshape(c *call) (Bound, error) {
	x, list := c.args[0].Type, c.args[1].Type
	for i := 1; i < len(c.args); i++ {
		if err := c.integers(i); err != nil {
			return Bound{}, err
		}
		if rank := c.args[i].Type.Rank(); rank > 1 || rank == 1 && (len(c.args) > 2 || !list.Fixed()) {
			return Bound{}, c.needs(i, "separate lengths, or one list with the same number of them in every row", "")
		}
		if err := c.convert(i, scalarOf(column.Int64)); err != nil {
			return Bound{}, err
		}
	}
	lengths := first
	if list.Rank() == 0 {
		list = column.Type{DType: column.Int64, Shape: []int{len(c.args) - 1}}
		lengths = func(args []*column.Vector, n int) (*column.Vector, error) {
			if allConstant(args) {
				n = 1
			}
			return stack(list, args, n)
		}
	}
	if err := checkRank(list.Shape[0]); err != nil {
		return Bound{}, err
	}
	t := elementType(x, varying(list.Shape[0]))
	if constants := mapped(c.args[1:], func(a Arg) *column.Vector { return a.Const }); !slices.Contains(constants, nil) {
		wanted, err := lengths(constants, 1)
		if err == nil && !holedRows(1, wanted).Any() {
			t.Shape, err = resolveShape(nil, column.As[int64](wanted.Elems.Data), x.Shape)
		}
		if err != nil {
			return Bound{}, &ArgError{Index: 1, Message: err.Error()}
		}
	}
	if x.Kind == column.Box && t.Rank() > 0 && t.Shape[t.Rank()-1] == 4 {
		t.Kind, t.BoxFormat = x.Kind, x.BoxFormat
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		wanted, err := lengths(args[1:], n)
		if err != nil {
			return nil, err
		}
		return reshape(t, args[0], wanted, n)
	}}, nil
}

// resolveShape appends wanted to dst with its -1 worked out, if the lengths in old are known well enough for that.
func resolveShape(dst []int, wanted []int64, old []int) ([]int, error) {
	free, product, size := -1, wholeOf(1), staticVolume(old)
	for k, length := range wanted {
		dst = append(dst, int(length))
		var ok bool
		if length == -1 && free < 0 {
			free = k
		} else if length < 0 {
			return nil, errors.New("the lengths of a shape cannot be negative, except for one -1")
		} else if product, ok = product.times(wholeOf(max(length, 1))); !ok || product.magnitude > column.MaxSampleBytes {
			return nil, checkSample(column.Uint8, mapped(wanted, func(n int64) int { return int(max(n, 1)) }))
		}
	}
	rest := int(product.magnitude) * int(bit(!slices.Contains(wanted, 0)))
	switch {
	case size == column.Varies || free < 0 && rest == size:
		return dst, nil
	case free >= 0 && rest > 0 && size%rest == 0:
		dst[free] = size / rest
		return dst, nil
	}
	return nil, fmt.Errorf("cannot reshape %s to %v", column.FormatShape(old), wanted)
}

// reshape shares the elements of x, unless it must leave some rows out.
func reshape(t column.Type, x, wanted *column.Vector, n int) (*column.Vector, error) {
	holes := holedRows(n, wanted)
	if x.Rank == 0 {
		holes = column.Union(holes, nullsOf(n, x))
	}
	var shape []int
	rows, err := layOut(t, n, steady(x) && wanted.Len == 1, func(row int) (_ []int, null bool, err error) {
		if null = holes.Get(row) || isNull(x, row); !null {
			from, to := span(wanted, row)
			shape, err = resolveShape(shape[:0], column.As[int64](wanted.Flat().Data)[from:to], shapeAt(x, row))
		}
		return shape, null, err
	})
	if err != nil {
		return nil, err
	}
	if x, err = without(x, n, holes); err != nil {
		return nil, err
	}
	if x, err = repeat(x, n); err != nil {
		return nil, err
	}
	flat := x.Flat()
	switch {
	case x.Rank == 0 && t.Rank() > 0:
		flat = runsOf(x).withoutNulls().flat
	case x.Rank > 0 && t.Rank() == 0:
		places := make([]int, n)
		for row := range places {
			if places[row] = x.Offset(row); x.Nulls.Get(row) {
				places[row] = -1
			}
		}
		flat = flat.Take(places)
	}
	return withElements(rows, flat), nil
}

func bindTranspose(c *call) (Bound, error) {
	x := c.args[0].Type
	order := make([]int, x.Rank())
	for k := range order {
		order[k] = x.Rank() - 1 - k
	}
	if len(c.args) > 1 && !c.hasBareNull() {
		var err error
		if order, err = c.axes(1); err != nil {
			return Bound{}, err
		}
		if len(order) != x.Rank() {
			return Bound{}, &ArgError{Index: 1, Message: fmt.Sprintf("%s has %d axes, and the list names %d", x, x.Rank(), len(order))}
		}
	}
	t := elementType(x, mapped(order, func(k int) int { return x.Shape[k] }))
	return Bound{Type: t, Eval: func(args []*column.Vector, _ int) (*column.Vector, error) { return permute(args[0], order) }}, nil
}
