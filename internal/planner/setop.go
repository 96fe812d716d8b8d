package planner

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
)

func (p *planner) setOp(s *lang.SetOp) (plan.Node, error) {
	left, err := p.query(&lang.Query{Body: s.Left})
	if err != nil {
		return nil, err
	}
	right, err := p.query(&lang.Query{Body: s.Right})
	if err != nil {
		return nil, err
	}
	a, b := left.Fields(), right.Fields()
	if len(a) != len(b) {
		return nil, p.errorf(s.Right, "the sides of %s have %d and %d columns", s.Op, len(a), len(b))
	}
	node := &plan.SetOp{Binary: plan.Binary{Left: left, Right: right}, Op: s.Op, All: s.All, Stars: selectsAll(s)}
	node.RightOrder = pairColumns(a, b, node.Stars)
	for i, f := range a {
		other := b[node.RightOrder[i]]
		t, err := function.Unify([]function.Arg{{Type: f.Type}, {Type: other.Type}})
		if err != nil {
			return nil, p.errorf(s.Right, "%s cannot pair column %q, which is %s on the left and %s on the right", s.Op, f.Name, f.Type, other.Type)
		}
		node.Result = append(node.Result, column.Field{Name: f.Name, Type: t})
	}
	return node, nil
}

// pairColumns pairs columns by position, as SQL does; but where both sides are * over the same names, by name.
func pairColumns(left, right []column.Field, stars bool) []int {
	byPosition, byName := make([]int, len(left)), make([]int, len(left))
	for i, f := range left {
		byPosition[i] = i
		byName[i] = slices.IndexFunc(right, func(other column.Field) bool { return other.Name == f.Name })
	}
	if stars && !slices.Contains(byName, -1) {
		return byName
	}
	return byPosition
}

func selectsAll(body lang.Body) bool {
	switch body := body.(type) {
	case *lang.Select:
		return len(body.Items) == 1 && isStar(body.Items[0])
	case *lang.SetOp:
		return selectsAll(body.Left) && selectsAll(body.Right)
	case *lang.Query:
		return selectsAll(body.Body)
	}
	return false
}
