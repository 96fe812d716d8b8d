package planner

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
)

func isQuantifier(c *lang.Call) bool {
	plain := len(c.Args) == 1 && c.Args[0].Name == "" && c.Args[0].If == nil && !c.Distinct && c.Filter == nil
	return plain && (c.Name == "ANY" || c.Name == "ALL")
}

// quantified binds SQL's "x = ANY(list)" and "x > ALL(list)", which compare x with each element.
// Only a boolean x is compared with the truth of the list, as the functions ANY and ALL would have it.
func (b *binder) quantified(e *lang.Binary, c *lang.Call) (expr.Expr, error) {
	x, err := b.bind(e.X)
	if err != nil {
		return nil, err
	}
	truth, other := x.Type().DType == column.Bool, c.Args[0].Value
	if truth {
		other = c
	}
	y, err := b.bind(other)
	if err != nil {
		return nil, err
	}
	each, err := b.compare(e.Op, operand{value: x, syntax: e.X}, operand{value: y, syntax: other})
	if err != nil || truth {
		return each.value, err
	}
	return b.operator(c.Name, e, each)
}
