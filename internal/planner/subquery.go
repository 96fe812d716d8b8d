package planner

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner/internal/rule"
)

// subquery runs a subquery of one column, or of its first rows, and returns the values with their type.
// It cannot refer to the query around it, so it is a constant.
func (p *planner) subquery(s *lang.Subquery, limit int64) (*expr.Const, error) {
	if done, ok := p.subqueries[s]; ok {
		return done, nil
	}
	if p.columnsOnly() {
		known, err := p.Recall(s.Start)
		if err != nil {
			return nil, err
		}
		p.subqueries[s] = &expr.Const{Info: expr.Info{Result: known.Result, Syntax: s}, Value: known.Value}
		return p.subqueries[s], nil
	}
	p.inSubquery++
	node, err := p.query(s.Query)
	p.inSubquery--
	if err != nil {
		// An aggregate that is misplaced in there is no reason to group out here.
		if misplaced, ok := err.(misplacedAggregate); ok { //nolint:errorlint // it is never wrapped
			err = misplaced.error
		}
		return nil, err
	}
	fields := node.Fields()
	if len(fields) != 1 {
		return nil, p.errorf(s, "a subquery used as a value must have one column, not %d", len(fields))
	}
	if err := p.checkEffort(node, s); err != nil {
		return nil, err
	}
	node = &plan.Limit{Unary: plan.Unary{Input: node}, Count: plan.Count{Rows: limit}}
	values, err := p.Values(rule.Apply(p.ctx, node, p.RulesOff))
	if err != nil {
		return nil, err
	}
	t := fields[0].Decoded()
	p.subqueries[s] = &expr.Const{Info: expr.Info{Result: t, Syntax: s}, Value: values}
	if p.Remember != nil && slices.ContainsFunc(p.selected, func(item lang.Span) bool { return item.Start <= s.Start && s.Start < item.End }) {
		p.Remember(s.Start, p.subqueries[s])
	}
	return p.subqueries[s], nil
}

func (b *binder) scalarSubquery(s *lang.Subquery) (expr.Expr, error) {
	result, err := b.subquery(s, 2)
	switch {
	case err != nil:
		return nil, err
	case result.Value.Len > 1:
		return nil, b.hinted(s, "add LIMIT 1, or use IN", "a subquery used as a value gave more than one row")
	case result.Value.Len == 0:
		return &expr.Const{Info: result.Info, Value: column.AllNull(result.Result, 1)}, nil
	}
	return result, nil
}
