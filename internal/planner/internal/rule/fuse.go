package rule

import (
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
)

// fuse joins a reduction with the slice or difference under it, so that no temporary is built.
func fuse(outer *expr.Call) *expr.Call {
	if len(outer.Args) == 0 {
		return outer
	}
	inner, ok := outer.Args[0].(*expr.Call)
	if !ok {
		return outer
	}
	bound, ok := function.Fuse(outer.Bound, inner.Bound)
	if !ok {
		return outer
	}
	return &expr.Call{Info: outer.Info, Def: &function.Def{Name: "fused"}, Bound: bound, Args: slices.Concat(inner.Args, outer.Args[1:])}
}
