package planner

import (
	"errors"
	"math"
	"math/big"
	"strconv"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/tql"
)

// finish plans the clauses from ORDER BY on.
func (b *binder) finish(node plan.Node, outputs []output, q *lang.Query) (plan.Node, error) {
	if b.columnsOnly() {
		return node, nil
	}
	var err error
	if q.OrderBy != nil {
		if node, err = b.in("ORDER BY").sort(node, outputs, q); err != nil {
			return nil, err
		}
	}
	if q.ArrangeBy != nil {
		keys, err := b.in("ARRANGE BY").keys(outputs, q.ArrangeBy)
		if err != nil {
			return nil, err
		}
		node = &plan.Arrange{Keyed: plan.Keyed{Unary: plan.Unary{Input: node}, Keys: keys}}
	}
	if q.Limit != nil || q.Offset != nil {
		if node, err = b.in("LIMIT").limit(node, outputs, q); err != nil {
			return nil, err
		}
	}
	if q.Sample != nil {
		if node, err = b.in("SAMPLE BY").sample(node, outputs, q.Sample); err != nil {
			return nil, err
		}
	}
	if q.Summarize != nil {
		return b.in("SUMMARIZE BY").summarize(node, outputs, q.Summarize)
	}
	return node, nil
}

// ordinal returns which of n columns a bare integer stands for, or -1 if e is not one.
func (b *binder) ordinal(e lang.Expr, n int) (int, error) {
	l, ok := e.(*lang.Literal)
	if !ok || l.Kind != lang.Integer {
		return -1, nil
	}
	position, err := strconv.Atoi(l.Text)
	if err != nil || position < 1 || position > n {
		return 0, b.errorf(e, "there is no column %s: the select list has %d", l.Text, n)
	}
	return position - 1, nil
}

// value binds an expression of a trailing clause, where a bare alias comes before a column of that name.
func (b *binder) value(outputs []output, e lang.Expr) (expr.Expr, error) {
	name, ok := e.(*lang.Name)
	if !ok {
		return b.bind(e)
	}
	if item := b.aliases.find(name); item != nil {
		return b.item(item)
	}
	// A name that several tables have, or that only the result has, means the result's column.
	if found := matching(outputs, name.Name, func(o output) string { return o.name }); len(found) == 1 && name.Table == "" && len(b.scope.find(name)) != 1 {
		return found[0].value, nil
	}
	return b.bind(e)
}

// checkKey refuses a key that looks like a choice of column, but would be the same value for every row.
func (b *binder) checkKey(e lang.Expr) error {
	if _, param := e.(*lang.Param); param {
		return b.hinted(e, "write the column's name in the query", "a parameter is a value, and so as a key the same for every row")
	}
	l, ok := e.(*lang.Literal)
	if !ok || l.Kind != lang.String {
		return nil
	}
	hint := "for the column, write " + tql.QuoteName(l.Text)
	if name := (&lang.Name{Name: l.Text}); len(b.scope.find(name)) == 0 && b.aliases.find(name) == nil {
		if b.clause != "ORDER BY" { // SQL allows one group of all rows
			return nil
		}
		hint = "a column's name takes double quotes, or none"
	}
	return b.hinted(e, hint, "this key is a text, and so the same for every row")
}

// keys is value for each of several keys, which may also be given by position.
func (b *binder) keys(outputs []output, exprs []lang.Expr) ([]expr.Expr, error) {
	var keys []expr.Expr
	for _, e := range exprs {
		if err := b.checkKey(e); err != nil {
			return nil, err
		}
		var key expr.Expr
		position, err := b.ordinal(e, len(outputs))
		if err == nil && position >= 0 {
			key = outputs[position].value
		} else if err == nil {
			key, err = b.value(outputs, e)
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (b *binder) sort(input plan.Node, outputs []output, q *lang.Query) (plan.Node, error) {
	effort, err := b.effort(q)
	if err != nil {
		return nil, err
	}
	node := &plan.Sort{Unary: plan.Unary{Input: input}, Limit: plan.NoLimit, Effort: effort}
	for _, k := range q.OrderBy {
		keys, err := b.keys(outputs, []lang.Expr{k.Expr})
		if err != nil {
			return nil, err
		}
		key, err := b.scalar(keys[0], k.Expr)
		if err != nil {
			return nil, err
		}
		if keys[0] = key; key.Type().DType == column.JSON {
			keys = jsonSortKeys(key, k.Expr)
		}
		for _, key := range keys {
			node.Keys = append(node.Keys, plan.SortKey{Expr: key, Desc: k.Desc, NullsFirst: k.NullsFirst})
		}
	}
	return node, nil
}

func (b *binder) effort(q *lang.Query) (float64, error) {
	switch {
	case !q.Approximate:
		return plan.Exact, nil
	case q.Effort == nil:
		return 1, nil
	}
	v, err := b.number(q.Effort, "EFFORT")
	if err != nil {
		return 0, err
	}
	if effort := v.Float(0); effort > 0 && effort <= math.MaxFloat64 {
		return effort, nil
	}
	return 0, b.hinted(q.Effort, "1 is the usual; more finds more of the true best rows, and takes longer", "EFFORT needs a finite number above 0, not %v", v.Float(0))
}

// scalar makes sure that x is one value, for which a tensor of one element will do.
func (b *binder) scalar(x expr.Expr, syntax lang.Expr) (expr.Expr, error) {
	t := x.Type()
	if t.Rank() == 0 {
		return x, nil
	}
	if !t.Fixed() || column.Volume(t.Shape) != 1 {
		return nil, b.hinted(syntax, "pick an element, as in x[0], or reduce it, as in AVG(x)", "%s needs a scalar, not %s", b.clause, t)
	}
	first := &lang.Subscript{Span: syntax.Pos(), X: syntax}
	for range t.Shape {
		first.Indexes = append(first.Indexes, &lang.Literal{Kind: lang.Integer, Text: "0"})
	}
	return b.subscriptOf(x, first)
}

func (b *binder) limit(input plan.Node, outputs []output, q *lang.Query) (plan.Node, error) {
	node := &plan.Limit{Unary: plan.Unary{Input: input}}
	var err error
	if node.Count, err = b.amount(q.Limit); err != nil {
		return nil, err
	}
	if q.Offset != nil {
		if node.Offset, err = b.whole(q.Offset, "OFFSET"); err != nil {
			return nil, err
		}
	}
	if q.Limit != nil {
		node.Per, err = b.keys(outputs, q.Limit.Per)
	}
	return node, err
}

// amount reads a LIMIT, which may be nil.
func (b *binder) amount(l *lang.Limit) (plan.Count, error) {
	if l == nil {
		return plan.Count{Rows: plan.NoLimit}, nil
	}
	if l.Per != nil && b.clause != "LIMIT" {
		return plan.Count{}, b.errorf(l, "the LIMIT of %s cannot have PER", b.clause)
	}
	if !l.Percent {
		rows, err := b.whole(l.Count, "LIMIT")
		return plan.Count{Rows: rows}, err
	}
	v, err := b.number(l.Count, "LIMIT")
	if err != nil {
		return plan.Count{}, err
	}
	// Through its shortest decimal, so that 0.3 PERCENT of 1000 is 3 and not 2.
	percent, ok := new(big.Rat).SetString(strconv.FormatFloat(v.Float(0), 'g', -1, 64))
	if !ok || v.Float(0) > 100 && b.clause != "SAMPLE BY" {
		return plan.Count{}, b.errorf(l.Count, "PERCENT needs a number from 0 to 100, not %v", v.Float(0))
	}
	return plan.Count{Percent: percent}, nil
}

// number evaluates a constant that must be a number and not negative.
func (b *binder) number(e lang.Expr, clause string) (*column.Vector, error) {
	x, err := b.binder(b.scope, clause).bind(e)
	if misplaced := new(misplacedAggregate); errors.As(err, misplaced) {
		err = misplaced.error
	}
	if err != nil {
		return nil, err
	}
	if expr.Has[*expr.Column](x) || expr.UsesRowOrder(x) {
		return nil, b.errorf(e, "%s needs a constant", clause)
	}
	v, err := expr.Constant(x)
	switch {
	case err != nil:
		return nil, b.blame(err, e, nil)
	case v.Rank > 0 || !v.DType.IsNumber() || v.Nulls.Any():
		return nil, b.errorf(e, "%s needs a number, not %s", clause, describe(v, x.Type()))
	case v.Float(0) < 0:
		return nil, b.errorf(e, "%s cannot be negative", clause)
	}
	return v, nil
}

func describe(v *column.Vector, t column.Type) string {
	if v.Nulls.Any() {
		return "NULL"
	}
	return t.String()
}

// whole evaluates a constant count.
func (b *binder) whole(e lang.Expr, clause string) (int64, error) {
	v, err := b.number(e, clause)
	switch {
	case err != nil:
		return 0, err
	case v.Float(0) != math.Floor(v.Float(0)):
		return 0, b.errorf(e, "%s needs a whole number, not %v", clause, v.Float(0))
	case v.Float(0) >= 1<<62:
		return 1 << 62, nil // more than any view has, and safe to add to
	case v.DType.IsFloat():
		return int64(v.Float(0)), nil
	}
	return v.Int(0), nil
}
