package exec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/sorter"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

const (
	sampleBy  = "SAMPLE BY"
	drawBlock = 1 << 16
)

// weighted is the source rows that can be drawn.
type weighted struct {
	rows    []int64
	weights []float64
}

func (r *run) sample(n *plan.Sample, v *view.View) (*view.View, error) {
	if v.Len() == 0 {
		return v, nil
	}
	count := n.Count.Of(v.Len())
	if !n.Replace {
		count = min(count, v.Len())
	}
	if err := r.fits(sampleBy, 16*float64(v.Len())+8*float64(count)); err != nil {
		return nil, err
	}
	w, err := r.weigh(v, v.Lower(n.Weight)[0])
	if err != nil {
		return nil, err
	}
	if n.Replace {
		rows, err := r.drawWithReplacement(w, count, n.Key)
		if err != nil {
			return nil, err
		}
		return r.listed(sampleBy, v, rows)
	}
	return r.drawWithoutReplacement(v, w, count, n.Key)
}

func (r *run) weigh(v *view.View, weight expr.Expr) (weighted, error) {
	all := weighted{make([]int64, 0, v.Len()), make([]float64, 0, v.Len())}
	err := view.Sweep(r.ctx, v, []expr.Expr{weight}, func(m view.Morsel) (w weighted, err error) {
		err = m.Batches(func(_ int64, b *expr.Batch) error {
			values, err := b.Eval(weight)
			if err != nil {
				return err
			}
			for i, f := range column.As[float64](values.Data) {
				switch {
				case values.Nulls.Get(i) || f == 0:
				case f > 0 && !math.IsInf(f, 1):
					w.rows, w.weights = append(w.rows, b.Rows.At(i)), append(w.weights, f)
				default:
					return b.Explain(weight, &function.RowError{Row: i, Err: fmt.Errorf("a weight must be finite and not negative, but this one is %v", f)})
				}
			}
			return nil
		})
		return w, err
	}, func(w weighted) error {
		all.rows, all.weights = append(all.rows, w.rows...), append(all.weights, w.weights...)
		return nil
	})
	if err == nil && len(all.rows) == 0 {
		err = errors.New("SAMPLE BY has no row to draw: every weight is zero or NULL")
	}
	return all, err
}

func (r *run) drawWithReplacement(w weighted, count int64, key uint64) ([]int64, error) {
	// Relative to the largest weight the total cannot overflow.
	largest, total := slices.Max(w.weights), 0.0
	for i, weight := range w.weights {
		total += weight / largest
		w.weights[i] = total
	}
	rows := make([]int64, count)
	return rows, parallel.Each(r.ctx, r.Threads, (len(rows)+drawBlock-1)/drawBlock, func(block int) error {
		for i := block * drawBlock; i < min(len(rows), (block+1)*drawBlock); i++ {
			point := expr.Uniform(key, int64(i)) * total
			rows[i] = w.rows[sort.Search(len(w.rows)-1, func(k int) bool { return w.weights[k] > point })]
		}
		return nil
	})
}

// drawWithoutReplacement gives each row an exponential waiting time at the rate of its weight, and takes the earliest:
// that is the same as drawing one row after another.
func (r *run) drawWithoutReplacement(v *view.View, w weighted, count int64, key uint64) (*view.View, error) {
	s := r.newSorter([]sorter.Key{{DType: column.Float64}}, int64(len(w.rows)), 16*int64(len(w.rows)))
	defer s.Close()
	err := parallel.Ordered(r.ctx, r.Threads, (len(w.rows)+drawBlock-1)/drawBlock, func(_, block int) (*sorter.Batch, error) {
		from, to := block*drawBlock, min(len(w.rows), (block+1)*drawBlock)
		for i := from; i < to; i++ {
			w.weights[i] = math.Log(-math.Log1p(-expr.Uniform(key, int64(i)))) - math.Log(w.weights[i])
		}
		return s.Encode([]*column.Vector{column.Of(column.Float64, w.weights[from:to])}, column.List(w.rows[from:to])), nil
	}, func(b *sorter.Batch) error { return s.Add(r.ctx, b) })
	if err != nil {
		return nil, err
	}
	return r.sorted(s, v, count)
}
