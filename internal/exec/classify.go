package exec

import (
	"context"
	"math"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/hashing"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/view"
)

// classes numbers the distinct values of some keys, in order of first appearance, for one operator.
type classes struct {
	*run
	*hashing.Index
	operator string
	types    []column.Type
}

func (r *run) newClasses(operator string, keys []expr.Expr) *classes {
	types := make([]column.Type, len(keys))
	for i, key := range keys {
		types[i] = key.Type()
	}
	return &classes{r, hashing.New(types), operator, types}
}

// merge takes in a morsel's own index, and returns the class of each of its ids.
func (c *classes) merge(local *hashing.Index) ([]int32, error) {
	if err := c.ctx.Err(); err != nil { // many morsels may be waiting, and merging is the slow part
		return nil, err
	}
	if c.Len()+local.Len() > math.MaxInt32 {
		return nil, fault.New(fault.ErrLimit, "%s found more than %d distinct values", c.operator, math.MaxInt32)
	}
	ids, err := c.Merge(c.ctx, local)
	if err != nil {
		return nil, err
	}
	return ids, c.fits(c.operator, float64(c.MemSize()))
}

// each gives consume the class of each of v's rows, in order. The keys are over v's source.
// Workers number their morsels' values, so only those that are distinct within a morsel are merged one at a time.
func (c *classes) each(v *view.View, keys []expr.Expr, consume func(rows column.Rows, ids []int32) error) error {
	type part struct {
		rows  column.Rows
		index *hashing.Index
		ids   []int32
	}
	workers := c.assigners(v, keys)
	return view.Sweep(c.ctx, v, keys, func(m view.Morsel) (part, error) {
		p := part{m.Rows, hashing.New(c.types), make([]int32, m.Rows.Len())}
		return p, m.Batches(func(first int64, b *expr.Batch) error {
			return workers[m.Worker].assign(p.index, b, p.ids[first-m.First:][:b.Rows.Len()])
		})
	}, func(p part) error {
		classOf, err := c.merge(p.index)
		if err != nil {
			return err
		}
		for i, id := range p.ids {
			p.ids[i] = classOf[id]
		}
		return consume(p.rows, p.ids)
	})
}

// choose returns the rows of v that keep accepts, given each row's class in turn.
func (c *classes) choose(v *view.View, keys []expr.Expr, keep func(class int32) bool) (*view.View, error) {
	var kept []int64
	err := c.each(v, keys, func(rows column.Rows, ids []int32) error {
		for i, id := range ids {
			if keep(id) {
				kept = append(kept, rows.At(i))
			}
		}
		return c.fits(c.operator, float64(c.MemSize())+8*float64(len(kept)))
	})
	if err != nil {
		return nil, err
	}
	return c.listed(c.operator, v, kept)
}

// buckets gathers rows by class, keeping their order within each.
type buckets struct {
	rows []int64
	ids  []int32
}

// bucketBytes is what a row takes until it has been put in place.
const bucketBytes = 20

func newBuckets(rows int64) buckets { return buckets{make([]int64, 0, rows), make([]int32, 0, rows)} }

func (b *buckets) add(rows column.Rows, ids []int32) {
	b.rows, b.ids = append(b.rows, rows.Listed()...), append(b.ids, ids...)
}

// finish returns the rows class after class, and where each of n classes starts, followed by the total.
func (b *buckets) finish(ctx context.Context, n int) (rows, offsets []int64, err error) {
	rows, offsets = make([]int64, len(b.rows)), make([]int64, n+2)
	for i, id := range b.ids {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		offsets[id+2]++
	}
	for i := range n {
		offsets[i+2] += offsets[i+1]
	}
	for i, id := range b.ids {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		rows[offsets[id+1]] = b.rows[i]
		offsets[id+1]++
	}
	return rows, offsets[:n+1], nil
}

// bucket gathers v's source rows by class.
func (c *classes) bucket(v *view.View, keys []expr.Expr) (rows, offsets []int64, err error) {
	if err := c.fits(c.operator, bucketBytes*float64(v.Len())); err != nil {
		return nil, nil, err
	}
	b := newBuckets(v.Len())
	err = c.each(v, keys, func(rows column.Rows, ids []int32) error {
		b.add(rows, ids)
		return c.fits(c.operator, bucketBytes*float64(v.Len())+float64(c.MemSize()))
	})
	if err != nil {
		return nil, nil, err
	}
	return b.finish(c.ctx, c.Len())
}
