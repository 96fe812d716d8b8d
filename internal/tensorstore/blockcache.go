package tensorstore

import (
	"bytes"
	"cmp"
	"container/list"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/fault"
)

// blockCache keeps the pages and tiles of a remote dataset within a byte budget, dropping the least recently used.
// A block enters when it is first wanted, so that all who want it share one request.
type blockCache struct {
	budget int64

	mu           sync.Mutex
	blocks       map[ref]*cachedBlock
	idle         list.List // the blocks without a pin, oldest first
	size, pinned int64

	link sharedLink
}

// cachedBlock never changes once it has arrived, so readers may keep its data after the cache has dropped it.
type cachedBlock struct {
	ref
	arrived   chan struct{}
	data      []byte // verified, and with its padding
	err       error
	abandoned bool                 // err is that whoever asked first gave up
	doubtful  bool                 // err may be the damage of a neighbour
	sound     atomic.Pointer[page] // the entry that it has been found to fit

	pins   int
	place  *list.Element // in idle
	seenBy *Meter        // the last that counted it
}

// cost includes the entry, which outweighs a small page.
func (b ref) cost() int64 { return int64(b.padded()) + 256 }

// pin returns the blocks at refs, and apart those that are new, which the caller must fill.
// For a hint it stops short once half the budget is pinned.
func (c *blockCache) pin(ctx context.Context, refs []ref, hint bool) (blocks, fresh []*cachedBlock) {
	meter := meterOf(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocks == nil {
		c.blocks = map[ref]*cachedBlock{}
	}
	for _, at := range refs {
		b := c.blocks[at]
		if b == nil || b.pins == 0 {
			if hint && c.pinned+at.cost() > c.budget/2 {
				break
			}
			c.pinned += at.cost()
		}
		if b == nil {
			b = &cachedBlock{ref: at, arrived: make(chan struct{}), seenBy: meter}
			c.blocks[at], c.size, fresh = b, c.size+at.cost(), append(fresh, b)
		} else if b.pins == 0 {
			c.idle.Remove(b.place)
		}
		b.count(meter)
		b.pins++
		blocks = append(blocks, b)
	}
	c.trim()
	return blocks, fresh
}

// count makes a hit of a block that was fetched for someone else.
func (b *cachedBlock) count(m *Meter) {
	if b.seenBy != m {
		b.seenBy = m
		m.memoryHit()
	}
}

func (c *blockCache) unpin(blocks []*cachedBlock) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range blocks {
		if b.pins--; b.pins == 0 {
			if c.pinned -= b.cost(); c.blocks[b.ref] == b {
				b.place = c.idle.PushBack(b)
			}
		}
	}
	c.trim()
}

func (c *blockCache) trim() {
	for c.size > c.budget && c.idle.Len() > 0 {
		c.forget(c.idle.Remove(c.idle.Front()).(*cachedBlock))
	}
}

func (c *blockCache) forget(b *cachedBlock) {
	delete(c.blocks, b.ref)
	c.size -= b.cost()
}

// find returns a block that has arrived or is on its way, or nil.
func (c *blockCache) find(ctx context.Context, at ref) *cachedBlock {
	meter := meterOf(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.blocks[at]
	if b != nil {
		if b.count(meter); b.pins == 0 {
			c.idle.MoveToBack(b.place)
		}
	}
	return b
}

// fill fetches new blocks, which are pinned. Neighbours share a request, and requests run side by side.
func (d *Dataset) fill(ctx context.Context, fresh []*cachedBlock) {
	if len(fresh) == 0 {
		return
	}
	defer waiting(ctx)()
	slices.SortFunc(fresh, func(a, b *cachedBlock) int {
		return cmp.Or(bytes.Compare(a.object[:], b.object[:]), cmp.Compare(a.offset, b.offset))
	})
	var requests sync.WaitGroup
	for len(fresh) > 0 {
		var m merging
		m.add(fresh[0].extent, 0)
		n := 1
		for n < len(fresh) && fresh[n].object == fresh[0].object && m.add(fresh[n].extent, fresh[n].offset-fresh[n-1].end()) {
			n++
		}
		run := fresh[:n]
		fresh = fresh[n:]
		turn, end, err := d.blocks.link.takeTurn(ctx, m.wanted)
		if err != nil {
			d.deliver(ctx, run, err)
			continue
		}
		requests.Go(func() {
			defer end()
			d.deliver(ctx, run, d.fillRun(turn, run))
		})
	}
	requests.Wait()
}

func (d *Dataset) fillRun(ctx context.Context, run []*cachedBlock) (err error) {
	defer fault.Catch(&err)
	pieces := make([]*piece, len(run))
	for i, b := range run {
		pieces[i] = &piece{extent: b.extent, into: make([]byte, b.padded())}
	}
	d.fetch(ctx, run[0].object.key(chunkFolder), pieces)
	for i, b := range run {
		b.data, b.err = pieces[i].into, pieces[i].err
	}
	return nil
}

// deliver wakes those who wait for a request's blocks. A failure is theirs alone, and is not kept for later readers.
func (d *Dataset) deliver(ctx context.Context, run []*cachedBlock, err error) {
	d.blocks.mu.Lock()
	defer d.blocks.mu.Unlock()
	for _, b := range run {
		if b.err = cmp.Or(b.err, err); b.err != nil {
			b.data, b.abandoned, b.doubtful = nil, ctx.Err() != nil, len(run) > 1 && isDamage(b.err)
			d.blocks.forget(b)
		}
		close(b.arrived)
	}
}

// secure is pin, and then waits for the blocks. It fetches those that nobody has asked for, or that another has given up on.
func (d *Dataset) secure(ctx context.Context, refs []ref, hint bool) (blocks []*cachedBlock) {
	for again := true; again; {
		pinned, fresh := d.blocks.pin(ctx, refs, hint)
		d.blocks.unpin(blocks)
		d.fill(ctx, fresh)
		blocks = pinned
		again = slices.ContainsFunc(blocks, func(b *cachedBlock) bool { return Await(ctx, b.arrived) == nil && b.abandoned }) && ctx.Err() == nil
	}
	return blocks
}

// obtain returns the blocks at refs. Each must still pass through await.
func (d *Dataset) obtain(ctx context.Context, refs []ref) []*cachedBlock {
	blocks := d.secure(ctx, refs, false)
	d.blocks.unpin(blocks)
	return blocks
}

// await returns a block once it has arrived, or else another try at it.
func (d *Dataset) await(ctx context.Context, b *cachedBlock) (*cachedBlock, error) {
	for {
		if err := Await(ctx, b.arrived); err != nil {
			return nil, err
		}
		if !b.abandoned && !b.doubtful {
			return b, b.err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b = d.obtain(ctx, []ref{b.ref})[0]
	}
}
