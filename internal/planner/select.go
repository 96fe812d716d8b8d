package planner

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner/internal/rule"
)

func (p *planner) query(q *lang.Query) (plan.Node, error) {
	outer := p.bindings
	defer func() { p.bindings = outer }()
	for _, binding := range q.With {
		if len(matching(p.bindings[len(outer):], binding.Name, func(n *plan.Named) string { return n.Name })) > 0 {
			return nil, p.errorf(binding, "WITH defines %q twice", binding.Name)
		}
		node, err := p.query(binding.Query)
		if err != nil {
			return nil, err
		}
		if err := p.checkEffort(node, binding); err != nil {
			return nil, err
		}
		p.bindings = append(slices.Clip(p.bindings), &plan.Named{Unary: plan.Unary{Input: rule.Apply(p.ctx, node, p.RulesOff)}, Name: binding.Name})
	}
	var node plan.Node
	var err error
	switch body := q.Body.(type) {
	case *lang.Select:
		return p.selection(body, q)
	case *lang.SetOp:
		node, err = p.setOp(body)
	case *lang.Query:
		node, err = p.query(body)
	}
	if err != nil {
		return nil, err
	}
	return p.finishResult(node, q)
}

// finishResult applies a query's trailing clauses to a result, of which they see only the columns.
func (p *planner) finishResult(node plan.Node, q *lang.Query) (plan.Node, error) {
	clauses := *q
	clauses.With, clauses.Body = nil, &lang.Select{}
	if usesRowOrder(&clauses) {
		node = &plan.Number{Unary: plan.Unary{Input: node}}
	}
	b := p.binder(scopeOf("", node.Fields()), "")
	outputs := make([]output, len(b.scope))
	for i, c := range b.scope {
		outputs[i] = output{name: c.name, value: c.value}
	}
	return b.finish(node, outputs, q)
}

// selection plans a SELECT with its trailing clauses. The projection comes last: it costs nothing until read,
// and the clauses before it can use columns that it leaves out.
func (p *planner) selection(s *lang.Select, q *lang.Query) (plan.Node, error) {
	node, columns, err := p.source(s.From)
	if err != nil {
		return nil, err
	}
	if s.Expand != nil || usesRowOrder(q) {
		node = &plan.Number{Unary: plan.Unary{Input: node}}
	}
	b := p.binder(columns, "WHERE")
	b.aliases = newAliases(s.Items)
	if node, err = b.filter(node, s.Where); err != nil {
		return nil, err
	}
	if s.Expand != nil && (s.Expand.Name != "" || !p.columnsOnly()) {
		if node, b, err = b.expansion(node, s.Expand); err != nil {
			return nil, err
		}
	}
	groupBy := s.GroupBy
	if s.GroupAll {
		if i := slices.IndexFunc(s.Items, isStar); i >= 0 {
			return nil, b.hinted(s.Items[i], "name the columns", "GROUP BY ALL cannot group by a *")
		}
		groupBy = b.unaggregated(s.Items)
	}
	if groupBy == nil && s.Having == nil {
		// Only types tell an aggregate from a reduction within the row, so try without groups first.
		result, err := b.project(node, s, q)
		if !errors.As(err, new(misplacedAggregate)) {
			return result, err
		}
	}
	if node, b, err = b.grouping(node, s, groupBy); err != nil {
		return nil, err
	}
	if node, err = b.in("HAVING").filter(node, s.Having); err != nil {
		return nil, err
	}
	return b.project(node, s, q)
}

func (b *binder) filter(input plan.Node, e lang.Expr) (plan.Node, error) {
	if e == nil || b.columnsOnly() {
		return input, nil
	}
	condition, err := b.condition(e)
	if err != nil {
		return nil, err
	}
	return plan.NewFilter(input, &plan.Check{Expr: condition}), nil
}

// expansion plans EXPAND BY, and returns a binder for the rows after it.
func (b *binder) expansion(input plan.Node, e *lang.Expand) (plan.Node, *binder, error) {
	node := &plan.Expand{Unary: plan.Unary{Input: input}, Overlap: e.Overlap, Name: e.Name}
	var err error
	if node.Before, err = b.whole(e.Before, "EXPAND BY"); err != nil {
		return nil, nil, err
	}
	if e.After != nil {
		if node.After, err = b.whole(e.After, "EXPAND BY"); err != nil {
			return nil, nil, err
		}
	}
	if e.Name == "" {
		return node, b, nil
	}
	if len(b.scope.find(&lang.Name{Name: e.Name})) > 0 {
		return nil, nil, b.errorf(e, "there is already a column %q", e.Name)
	}
	after, fields := *b, node.Fields()
	after.expand = &expansion{node, b}
	after.scope = append(slices.Clip(b.scope), &visible{name: e.Name, value: expr.NewColumn(len(fields)-1, fields[len(fields)-1])})
	return node, &after, nil
}

// grouping plans GROUP BY, or one group of all rows, and returns a binder for the groups.
func (b *binder) grouping(input plan.Node, s *lang.Select, keys []lang.Expr) (plan.Node, *binder, error) {
	g := &grouping{node: &plan.Group{Keyed: plan.Keyed{Unary: plan.Unary{Input: input}}}, rows: b.in("GROUP BY")}
	for _, e := range keys {
		position, err := b.ordinal(e, len(s.Items))
		if err := cmp.Or(err, b.checkKey(e)); err != nil {
			return nil, nil, err
		}
		var item *lang.Item
		if name, ok := e.(*lang.Name); ok && len(b.scope.find(name)) == 0 {
			item = b.aliases.find(name)
		} else if position >= 0 {
			item = s.Items[position]
			if slices.ContainsFunc(s.Items[:position+1], isStar) {
				return nil, nil, b.hinted(e, "name the column", "GROUP BY cannot take a position at or after a *")
			}
		}
		if item == nil {
			item = &lang.Item{Expr: e}
		}
		key, err := g.rows.item(item)
		if err != nil {
			return nil, nil, err
		}
		g.node.Keys, g.written = append(g.node.Keys, key), append(g.written, b.canonical(item.Expr))
		if junction, ok := item.Expr.(*lang.Logical); ok && !slices.Contains(g.runs, len(junction.Terms)) {
			g.runs = append(g.runs, len(junction.Terms))
		}
	}
	groups := *b
	groups.group = g
	return g.node, &groups, nil
}

func isStar(item *lang.Item) bool {
	star, _ := starOf(item.Expr)
	return star != nil
}

// project plans the select list and all that follows grouping.
func (b *binder) project(node plan.Node, s *lang.Select, q *lang.Query) (plan.Node, error) {
	outputs, err := b.in("SELECT").outputs(s.Items)
	if err != nil {
		return nil, err
	}
	names, values := make([]string, len(outputs)), make([]expr.Expr, len(outputs))
	for i, o := range outputs {
		names[i], values[i] = o.name, o.value
	}
	projection := &plan.Project{Unary: plan.Unary{Input: node}, Names: names, Values: values}
	if s.Ungroup {
		if !slices.ContainsFunc(values, func(x expr.Expr) bool { return x.Type().Rank() > 0 }) {
			return nil, b.errorf(s, "UNGROUP BY SPLIT needs a column with an axis to split")
		}
		node = &plan.Ungroup{Unary: plan.Unary{Input: projection}}
		return b.finishResult(distinct(node, s, expr.Identity(node.Fields())), q)
	}
	if projection.Input, err = b.finish(distinct(node, s, values), outputs, q); err != nil {
		return nil, err
	}
	return projection, nil
}

func distinct(input plan.Node, s *lang.Select, values []expr.Expr) plan.Node {
	if !s.Distinct {
		return input
	}
	return &plan.Distinct{Keyed: plan.Keyed{Unary: plan.Unary{Input: input}, Keys: slices.Clone(values)}}
}
