package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/sorter"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// top keeps the best k rows of each worker, and skips the pages whose statistics show that they cannot improve on those.
func (r *run) top(v *view.View, keys []sorter.Key, exprs []expr.Expr, k int) (*view.View, error) {
	stored := v.Stored(exprs[0])
	bar, barred, err := r.bar(v, stored, keys[0].Desc, k)
	if err != nil {
		return nil, err
	}
	tops := make([]*sorter.TopK, r.Threads)
	sight := view.Foresight{Reads: exprs}
	var entry atomic.Pointer[tensorstore.Test] // the latest of any worker
	if stored != nil && r.prunes() && v.Remote() {
		if barred {
			first := sorter.NewTopK(keys, k)
			first.Bar(bar)
			entry.Store(entryTest(first))
		}
		_, span := v.Rows.(view.Span)
		sight.Gradual = span && !barred && !stored.DType.IsString()
		sight.Skips = func(ctx context.Context, rows column.Rows) bool {
			hopeless, _ := cannotEnter(ctx, entry.Load(), stored, rows) // the worker meets an error again
			return hopeless
		}
	}
	err = view.SweepWith(r.ctx, v, exprs, sight, func(m view.Morsel) (struct{}, error) {
		if tops[m.Worker] == nil {
			tops[m.Worker] = sorter.NewTopK(keys, k)
			if barred {
				tops[m.Worker].Bar(bar)
			}
		}
		top := tops[m.Worker]
		return struct{}{}, m.Batches(func(first int64, b *expr.Batch) error {
			if stored != nil && b.Rows.List == nil && r.prunes() {
				test := entryTest(top)
				if sight.Skips != nil && test != nil {
					entry.Store(test)
				}
				if hopeless, err := cannotEnter(r.ctx, test, stored, b.Rows); hopeless || err != nil {
					return err
				}
			}
			values, err := b.EvalAll(exprs)
			if err == nil {
				top.Add(values, b.Rows, first)
			}
			return err
		})
	}, func(struct{}) error { return nil })
	if err != nil {
		return nil, err
	}
	return v.WithRows(view.ListOf(sorter.Merge(slices.DeleteFunc(tops, func(t *sorter.TopK) bool { return t == nil })))), nil
}

// entryTest returns what a row's first key must pass to enter top, or nil if any may.
func entryTest(top *sorter.TopK) *tensorstore.Test {
	keys, nulls, full := top.Candidates()
	if !full {
		return nil
	}
	return &tensorstore.Test{Keys: keys, Null: nulls}
}

func cannotEnter(ctx context.Context, test *tensorstore.Test, stored *tensorstore.Column, rows column.Rows) (bool, error) {
	if test == nil {
		return false, nil
	}
	for row := rows.From; row < rows.To; {
		end, stats, err := stored.PageAt(ctx, row)
		if err != nil || test.Judge(stats) != tensorstore.NoRows {
			return false, err
		}
		row = end
	}
	return true, nil
}

// bar returns a key that k rows are sure to reach, without reading any: each page that the view has
// all of holds a row with the page's best value, so the k-th best of those is one.
// A page with deleted rows may have lost its best, and is passed over.
func (r *run) bar(v *view.View, stored *tensorstore.Column, desc bool, k int) (key uint64, ok bool, err error) {
	span, whole := v.Rows.(view.Span)
	if stored == nil || !whole || stored.DType.IsString() || !r.prunes() {
		return 0, false, nil
	}
	if v.Remote() {
		if err := stored.LoadTables(r.ctx, column.Range(span.From, span.To)); err != nil {
			return 0, false, err
		}
	}
	var bests []uint64
	for row := span.From; row < span.To; {
		end, stats, err := stored.PageAt(r.ctx, row)
		if err != nil {
			return 0, false, err
		}
		if inside := (row > span.From || row == 0) && end <= span.To; inside && !stats.Loose && stats.Keys.Lo <= stats.Keys.Hi {
			if desc {
				bests = append(bests, stats.Keys.Hi)
			} else {
				bests = append(bests, stats.Keys.Lo)
			}
		}
		row = end
	}
	if len(bests) < k {
		return 0, false, nil
	}
	if slices.Sort(bests); desc {
		slices.Reverse(bests)
	}
	return bests[k-1], true, nil
}
