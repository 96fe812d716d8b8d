package rule

import (
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// ranker returns the tensor that a sort's first key is computed from, and how an index on it would find the best rows; or nils.
// The key is over the source of v.
type ranker func(s *plan.Sort, v *view.View, key expr.Expr) (*tensorstore.Column, index.Ranking)

var rankers = []ranker{byRelevance, byNearness}

// shortlistTops lets an index put forward the candidates of a top-k.
func shortlistTops(n plan.Node) plan.Node {
	sort, ok := n.(*plan.Sort)
	if !ok || sort.Limit <= 0 || sort.Keys[0].NullsFirst {
		return n
	}
	v, key := lower(sort.Input, sort.Keys[0].Expr)
	for i := 0; v != nil && i < len(rankers); i++ {
		if c, ranking := rankers[i](sort, v, key); c != nil && c.HasIndex(ranking.Kind()) {
			sort.Shortlist = &plan.Shortlist{Ranking: ranking, Column: c}
		}
	}
	return n
}

// byRelevance is exact, so it needs the order of the rows to settle ties.
func byRelevance(s *plan.Sort, v *view.View, key expr.Expr) (*tensorstore.Column, index.Ranking) {
	call, ok := callOf(key, "BM25_SIMILARITY")
	if !ok || call.Bound.Corpus == nil || len(s.Keys) > 1 || !s.Keys[0].Desc {
		return nil, nil
	}
	return v.Stored(call.Args[0]), index.Relevance(call.Bound.Corpus)
}
