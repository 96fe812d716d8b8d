package planner

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
)

// heldAs reads JSON as the number, text or boolean that it holds, and as NULL if it holds something else.
func heldAs(d column.DType, x expr.Expr, syntax lang.Node) expr.Expr {
	bound := function.HeldAs(d)
	bound.Type.Shape = x.Type().Shape
	return &expr.Call{Info: expr.Info{Result: bound.Type, Syntax: syntax}, Def: &function.Def{Name: "held"}, Bound: bound, Args: []expr.Expr{x}}
}

func jsonNumber(x expr.Expr, syntax lang.Node) expr.Expr { return heldAs(column.Float64, x, syntax) }

// jsonSortKeys order numbers, then texts, then booleans. Arrays and objects sort as NULL.
func jsonSortKeys(x expr.Expr, syntax lang.Node) []expr.Expr {
	x = expr.Share(x)
	return []expr.Expr{jsonNumber(x, syntax), heldAs(column.Text, x, syntax), heldAs(column.Bool, x, syntax)}
}
