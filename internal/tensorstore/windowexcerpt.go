package tensorstore

import (
	"cmp"
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/tensorstore/internal/arena"
)

// excerpt is the bytes of some neighbouring rows of a page. The zero value stands for a whole block.
type excerpt struct{ from, to int }

func (e excerpt) whole() bool { return e == excerpt{} }

// Divide has the window keep pages of small samples as excerpts of about so many bytes, and only those that steps want.
// That suits an order whose steps want a few rows each of more pages than fit. It must come before the first Want.
func (w *Window) Divide(bytes int) { w.grain = bytes }

// excerptOf returns the excerpt that holds a row of the current page, unless the page is to be kept whole.
// Rows can be cut out only where the page table says where they lie, and the rest of the page needs no check.
func (c *cursor) excerptOf(at, grain int) (e excerpt, divided bool) {
	p := c.page
	if grain == 0 || p.rows == 1 || p.length <= grain || !p.cacheable() {
		return e, false
	}
	plain := p.encoding == encodingPlain && c.Rank() > 0 && !p.elemNulls && c.DType != column.Bool && !c.Tiled()
	if !plain && p.encoding != encodingFiles {
		return e, false
	}
	rows := max(1, grain*p.rows/p.length)
	first := at - at%rows
	end := min(first+rows, p.rows)
	if plain {
		return excerpt{p.layout.Offset(first) * c.DType.Size(), p.layout.Offset(end) * c.DType.Size()}, true
	}
	return excerpt{p.fileStart(first), p.fileStart(end)}, true
}

// loadExcerpt returns bytes of the current page that include a row's, if the window of the context has them, and their offset.
func (c *cursor) loadExcerpt(at int) (data []byte, offset int, ok bool, err error) {
	e, divided := c.excerptOf(at, c.grain)
	if !divided || e.from == e.to {
		return nil, e.from, divided, nil
	}
	b, err := heldFor(c.ctx, blockKey{chunkKey{c.version.dataset, c.chunk()}, c.page.extent, e})
	if err != nil {
		return nil, 0, false, c.errorAt(c.start, c.end, err)
	}
	if b == nil {
		return nil, 0, false, nil
	}
	return b.buffer.Data, e.from, true, nil
}

// grainOf is the size of excerpts in the window of a context, or 0.
func grainOf(ctx context.Context) int {
	if w, ok := ctx.Value(windowKey{}).(windowStep); ok {
		return w.grain
	}
	return 0
}

// transit is the memory that a block needs beside its own while it is fetched: an excerpt's page comes whole, to be verified.
func (b *heldBlock) transit() int64 {
	if b.whole() {
		return 0
	}
	return int64(arena.Size(b.padded()))
}

// requestExcerpts fetches the page of a waiting excerpt that has been claimed, and keeps the excerpts that there is reason and room for.
func (w *Window) requestExcerpts(b *heldBlock) {
	w.resident += b.size() + b.transit()
	run, arrived := []*heldBlock{b}, make(chan struct{})
	list, from := w.waiting[b.chunkKey], w.place(b)
	for from > 0 && list[from-1].extent == b.extent {
		from--
	}
	kept, to := from, from
	for ; to < len(list) && list[to].extent == b.extent; to++ {
		switch other := list[to]; {
		case other == b:
		case !other.whole() && w.join(b, other, func() bool { return true }):
			run = append(run, other)
		default:
			list[kept], kept = other, kept+1
		}
	}
	w.stopWaiting(b.chunkKey, kept, to)
	page, err := w.stock.memory.Get(b.padded())
	for _, b := range run {
		if b.arrived, b.inFlight, b.err = arrived, true, err; err == nil {
			b.buffer, b.err = w.stock.memory.Get(b.bytes())
		}
	}
	var pieces []*piece
	if err == nil {
		pieces = []*piece{{extent: b.extent, into: page.Data}}
	}
	w.launch(b, pieces, int64(b.padded()), func() {
		for _, b := range run {
			if b.err == nil {
				b.err = pieces[0].err
				copy(b.buffer.Data, page.Data[b.from:b.to])
			}
		}
		if w.resident -= b.transit(); err == nil {
			w.stock.memory.Put(page)
		}
		w.settle(run)
	})
}

// makeRoom brings a window that is over its budget back under it, at the cost of the idle blocks that are due last.
// It frees more than it must, so that it seldom runs.
func (w *Window) makeRoom() {
	if w.resident <= w.budget || w.idle == 0 {
		return
	}
	var idle []*heldBlock
	for _, b := range w.stock.blocks {
		if b.idle && !b.inFlight {
			idle = append(idle, b)
		}
	}
	slices.SortFunc(idle, func(a, b *heldBlock) int { return cmp.Compare(b.at, a.at) })
	for i := 0; i < len(idle) && w.resident > w.budget-w.budget/32; i++ {
		w.evict(idle[i])
	}
}
