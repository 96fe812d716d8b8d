// Package rule holds the rewrites that make a plan faster. None changes an answer that is not APPROXIMATE, so each can be switched off.
package rule

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
)

type rule struct {
	name    string
	rewrite func(context.Context, plan.Node) plan.Node // called for each operator, from the root down
}

// UseIndexes names the rule without which no index is read.
const UseIndexes = "use-indexes"

// rules run in this order, each over the whole plan.
var rules = []rule{
	{"split-conditions", pure(splitConditions)},
	{"push-into-joins", pure(pushIntoJoins)},
	{"hash-joins", pure(hashJoins)},
	{"read-shapes", pure(eachExpr(readShapes))},
	{"test-pages", pure(testPages)},
	{"merge-tests", pure(mergeTests)},
	{"find-row-ids", pure(findRowIDs)},
	{UseIndexes, useIndexes},
	{"cheap-first", pure(cheapFirst)},
	{"push-limits", pure(pushLimits)},
	{"shortlist-tops", pure(shortlistTops)},
	{"fuse", pure(eachExpr(fuse))},
}

// Names lists the rules in order.
func Names() []string {
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.name
	}
	return names
}

// Apply rewrites a plan in place with every rule that is not named in off, and returns its root.
func Apply(ctx context.Context, root plan.Node, off []string) plan.Node {
	for _, r := range rules {
		if !slices.Contains(off, r.name) {
			root = descend(root, func(n plan.Node) plan.Node { return r.rewrite(ctx, n) })
		}
	}
	return root
}

func descend(n plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	if _, shared := n.(*plan.Named); shared {
		return n
	}
	n = rewrite(n)
	for _, input := range n.Inputs() {
		*input = descend(*input, rewrite)
	}
	return n
}

// pure makes a rule of a rewrite that reads nothing from storage.
func pure(rewrite func(plan.Node) plan.Node) func(context.Context, plan.Node) plan.Node {
	return func(_ context.Context, n plan.Node) plan.Node { return rewrite(n) }
}

// eachExpr makes a rule of a rewrite of calls.
func eachExpr(rewrite func(*expr.Call) *expr.Call) func(plan.Node) plan.Node {
	return func(n plan.Node) plan.Node {
		for _, e := range n.Exprs() {
			*e = expr.Rewrite(*e, func(e expr.Expr) expr.Expr {
				if call, ok := e.(*expr.Call); ok {
					return rewrite(call)
				}
				return e
			})
		}
		return n
	}
}

// callOf returns e as a call of one of the named functions.
func callOf(e expr.Expr, names ...string) (*expr.Call, bool) {
	if shared, ok := e.(*expr.Shared); ok {
		e = shared.X
	}
	call, ok := e.(*expr.Call)
	return call, ok && slices.Contains(names, call.Def.Name)
}
