package loader

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

// briefBody is a loop body so short that waking a worker to stand in for the consumer would take longer.
const briefBody = 50 * time.Microsecond

// epoch shares out the work of one pass. A batch is planned by one goroutine and then filled in pieces by many.
// Everyone takes the earliest work there is, so batches finish in order and the first comes soon.
//
// Waking a goroutine costs as much as copying a small batch. So the consumer works while its batch is not ready,
// in place of one worker, and workers that have run as far ahead as they may sleep until half the room is free.
type epoch struct {
	loader   *Loader
	ctx      context.Context
	cancel   context.CancelFunc
	sequence *sequence
	remote   *readAhead
	links    *linksAhead
	memory   column.Allocator // nil for the heap
	batches  int64
	workers  sync.WaitGroup

	// The consumer's own.
	scratch *scratch
	left    time.Duration // when it last left next

	mu             sync.Mutex
	work, progress sync.Cond // where the workers sleep, and where the consumer does
	ahead          []*job    // a ring of the batches from taken up to started
	taken, started int64
	bytesAhead     int64
	awake, allowed int // workers
	consumerAsleep bool
	stopped        bool
}

// task is a piece of a job, or its planning.
type task struct {
	job   *job
	piece int
}

const planning = -1

func startEpoch(ctx context.Context, l *Loader, s *sequence, remote *readAhead) *epoch {
	e := &epoch{loader: l, sequence: s, remote: remote, batches: s.shard.Batches(), scratch: newScratch(l.fields)}
	e.memory = column.AllocatorOf(ctx)
	e.ctx, e.cancel = context.WithCancel(ctx)
	e.links = startLinksAhead(e.ctx, l, s.twin())
	e.work.L, e.progress.L = &e.mu, &e.mu
	e.ahead = make([]*job, l.pace.depth)
	e.awake, e.allowed = l.pace.workers, l.pace.workers-1
	for range l.pace.workers {
		e.workers.Go(e.serve)
	}
	return e
}

// stop returns once no worker is left.
func (e *epoch) stop() {
	e.cancel()
	e.mu.Lock()
	e.stopped = true
	e.mu.Unlock()
	e.work.Broadcast()
	e.workers.Wait()
	e.links.stop()
	for b := e.taken; b < e.started; b++ {
		(*e.slot(b)).drop()
	}
}

func (e *epoch) slot(batch int64) **job { return &e.ahead[batch%int64(len(e.ahead))] }

// next returns the next batch, which must exist.
func (e *epoch) next() (*job, error) {
	totals := &e.loader.totals
	arrived := totals.now()
	brief := e.taken > 0 && arrived-e.left < briefBody
	e.mu.Lock()
	e.allowed = e.loader.pace.workers - 1
	for e.ctx.Err() == nil && (e.taken == e.started || !(*e.slot(e.taken)).ready) {
		if t, ok := e.claimForConsumer(); ok {
			e.perform(t, e.scratch)
		} else {
			e.consumerAsleep = true
			e.progress.Wait()
		}
	}
	held := e.bytesAhead
	j, err := e.take()
	if !brief {
		e.allowed++
	}
	if e.started < e.batches && e.halfEmpty() {
		e.wake(e.allowed)
	} else if !brief {
		e.wake(1) // to stand in for the consumer
	}
	e.mu.Unlock()
	totals.holding(held + e.remote.bytes())
	e.left = totals.now()
	totals.stalled.Add(int64(e.left - arrived))
	return j, err
}

func (e *epoch) take() (*job, error) {
	if err := e.ctx.Err(); err != nil {
		return nil, err
	}
	j := *e.slot(e.taken)
	if j.err != nil {
		return nil, j.err
	}
	e.taken++
	e.links.done()
	e.bytesAhead -= j.bytes
	return j, nil
}

func (e *epoch) halfEmpty() bool {
	n := e.started - e.taken
	return n < minAhead || n <= int64(len(e.ahead)/2) && e.bytesAhead <= e.loader.pace.budget/2
}

// wake rouses up to n workers.
func (e *epoch) wake(n int) {
	for ; n > 0 && e.awake < e.allowed; n-- {
		e.awake++
		e.work.Signal()
	}
}

func (e *epoch) serve() {
	s := newScratch(e.loader.fields)
	e.mu.Lock()
	for !e.stopped {
		t, ok := task{}, false
		if e.awake <= e.allowed {
			t, ok = e.claim()
		}
		if !ok {
			e.awake--
			e.work.Wait()
			continue
		}
		e.perform(t, s)
		if e.consumerAsleep {
			e.consumerAsleep = false
			e.progress.Signal()
			// If no core is idle, the consumer would otherwise wait for this goroutine's time slice to end.
			e.mu.Unlock()
			runtime.Gosched()
			e.mu.Lock()
		}
	}
	e.mu.Unlock()
}

// claim takes the earliest piece that nobody has, or else starts another batch if there is room.
// Once work on the last batch has begun, planning the next comes first, so that the disk fetches that meanwhile.
func (e *epoch) claim() (task, bool) {
	p, n := &e.loader.pace, int(e.started-e.taken)
	room := e.started < e.batches && n < len(e.ahead) && (n < minAhead || e.bytesAhead+p.batchBytes <= p.budget)
	for b := e.taken; b < e.started; b++ {
		j := *e.slot(b)
		if room && b == e.started-1 && j.claimed > 0 {
			break
		}
		if t, ok := j.claimPiece(); ok {
			return t, true
		}
	}
	if !room {
		return task{}, false
	}
	j := e.loader.pool.get(e.loader, e.memory)
	j.state = state{number: e.started, bytes: p.batchBytes}
	*e.slot(e.started) = j
	e.started++
	e.bytesAhead += j.bytes
	return task{j, planning}, true
}

func (j *job) claimPiece() (task, bool) {
	if j.claimed == j.pieces {
		return task{}, false
	}
	j.claimed++
	return task{j, j.claimed - 1}, true
}

// claimForConsumer leaves later batches alone until the first is handed over. While nothing is cached, a piece of one takes as long as all of the first.
func (e *epoch) claimForConsumer() (task, bool) {
	if e.taken > 0 || e.started == 0 {
		return e.claim()
	}
	return (*e.slot(0)).claimPiece()
}

// perform does a task, for which it lets go of the lock. Whoever does a job's last task also finishes it.
func (e *epoch) perform(t task, s *scratch) {
	j, totals := t.job, &e.loader.totals
	e.mu.Unlock()
	var err error
	began := totals.now()
	if t.piece == planning {
		j.ctx = e.links.await(e.remote.await(e.ctx, j.number), j.number)
		j.pick(e.sequence)
		err = j.plan(j.ctx)
		totals.reading.Add(int64(totals.now() - began))
	} else {
		err = j.fill(j.ctx, t.piece, s)
		totals.worked(began, s)
	}
	e.mu.Lock()
	if err != nil {
		j.fail(t.piece, err)
	}
	switch {
	case t.piece != planning:
		j.filled++
	case err == nil:
		j.pieces = j.pieceCount()
		e.account(j)
		e.wake(j.pieces - 1)
	}
	if j.filled < j.pieces {
		return
	}
	if j.hasMoreToDo() {
		e.mu.Unlock()
		began = totals.now()
		err = j.finish(s)
		totals.worked(began, s)
		e.mu.Lock()
		j.err = err
		e.account(j)
	} else if j.err == nil {
		j.batch = newBatch(j)
	}
	j.ready = true
}

// account raises a job's share of the budget to its real size, if that is more than the estimate.
func (e *epoch) account(j *job) {
	more := max(0, j.size()-j.bytes)
	j.bytes += more
	e.bytesAhead += more
}
