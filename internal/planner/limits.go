package planner

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/lang"
)

// The parser bounds the depth of what is written. But a name can stand for a whole query or expression,
// so a short text could still make a plan that is too deep for the stack, or twice as large at each step.
const (
	maxBindings       = 1000
	maxLevels         = 20_000 // of all select lists together, since each item may build on all the others
	maxColumns        = 20_000
	maxConstantGrowth = 32 << 20 // bytes
)

func (p *planner) overLimit(at lang.Node, hint, format string, args ...any) error {
	err := p.errorf(at, format, args...)
	err.Hint, err.Limit = hint, true
	return err
}

func (p *planner) checkSize(statement lang.Statement) (err error) {
	const hint = "run a part of the query, and then query its result"
	var bindings, levels int
	lang.Walk(statement, func(n lang.Node) bool {
		if err != nil {
			return false
		}
		switch n := n.(type) {
		case *lang.Binding:
			if bindings++; bindings > maxBindings {
				err = p.overLimit(n, hint, "too many names in WITH; the limit is %d", maxBindings)
			}
		case *lang.Item:
			if levels += height(n.Expr); levels > maxLevels {
				err = p.overLimit(n, hint, "the select lists are too large; the limit on the sum of their items' depths is %d", maxLevels)
			}
		}
		return true
	})
	return err
}

// Depth bounds how many levels a statement adds to the plan and the expressions of a query over its result.
func Depth(statement lang.Statement) (levels int) {
	lang.Walk(statement, func(n lang.Node) bool {
		switch n := n.(type) {
		case *lang.Item:
			levels += height(n.Expr)
		case *lang.Query, *lang.SetOp, *lang.Join:
			levels++
		}
		return true
	})
	return levels
}

// height counts the levels of an expression. A subquery is one, as it is planned apart.
func height(e lang.Node) int {
	below := 0
	lang.Walk(e, func(n lang.Node) bool {
		if _, query := n.(*lang.Query); n != e && !query {
			below = max(below, height(n))
		}
		return n == e
	})
	return below + 1
}

func (p *planner) checkWidth(at lang.Node, columns int) error {
	if columns > maxColumns {
		return p.overLimit(at, "select only those that are needed", "too many columns; the limit is %d", maxColumns)
	}
	return nil
}

// checkConstant refuses a computed constant that is far larger than all that the query was given to compute it from.
func (p *planner) checkConstant(at lang.Node, v *column.Vector) error {
	size := v.MemSize()
	if size <= maxConstantGrowth {
		return nil
	}
	given := len(p.Text)
	for _, param := range p.Params {
		given += param.Value.MemSize()
	}
	for _, result := range p.subqueries {
		given += result.Value.MemSize()
	}
	if limit := maxConstantGrowth + 8*given; size > limit { // a byte may widen to a float64
		return p.overLimit(at, "compute it beforehand, and pass it as a parameter", "this constant takes %d bytes; the limit is %d", size, limit)
	}
	return nil
}
