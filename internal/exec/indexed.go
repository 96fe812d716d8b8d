package exec

import (
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// lookUpsPerWorker is how many local look-ups are worth waking another core for.
const lookUpsPerWorker = 16

// indexed has an index answer a check. What the index does not cover is scanned.
type indexed struct {
	*plan.IndexUse
	scan predicate

	mu    sync.Mutex
	found map[*tensorstore.Segment]*finding // all filled in before any is read
}

// finding is what an index said of a segment, in positions from its start.
type finding struct {
	passing, unsure *roaring.Bitmap
	masks           func() (passing, unsure column.Bits)
}

func (r *run) indexWorkers(remote bool, lookUps int) int {
	if remote {
		return view.Overlap
	}
	return min(r.Threads, lookUps/lookUpsPerWorker)
}

// lookUp consults the indexes in some segments.
func (r *run) lookUp(v *view.View, checks []*indexed, segments []*tensorstore.Segment) error {
	n := len(checks) * len(segments)
	return parallel.Each(r.ctx, r.indexWorkers(v.Remote(), n), n, func(i int) error {
		return v.Use(func() error { return checks[i%len(checks)].lookUp(r, segments[i/len(checks)]) })
	})
}

func (p *indexed) lookUp(r *run, s *tensorstore.Segment) error {
	x, err := p.Column.Index(r.ctx, s, p.Kind())
	if err != nil {
		return err
	}
	if x == nil {
		r.analysis.usedIndex(p.Column, p.Kind(), 0, s.End-s.Start)
		return nil
	}
	passing, unsure, err := p.Find(r.ctx, x)
	if err != nil {
		return err
	}
	f := &finding{passing: x.Positions(passing), unsure: x.Uncovered()}
	if unsure != nil {
		f.unsure.Or(x.Positions(unsure))
	}
	f.masks = sync.OnceValues(func() (column.Bits, column.Bits) { return f.passing.ToDense(), f.unsure.ToDense() })
	left := int64(f.unsure.GetCardinality())
	r.analysis.usedIndex(p.Column, p.Kind(), s.End-s.Start-left, left)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.found[s] = f
	return nil
}

func (p *indexed) judge(s *tensorstore.Segment) tensorstore.Verdict { return p.scan.judge(s) }

func (p *indexed) narrow(f frame) error {
	found := p.found[f.segment]
	if found == nil {
		return p.scan.narrow(f)
	}
	passing, unsure := found.masks()
	from, rest := int(f.rows.From-f.segment.Start), f
	if rest.alive = nil; unsure.AnyIn(from, from+f.rows.Len()) {
		rest.alive = slices.Clone(f.alive)
		for i := range rest.alive {
			rest.alive[i] &= unsure.Word(from + 64*i)
		}
	}
	if rest.alive.Any() {
		if err := p.scan.narrow(rest); err != nil {
			return err
		}
	}
	for i := range f.alive {
		f.alive[i] &= passing.Word(from+64*i) | rest.alive.Word(64*i)
	}
	return nil
}

// answer returns the rows of a segment that pass, if indexes have settled them all, and otherwise nil.
func answer(p predicate, s *tensorstore.Segment) *roaring.Bitmap {
	var parts []predicate
	combine := roaring.FastOr
	switch p := p.(type) {
	case *indexed:
		if found := p.found[s]; found != nil && found.unsure.IsEmpty() {
			return found.passing
		}
	case allOf:
		parts, combine = p, roaring.FastAnd
	case anyOf:
		parts = p
	}
	answers := make([]*roaring.Bitmap, len(parts))
	for i, part := range parts {
		if answers[i] = answer(part, s); answers[i] == nil {
			return nil
		}
	}
	switch len(answers) {
	case 0:
		return nil
	case 1:
		return answers[0]
	}
	return combine(answers...)
}
