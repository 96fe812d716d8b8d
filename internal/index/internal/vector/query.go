package vector

import (
	"math"

	"github.com/tensorql/tensorql/internal/column"
)

// Metric is what nearness means.
type Metric uint8

// The metrics.
const (
	Cosine Metric = iota
	Dot
	Euclidean
)

// Query is a vector whose neighbours are wanted. It never changes.
type Query struct {
	metric    Metric
	length    int
	norm      float64
	direction []float32
}

// NewQuery takes the only row of v, or its opposite. It returns nil if that has no direction.
func NewQuery(metric Metric, v *column.Vector, opposite bool) *Query {
	length := v.Offset(1)
	if length == 0 || length > maxLength {
		return nil
	}
	q := &Query{metric: metric, length: length, direction: make([]float32, widthOf(length))}
	norm, is := newRotation(len(q.direction)).direction(q.direction, v, 0, length)
	if is != plain {
		return nil
	}
	for i := 0; opposite && i < len(q.direction); i++ {
		q.direction[i] = -q.direction[i]
	}
	q.norm = float64(norm)
	return q
}

// cost orders rows as the metric does, the best first, by their norm and the squared gap between their direction and the query's.
// Unlike a cosine, the gap keeps its digits when all vectors point much the same way.
func (q *Query) cost(norm, gap float32) float64 {
	n, g := float64(norm), float64(gap)
	switch q.metric {
	case Dot:
		return n * (g/2 - 1)
	case Euclidean:
		return (n-q.norm)*(n-q.norm) + n*q.norm*g
	default:
		return g
	}
}

// promise is the cost of a row at a cell's centre, with whichever of its norms is best.
func (q *Query) promise(least, most, gap float32) float64 {
	if q.metric == Euclidean {
		return q.cost(min(max(float32(q.norm)*(1-gap/2), least), most), gap)
	}
	return min(q.cost(least, gap), q.cost(most, gap))
}

// loosen raises a cost by what float32 may have lost of it, here or in the exact ranking.
func (q *Query) loosen(cost float64) float64 {
	const rounding = 5e-7
	switch q.metric {
	case Dot:
		return cost + rounding*math.Abs(cost)
	case Euclidean:
		distance := math.Sqrt(max(cost, 0))*(1+rounding) + rounding*q.norm
		return distance * distance
	default:
		return cost + rounding
	}
}
