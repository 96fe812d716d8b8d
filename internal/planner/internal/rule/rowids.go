package rule

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
)

// findRowIDs lets a filter start from the rows that "ROW_ID() = ..." or "ROW_ID() IN ..." names, and not spell out every row's.
func findRowIDs(n plan.Node) plan.Node {
	filter, ok := n.(*plan.Filter)
	if !ok || !mayBeStored(filter.Input) {
		return n
	}
	for _, part := range plan.Terms(filter.Where) {
		c, ok := part.(*plan.Check)
		if !ok || c.Negate {
			continue
		}
		t, ok := matchTerm(c.Expr)
		if ok && t.column.Index == expr.IDColumn && t.value.Result.DType == column.Text && (t.op == "=" || t.op == "IN") {
			c.RowIDs = append([]string{}, presentTexts(t.value.Value.Flat())...)
		}
	}
	return n
}
