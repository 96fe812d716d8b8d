package index

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index/internal/vector"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Metric is what nearness means.
type Metric = vector.Metric

// The nearest vectors have the greatest cosine, the greatest dot product, or the least distance.
const (
	Cosine    = vector.Cosine
	Dot       = vector.Dot
	Euclidean = vector.Euclidean
)

func suitsVector(t column.Type) bool {
	return t.Rank() == 1 && t.Kind != column.Label && (t.DType.IsFloat() || t.DType == column.Int8 || t.DType == column.Uint8)
}

func buildVector(ctx context.Context, c *tensorstore.Column, out *tensorstore.IndexWriter) ([]byte, error) {
	return vector.Build(ctx, c, out)
}

// Nearness ranks, approximately, by nearness to the only row of to, or to its opposite. An effort of 1 is the usual.
// It returns nil for a vector that has no direction, such as one of zeros or with a NaN.
func Nearness(metric Metric, to *column.Vector, opposite bool, effort float64) Ranking {
	if q := vector.NewQuery(metric, to, opposite); q != nil {
		return nearness{q, effort}
	}
	return nil
}

type nearness struct {
	query  *vector.Query
	effort float64
}

func (nearness) Kind() tensorstore.IndexKind { return tensorstore.VectorIndex }

// Shortlist takes the segments together, so as to visit the best clusters of them all.
func (n nearness) Shortlist(ctx context.Context, segments []Searched, k int) ([][]uint32, error) {
	search, all := vector.Search{Query: n.query, K: k, Effort: n.effort}, make([]vector.Segment, len(segments))
	for i, s := range segments {
		all[i], search.Remote = vector.Segment{Index: s.Index, Allowed: s.Allowed, Count: s.Count}, s.Column().Version().Dataset().Remote()
	}
	return search.Shortlist(ctx, all)
}
