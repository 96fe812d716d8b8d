package exec

import (
	"slices"

	"github.com/tensorql/tensorql/exec/internal/sorter"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tensorstore"
)

func (r *run) sort(n *plan.Sort, v *view.View) (*view.View, error) {
	keys, exprs := make([]sorter.Key, len(n.Keys)), make([]expr.Expr, len(n.Keys))
	for i, k := range n.Keys {
		keys[i], exprs[i] = sorter.Key{DType: k.Expr.Type().DType, Desc: k.Desc, NullsFirst: k.NullsFirst}, v.Lower(k.Expr)[0]
	}
	switch {
	case n.Limit == 0 || v.Len() == 0:
		return v.WithRows(view.Span{}), nil
	case n.Limit != plan.NoLimit:
		return r.top(v, keys, exprs, int(n.Limit))
	}
	s := sorter.New(keys, sorter.Options{Threads: r.Threads, Budget: max(1, r.MemoryBudget-r.held), TempDir: r.TempDir, Rows: v.Len()})
	defer s.Close()
	err := view.Sweep(r.ctx, v, exprs, func(m view.Morsel) (batches []*sorter.Batch, err error) {
		err = m.Batches(func(_ int64, b *expr.Batch) error {
			values, err := b.EvalAll(exprs)
			if err == nil {
				batches = append(batches, s.Encode(values, b.Rows))
			}
			return err
		})
		return batches, err
	}, func(batches []*sorter.Batch) error {
		for _, b := range batches {
			if err := s.Add(r.ctx, b); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	rows, err := s.Finish(r.ctx)
	if err != nil {
		return nil, err
	}
	r.held += rows.MemSize()
	return v.WithRows(view.List{List: rows}), nil
}

// top keeps the best k rows of each worker, and skips the pages whose statistics show that they cannot improve on those.
func (r *run) top(v *view.View, keys []sorter.Key, exprs []expr.Expr, k int) (*view.View, error) {
	stored := v.Stored(exprs[0])
	tops := make([]*sorter.TopK, r.Threads)
	err := view.Sweep(r.ctx, v, exprs, func(m view.Morsel) (struct{}, error) {
		if tops[m.Worker] == nil {
			tops[m.Worker] = sorter.NewTopK(keys, k)
		}
		top := tops[m.Worker]
		return struct{}{}, m.Batches(func(first int64, b *expr.Batch) error {
			if stored != nil && b.Rows.List == nil && r.prunes() {
				if hopeless, err := r.cannotEnter(top, stored, b.Rows); hopeless || err != nil {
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

func (r *run) cannotEnter(top *sorter.TopK, stored *tensorstore.Column, rows column.Rows) (bool, error) {
	keys, nulls, full := top.Candidates()
	if !full {
		return false, nil
	}
	test := tensorstore.Test{Keys: keys, Null: nulls}
	for row := rows.From; row < rows.To; {
		end, stats, err := stored.PageAt(r.ctx, row)
		if err != nil || test.Judge(stats) != tensorstore.NoRows {
			return false, err
		}
		row = end
	}
	return true, nil
}
