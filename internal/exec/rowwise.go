package exec

import (
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

// rowWise is a plan over one version that keeps or drops each row whatever becomes of the others, and keeps their order.
// Run on consecutive ranges of the version, it gives consecutive pieces of its result.
type rowWise struct {
	root    plan.Node
	columns *view.View // the result's, over all of the version
	entry   *plan.Node // the rows that go into the first filter, or else the root
	filters allOf
	used    demand // by the filters
}

// asRowWise returns nil for any other plan. It reads nothing.
func (r *run) asRowWise(root plan.Node) *rowWise {
	w := &rowWise{root: root}
	w.entry = &w.root
	if w.columns = w.follow(r, root); w.columns == nil || surveys(w.used.exprs) {
		return nil
	}
	return w
}

func (w *rowWise) follow(r *run, n plan.Node) *view.View {
	if scan, ok := n.(*plan.Scan); ok && scan.View.Whole() != nil {
		return scan.View
	}
	if len(n.Inputs()) != 1 {
		return nil
	}
	v := w.follow(r, *n.Inputs()[0])
	if v == nil {
		return nil
	}
	switch n := n.(type) {
	case *plan.Named:
		return v
	case *plan.Project:
		return v.WithColumns(n.Fields(), n.Values)
	case *plan.Number:
		// Ahead of any filter a row's number is its position. After one it depends on the other rows.
		if w.filters == nil {
			return v
		}
	case *plan.Filter:
		if w.filters == nil {
			w.entry = &n.Input
		}
		if w.filters = append(w.filters, r.compile(n.Where, v, &w.used)); n.Limit == plan.NoLimit {
			return v
		}
	}
	return nil
}

// within runs the plan, which it uses up, on some rows of the version.
func (w *rowWise) within(r *run, rows view.Span) (*view.View, error) {
	all, err := r.node(*w.entry)
	if err != nil {
		return nil, err
	}
	some, err := all.Choose(r.ctx, rows)
	if err != nil {
		return nil, err
	}
	*w.entry = &plan.Scan{View: some}
	return r.node(w.root)
}

// surveys reports whether some expression needs statistics of all rows, as BM25_SIMILARITY does.
func surveys(exprs []expr.Expr) bool {
	return slices.ContainsFunc(exprs, func(e expr.Expr) (found bool) {
		expr.Walk(e, func(e expr.Expr) bool {
			call, ok := e.(*expr.Call)
			found = found || ok && call.Surveyed != nil
			return !found
		})
		return found
	})
}
