package function

import "github.com/tensorql/tensorql/internal/column"

func logicOperators() []builtin {
	return []builtin{
		{name: "NOT", min: 1, max: 1, bind: logic(nullsWin, not)},
		{name: "AND", min: 2, max: many, bind: logic(nullsSpread, junction(0))},
		{name: "OR", min: 2, max: many, bind: logic(nullsSpread, junction(1))},
		{name: "IS TRUE", min: 1, max: 1, bind: logic(nullsSpread, is(1))},
		{name: "IS FALSE", min: 1, max: 1, bind: logic(nullsSpread, is(0))},
		{name: "IS NULL", min: 1, max: 1, shapeOnly: true, bind: bindIsNull},
	}
}

func logic(rule nullRule, flat Kernel) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		for i := range c.args {
			if err := c.booleans(i); err != nil {
				return Bound{}, err
			}
		}
		return c.elementwise(column.Bool, rule, flat)
	}
}

func not(args []*column.Vector, n int) (*column.Vector, error) {
	out, x, m := newResult(column.Bool, n, args[0]), args[0].Data, mask(args[0])
	for i := range out.Data {
		out.Data[i] = bit(x[i&m] == 0)
	}
	return out, nil
}

// junction is AND or OR. One term with the decisive value settles a row, even beside a NULL.
func junction(decisive uint8) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		out := newResult(column.Bool, n, args...)
		settled := out.Data
		for _, v := range args {
			x, m := v.Data, mask(v)
			if len(v.Nulls) == 0 {
				for i := range settled {
					settled[i] |= bit(x[i&m] == decisive)
				}
				continue
			}
			for i := range settled {
				settled[i] |= bit(x[i&m] == decisive && !v.Nulls.Get(i&m))
			}
		}
		for i := range out.Nulls.All {
			if settled[i] == 1 {
				out.Nulls.Clear(i)
			}
		}
		for i := range settled {
			settled[i] ^= decisive ^ 1
		}
		return out, nil
	}
}

func is(want uint8) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		out, x, m := column.New(column.Bool, n), args[0], mask(args[0])
		for i := range out.Data {
			out.Data[i] = bit(x.Data[i&m] == want && !x.Nulls.Get(i&m))
		}
		return out, nil
	}
}

func bindIsNull(*call) (Bound, error) {
	return Bound{Type: scalarOf(column.Bool), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		out := column.New(column.Bool, n)
		for i := range args[0].Nulls.All {
			out.Data[i] = 1
		}
		return out, nil
	}}, nil
}

// Condition returns the function that makes one boolean of its argument.
// The error for a tensor of several elements comes from refuse, whether the type shows them or only a row does.
func Condition(refuse func(message string) error) *Def {
	return builtin{name: "CONDITION", min: 1, max: 1, bind: func(c *call) (Bound, error) {
		return bindCondition(c, func(shape []int) error {
			return refuse("a condition must be one boolean, not bool" + column.FormatShape(shape))
		})
	}}.def("")
}

func bindCondition(c *call, several func(shape []int) error) (Bound, error) {
	c.name = "a condition"
	if err := c.booleans(0); err != nil {
		return Bound{}, err
	}
	if t := c.args[0].Type; staticVolume(t.Shape) > 1 {
		return Bound{}, several(t.Shape)
	}
	return Bound{Type: scalarOf(column.Bool), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		x := args[0]
		if x.Rank == 0 {
			return x, nil
		}
		out := newResult(column.Bool, n, x)
		return fill(out, func(row int) error {
			switch from, to := span(x, row); {
			case to-from > 1:
				return several(x.Shape(row))
			case to == from || x.Elems.Nulls.Get(from):
				out.Nulls.Set(row)
			default:
				out.Data[row] = x.Elems.Data[from]
			}
			return nil
		})
	}}, nil
}
