package tensorstore

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/tensorql/tensorql/internal/tensorstore/internal/arena"
)

// never is before the first step.
const never = -1

// Stock is the blocks of a [Window], and their memory. One that a window has left is freed when nothing refers to it.
type Stock struct {
	blocks  map[blockKey]*heldBlock
	memory  *arena.Arena
	cleanup runtime.Cleanup
}

func newStock() *Stock { return &Stock{blocks: map[blockKey]*heldBlock{}, memory: new(arena.Arena)} }

func (s *Stock) free() {
	clear(s.blocks)
	s.memory.Close()
}

func (w *Window) inherit(s *Stock) {
	if w.stock = s; s == nil {
		w.stock = newStock()
		return
	}
	s.cleanup.Stop()
	for _, b := range s.blocks {
		b.last, b.claimed, b.idle = never, never, true
		w.total += b.size()
	}
	w.known, w.resident, w.idle = w.total, w.total, w.total
}

func (w *Window) bequeath() *Stock {
	s := w.stock
	for _, b := range s.blocks {
		if b.arrived == nil || b.err != nil {
			w.drop(b)
		}
	}
	s.cleanup = runtime.AddCleanup(s, (*arena.Arena).Close, s.memory)
	w.stock = newStock()
	return s
}

// holdsAll reports whether the blocks are so few that none need be freed.
func (w *Window) holdsAll() bool { return w.total <= w.idleLimit }

func (w *Window) add(key blockKey, step int64) *heldBlock {
	b := &heldBlock{blockKey: key, at: w.total, due: step, last: step, claimed: never}
	held := w.holdsAll()
	w.stock.blocks[key], w.known, w.total = b, w.known+b.size(), w.total+b.size()
	w.startWaiting(b)
	if held && !w.holdsAll() {
		for _, spent := range w.stock.blocks {
			if spent.last < w.done {
				w.drop(spent)
			}
		}
	}
	return b
}

// claim keeps a block for a step, and requests it if need be.
func (w *Window) claim(b *heldBlock, step int64) {
	b.claimed = max(b.claimed, step)
	if w.setIdle(b, false); b.arrived == nil {
		w.request(b)
	}
}

func (w *Window) setIdle(b *heldBlock, idle bool) {
	switch {
	case idle && !b.idle:
		w.idle += b.size()
	case !idle && b.idle:
		w.idle -= b.size()
	}
	b.idle = idle
}

// release is for a block of the step that is ending, which no later one has claimed.
func (w *Window) release(b *heldBlock) {
	switch {
	case b.last == w.done && (b.arrived == nil || !w.holdsAll()):
		w.drop(b)
	case b.arrived == nil:
		b.due = b.last
	default:
		w.setIdle(b, true)
		w.shed(b)
	}
}

// shed takes an idle block's memory if there are too many. To fetch it again costs less than to stall the front.
func (w *Window) shed(b *heldBlock) {
	if b.idle && !b.inFlight && w.idle > w.idleLimit {
		w.evict(b)
	}
}

func (w *Window) evict(b *heldBlock) {
	if b.last < w.done {
		w.drop(b)
		return
	}
	w.setIdle(b, false)
	w.free(b)
	b.arrived, b.err, b.due = nil, nil, b.last
	w.startWaiting(b)
}

func (w *Window) drop(b *heldBlock) {
	delete(w.stock.blocks, b.blockKey)
	w.known -= b.size()
	w.setIdle(b, false)
	switch b.dropped = true; {
	case b.arrived == nil:
		at := w.place(b)
		w.stopWaiting(b.chunkKey, at, at+1)
	case !b.inFlight:
		w.free(b)
	}
}

func (w *Window) free(b *heldBlock) {
	if w.resident -= b.size(); b.buffer.Data != nil {
		w.stock.memory.Put(b.buffer)
		b.buffer = arena.Buffer{}
	}
}

// place is where a block is, or belongs, among those of its chunk that wait.
func (w *Window) place(b *heldBlock) int {
	i, _ := slices.BinarySearchFunc(w.waiting[b.chunkKey], b, func(x, y *heldBlock) int {
		return cmp.Or(cmp.Compare(x.offset, y.offset), cmp.Compare(x.at, y.at))
	})
	return i
}

func (w *Window) startWaiting(b *heldBlock) {
	w.waiting[b.chunkKey] = slices.Insert(w.waiting[b.chunkKey], w.place(b), b)
}

func (w *Window) stopWaiting(chunk chunkKey, from, to int) {
	if w.waiting[chunk] = slices.Delete(w.waiting[chunk], from, to); len(w.waiting[chunk]) == 0 {
		delete(w.waiting, chunk)
	}
}
