package tensorstore

import (
	"slices"
	"time"
)

// pump moves the front on, as far as memory and the link allow.
func (w *Window) pump() {
	for f := &w.front; f.step < w.announced() && w.ctx.Err() == nil; f.step, f.block = f.step+1, 0 {
		// The first step has the link to itself, so that it comes within one round trip.
		if w.opened = w.opened || f.step > 0 && w.flow.busy == 0; f.step > 0 && !w.opened {
			return
		}
		for blocks := w.steps[f.step-w.done]; f.block < len(blocks); f.block++ {
			b := blocks[f.block]
			if b.arrived == nil && !w.mayRequest(b, f.step) {
				return
			}
			w.claim(b, f.step)
			w.start.claimed += int64(b.bytes())
		}
	}
}

func (w *Window) mayRequest(b *heldBlock, step int64) bool {
	switch {
	case !b.whole() && w.flow.busy > 0 && w.resident+b.size()+b.transit() > w.budget:
		return false
	case !w.opened:
		return w.flow.busy < maxRequests
	case !w.flow.hasRoom():
		return false
	case step < w.awaited:
		return true
	case w.start.holdsBack():
		return false
	}
	// Waiting for room for a whole request, and for its neighbours to be announced, keeps requests large.
	room := max(b.size()+b.transit(), min(requestBytes+requestBytes/8, w.budget-w.idleLimit))
	return w.resident+room <= w.budget && (w.full || w.ended || w.total-b.at >= w.reach)
}

// request fetches a waiting block that has been claimed, and as many of its waiting neighbours as are worth it.
func (w *Window) request(b *heldBlock) {
	if w.grain > 0 {
		defer w.makeRoom()
	}
	if !b.whole() {
		w.requestExcerpts(b)
		return
	}
	list, from := w.waiting[b.chunkKey], w.place(b)
	to := from + 1
	var m merging
	m.add(b.extent, 0)
	w.resident += b.size()
	join := func(other *heldBlock, gap int64) bool {
		return other.whole() && w.join(b, other, func() bool { return m.add(other.extent, gap) })
	}
	for to < len(list) && join(list[to], list[to].offset-list[to-1].end()) {
		to++
	}
	for from > 0 && join(list[from-1], list[from].offset-list[from-1].end()) {
		from--
	}
	run, arrived := slices.Clone(list[from:to]), make(chan struct{})
	w.stopWaiting(b.chunkKey, from, to)
	pieces := make([]*piece, 0, len(run))
	for _, b := range run {
		b.arrived, b.inFlight = arrived, true
		if b.buffer, b.err = w.stock.memory.Get(b.padded()); b.err == nil {
			pieces = append(pieces, &piece{extent: b.extent, into: b.buffer.Data})
		}
	}
	w.launch(b, pieces, m.wanted, func() {
		for _, b := range run {
			if b.err == nil { // it got memory, and so a piece
				b.err, pieces = pieces[0].err, pieces[1:]
			}
		}
		w.settle(run)
	})
}

// launch fetches the pieces of the request that b leads, and then calls land under the lock.
func (w *Window) launch(b *heldBlock, pieces []*piece, bytes int64, land func()) {
	w.flow.busy++
	w.start.requested += bytes
	among, arrived := w.flow.busy, b.arrived
	w.requests.Go(func() {
		began := time.Now()
		b.dataset.fetch(w.ctx, b.chunk.key(chunkFolder), pieces)
		took := time.Since(began)
		w.mu.Lock()
		defer w.mu.Unlock()
		if !slices.ContainsFunc(pieces, func(p *piece) bool { return p.err != nil || p.cached }) {
			w.flow.observe(bytes, among, took)
		}
		w.flow.busy--
		land()
		close(arrived)
		w.pump()
	})
}

// join adds a neighbour to the request for b, if there is memory and the request takes it.
func (w *Window) join(b, other *heldBlock, takes func() bool) bool {
	needed := other.due == b.claimed && w.resident+other.size() <= w.budget || other.due == 0 || w.opened && other.due < w.awaited
	spare := w.opened && other.at-b.at <= w.reach && w.idle+other.size() <= w.idleLimit && w.resident+other.size() <= w.budget
	if !needed && !spare || !takes() {
		return false
	}
	if w.resident += other.size(); needed {
		other.claimed = max(other.claimed, other.due)
	} else {
		w.setIdle(other, true)
	}
	return true
}

// settle ends a request.
func (w *Window) settle(run []*heldBlock) {
	for _, b := range run {
		if b.inFlight = false; b.dropped {
			w.free(b)
		}
		w.shed(b)
	}
}
