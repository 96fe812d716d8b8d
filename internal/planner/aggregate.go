package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
)

// grouping gathers the columns of a [plan.Group] while the clauses after it are bound.
type grouping struct {
	node    *plan.Group
	rows    *binder  // for what has a value in each row of the input
	written []string // the text of each key
	runs    []int    // the numbers of terms of the keys that are an AND or an OR
}

// misplacedAggregate is an aggregate where there are no groups. A SELECT that meets one starts again with one group.
type misplacedAggregate struct{ error }

func (m misplacedAggregate) Unwrap() error { return m.error }

// add returns a column of the group, reusing an earlier one that is the same.
func (g *grouping) add(a plan.Aggregate) expr.Expr {
	i := slices.IndexFunc(g.node.Columns, func(other *plan.Aggregate) bool {
		return other.Fold == a.Fold && other.Arg == a.Arg && other.Distinct == a.Distinct && other.Elementwise == a.Elementwise
	})
	if i < 0 {
		i, g.node.Columns = len(g.node.Columns), append(g.node.Columns, &a)
	}
	return expr.NewColumn(i, g.node.Columns[i].Field)
}

func (g *grouping) key(i int) expr.Expr {
	key := g.node.Keys[i]
	return g.add(plan.Aggregate{Field: column.Field{Name: nameOf(key), Type: key.Type()}, Fold: plan.First, Arg: key})
}

func nameOf(x expr.Expr) string {
	if c, ok := x.(*expr.Column); ok {
		return c.Name
	}
	return x.String()
}

// perGroup turns a value of each row into one of each group, by stacking.
func (b *binder) perGroup(x expr.Expr, at lang.Node) (expr.Expr, error) {
	if b.group.node.Keys == nil {
		return nil, b.hinted(at, "aggregate it too, or add GROUP BY", "%s has a value for each row, and cannot stand beside an aggregate", lang.Format(at))
	}
	t := expr.Decoded(x).Type()
	if t.Rank() == column.MaxRank {
		return nil, b.errorf(at, "stacking would pass the limit of %d axes", column.MaxRank)
	}
	t.Shape, t.Linked = append([]int{column.Varies}, t.Shape...), false
	return b.group.add(plan.Aggregate{Field: column.Field{Name: nameOf(x), Type: t}, Fold: plan.Stack, Arg: x}), nil
}

// mayAggregate reports whether c is a function that, given the right types or groups, crosses rows.
func (p *planner) mayAggregate(c *lang.Call) bool {
	def, known := p.Functions.Lookup(c.Name)
	return known && slices.Contains([]plan.Fold{plan.CountOf, plan.Sum, plan.Avg, plan.Min, plan.Max, plan.Prod, plan.Std}, plan.Fold(def.Name))
}

// countsRows reports whether c is COUNT(*) or COUNT().
func countsRows(c *lang.Call) bool {
	if c.Name != "COUNT" || len(c.Args) != 1 {
		return c.Name == "COUNT" && len(c.Args) == 0
	}
	star, ok := c.Args[0].Value.(*lang.Star)
	return ok && star.Table == "" && !c.Distinct
}

// filtered binds an aggregate with FILTER. Aggregates skip NULL, so the other rows are made that.
func (b *binder) filtered(c *lang.Call) (expr.Expr, error) {
	plain := *c
	plain.Filter, plain.Args = nil, slices.Clone(c.Args)
	if countsRows(c) {
		plain.Args = []*lang.Arg{{Span: c.Span, Value: &lang.Literal{Span: c.Span, Kind: lang.Integer, Text: "1"}}}
	}
	if !b.mayAggregate(c) || len(plain.Args) == 0 {
		return nil, b.errorf(c, "FILTER belongs after an aggregate of a value")
	}
	arg := *plain.Args[0]
	arg.Value = &lang.Case{Span: arg.Span, Whens: []*lang.When{{Span: arg.Span, If: c.Filter, Then: arg.Value}}}
	plain.Args[0] = &arg
	return b.call(&plain)
}

// aggregate binds a call that crosses rows. It reports false for any other.
func (b *binder) aggregate(name string, c *lang.Call) (expr.Expr, bool, error) {
	fold := plan.Fold(name)
	if !b.mayAggregate(c) {
		return nil, false, nil
	}
	rows := b
	if b.group != nil {
		rows = b.group.rows.in("another aggregate")
	}
	if fold == plan.CountOf {
		x, err := b.count(rows, c)
		return x, true, err
	}
	operands, err := rows.arguments(c)
	switch {
	case b.group != nil && errors.As(err, new(misplacedAggregate)):
		return b.overAggregates(name, c, err)
	case err != nil:
		return nil, true, err
	case len(operands) == 0 || len(operands) > 2 || operands[0].name != "":
		return nil, true, b.errorf(c, "%s takes a value, and perhaps an axis", c.Name)
	}
	tensor := operands[0].value.Type().Rank() > 0
	switch {
	case tensor && b.group == nil && !c.Distinct:
		x, err := b.operator(name, c, operands...)
		return x, true, err
	case tensor && b.group != nil && b.group.node.Keys == nil && operands[0].varies() && !c.Distinct:
		return nil, true, b.hinted(c, fmt.Sprintf("to cross rows as well, write %s(%s)", c.Name, lang.Format(c)),
			"%s of a tensor has a value for each row, and cannot stand beside an aggregate", c.Name)
	case tensor && (b.group == nil || b.group.node.Keys == nil):
		return nil, false, nil
	case b.group == nil:
		return nil, true, b.misplaced(c)
	}
	x, err := b.reduce(fold, c, operands)
	return x, true, err
}

func (b *binder) misplaced(c *lang.Call) error {
	hint := "aggregate in a subquery"
	if b.clause == "WHERE" {
		hint = "use HAVING, or a subquery such as (SELECT " + lang.Format(c) + ")"
	}
	return misplacedAggregate{b.hinted(c, hint, "%s aggregates over rows here, which cannot be done in %s", c.Name, b.clause)}
}

// overAggregates binds a reduction of a tensor that is made of aggregates, such as MAX([MIN(a), MIN(b)]).
func (b *binder) overAggregates(name string, c *lang.Call, nested error) (expr.Expr, bool, error) {
	operands, err := b.arguments(c)
	if err != nil || operands[0].value.Type().Rank() == 0 {
		return nil, true, nested
	}
	x, err := b.operator(name, c, operands...)
	return x, true, err
}

func (b *binder) count(rows *binder, c *lang.Call) (expr.Expr, error) {
	if !countsRows(c) && (len(c.Args) != 1 || c.Args[0].Name != "" || c.Args[0].If != nil) {
		return nil, b.errorf(c, "COUNT takes * or one value")
	}
	if b.group == nil {
		return nil, b.misplaced(c)
	}
	a := plan.Aggregate{Field: column.Field{Name: lang.Format(c), Type: column.Type{DType: column.Int64}}, Fold: plan.CountRows}
	if countsRows(c) {
		return b.group.add(a), nil
	}
	arg, err := rows.bind(c.Args[0].Value)
	if err != nil {
		return nil, err
	}
	a.Fold, a.Arg, a.Distinct = plan.CountOf, arg, c.Distinct
	return b.group.add(a), nil
}

// reduce binds a reduction over each group's stacked samples, without stacking them where it can.
func (b *binder) reduce(fold plan.Fold, c *lang.Call, operands []operand) (expr.Expr, error) {
	arg := expr.Decoded(operands[0].value)
	a := plan.Aggregate{Fold: fold, Distinct: c.Distinct}
	if c.Distinct && arg.Type().Rank() > 0 {
		return nil, b.errorf(c, "%s(DISTINCT ...) takes a scalar, not %s", c.Name, arg.Type())
	}
	if len(operands) == 2 {
		axis, err := b.groupAxis(c, operands[1], arg.Type().Rank()+1)
		if err != nil {
			return nil, err
		}
		if axis > 0 {
			inner := constant(column.Of(column.Int64, []int64{axis - 1}), operands[1].syntax)
			x, err := b.operator(string(fold), c, operands[0], operand{inner, operands[1].syntax, "axis"})
			if err != nil {
				return nil, err
			}
			return b.perGroup(x, c)
		}
		a.Elementwise = arg.Type().Rank() > 0
	}
	if t := arg.Type(); t.DType == column.JSON {
		arg = jsonNumber(arg, operands[0].syntax)
	}
	t, ok := foldedType(fold, arg.Type())
	if !ok {
		return nil, b.errorf(operands[0].syntax, "%s needs numbers, not %s", c.Name, arg.Type())
	}
	if a.Elementwise {
		t.Shape = arg.Type().Shape
		t = function.KeepBoxes(string(fold), arg.Type(), t)
	}
	a.Field, a.Arg = column.Field{Name: lang.Format(c), Type: t}, arg
	return b.group.add(a), nil
}

// groupAxis returns an axis of the stacked samples, counted from the front.
func (b *binder) groupAxis(c *lang.Call, o operand, rank int) (int64, error) {
	k, ok := o.value.(*expr.Const)
	if rank == 1 && o.name == "" {
		return 0, b.hinted(c, "for two values of one row, write "+c.Name+"([a, b])", "%s of a scalar is an aggregate, and takes one value", c.Name)
	}
	if o.name == "" {
		return 0, b.hinted(o.syntax, "write "+c.Name+"(x, axis=n)", "%s takes one value, and an axis only by name", c.Name)
	}
	if !ok || k.Result.Rank() > 0 || !k.Result.DType.IsSigned() || k.Value.Nulls.Any() {
		return 0, b.errorf(o.syntax, "the axis must be a constant integer")
	}
	axis := k.Value.Int(0)
	if axis < -int64(rank) || axis >= int64(rank) {
		return 0, b.errorf(o.syntax, "there is no axis %d: those of a group's stacked samples are 0 to %d", axis, rank-1)
	}
	return (axis + int64(rank)) % int64(rank), nil
}

func foldedType(fold plan.Fold, of column.Type) (column.Type, bool) {
	d := of.DType
	switch {
	case fold == plan.Min || fold == plan.Max:
		t := column.Type{DType: d, Unit: of.Unit, Zone: of.Zone}
		if of.Kind == column.Label {
			t.Kind, t.Classes = of.Kind, of.Classes
		}
		return t, true
	case !d.IsNumber() && d != column.Bool && d != column.Null:
		return of, false
	case fold == plan.Avg || fold == plan.Std || d.IsFloat():
		return column.Type{DType: column.Float64}, true
	case d == column.Uint64:
		return column.Type{DType: d}, true
	}
	return column.Type{DType: column.Int64}, true
}
