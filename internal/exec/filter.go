package exec

import (
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) filter(n *plan.Filter, v *view.View) (*view.View, error) {
	var used demand
	if v.Remote() {
		used.cores = make(cores, r.Threads)
	}
	p := r.compile(n.Where, v, &used)
	if n.Limit == 0 {
		return v.WithRows(view.Span{}), nil
	}
	if _, ordered := v.Rows.(view.List); ordered {
		return r.filterList(v, p, used.exprs, n.Limit)
	}
	blocks, err := v.Blocks(r.ctx)
	if err != nil {
		return nil, err
	}
	step := v.Pace(used.computed).MorselRows
	// Small pieces would all wait for one remote page of a cheap condition, and then have few rows left to fetch together.
	for v.Remote() && n.Limit == plan.NoLimit && step < v.Len()/(4*view.Overlap) {
		step *= 2
	}
	step = min(step, view.MorselRows(used.scanned))
	scan := blockFilter{r: r, v: v, p: p, indexed: used.indexed, step: uint32(step), limited: n.Limit != plan.NoLimit, wanted: n.Limit}
	var parts []view.Part
	for group := 1; len(blocks) > 0 && (!scan.limited || scan.wanted > 0); group *= 2 {
		// Under a limit, indexes are consulted only as far as it may take.
		if !scan.limited || used.indexed == nil || group > len(blocks) {
			group = len(blocks)
		}
		passed, err := scan.filter(blocks[:group])
		if err != nil {
			return nil, err
		}
		parts, blocks = append(parts, passed...), blocks[group:]
	}
	return v.WithRows(view.NewBitmap(parts)), nil
}

// blockFilter filters rows that are in the source's order.
type blockFilter struct {
	r       *run
	v       *view.View
	p       predicate
	indexed []*indexed
	step    uint32
	limited bool
	wanted  int64 // the rows still to find, if it is limited
}

// piece is rows of one block that a worker takes, counted from the block's start.
type piece struct {
	block    int
	from, to uint32
	settled  bool            // statistics say that all pass
	answer   *roaring.Bitmap // what indexes say
}

// cut leaves out what statistics rule out, and cuts into pieces what neither they nor indexes settle.
func (s *blockFilter) cut(blocks []view.Block) (pieces []piece, err error) {
	verdicts := make([]tensorstore.Verdict, len(blocks))
	var open []*tensorstore.Segment
	for i, b := range blocks {
		if b.Segment == nil {
			continue
		}
		if verdicts[i] = s.p.judge(b.Segment); verdicts[i] == tensorstore.Maybe {
			open = append(open, b.Segment)
		}
	}
	if err := s.r.lookUp(s.v, s.indexed, open); err != nil {
		return nil, err
	}
	for i, b := range blocks {
		if verdicts[i] == tensorstore.AllRows {
			pieces = append(pieces, piece{block: i, from: b.From, to: b.To, settled: true})
		}
		if verdicts[i] != tensorstore.Maybe {
			continue
		}
		if passing := answer(s.p, b.Segment); passing != nil {
			if !b.WholeSegment() {
				passing = roaring.And(passing, b.Bitmap())
			}
			pieces = append(pieces, piece{block: i, answer: passing})
			continue
		}
		for from := b.From; from < b.To; {
			to := min(b.To, (from/s.step+1)*s.step)
			pieces, from = append(pieces, piece{block: i, from: from, to: to}), to
		}
	}
	return pieces, nil
}

type filterScratch struct {
	mask column.Bits
	bitmapMaker
}

// A quick filter would otherwise spend a tenth of its time on getting this memory and collecting it.
var filterScratches = sync.Pool{New: func() any { return new(filterScratch) }}

// filter returns a bitmap for each block.
func (s *blockFilter) filter(blocks []view.Block) ([]view.Part, error) {
	pieces, err := s.cut(blocks)
	if err != nil {
		return nil, err
	}
	parts, done := make([]view.Part, len(blocks)), 0
	collect := func(passed *roaring.Bitmap) error {
		if i := pieces[done].block; parts[i].Bits == nil {
			parts[i] = view.Part{Start: blocks[i].Start, Bits: passed}
		} else {
			parts[i].Bits.Or(passed)
		}
		done++
		if s.wanted -= int64(passed.GetCardinality()); s.limited && s.wanted <= 0 {
			return parallel.Stop
		}
		return nil
	}
	if !slices.ContainsFunc(pieces, func(at piece) bool { return at.answer == nil }) {
		return parts, parallel.Ordered(s.r.ctx, 1, len(pieces), func(_, i int) (*roaring.Bitmap, error) { return pieces[i].answer, nil }, collect)
	}
	return parts, filterPieces(s.r, s.v, len(pieces), s.limited, func(i int) (*roaring.Bitmap, error) {
		at, b := pieces[i], blocks[pieces[i].block]
		if at.answer != nil {
			return at.answer, nil
		}
		own := filterScratches.Get().(*filterScratch)
		defer filterScratches.Put(own)
		words := int(at.to-at.from+63) / 64
		own.mask = slices.Grow(own.mask[:0], words)[:words]
		f := frame{column.Range(b.Start+int64(at.from), b.Start+int64(at.to)), own.mask, b.Segment}
		b.Mask(f.alive, at.from, at.to)
		if !at.settled {
			if err := s.v.Use(func() error { return s.p.narrow(f) }); err != nil {
				return nil, err
			}
		}
		return own.bitmapOf(f.alive, at.from)
	}, collect)
}

// filterList filters rows that have an order of their own.
func (r *run) filterList(v *view.View, p predicate, used []expr.Expr, limit int64) (*view.View, error) {
	var kept []int64
	step := v.Pace(used).MorselRows
	err := filterPieces(r, v, int((v.Len()+step-1)/step), limit != plan.NoLimit, func(i int) (passed []int64, err error) {
		rows, err := v.Rows.Map(column.Range(int64(i)*step, min(int64(i+1)*step, v.Len())))
		if err != nil {
			return nil, err
		}
		err = v.Use(func() error {
			passed, err = passing(p, rows)
			return err
		})
		return passed, err
	}, func(rows []int64) error {
		if kept = append(kept, rows...); limit != plan.NoLimit && int64(len(kept)) >= limit {
			return parallel.Stop
		}
		return r.fits("WHERE over ordered rows", 8*float64(len(kept)))
	})
	if err != nil {
		return nil, err
	}
	return r.listed("WHERE over ordered rows", v, kept)
}

// passing returns those of some source rows for which p is true.
func passing(p predicate, rows column.Rows) ([]int64, error) {
	f := frame{rows: rows, alive: column.NewBits(rows.Len())}
	f.alive.Fill(rows.Len())
	if err := p.narrow(f); err != nil {
		return nil, err
	}
	kept := make([]int64, 0, f.alive.Count())
	for i := range f.alive.All {
		kept = append(kept, rows.At(i))
	}
	return kept, nil
}
