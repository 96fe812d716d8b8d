package exec

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/kernel"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

const summarizeBy = "SUMMARIZE BY"

// points are the embeddings of one morsel's rows.
type points struct {
	rows   []int64
	coords []float32
	gaps   []float32 // the squared distance of each from the nearest pick, or -1 once it is picked itself
}

// summarize is greedy k-center: it starts at the first row, and then always picks the row farthest from all picked so far.
func (r *run) summarize(n *plan.Summarize, v *view.View) (*view.View, error) {
	blocks, shape, err := r.loadPoints(v, v.Lower(n.Embedding)[0])
	if err != nil {
		return nil, err
	}
	type place struct {
		block, i int
		gap      float32
	}
	width := column.Volume(shape)
	var picked []int64
	for next, count := (place{}), n.Count.Of(v.Len()); blocks != nil && next.gap >= 0 && int64(len(picked)) < count; {
		home := blocks[next.block]
		picked, home.gaps[next.i] = append(picked, home.rows[next.i]), -1
		center := home.coords[next.i*width:][:width]
		next = place{gap: -1}
		err := parallel.Ordered(r.ctx, r.Threads, len(blocks), func(_, block int) (place, error) {
			p, farthest := blocks[block], place{gap: -1}
			for i := range p.gaps {
				p.gaps[i] = min(p.gaps[i], kernel.SquaredL2F32(p.coords[i*width:][:width], center))
				if p.gaps[i] > farthest.gap {
					farthest = place{block, i, p.gaps[i]}
				}
			}
			return farthest, nil
		}, func(farthest place) error {
			if farthest.gap > next.gap {
				next = farthest
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return r.listed(summarizeBy, v, picked)
}

// loadPoints reads the embeddings that are not NULL, which must be finite and share a shape.
func (r *run) loadPoints(v *view.View, e expr.Expr) (blocks []points, shape []int, err error) {
	bytes := 0.0
	err = v.Stream(r.ctx, []expr.Expr{e}, func(rows column.Rows, values []*column.Vector) error {
		var p points
		all, flat := values[0], values[0].Flat()
		for i := range all.Len {
			if all.Nulls.Get(i) {
				continue
			}
			if blocks == nil && p.rows == nil {
				shape = all.Shape(i)
			}
			from, to := all.Offset(i), all.Offset(i+1)
			coords := column.As[float32](flat.Data)[from:to]
			var flaw error
			if !slices.Equal(shape, all.Shape(i)) {
				flaw = fmt.Errorf("embeddings have shapes %s and %s", column.FormatShape(shape), column.FormatShape(all.Shape(i)))
			} else if sum := kernel.SumF32(coords); math.IsNaN(sum) || math.IsInf(sum, 0) || flat.Nulls.AnyIn(from, to) {
				flaw = errors.New("an embedding holds NaN, an infinity or NULL")
			}
			if flaw != nil {
				return (&expr.Batch{Context: r.ctx, Table: v.Source, Rows: rows}).Explain(e, &function.RowError{Row: i, Err: flaw})
			}
			p.rows, p.coords, p.gaps = append(p.rows, rows.At(i)), append(p.coords, coords...), append(p.gaps, float32(math.Inf(1)))
		}
		if p.rows != nil {
			blocks = append(blocks, p)
		}
		bytes += float64(12*len(p.rows) + 4*cap(p.coords))
		return r.fits(summarizeBy, bytes)
	})
	return blocks, shape, err
}
