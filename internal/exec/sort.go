package exec

import (
	"github.com/tensorql/tensorql/internal/exec/internal/sorter"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) sort(n *plan.Sort, v *view.View) (*view.View, error) {
	keys, exprs := make([]sorter.Key, len(n.Keys)), make([]expr.Expr, len(n.Keys))
	for i, k := range n.Keys {
		keys[i], exprs[i] = sorter.Key{DType: k.Expr.Type().DType, Desc: k.Desc, NullsFirst: k.NullsFirst}, v.Lower(k.Expr)[0]
	}
	switch {
	case n.Limit == 0 || v.Len() == 0:
		return v.WithRows(view.Span{}), nil
	case n.Shortlist != nil:
		candidates, err := r.shortlist(n.Shortlist, v, int(n.Limit))
		if err != nil {
			return nil, err
		}
		return r.top(candidates, keys, exprs, int(n.Limit))
	case n.Limit != plan.NoLimit:
		return r.top(v, keys, exprs, int(n.Limit))
	}
	s := r.newSorter(keys, v.Len(), 0)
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
	return r.sorted(s, v, v.Len())
}

// newSorter returns a sorter for so many rows, with what is left of the budget after the bytes that its caller holds.
func (r *run) newSorter(keys []sorter.Key, rows, reserved int64) *sorter.Sorter {
	return sorter.New(keys, sorter.Options{Threads: r.Threads, Budget: max(1, r.MemoryBudget-r.held-reserved), TempDir: r.TempDir, Rows: rows})
}

// sorted finishes a sort of rows of v's source, and returns up to count of the first as a view.
func (r *run) sorted(s *sorter.Sorter, v *view.View, count int64) (*view.View, error) {
	rows, err := s.Finish(r.ctx)
	if err != nil {
		return nil, err
	}
	r.held += rows.MemSize()
	return v.WithRows(view.List{List: rows.Slice(0, min(count, rows.Len()))}), nil
}
