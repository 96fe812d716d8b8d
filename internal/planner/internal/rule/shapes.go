package rule

import "github.com/tensorql/tensorql/internal/expr"

// readShapes answers SHAPE and its kin from the page table, without reading a sample.
func readShapes(call *expr.Call) *expr.Call {
	if !call.Def.ShapeOnly {
		return call
	}
	out := *call
	out.FromShapes = true
	return &out
}
