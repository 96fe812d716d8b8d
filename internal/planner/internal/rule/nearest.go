package rule

import (
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// byNearness may miss rows, so it needs the query's leave.
func byNearness(s *plan.Sort, v *view.View, key expr.Expr) (*tensorstore.Column, index.Ranking) {
	if s.Effort == plan.Exact {
		return nil, nil
	}
	desc := s.Keys[0].Desc
	if call, ok := callOf(key, "-"); ok && isOne(call.Args[0]) && len(call.Args) == 2 {
		key, desc = call.Args[1], !desc
	}
	var metric index.Metric
	call, ok := callOf(key, "COSINE_SIMILARITY", "DOT", "L2_NORM")
	switch {
	case !ok:
	case call.Def.Name == "COSINE_SIMILARITY":
		metric = index.Cosine
	case call.Def.Name == "DOT":
		metric = index.Dot
	case desc || len(call.Args) > 1:
		ok = false
	default:
		metric, desc = index.Euclidean, true
		call, ok = callOf(call.Args[0], "-")
	}
	for i := 0; ok && len(call.Args) == 2 && i < 2; i++ {
		c := v.Stored(unshared(call.Args[i]))
		to, constant := unshared(call.Args[1-i]).(*expr.Const)
		if c == nil || !c.HasIndex(tensorstore.VectorIndex) || !constant || to.Value.Rank != 1 || !to.Value.DType.IsNumber() {
			continue
		}
		// The least cosine or product is the greatest with the opposite vector.
		if ranking := index.Nearness(metric, to.Value, !desc, s.Effort); ranking != nil {
			return c, ranking
		}
	}
	return nil, nil
}

func isOne(e expr.Expr) bool {
	c, ok := unshared(e).(*expr.Const)
	return ok && c.Value.Rank == 0 && c.Value.DType.IsNumber() && !c.Value.Nulls.Any() && c.Value.Float(0) == 1
}

func unshared(e expr.Expr) expr.Expr {
	if shared, ok := e.(*expr.Shared); ok {
		return unshared(shared.X)
	}
	return e
}
