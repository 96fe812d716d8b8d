package planner

import (
	"strconv"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
)

// member binds IN. Constants become a set, and anything else is compared in turn.
func (b *binder) member(e *lang.In) (expr.Expr, error) {
	if e.Not {
		return b.bind(not(&lang.In{Span: e.Span, X: e.X, Set: e.Set}))
	}
	x, err := b.bind(e.X)
	if err != nil {
		return nil, err
	}
	subject := operand{value: x, syntax: e.X}
	var set expr.Expr
	switch s := e.Set.(type) {
	case *lang.List:
		return b.listed(e, subject, s.Items)
	case *lang.Array:
		return b.listed(e, subject, s.Items)
	case *lang.Subquery:
		set, err = b.setOf(s)
	default:
		set, err = b.bind(s)
	}
	if err != nil {
		return nil, err
	}
	if set.Type().Rank() != 1 {
		return nil, b.errorf(e.Set, "IN needs a list, not %s", set.Type())
	}
	return b.operator("IN", e, subject, operand{value: set, syntax: e.Set})
}

func (b *binder) setOf(s *lang.Subquery) (expr.Expr, error) {
	result, err := b.subquery(s, plan.NoLimit)
	if err != nil {
		return nil, err
	}
	if result.Result.Rank() > 0 {
		return nil, b.hinted(s, "UNGROUP BY SPLIT turns a list into rows", "IN needs a subquery of scalars, not %s", result.Result)
	}
	set := *result
	set.Result.Shape = []int{result.Value.Len}
	set.Value = column.Tensors(1, column.Uniform(result.Value.Len), result.Value)
	return &set, nil
}

// listed binds IN over a written list. Its constants form one set for each dtype, so that none is rounded to another's.
func (b *binder) listed(e *lang.In, x operand, items []lang.Expr) (expr.Expr, error) {
	if members := literalsOf(items); members != nil {
		set := constant(column.Tensors(1, column.Uniform(members.Len), members), e.Set)
		set.Result.Shape = []int{members.Len}
		return b.operator("IN", e, x, operand{value: set, syntax: e.Set})
	}
	operands, err := b.operands(items)
	if err != nil {
		return nil, err
	}
	if len(items) == 1 && operands[0].value.Type().Rank() > 0 {
		if _, param := items[0].(*lang.Param); param { // a tensor x would be paired with it, element by element
			return nil, b.hinted(e.Set, "for a list of values, write IN ? without the parentheses", "this parameter is a list, and stands as one item of another")
		}
	}
	x.value = expr.Share(x.value)
	var sets [column.JSON + 1][]operand
	var tests []operand
	for _, o := range operands {
		if t := o.value.Type(); !o.varies() && t.Rank() == 0 && t.Classes == nil {
			if sets[t.DType] == nil {
				sets[t.DType] = make([]operand, 0, len(operands))
			}
			sets[t.DType] = append(sets[t.DType], o)
			continue
		}
		equal, err := b.compare("=", x, o)
		if err != nil {
			return nil, err
		}
		tests = append(tests, equal)
	}
	for d, members := range sets {
		if members == nil && (d > 0 || len(items) > 0) {
			continue
		}
		syntax, list := e, e.Set
		if len(members) < len(items) {
			some := &lang.List{Span: e.Set.Pos()}
			for _, o := range members {
				some.Items = append(some.Items, o.syntax.(lang.Expr))
			}
			syntax, list = &lang.In{Span: e.Span, X: e.X, Set: some}, some
		}
		test, err := b.operator("ARRAY", list, members...)
		if err == nil {
			test, err = b.operator("IN", syntax, x, operand{value: test, syntax: list})
		}
		if err != nil {
			return nil, err
		}
		tests = append(tests, operand{value: test, syntax: syntax})
	}
	if len(tests) == 1 {
		return tests[0].value, nil
	}
	return b.operator("OR", e, tests...)
}

// literalsOf returns a list of all int64s, all floats or all strings as one vector, and any other list as nil.
// The long lists that programs send are such, and binding their items one by one would be most of the query's time.
func literalsOf(items []lang.Expr) *column.Vector {
	if ints, ok := parseAll(items, lang.Integer, func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }); ok {
		return column.Of(column.Int64, ints)
	}
	if floats, ok := parseAll(items, lang.Float, func(s string) (float64, error) { return strconv.ParseFloat(s, 64) }); ok {
		return column.Of(column.Float64, floats)
	}
	if texts, ok := parseAll(items, lang.String, func(s string) (string, error) { return s, nil }); ok {
		return column.OfStrings(column.Text, texts)
	}
	return nil
}

func parseAll[T any](items []lang.Expr, kind lang.LiteralKind, parse func(string) (T, error)) (values []T, ok bool) {
	for i, item := range items {
		l, ok := item.(*lang.Literal)
		if !ok || l.Kind != kind {
			return nil, false
		}
		if i == 0 {
			values = make([]T, len(items))
		}
		var err error
		if values[i], err = parse(l.Text); err != nil {
			return nil, false
		}
	}
	return values, values != nil
}
