package rule

import (
	"cmp"
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
)

// cheapFirst orders the parts of a condition by cost, so that samples are read only for the rows still in doubt.
func cheapFirst(n plan.Node) plan.Node {
	if filter, ok := n.(*plan.Filter); ok {
		order(filter.Where)
	}
	return n
}

// The costs of a check, from the least.
const (
	costIndex = iota
	costPages
	costStrings
	costScalars
	costTensors
	costImages
)

// order sorts the parts of p and returns the cost of its dearest.
func order(p plan.Predicate) int {
	var parts []plan.Predicate
	switch p := p.(type) {
	case *plan.Check:
		return cost(p)
	case plan.And:
		parts = p
	case plan.Or:
		parts = p
	}
	type costed struct {
		plan.Predicate
		cost int
	}
	sorted := make([]costed, len(parts))
	for i, part := range parts {
		sorted[i] = costed{part, order(part)}
	}
	slices.SortStableFunc(sorted, func(a, b costed) int { return cmp.Compare(a.cost, b.cost) })
	dearest := costIndex
	for i, part := range sorted {
		parts[i], dearest = part.Predicate, part.cost
	}
	return dearest
}

func cost(c *plan.Check) int {
	switch {
	case c.Index != nil:
		return costIndex
	case c.Test != nil && !c.Test.Loose:
		return costPages
	case c.OnStrings:
		return costStrings
	}
	cost := costScalars
	for _, col := range expr.Columns(true, c.Expr) {
		if col.Encoded {
			return costImages
		} else if col.Rank() > 0 {
			cost = costTensors
		}
	}
	return cost
}
