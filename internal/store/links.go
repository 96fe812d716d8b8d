package store

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// linkHint says why values of one type cannot go into a linked tensor, or is empty if they can: as addresses, or as links already.
func linkHint(from, to column.Type) string {
	switch {
	case from.DType == column.Text && from.Rank() == 0:
	case !from.Linked:
		return "the tensor holds links, so give it an address as text"
	case from.DType != to.DType || from.Encoded && from.Kind != to.Kind || from.Upright != to.Upright:
		return "to link the same targets anew, write URL(...)"
	}
	return ""
}

// records computes what a linked tensor stores for an expression that it can take.
func records(x expr.Expr, to column.Type, links *tensorstore.Links) expr.Expr {
	if x.Type().DType == column.Text {
		x = expr.LinkTo(x, to, links)
	}
	return &expr.Records{X: x}
}
