package rule

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/plan"
)

// pushIntoJoins moves each term of a filter on a join to the one side that it uses, or else into an inner join's condition.
func pushIntoJoins(n plan.Node) plan.Node {
	filter, ok := n.(*plan.Filter)
	if !ok {
		return n
	}
	join, ok := filter.Input.(*plan.Join)
	if !ok {
		return n
	}
	width := len(join.Left.Fields())
	var left, right, rest plan.And
	for _, term := range plan.Terms(filter.Where) {
		var exprs []expr.Expr
		for _, c := range plan.Checks(term) {
			exprs = append(exprs, c.Expr)
		}
		switch usesLeft, usesRight := sides(width, exprs...); {
		case !usesRight && !join.KeepRight:
			left = append(left, term)
		case !usesLeft && !join.KeepLeft:
			for _, c := range plan.Checks(term) {
				c.Expr = expr.Shift(c.Expr, -width)
			}
			right = append(right, term)
		case !join.KeepLeft && !join.KeepRight:
			join.On = append(join.On, term)
		default:
			rest = append(rest, term)
		}
	}
	join.Left, join.Right = filtered(join.Left, left), filtered(join.Right, right)
	return filtered(join, rest)
}

func filtered(input plan.Node, terms plan.And) plan.Node {
	if terms == nil {
		return input
	}
	return plan.NewFilter(input, terms)
}

// sides says which sides of a join some expressions use, given the number of columns on the left.
func sides(width int, exprs ...expr.Expr) (left, right bool) {
	for _, c := range expr.Columns(false, exprs...) {
		left, right = left || c.Index < width, right || c.Index >= width
	}
	return left, right
}

// hashJoins turns equalities between the sides of a join into keys, so that it need not try every pair.
func hashJoins(n plan.Node) plan.Node {
	join, ok := n.(*plan.Join)
	if !ok {
		return n
	}
	width := len(join.Left.Fields())
	join.On = slices.DeleteFunc(join.On, func(term plan.Predicate) bool {
		check, ok := term.(*plan.Check)
		if !ok || check.Negate {
			return false
		}
		call, ok := callOf(check.Expr, "=")
		if !ok {
			return false
		}
		a, b := call.Args[0], call.Args[1]
		if usesLeft, _ := sides(width, a); !usesLeft {
			a, b = b, a
		}
		aLeft, aRight := sides(width, a)
		bLeft, bRight := sides(width, b)
		t, exact, ok := keyType(a.Type(), b.Type())
		if !ok || !aLeft || aRight || bLeft || !bRight {
			return false
		}
		join.LeftKeys = append(join.LeftKeys, expr.Convert(a, t))
		join.RightKeys = append(join.RightKeys, expr.Convert(expr.Shift(b, -width), t))
		join.Hashed = append(join.Hashed, check)
		return exact
	})
	return n
}

// keyType returns a type in which equal values of a and b are equal, and whether only those are.
func keyType(a, b column.Type) (t column.Type, exact, ok bool) {
	if a.Rank() > 0 || b.Rank() > 0 || a.DType == column.JSON || b.DType == column.JSON {
		return t, false, false
	}
	if function.EqualByName(a, b) {
		return column.Type{DType: column.Text}, true, true
	}
	t, err := function.Unify([]function.Arg{{Type: a}, {Type: b}})
	if a.DType != b.DType && a.DType.IsNumber() && b.DType.IsNumber() && t.Classes == nil &&
		(t.DType.IsFloat() || a.DType == column.Uint64 || b.DType == column.Uint64) {
		return column.Type{DType: column.Float64}, false, true // no one type holds both exactly
	}
	return t, true, err == nil && (t.DType != column.Timestamp || a.Unit == b.Unit)
}
