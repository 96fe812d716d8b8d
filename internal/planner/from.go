package planner

import (
	"cmp"
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

// source plans a FROM clause, which may be nil.
func (p *planner) source(s lang.Source) (plan.Node, scope, error) {
	switch s := s.(type) {
	case *lang.Table:
		node, name, err := p.table(s)
		if err != nil {
			return nil, nil, err
		}
		return node, scopeOf(cmp.Or(s.Alias, name), node.Fields()), nil
	case *lang.Derived:
		node, err := p.query(s.Query)
		if err != nil {
			return nil, nil, err
		}
		return node, scopeOf(s.Alias, node.Fields()), nil
	case *lang.Join:
		return p.join(s)
	}
	if p.Input == nil {
		return &plan.Scan{Name: "nothing", View: view.Of(&view.Values{Rows: 1}, nil, 1)}, nil, nil
	}
	return p.source(&lang.Table{Name: openDataset})
}

func (p *planner) join(j *lang.Join) (plan.Node, scope, error) {
	leftNode, left, err := p.source(j.Left)
	if err != nil {
		return nil, nil, err
	}
	rightNode, right, err := p.source(j.Right)
	if err != nil {
		return nil, nil, err
	}
	for _, table := range right.tables() {
		if len(left.of(table)) > 0 {
			return nil, nil, p.hinted(j.Right, "give each a name of its own with AS", "two tables are called %q", table)
		}
	}
	if err := p.checkWidth(j, len(left)+len(right)); err != nil {
		return nil, nil, err
	}
	width := len(leftNode.Fields())
	for _, c := range right {
		c.value = expr.Shift(c.value, width)
	}
	node := &plan.Join{
		Binary:   plan.Binary{Left: leftNode, Right: rightNode},
		KeepLeft: j.Kind == "LEFT" || j.Kind == "FULL", KeepRight: j.Kind == "RIGHT" || j.Kind == "FULL",
	}
	for _, name := range j.Using {
		if left, err = p.using(node, left, right, name); err != nil {
			return nil, nil, err
		}
	}
	both := slices.Concat(left, right)
	if j.On != nil && !p.columnsOnly() {
		on, err := p.binder(both, "ON").condition(j.On)
		if err != nil {
			return nil, nil, err
		}
		if expr.UsesRowOrder(on) {
			return nil, nil, p.hinted(j.On, "select it in a subquery, and join on that column", "ON cannot use ROW_NUMBER, RANDOM or DATA")
		}
		node.On = plan.And{&plan.Check{Expr: on}}
	}
	return node, both, nil
}

// using joins on a column that both sides have, and returns the left scope with one column for the two.
func (p *planner) using(join *plan.Join, left, right scope, name *lang.Name) (scope, error) {
	l, err := p.resolve(left, name, nil)
	if err != nil {
		return nil, err
	}
	r, err := p.resolve(right, name, nil)
	if err != nil {
		return nil, err
	}
	b := p.binder(nil, "USING")
	pair := []operand{{l.value, name, ""}, {r.value, name, ""}}
	syntax := &lang.Binary{Span: name.Span, Op: "=", X: &lang.Name{Table: l.table, Name: l.name}, Y: &lang.Name{Table: r.table, Name: r.name}}
	equal, err := b.operator("=", syntax, pair...)
	if err == nil {
		equal, err = b.asCondition(equal, syntax)
	}
	if err != nil {
		return nil, err
	}
	join.On = append(join.On, &plan.Check{Expr: equal})

	merged := &visible{name: l.name, value: l.value}
	if join.KeepRight {
		merged.value = r.value
	}
	if join.KeepRight && join.KeepLeft {
		if merged.value, err = b.operator("COALESCE", name, pair...); err != nil {
			return nil, err
		}
		merged.value = expr.Share(merged.value)
	}
	l.qualified, r.qualified = true, true
	return slices.Insert(left, slices.Index(left, l), merged), nil
}

// CountsOpenDataset reports whether a SELECT without FROM calls COUNT. With no dataset that gives 1, which would pass for its size.
func CountsOpenDataset(statement lang.Statement) (counts bool) {
	lang.Walk(statement, func(n lang.Node) bool {
		if s, ok := n.(*lang.Select); ok && s.From == nil {
			lang.Walk(s, func(n lang.Node) bool {
				call, isCall := n.(*lang.Call)
				counts = counts || isCall && call.Name == "COUNT"
				_, nested := n.(*lang.Query)
				return !nested
			})
		}
		return !counts
	})
	return counts
}
