package tensorstore

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// alignment pairs the rows of two versions by identity.
type alignment struct {
	spans        []span // in the order of a
	onlyA, onlyB *roaring64.Bitmap
}

// span says that the n rows from position a of one version are those from position b of the other.
type span struct{ a, b, n int64 }

// Locator returns a function that gives the position in to of a row of from, or -1 if it is not there.
// It serves those who ask batch by batch, also inside a [Fill].
func Locator(ctx context.Context, from, to *Version) (func(position int64) int64, error) {
	rows, err := align(ctx, from, to)
	if err != nil {
		return nil, err
	}
	return rows.inB, nil
}

func align(ctx context.Context, a, b *Version) (*alignment, error) {
	inA, err := a.Segments(ctx)
	if err != nil {
		return nil, err
	}
	inB, err := b.Segments(ctx)
	if err != nil {
		return nil, err
	}
	// Segments that both have pair up without being read.
	var spans []span
	var onlyA, onlyB []*Segment
	siblings, paired := indexSegments(inB), map[*Segment]bool{}
	for i := range inA {
		s := &inA[i]
		if twin := siblings.find(s, func(t *Segment) bool { return t.node.deleted == s.node.deleted }); twin != nil {
			spans, paired[twin] = append(spans, span{s.Start, twin.Start, s.node.rows}), true
		} else {
			onlyA = append(onlyA, s)
		}
	}
	for i := range inB {
		if s := &inB[i]; !paired[s] {
			onlyB = append(onlyB, s)
		}
	}
	runsA, err := a.allLiveRuns(ctx, onlyA)
	if err != nil {
		return nil, err
	}
	runsB, err := b.allLiveRuns(ctx, onlyB)
	if err != nil {
		return nil, err
	}
	return newAlignment(append(spans, overlaps(runsA, runsB)...), a.rows, b.rows), nil
}

// overlaps returns the rows that two sets of runs share.
func overlaps(a, b []rowIDRun) (spans []span) {
	byID := func(x, y rowIDRun) int {
		return cmp.Or(bytes.Compare(x.writer[:], y.writer[:]), cmp.Compare(x.first, y.first))
	}
	slices.SortFunc(a, byID)
	slices.SortFunc(b, byID)
	spans = make([]span, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		x, y := a[0], b[0]
		from, to := max(x.first, y.first), min(x.first+x.count, y.first+y.count)
		if x.writer == y.writer && from < to {
			spans = append(spans, span{x.at + from - x.first, y.at + from - y.first, to - from})
		}
		if x.first, y.first = x.first+x.count, y.first+y.count; byID(x, y) < 0 {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return spans
}

func newAlignment(spans []span, rowsA, rowsB int64) *alignment {
	slices.SortFunc(spans, func(x, y span) int { return cmp.Compare(x.a, y.a) })
	al := &alignment{spans: spans[:0]}
	for _, s := range spans {
		if n := len(al.spans) - 1; n >= 0 && al.spans[n].a+al.spans[n].n == s.a && al.spans[n].b+al.spans[n].n == s.b {
			al.spans[n].n += s.n
		} else {
			al.spans = append(al.spans, s)
		}
	}
	al.onlyA = gaps(al.spans, rowsA, func(s span) int64 { return s.a })
	al.onlyB = gaps(al.inOrderOfB(), rowsB, func(s span) int64 { return s.b })
	return al
}

func (al *alignment) inOrderOfB() []span {
	byB := func(x, y span) int { return cmp.Compare(x.b, y.b) }
	if slices.IsSortedFunc(al.spans, byB) {
		return al.spans
	}
	return slices.SortedFunc(slices.Values(al.spans), byB)
}

// gaps returns the rows that lie in none of the spans, which are in order of their starts.
func gaps(spans []span, rows int64, start func(span) int64) *roaring64.Bitmap {
	var found rowSet
	var end int64
	for _, s := range spans {
		found.addRange(end, start(s))
		end = start(s) + s.n
	}
	found.addRange(end, rows)
	return found.bitmap()
}

// identical reports whether both have the same rows in the same order.
func (al *alignment) identical() bool {
	return len(al.spans) <= 1 && al.onlyA.IsEmpty() && al.onlyB.IsEmpty()
}

// inB returns the position in b of a row of a, or -1.
func (al *alignment) inB(position int64) int64 {
	i := sort.Search(len(al.spans), func(i int) bool { return position < al.spans[i].a+al.spans[i].n })
	if i == len(al.spans) || position < al.spans[i].a {
		return -1
	}
	return al.spans[i].b + position - al.spans[i].a
}

// inA returns the positions in a of those of b's rows that it has.
func (al *alignment) inA(rows *roaring64.Bitmap) *roaring64.Bitmap {
	found, next := roaring64.New(), rows.Iterator()
	for _, s := range al.inOrderOfB() {
		for next.AdvanceIfNeeded(uint64(s.b)); next.HasNext() && next.PeekNext() < uint64(s.b+s.n); {
			found.Add(next.Next() - uint64(s.b) + uint64(s.a))
		}
	}
	return found
}

// segmentIndex finds segments by the rows that they store.
type segmentIndex map[segmentKey][]*Segment

type segmentKey struct {
	block ref
	first rowIDRun
}

func segmentKeyOf(s *Segment) segmentKey {
	key := segmentKey{block: s.node.ids.block}
	if len(s.node.ids.runs) > 0 {
		key.first = s.node.ids.runs[0]
	}
	return key
}

func indexSegments(segments []Segment) segmentIndex {
	index := segmentIndex{}
	for i := range segments {
		key := segmentKeyOf(&segments[i])
		index[key] = append(index[key], &segments[i])
	}
	return index
}

// find returns a segment that stores the same rows as s and that suits the caller, or nil.
func (index segmentIndex) find(s *Segment, suits func(*Segment) bool) *Segment {
	for _, other := range index[segmentKeyOf(s)] {
		if sameStoredRows(s.node, other.node) && suits(other) {
			return other
		}
	}
	return nil
}

// confines reports whether those rows of a's segment that b has all lie in one segment of b.
func (al *alignment) confines(a, b *Segment) bool {
	first := sort.Search(len(al.spans), func(i int) bool { return a.Start < al.spans[i].a+al.spans[i].n })
	for _, s := range al.spans[first:] {
		from, to := max(s.a, a.Start), min(s.a+s.n, a.End)
		if from >= to {
			break
		}
		if s.b+from-s.a < b.Start || s.b+to-s.a > b.End {
			return false
		}
	}
	return true
}
