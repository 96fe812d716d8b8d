package view

import (
	"context"
	"math/bits"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// A morsel is what a core takes at a time, and a batch is what an expression is evaluated on.
// Their sizes never depend on the number of cores, so neither does the rounding of a sum.
const (
	morselBytes   = 2 << 20
	maxMorselRows = 1 << 18
	batchBytes    = 1 << 20
	maxBatchRows  = 1 << 14
)

// Pace is how to cut rows for some expressions.
type Pace struct {
	MorselRows, BatchRows int64

	view  *View
	paged *tensorstore.Column // the largest column, which batches are cut to read in place
}

// MorselRows is the size of a morsel of rows that take so many bytes each. It is a power of two.
func MorselRows(rowBytes float64) int64 { return rowsIn(morselBytes, rowBytes, maxMorselRows) }

func rowsIn(bytes, rowBytes float64, most int64) int64 {
	return min(most, 1<<(bits.Len64(uint64(max(1, bytes/max(1, rowBytes))))-1))
}

// Pace works out the sizes for expressions over the source.
func (v *View) Pace(exprs []expr.Expr) *Pace {
	cost := v.cost(exprs)
	p := &Pace{MorselRows: MorselRows(cost), BatchRows: rowsIn(batchBytes, cost, maxBatchRows), view: v}
	p.widenForLinks(exprs, cost)
	for _, c := range expr.WholeColumns(v.Source, exprs...) {
		if stored := v.Stored(c); stored != nil && stored.Rank() > 0 && !stored.Encoded && v.Source.RowBytes(c.Index) > cost/2 {
			p.paged = stored
		}
	}
	return p
}

// Cut returns the size of the first batch of some source rows.
func (p *Pace) Cut(ctx context.Context, rows column.Rows) (int, error) {
	n := min(int64(rows.Len()), p.BatchRows)
	if p.paged == nil || rows.List != nil {
		return int(n), nil
	}
	end, err := p.paged.InPlaceEnd(ctx, rows.Slice(0, int(n)))
	return int(end - rows.From), err
}

func (p *Pace) morsels() int { return int((p.view.Len() + p.MorselRows - 1) / p.MorselRows) }

// morsel returns the source rows of the view's i-th morsel.
func (p *Pace) morsel(i int) (column.Rows, error) {
	first := int64(i) * p.MorselRows
	return p.view.Rows.Map(column.Range(first, min(first+p.MorselRows, p.view.Len())))
}

// Morsel is a run of a view's rows that one worker handles.
type Morsel struct {
	Worker int
	First  int64       // in the view
	Rows   column.Rows // in the source

	ctx  context.Context
	pace *Pace
}

// Batches calls f for each batch of the morsel, with the batch's first row in the view.
func (m Morsel) Batches(f func(first int64, b *expr.Batch) error) error {
	for at := 0; at < m.Rows.Len(); {
		n, err := m.pace.Cut(m.ctx, m.Rows.Slice(at, m.Rows.Len()))
		if err == nil {
			err = f(m.First+int64(at), &expr.Batch{Context: m.ctx, Table: m.pace.view.Source, Rows: m.Rows.Slice(at, at+n)})
		}
		if err != nil {
			return err
		}
		at += n
	}
	return nil
}

// Sweep runs work, inside Use, over all of v's rows on all cores, in morsels sized for some expressions over the source.
// It hands the results to consume in order. They must not hold vectors that were read, unless cloned.
func Sweep[T any](ctx context.Context, v *View, exprs []expr.Expr, work func(Morsel) (T, error), consume func(T) error) error {
	return SweepWith(ctx, v, exprs, Foresight{Reads: exprs}, work, consume)
}

// SweepWith is [Sweep] for work that does not evaluate all of the expressions for every row.
func SweepWith[T any](ctx context.Context, v *View, exprs []expr.Expr, f Foresight, work func(Morsel) (T, error), consume func(T) error) error {
	pace := v.Pace(exprs)
	ahead := pace.readAhead(ctx, f)
	defer ahead.stop()
	return parallel.Ordered(ctx, v.Threads, pace.morsels(), func(worker, i int) (result T, err error) {
		rows, err := pace.morsel(i)
		if err == nil {
			err = ahead.await(ctx, i)
		}
		if err != nil {
			return result, err
		}
		defer ahead.done(i)
		err = v.Use(func() error {
			result, err = work(Morsel{worker, int64(i) * pace.MorselRows, rows, ctx, pace})
			return err
		})
		return result, err
	}, consume)
}

// Stream evaluates expressions over the source for all of v's rows, on all cores, and hands the values
// to consume in order, in memory that it may keep.
func (v *View) Stream(ctx context.Context, exprs []expr.Expr, consume func(rows column.Rows, values []*column.Vector) error) error {
	type piece struct {
		rows   column.Rows
		values []*column.Vector
	}
	return Sweep(ctx, v, exprs, func(m Morsel) (piece, error) {
		p := piece{m.Rows, empty(exprs)}
		return p, m.Batches(func(_ int64, b *expr.Batch) error {
			values, err := b.EvalAll(exprs)
			appendAll(p.values, values)
			return err
		})
	}, func(p piece) error { return consume(p.rows, p.values) })
}

func empty(exprs []expr.Expr) []*column.Vector {
	vectors := make([]*column.Vector, len(exprs))
	for i, e := range exprs {
		vectors[i] = column.Empty(e.Type())
	}
	return vectors
}

func appendAll(dst, src []*column.Vector) {
	for i, v := range src {
		dst[i].Append(v, 0, v.Len)
	}
}

// Collect returns the values of expressions over the source for all of v's rows, in memory of their own.
func (v *View) Collect(ctx context.Context, exprs []expr.Expr) ([]*column.Vector, error) {
	var all []*column.Vector
	err := v.Stream(ctx, exprs, func(_ column.Rows, values []*column.Vector) error {
		if all == nil {
			all = values
		} else {
			appendAll(all, values)
		}
		return nil
	})
	if all == nil {
		all = empty(exprs)
	}
	return all, err
}

const (
	chunkBytes   = 8 << 20
	maxChunkRows = 1 << 16
)

// ReadChunk returns every column for some rows that start at from, as many as make a few megabytes, in memory of their own.
// With decode set, images come as pixels. It needs no Use, and computes on all cores.
func (v *View) ReadChunk(ctx context.Context, from int64, decode bool) ([]*column.Vector, error) {
	exprs := append([]expr.Expr(nil), v.Exprs...)
	for i := 0; decode && i < len(exprs); i++ {
		exprs[i] = expr.Decoded(exprs[i])
	}
	n := int64(min(max(1, chunkBytes/v.cost(exprs)), maxChunkRows))
	v.loadChunks(ctx, exprs, from, n)
	return v.WithRows(v.Rows.Slice(from, min(from+n, v.Len()))).Collect(ctx, exprs)
}
