package tensorstore

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/tensorstore/internal/arena"
)

// maxUses bounds what is remembered of the steps ahead, where they want few bytes or none.
const maxUses = 1 << 22

// Window fetches blocks ahead of readers whose steps are known in advance, and frees each after its last use.
//
// One goroutine announces the steps in order. A front follows it as far as memory allows, and claims each step's blocks
// for it. Announcing runs well ahead of the front, so a request can take along the neighbours that later steps want.
// Those, and blocks between two uses, are idle, and may not take all the memory: the rest keeps the front ahead.
type Window struct {
	ctx      context.Context
	cancel   context.CancelFunc
	requests sync.WaitGroup

	budget    int64 // for blocks in memory; only the steps being read may exceed it
	idleLimit int64
	reach     int64 // how many bytes later in the order a neighbour may be wanted
	grain     int   // the bytes of an excerpt, or 0 if pages are kept whole

	mu      sync.Mutex
	changed sync.Cond // a step was announced, awaited or done
	stock   *Stock
	flow    flow
	start   slowStart
	waiting map[chunkKey][]*heldBlock // not in memory, by offset
	steps   [][]*heldBlock            // from done on; the last is being announced
	uses    int                       // the lengths of steps, together
	front   struct {
		step  int64
		block int
	}

	total          int64 // bytes of all the blocks there have been
	known          int64 // of those in the stock
	resident, idle int64 // of those that have memory, and of those among them that no step claims

	done, awaited int64 // counts of steps
	opened        bool  // the first step's blocks have arrived
	full, ended   bool  // announcing has paused, or stopped
}

type chunkKey struct {
	dataset *Dataset
	chunk   id
}

type blockKey struct {
	chunkKey
	extent
	excerpt
}

type heldBlock struct {
	blockKey
	at      int64 // the window's total before it
	due     int64 // a step that wants it, the earliest if that is known
	last    int64 // the last step that wants it
	claimed int64 // it keeps its memory until this step is done

	buffer         arena.Buffer
	err            error
	arrived        chan struct{} // nil until it is requested
	inFlight, idle bool
	dropped        bool
	sound          atomic.Pointer[page] // the entry that it has been found to fit
}

func (b *heldBlock) bytes() int {
	if b.whole() {
		return b.padded()
	}
	return b.to - b.from
}

func (b *heldBlock) size() int64 { return int64(arena.Size(b.bytes())) }

// NewWindow returns a window for an order that needs mixing bytes at once in order to fetch nothing twice,
// with memory for lead bytes more. It takes over a stock that is not nil. It must be closed.
func NewWindow(ctx context.Context, mixing, lead int64, stock *Stock) *Window {
	w := &Window{
		budget: mixing + lead, idleLimit: mixing + lead/2, reach: mixing + min(mixing/8+2*requestBytes, lead/2),
		waiting: map[chunkKey][]*heldBlock{}, steps: make([][]*heldBlock, 1), awaited: 1, flow: flow{limit: firstRequests}, start: slowStart{lead: lead},
	}
	w.ctx, w.cancel = context.WithCancel(context.WithValue(ctx, aheadKey{}, true))
	w.changed.L = &w.mu
	w.inherit(stock)
	context.AfterFunc(w.ctx, w.End)
	return w
}

type aheadKey struct{}

// Context is for the announcer's own reads. It ends with the window.
func (w *Window) Context() context.Context { return w.ctx }

// Resident is the memory that the window's blocks take now.
func (w *Window) Resident() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.resident
}

// readingAhead reports whether a read is one that nobody waits for yet.
func readingAhead(ctx context.Context) bool { return ctx.Value(aheadKey{}) != nil }

// announced is the number of steps that are complete.
func (w *Window) announced() int64 { return w.done + int64(len(w.steps)) - 1 }

// Want adds rows of a column to the step being announced.
func (w *Window) Want(c *Column, rows column.Rows) error {
	var keys []blockKey
	err := c.eachBlock(w.ctx, rows, w.grain, func(key blockKey) { keys = append(keys, key) })
	w.mu.Lock()
	defer w.mu.Unlock()
	step, blocks := w.announced(), &w.steps[len(w.steps)-1]
	for i := 0; i < len(keys) && !w.ended; i++ {
		b := w.stock.blocks[keys[i]]
		switch {
		case b == nil:
			b = w.add(keys[i], step)
		case b.last == step:
			continue
		case b.last == never:
			meterOf(w.ctx).memoryHit()
		}
		b.last, *blocks = step, append(*blocks, b)
		w.uses++
	}
	return err
}

// Next completes the step being announced, and waits until there is room or need for another. It is false once the window has ended.
func (w *Window) Next() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.steps = append(w.steps, nil); w.announced() <= w.awaited {
		w.changed.Broadcast()
	}
	for {
		w.full = w.known >= w.budget+w.reach || w.uses+4*len(w.steps) >= maxUses
		if w.pump(); w.ended || !w.full || w.awaited > w.announced() {
			return !w.ended
		}
		w.changed.Wait()
	}
}

// End says that no more steps will be announced. Readers fetch any later ones themselves.
func (w *Window) End() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	w.pump()
	w.changed.Broadcast()
}

type windowKey struct{}

type windowStep struct {
	*Window
	step int64
}

// Await returns a context for the reads of a step, counted from 0. What they return may lie in the window until the step is done.
func (w *Window) Await(ctx context.Context, step int64) context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	if step >= w.awaited {
		w.awaited = step + 1
		w.pump()
	}
	if step >= w.announced() && !w.ended {
		w.changed.Broadcast()
		defer meterOf(ctx).wait()()
		defer context.AfterFunc(ctx, w.wake)()
		for step >= w.announced() && !w.ended && ctx.Err() == nil {
			w.changed.Wait()
		}
	}
	return context.WithValue(ctx, windowKey{}, windowStep{w, step})
}

func (w *Window) wake() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changed.Broadcast()
}

// Done ends the oldest step, and frees the blocks that no later one wants.
func (w *Window) Done() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.steps) == 1 {
		return // it was never announced
	}
	for _, b := range w.steps[0] {
		w.start.used += int64(b.bytes())
		if b.claimed <= w.done {
			w.release(b)
		}
	}
	w.uses -= len(w.steps[0])
	w.steps[0] = nil
	w.steps, w.done, w.opened = w.steps[1:], w.done+1, true
	if w.front.step < w.done {
		w.front.step, w.front.block = w.done, 0
	}
	w.pump()
	w.changed.Broadcast()
}

// Close stops the requests and frees the blocks. No read may be in progress. If keep is set and the window
// has been able to hold all its blocks, it returns those for the next window instead.
func (w *Window) Close(keep bool) *Stock {
	w.cancel()
	w.End()
	w.requests.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if keep && w.holdsAll() {
		return w.bequeath()
	}
	w.stock.free()
	return nil
}

// heldFor returns a block that has arrived, if the context is of a step that it is held for.
func heldFor(ctx context.Context, key blockKey) (*heldBlock, error) {
	w, ok := ctx.Value(windowKey{}).(windowStep)
	if !ok {
		return nil, nil
	}
	w.mu.Lock()
	b := w.stock.blocks[key]
	if b == nil || b.last < w.step || w.step < w.done || w.ctx.Err() != nil {
		w.mu.Unlock()
		return nil, nil
	}
	w.claim(b, w.step)
	inFlight := b.inFlight
	w.mu.Unlock()
	if inFlight {
		defer meterOf(ctx).wait()()
		select {
		case <-b.arrived:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	switch {
	case b.err == nil:
		return b, nil
	case inFlight && !errors.Is(b.err, fault.ErrCorrupt):
		return nil, b.err
	}
	// The failure may be long past, or a neighbour's, so the reader tries for itself.
	return nil, nil
}
