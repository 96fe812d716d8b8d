package rule

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
)

// splitConditions takes AND, OR and NOT apart, so that each part sees only the rows still in doubt.
func splitConditions(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		n.Where = splitTerms(plan.Terms(n.Where))
	case *plan.Join:
		n.On = splitTerms(n.On)
	}
	return n
}

func splitTerms(terms plan.And) (out plan.And) {
	for _, term := range terms {
		check := term.(*plan.Check)
		out = append(out, plan.Terms(split(check.Expr, check.Negate))...)
	}
	return out
}

func split(e expr.Expr, negate bool) plan.Predicate {
	// A shared condition stays whole: taking it apart at each use could double the work at each level.
	call, ok := e.(*expr.Call)
	if !ok || !slices.Contains([]string{"AND", "OR", "NOT"}, call.Def.Name) || slices.ContainsFunc(call.Args, notBoolean) {
		return &plan.Check{Expr: e, Negate: negate}
	}
	if call.Def.Name == "NOT" {
		return split(call.Args[0], !negate)
	}
	all := (call.Def.Name == "AND") != negate // De Morgan's laws hold with NULL too
	var parts []plan.Predicate
	for _, arg := range call.Args {
		if part := split(arg, negate); all {
			parts = append(parts, plan.Terms(part)...)
		} else {
			parts = append(parts, part)
		}
	}
	if all {
		return plan.And(parts)
	}
	return plan.Or(parts)
}

func notBoolean(e expr.Expr) bool { return e.Type().DType != column.Bool || e.Type().Rank() > 0 }
