package function

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

func nullFunctions() []builtin {
	return []builtin{{
		name: "COALESCE", aliases: []string{"IFNULL"}, min: 1, max: many, bind: bindCoalesce,
		signature: "COALESCE(a, b, ...)",
		doc:       "The first argument that is not NULL. A scalar after a tensor fills that tensor's NULL elements.",
		example:   "COALESCE(NULL, 2, 3)", result: "2",
	}, {
		name: "NULLIF", min: 2, max: 2, bind: bindNullIf,
		signature: "NULLIF(a, b)",
		doc:       "`a`, or NULL where it equals `b`. A scalar `b` is compared with each element, and a tensor with the whole sample.",
		example:   "NULLIF([1, 0, 2], 0)", result: "[1,null,2]",
	}}
}

func bindCoalesce(c *call) (Bound, error) {
	lead := c.args[0].Type
	fills := lead.Rank() > 0 && len(c.args) > 1 && !slices.ContainsFunc(c.args[1:], func(a Arg) bool { return a.Type.Rank() > 0 })
	args := slices.Clone(c.args)
	if fills {
		args[0].Type.Shape = nil
	}
	t, err := Unify(args)
	if err != nil {
		return Bound{}, err
	}
	for i := range c.args {
		if err := c.convert(i, t); err != nil {
			return Bound{}, err
		}
	}
	if fills {
		t.Shape = lead.Shape
		return Bound{Type: t, Eval: lift(c.name, t.DType, nullsSpread, firstScalar)}, nil
	}
	if t.Rank() == 0 {
		return Bound{Type: t, Eval: firstScalar}, nil
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) { return firstSample(t, args, n) }}, nil
}

func firstScalar(args []*column.Vector, n int) (*column.Vector, error) {
	if !args[0].Nulls.Any() {
		return args[0].Repeat(n), nil
	}
	out := args[0].Repeat(n).Clone()
	size := out.DType.Size()
	for _, v := range args[1:] {
		for i := range out.Nulls.All {
			if isNull(v, i) {
				continue
			}
			if k := i & mask(v); size == 0 {
				out.Strs[i] = v.Strs[k]
			} else {
				copy(out.Data[i*size:], v.Data[k*size:(k+1)*size])
			}
			out.Nulls.Clear(i)
		}
	}
	return out, nil
}

func firstSample(t column.Type, args []*column.Vector, n int) (*column.Vector, error) {
	if !args[0].Nulls.Any() {
		return repeat(args[0], n)
	}
	choose := func(row int) *column.Vector {
		return args[max(0, slices.IndexFunc(args, func(v *column.Vector) bool { return !isNull(v, row) }))]
	}
	out, err := allocate(t, n, false, func(row int) ([]int, bool, error) {
		v := choose(row)
		return shapeAt(v, row), isNull(v, row), nil
	})
	if err != nil {
		return nil, err
	}
	var run [1]axis
	return fill(out, func(row int) error {
		v := choose(row)
		from, to := span(v, row)
		run[0] = axis{n: to - from, stride: 1}
		gather(out.Elems, out.Offset(row), v.Elems, from, run[:])
		return nil
	})
}

func bindNullIf(c *call) (Bound, error) {
	// The comparison is bound on a copy, because the result is made of the first argument as it was given.
	t, compared := c.args[0].Type, slices.Clone(c.args)
	test := &call{name: c.name, given: compared, args: compared}
	if err := test.align(equal); err != nil {
		return Bound{}, err
	}
	wholeSamples := c.args[1].Type.Rank() > 0
	same := Bound{Eval: lift(c.name, column.Bool, nullsSpread, equal.flat)}
	if wholeSamples {
		same.Eval = equalSamples
	}
	same = test.finish(same)
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		x, err := repeat(args[0], n)
		if err != nil {
			return nil, err
		}
		operands := slices.Clone(args)
		for i, arg := range compared {
			if arg.Const != nil {
				operands[i] = arg.Const
			}
		}
		matches, err := same.Eval(operands, n)
		if err != nil {
			return nil, err
		}
		var hits column.Bits
		for i, match := range matches.Flat().Data {
			if match != 0 && !matches.Flat().Nulls.Get(i) {
				hits.Set(i)
			}
		}
		if wholeSamples {
			return without(x, n, hits)
		}
		flat := *x.Flat()
		flat.Nulls = column.Union(flat.Nulls, hits)
		return withElements(x, &flat), nil
	}}, nil
}
