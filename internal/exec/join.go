package exec

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/hashing"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/rowlist"
	"github.com/tensorql/tensorql/internal/view"
)

const (
	joinOperator = "JOIN"
	pairBytes    = 16
	trialPairs   = 1 << 14 // pairs given to the condition at a time
)

// pairs are rows of the two sides' sources, with -1 for no partner.
type pairs struct{ left, right []int64 }

func (p *pairs) add(left, right int64) {
	p.left, p.right = append(p.left, left), append(p.right, right)
}

// joiner hashes the right side, and looks up each row of the left in it. Both sides are numbered, so their rows are their sources'.
type joiner struct {
	*run
	node        *plan.Join
	left, right *view.View

	index         *hashing.Index // nil without keys, when all right rows are in one bucket
	rows, offsets []int64
	found         atomic.Int64 // pairs that the workers hold
}

func (r *run) join(n *plan.Join, left, right *view.View) (*view.View, error) {
	j := &joiner{run: r, node: n, left: r.number(left), right: r.number(right)}
	if n.On == nil && n.LeftKeys == nil {
		if err := r.fits(joinOperator, pairBytes*float64(left.Len())*float64(right.Len())); err != nil {
			return nil, err
		}
	}
	if err := j.build(); err != nil {
		return nil, err
	}
	var parts []pairs // put together once their total is known, since a growing list is copied over and over
	var total int64
	var matched column.Bits
	keys := j.left.Lower(n.LeftKeys...)
	err := view.Sweep(r.ctx, j.left, keys, func(m view.Morsel) (p pairs, err error) {
		err = m.Batches(func(_ int64, b *expr.Batch) error { return j.probe(b, keys, &p) })
		return p, err
	}, func(p pairs) error {
		parts, total = append(parts, p), total+int64(len(p.left))
		for _, row := range p.right {
			if n.KeepRight && row >= 0 {
				matched.Set(int(row))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if n.KeepRight {
		total += right.Len() - int64(matched.Count())
	}
	if err := r.keep(joinOperator, pairBytes*float64(total)); err != nil {
		return nil, err
	}
	all := pairs{make([]int64, 0, total), make([]int64, 0, total)}
	for _, p := range parts {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		all.left, all.right = append(all.left, p.left...), append(all.right, p.right...)
	}
	for row := int64(0); n.KeepRight && row < right.Len(); row++ {
		if !matched.Get(int(row)) {
			all.add(-1, row)
		}
	}
	return j.viewOf(all), nil
}

func (j *joiner) viewOf(p pairs) *view.View {
	left, right := table.Side{View: j.left, Rows: rowlist.Of(p.left)}, table.Side{View: j.right, Rows: rowlist.Of(p.right)}
	return j.over(table.NewBeside(int64(len(p.left)), left, right), slices.Concat(j.left.Fields, j.right.Fields), j.left, j.right)
}

func (j *joiner) build() (err error) {
	n := j.node
	exprs, keys := n.Exprs(), len(n.LeftKeys)
	err = errors.Join(j.survey(j.left, exprs[:keys]), j.survey(j.right, exprs[keys:2*keys]), j.survey(j.viewOf(pairs{}), exprs[2*keys:]))
	if err != nil || keys == 0 {
		return err
	}
	c := j.newClasses(joinOperator, n.RightKeys)
	j.index = c.Index
	j.rows, j.offsets, err = c.bucket(j.right, j.right.Lower(n.RightKeys...))
	return err
}

// candidates returns, for each row of a batch, the right rows with equal keys.
func (j *joiner) candidates(b *expr.Batch, keys []expr.Expr) (func(i int) column.Rows, error) {
	if j.index == nil {
		return func(int) column.Rows { return column.Range(0, j.right.Len()) }, nil
	}
	values, err := b.EvalAll(keys)
	if err != nil {
		return nil, err
	}
	ids := make([]int32, b.Rows.Len())
	j.index.Find(values, ids)
	return func(i int) column.Rows {
		equalsNothing := func(v *column.Vector) bool { return v.Nulls.Get(i) || v.DType.IsFloat() && math.IsNaN(v.Float(i)) }
		if ids[i] == hashing.Absent || slices.ContainsFunc(values, equalsNothing) {
			return column.Rows{}
		}
		return column.List(j.rows[j.offsets[ids[i]]:j.offsets[ids[i]+1]])
	}, nil
}

// probe adds the pairs of a batch of left rows to out.
func (j *joiner) probe(b *expr.Batch, keys []expr.Expr, out *pairs) error {
	candidates, err := j.candidates(b, keys)
	if err != nil {
		return err
	}
	var trial pairs
	next := b.Rows.At(0) // the first left row that is not yet known to have a partner or to lack one
	alone := func(until int64) {
		for ; j.node.KeepLeft && next < until; next++ {
			out.add(next, -1)
		}
	}
	counted := len(out.left)
	charge := func() error {
		found := j.found.Add(int64(len(out.left) - counted))
		counted = len(out.left)
		return j.fits(joinOperator, 8*float64(len(j.rows))+pairBytes*float64(found))
	}
	flush := func() error {
		kept, err := j.accepted(trial)
		if err != nil {
			return err
		}
		for _, i := range kept {
			alone(trial.left[i])
			out.add(trial.left[i], trial.right[i])
			next = trial.left[i] + 1
		}
		trial = pairs{trial.left[:0], trial.right[:0]}
		return charge()
	}
	for i := range b.Rows.Len() {
		partners := candidates(i)
		for k := range partners.Len() {
			if trial.add(b.Rows.At(i), partners.At(k)); len(trial.left) == trialPairs {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	if err := flush(); err != nil {
		return err
	}
	alone(b.Rows.At(b.Rows.Len()-1) + 1)
	return charge()
}

// accepted returns the indexes of the pairs that meet the join's condition.
func (j *joiner) accepted(trial pairs) ([]int64, error) {
	all := column.Range(0, int64(len(trial.left)))
	if err := j.ctx.Err(); err != nil || len(j.node.On) == 0 {
		return all.Listed(), err
	}
	v := j.viewOf(trial)
	var kept []int64
	err := v.Use(func() (err error) {
		kept, err = passing(j.compile(j.node.On, v, new(demand)), all)
		return err
	})
	return kept, err
}
