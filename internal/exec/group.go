package exec

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/aggregate"
	"github.com/tensorql/tensorql/internal/exec/internal/hashing"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

const groupBy = "GROUP BY"

func (r *run) group(n *plan.Group, v *view.View) (*view.View, error) {
	groups := &table.Groups{Columns: make([]table.GroupColumn, len(n.Columns))}
	var keyed, stacked plan.Project
	var folds []*plan.Aggregate
	for i, a := range n.Columns {
		switch c := &groups.Columns[i]; {
		case a.Fold == plan.First:
			c.Index, c.Key = len(keyed.Values), true
			keyed.Names, keyed.Values = append(keyed.Names, a.Name), append(keyed.Values, a.Arg)
		case a.Fold == plan.Stack:
			c.Index, c.Stacked = len(stacked.Values), true
			stacked.Names, stacked.Values = append(stacked.Names, a.Name), append(stacked.Values, a.Arg)
		case !a.Distinct:
			c.Index, folds = len(folds), append(folds, a)
		}
	}
	keys := v.Lower(n.Keys...)
	g, err := r.fold(v, keys, folds, stacked.Values != nil)
	if err != nil {
		return nil, err
	}
	groups.Count = int64(g.count)
	groups.Results = &view.Values{Rows: groups.Count, Vectors: g.results}
	groups.Firsts = v.WithRows(view.ListOf(g.firsts)).WithColumns(keyed.Fields(), keyed.Values)
	if stacked.Values != nil {
		var members []int64
		if members, groups.Offsets, err = g.members.finish(r.ctx, g.count); err != nil {
			return nil, err
		}
		if groups.Members, err = r.listed(groupBy, v.WithColumns(stacked.Fields(), stacked.Values), members); err != nil {
			return nil, err
		}
	}
	for i, a := range n.Columns {
		if !a.Distinct {
			continue
		}
		// Dropping repeats keeps the first row of every group, so the groups come in the same order.
		once, err := r.distinct(v, append(slices.Clip(keys), v.Lower(a.Arg)...))
		if err == nil {
			g, err = r.fold(once, keys, []*plan.Aggregate{a}, false)
		}
		if err != nil {
			return nil, err
		}
		r.held -= 8 * (once.Len() + int64(len(g.firsts))) // neither list outlives the fold
		groups.Columns[i].Index = len(groups.Results.Vectors)
		groups.Results.Vectors = append(groups.Results.Vectors, g.results[0])
	}
	return r.over(groups, n.Fields(), v), nil
}

// folded is the groups of a morsel, or of a whole view.
type folded struct {
	count   int
	firsts  []int64 // the source row that starts each group
	states  []aggregate.State
	results []*column.Vector
	members buckets
	index   *hashing.Index
}

func newFolded(folds []*plan.Aggregate, keyed bool) *folded {
	f := &folded{}
	for _, a := range folds {
		f.states = append(f.states, aggregate.New(a))
	}
	if !keyed {
		f.grow(1)
	}
	return f
}

func (f *folded) grow(count int) {
	f.count = count
	for _, s := range f.states {
		s.Grow(count)
	}
}

func (f *folded) memSize() float64 {
	bytes := 8*int64(len(f.firsts)) + bucketBytes*int64(len(f.members.rows))
	for _, s := range f.states {
		bytes += s.MemSize()
	}
	return float64(bytes)
}

// fold groups v by keys over its source. Each morsel is folded alone and merged in order, so sums do not depend on the threads.
func (r *run) fold(v *view.View, keys []expr.Expr, folds []*plan.Aggregate, members bool) (*folded, error) {
	if len(keys) == 0 && !slices.ContainsFunc(folds, func(a *plan.Aggregate) bool { return a.Fold != plan.CountRows }) {
		return &folded{count: 1, results: slices.Repeat([]*column.Vector{column.Of(column.Int64, []int64{v.Len()})}, len(folds))}, nil
	}
	args, used := make([]expr.Expr, len(folds)), slices.Clone(keys)
	sight := view.Foresight{Reads: slices.Clone(keys)}
	for i, a := range folds {
		if a.Arg != nil {
			args[i] = v.Lower(a.Arg)[0]
			used = append(used, args[i])
			if a.Fold != plan.CountOf || args[i].Type().Rank() == 0 { // tensors are counted by their shapes
				sight.Reads = append(sight.Reads, args[i])
			}
		}
	}
	all, c := newFolded(folds, len(keys) > 0), r.newClasses(groupBy, keys)
	if members {
		if err := r.fits(groupBy, bucketBytes*float64(v.Len())); err != nil {
			return nil, err
		}
		all.members = newBuckets(v.Len())
	}
	workers := r.assigners(v, keys)
	err := view.SweepWith(r.ctx, v, used, sight, func(m view.Morsel) (*folded, error) {
		f := newFolded(folds, len(keys) > 0)
		f.index = hashing.New(c.types)
		var ids []int32
		return f, m.Batches(func(_ int64, b *expr.Batch) error {
			ids = slices.Grow(ids[:0], b.Rows.Len())[:b.Rows.Len()]
			if err := f.classify(b, &workers[m.Worker], ids); err != nil {
				return err
			}
			if members {
				f.members.add(b.Rows, ids)
			}
			return f.add(b, folds, args, ids)
		})
	}, func(f *folded) error {
		if err := all.merge(c, f, folds); err != nil {
			return err
		}
		return r.fits(groupBy, all.memSize()+float64(c.MemSize()))
	})
	if err != nil {
		return nil, err
	}
	for i, s := range all.states {
		result, err := s.Result()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folds[i].Name, err)
		}
		all.results = append(all.results, result)
		r.held += int64(result.MemSize())
	}
	r.held += 8 * int64(len(all.firsts))
	return all, nil
}

// classify sets the group of each row of a batch. Without keys they all stay in group 0.
func (f *folded) classify(b *expr.Batch, a *assigner, ids []int32) error {
	if len(a.keys) == 0 {
		return nil
	}
	if err := a.assign(f.index, b, ids); err != nil {
		return err
	}
	for i := 0; len(f.firsts) < f.index.Len(); i++ {
		if int(ids[i]) == len(f.firsts) {
			f.firsts = append(f.firsts, b.Rows.At(i))
		}
	}
	f.grow(len(f.firsts))
	return nil
}

func (f *folded) add(b *expr.Batch, folds []*plan.Aggregate, args []expr.Expr, ids []int32) (err error) {
	for i, s := range f.states {
		var values *column.Vector
		switch folds[i].Fold {
		case plan.CountRows:
		case plan.CountOf:
			values, err = b.Read(args[i], column.Shapes)
		default:
			values, err = b.Eval(args[i])
		}
		if err != nil {
			return err
		}
		if err := s.Add(ids, values); err != nil {
			return b.Explain(args[i], err)
		}
	}
	return nil
}

func (f *folded) merge(c *classes, part *folded, folds []*plan.Aggregate) error {
	groupOf := []int32{0}
	if len(c.types) > 0 {
		var err error
		if groupOf, err = c.merge(part.index); err != nil {
			return err
		}
		for id, group := range groupOf {
			if int(group) == len(f.firsts) {
				f.firsts = append(f.firsts, part.firsts[id])
			}
		}
		f.grow(len(f.firsts))
	}
	for i, s := range f.states {
		if err := s.Merge(groupOf, part.states[i]); err != nil {
			return fmt.Errorf("%s: %w", folds[i].Name, err)
		}
	}
	for i, id := range part.members.ids {
		part.members.ids[i] = groupOf[id]
	}
	if part.members.rows != nil {
		f.members.add(column.List(part.members.rows), part.members.ids)
	}
	return nil
}
