package function

import (
	"bytes"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

func truthFunctions() []builtin {
	const unequalSizes = " Unlike the operator it takes numbers and does not broadcast: samples of unequal sizes give one false."
	return []builtin{{
		name: "ANY", min: 1, max: 2, axis: true, bind: quantifier(1, 0),
		signature: "ANY(x [, axis=n])",
		doc:       "Whether some element is true or not zero; false for an empty tensor. As with OR, it is NULL if only a NULL element could have made it true.",
		example:   "ANY([1, 5, 9] > 8)", result: "true",
	}, {
		name: "ALL", min: 1, max: 2, axis: true, bind: quantifier(0, 1),
		signature: "ALL(x [, axis=n])",
		doc:       "Whether every element is true or not zero; true for an empty tensor. As with AND, it is NULL if only a NULL element could have made it false.",
		example:   "ALL([1, 5, 9] > 1)", result: "false",
	}, {
		name: "ALL_STRICT", min: 1, max: 1, axis: true, bind: quantifier(0, 0),
		signature: "ALL_STRICT(x [, axis=n])",
		doc:       "ALL, but false for an empty tensor.",
		example:   "ALL_STRICT([1, 2][2:] > 0)", result: "false",
	}, {
		name: "IF", min: 3, max: 3, bind: bindIf,
		signature: "IF(condition, a, b)",
		doc: "`a` where the condition is true, and `b` where it is false or NULL: element by element, as NumPy's `where`. " +
			"A label beside the name of one of its classes stays a label.",
		example: "IF([1, 5, 9] > 4, 0, [1, 5, 9])", result: "[1,0,0]",
	}, {
		name: "LOGICAL_AND", min: 2, max: 2, bind: logical(0),
		signature: "LOGICAL_AND(a, b)",
		doc:       "AND of the elements, in order." + unequalSizes,
		example:   "LOGICAL_AND([1, 1, 0], [1, 0, 0])", result: "[true,false,false]",
	}, {
		name: "LOGICAL_OR", min: 2, max: 2, bind: logical(1),
		signature: "LOGICAL_OR(a, b)",
		doc:       "OR of the elements, in order." + unequalSizes,
		example:   "LOGICAL_OR([1, 1, 0], [1, 0, 0])", result: "[true,true,false]",
	}, {
		name: "LOGICAL_NOT", min: 1, max: 1, bind: bindLogicalNot,
		signature: "LOGICAL_NOT(x)",
		doc:       "Whether each element is false or zero.",
		example:   "LOGICAL_NOT([0, 2])", result: "[true,false]",
	}, {
		name: "NONZERO", min: 1, max: 1, bind: bindNonzero,
		signature: "NONZERO(x)",
		doc: "The positions of the elements that are true or not zero. " +
			"For a vector they form a list; for more axes, one list for each axis, as in NumPy.",
		example: "NONZERO([0, 7, 0, 3])", result: "[1,3]",
	}, {
		name: "COUNT_NONZERO", min: 1, max: 1, axis: true, bind: bindCountNonzero,
		signature: "COUNT_NONZERO(x [, axis=n])",
		doc:       "How many elements are true or not zero.",
		example:   "COUNT_NONZERO([0, 7, 0, 3])", result: "2",
	}, {
		name: "ARGMAX", min: 1, max: 1, axis: true, bind: extremePosition(true),
		signature: "ARGMAX(x [, axis=n])",
		doc:       "The position of the first greatest element, or of the first NaN, in the flattened sample or along `axis`. NULL for an empty tensor.",
		example:   "ARGMAX([0.1, 0.7, 0.2])", result: "1",
	}, {
		name: "ARGMIN", min: 1, max: 1, axis: true, bind: extremePosition(false),
		signature: "ARGMIN(x [, axis=n])",
		doc:       "The position of the first least element, or of the first NaN, in the flattened sample or along `axis`. NULL for an empty tensor.",
		example:   "ARGMIN([0.1, 0.7, 0.2])", result: "0",
	}}
}

func quantifier(decisive, ifEmpty uint8) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		if len(c.args) > 2 { // Deep Lake gives ANY and ALL their axis without its name
			return Bound{}, &ArgError{Index: 2, Message: c.name + " is given its axis twice"}
		}
		if err := c.truths(0); err != nil {
			return Bound{}, err
		}
		return c.reduce(scalarOf(column.Bool), infallible(func(r runs) *column.Vector { return quantify(r, decisive, ifEmpty) }))
	}
}

// quantify is OR or AND over each run: one element with the decisive value settles it.
func quantify(r runs, decisive, ifEmpty uint8) *column.Vector {
	out, known := column.New(column.Bool, r.n), r.withoutNulls()
	for i := range out.Data {
		from, to := r.at(i)
		start, end := known.at(i)
		switch {
		case from == to:
			out.Data[i] = ifEmpty
		case bytes.IndexByte(known.flat.Data[start:end], decisive) >= 0:
			out.Data[i] = decisive
		case end-start < to-from:
			out.Nulls.Set(i)
		default:
			out.Data[i] = decisive ^ 1
		}
	}
	return out
}

// anyTrue is ANY with NULL elements skipped.
func anyTrue(r runs) *column.Vector { return quantify(r.withoutNulls(), 1, 0) }

func bindLogicalNot(c *call) (Bound, error) {
	if err := c.truths(0); err != nil {
		return Bound{}, err
	}
	return c.elementwise(column.Bool, nullsWin, not)
}

func logical(decisive uint8) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		for i := range c.args {
			if err := c.truths(i); err != nil {
				return Bound{}, err
			}
		}
		lead := int(bit(c.args[1].Type.Rank() > c.args[0].Type.Rank())) // the result has this one's shape
		a, b := c.args[lead].Type, c.args[1-lead].Type
		t, join := column.Type{DType: column.Bool, Shape: a.Shape}, junction(decisive)
		if t.Rank() == 0 {
			return Bound{Type: t, Eval: join}, nil
		}
		if !a.Fixed() || staticVolume(a.Shape) != staticVolume(b.Shape) {
			t.Shape = varying(t.Rank())
		}
		return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
			return joinEqualSizes(t, args[lead], args[1-lead], n, join)
		}}, nil
	}
}

func joinEqualSizes(t column.Type, a, b *column.Vector, n int, join Kernel) (*column.Vector, error) {
	single := slices.Repeat([]int{1}, t.Rank())
	even := func(row int) bool { return column.Volume(shapeAt(a, row)) == column.Volume(shapeAt(b, row)) }
	out, err := allocate(t, n, steady(a, b), func(row int) ([]int, bool, error) {
		if null := isNull(a, row) || isNull(b, row); null || !even(row) {
			return single, null, nil
		}
		return shapeAt(a, row), false, nil
	})
	if err != nil || out.Elems.Len == 0 {
		return out, err
	}
	// Rows of unequal sizes stay false on both sides.
	sides := []*column.Vector{out.Elems, column.New(column.Bool, out.Elems.Len)}
	var run [1]axis
	for row := range n {
		if out.Nulls.Get(row) || !even(row) {
			continue
		}
		for k, v := range [...]*column.Vector{a, b} {
			from, to := span(v, row)
			run[0] = axis{n: to - from, stride: 1}
			gather(sides[k], out.Offset(row), v.Flat(), from, run[:])
		}
	}
	out.Elems, err = join(sides, out.Elems.Len)
	return out, err
}

func bindCountNonzero(c *call) (Bound, error) {
	if err := c.truths(0); err != nil {
		return Bound{}, err
	}
	return c.reduce(scalarOf(column.Int64), infallible(func(r runs) *column.Vector { return sumNarrow(r.withoutNulls()) }))
}

func bindNonzero(c *call) (Bound, error) {
	if err := c.truths(0); err != nil {
		return Bound{}, err
	}
	t := column.Type{DType: column.Int64, Shape: varying(1)}
	if rank := c.args[0].Type.Rank(); rank > 1 {
		t.Shape = []int{rank, column.Varies}
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		x, shape := args[0], slices.Clone(t.Shape)
		counts := column.As[int64](sumNarrow(runsOf(x).withoutNulls()).Data)
		out, err := allocate(t, n, false, func(row int) ([]int, bool, error) {
			shape[len(shape)-1] = int(counts[row])
			return shape, x.Nulls.Get(row), nil
		})
		if err != nil {
			return nil, err
		}
		var found []int
		return fill(out, func(row int) error {
			found = appendTrue(found[:0], x, row, 1)
			lists := column.As[int64](out.Elems.Data)[out.Offset(row):]
			for i, position := range found {
				for k, length := range slices.Backward(x.Shape(row)) {
					lists[k*len(found)+i] = int64(position % length)
					position /= length
				}
			}
			return nil
		})
	}}, nil
}

func extremePosition(greatest bool) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		// Of a scalar it would always be 0, where someone who writes it wants an aggregate.
		if t := c.args[0].Type; t.Rank() == 0 && !isBareNull(t) {
			return Bound{}, c.needs(0, "a tensor", "ORDER BY x LIMIT 1 finds the row with the least x")
		}
		if err := c.ordered(); err != nil {
			return Bound{}, err
		}
		return c.reduce(scalarOf(column.Int64), infallible(func(r runs) *column.Vector {
			out, known := column.New(column.Int64, r.n), r.withoutNulls()
			for i, place := range extremes(known, greatest) {
				if place < 0 {
					out.Nulls.Set(i)
					continue
				}
				from, _ := r.at(i)
				start, _ := known.at(i)
				position := place - start
				for k := 0; known.flat != r.flat && k <= position; k++ {
					position += int(bit(r.flat.Nulls.Get(from + k)))
				}
				column.As[int64](out.Data)[i] = int64(position)
			}
			return out
		}))
	}
}
