package sorter

import (
	"context"
	"math/bits"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tensorql/tensorql/internal/column"
)

const (
	insertionRows = 24      // up to here, insertion beats counting
	cachedRows    = 1 << 17 // past here, a pass over the items leaves the cache
	passBits      = 11
)

// team sorts the partitions of one run.
type team struct {
	*run
	ctx     context.Context
	group   *errgroup.Group
	workers sync.Pool
}

func (t *team) task(items []uint64, depth int) func() error {
	return func() error {
		w := t.workers.Get().(*worker)
		w.team = t
		w.sort(items, depth)
		if len(w.scratch) > cachedRows {
			w.scratch = nil // the budget has room for one copy of the items, not for one a thread
		}
		t.workers.Put(w)
		return nil
	}
}

// worker holds the scratch space of one goroutine.
type worker struct {
	*team
	scratch []uint64
	places  [1 << passBits]uint32
	work    int // rows handled since the last look at the context
	stopped bool
}

// cancelled counts n rows of work, and reports whether to give up, leaving the items in any state.
func (w *worker) cancelled(n int) bool {
	if w.work += n; w.work >= stepRows {
		w.work, w.stopped = 0, w.ctx.Err() != nil
	}
	return w.stopped
}

func (w *worker) spare(n int) []uint64 {
	if len(w.scratch) < n {
		w.scratch = make([]uint64, max(n, min(2*n, cachedRows)))
		column.AdviseHuge(column.BytesOf(w.scratch))
	}
	return w.scratch[:n]
}

// sort orders items, which are in input order, by their digits and then by their keys past depth.
func (w *worker) sort(items []uint64, depth int) {
	indexBits := w.indexBits()
	var diff uint64
	for !w.cancelled(len(items)) {
		if diff = differing(items, items[0]) >> indexBits << indexBits; diff != 0 {
			break
		}
		if b, at := w.locate(items[0]); len(b.key(at)) <= depth {
			return // no key is a prefix of another, so they are all equal
		}
		depth = w.reload(items, depth)
	}
	if w.stopped {
		return
	}
	low := w.sortLeading(items, diff)
	if width := w.batches[0].width; low <= bits.TrailingZeros64(diff) && width > 0 && width <= depth {
		return
	}
	for from, to := 0, 1; to <= len(items) && !w.cancelled(1); to++ {
		if to < len(items) && (items[to]^items[from])>>(low&63) == 0 {
			continue
		}
		// A large tie goes to an idle thread if there is one.
		if tie := items[from:to]; len(tie) > 1 && (len(tie) < partitionRows || !w.group.TryGo(w.task(tie, depth))) {
			w.sort(tie, depth)
		}
		from = to
	}
}

// reload gives items the digits that follow depth, and returns the depth that follows those.
func (w *worker) reload(items []uint64, depth int) int {
	words := w.spare(len(items))
	for i, item := range items {
		if w.cancelled(1) {
			return depth
		}
		b, at := w.locate(item)
		words[i] = b.word(at, depth)
	}
	d := w.digitAt(depth, differing(words, words[0]))
	for i, word := range words {
		items[i] = d.item(word, items[i])
	}
	return d.next
}

// sortLeading sorts items by enough of the bits in which they differ to part most of them.
// It returns the lowest bit that it took into account.
func (w *worker) sortLeading(items []uint64, diff uint64) int {
	high, low := bits.Len64(diff), bits.TrailingZeros64(diff)
	if len(items) <= insertionRows {
		insertionSort(items)
		return low
	}
	spare := w.spare(len(items))
	perPass := min(bits.Len(uint(len(items))), passBits)
	if high-low <= perPass || len(items) > cachedRows {
		low = max(low, high-perPass)
		w.pass(spare, items, low, high)
		copy(items, spare)
		return low
	}
	low = max(low, high-2*perPass)
	w.pass(spare, items, low, (low+high)/2)
	w.pass(items, spare, (low+high)/2, high)
	return low
}

// pass is a stable counting sort of src into dst by bits low..high.
func (w *worker) pass(dst, src []uint64, low, high int) {
	places := w.places[:1<<(high-low)]
	clear(places)
	count(&w.places, src, low, uint64(len(places)-1))
	var total uint32
	for i, n := range places {
		places[i], total = total, total+n
	}
	for from := 0; from < len(src) && !w.cancelled(min(len(src), stepRows)); from += stepRows {
		scatter(&w.places, dst, src[from:min(from+stepRows, len(src))], low, uint64(len(places)-1))
	}
}

func count(counts *[1 << passBits]uint32, items []uint64, shift int, mask uint64) {
	mask &= 1<<passBits - 1 // spares the bounds check
	for _, item := range items {
		counts[item>>(shift&63)&mask]++
	}
}

func scatter(places *[1 << passBits]uint32, dst, src []uint64, shift int, mask uint64) {
	mask &= 1<<passBits - 1
	for _, item := range src {
		place := &places[item>>(shift&63)&mask]
		dst[*place] = item
		*place++
	}
}

func insertionSort(items []uint64) {
	for i, item := range items {
		for ; i > 0 && items[i-1] > item; i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}
