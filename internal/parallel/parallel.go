// Package parallel runs numbered pieces of work on several cores, with results that do not depend on how many.
package parallel

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/tensorql/tensorql/internal/fault"
)

// Stop is what a consumer returns to end the work early without an error.
var Stop = errors.New("stop") //nolint:revive,staticcheck // a signal like fs.SkipAll, not a failure

// lead is how many pieces a worker may finish ahead of the consumer, which bounds the results held.
const lead = 8

// Ordered calls work(worker, i) for each i below n, and consume with each result in the order of i, one at a time.
// It returns the first error in that order, so a piece after a Stop cannot fail the whole.
// The calling goroutine is worker 0.
func Ordered[T any](ctx context.Context, workers, n int, work func(worker, i int) (T, error), consume func(T) error) error {
	workers = max(1, min(workers, n))
	r := &run[T]{ctx: ctx, n: n, work: work, consume: consume, slots: make([]slot[T], lead*workers)}
	r.room.L = &r.mu
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { r.serve(worker) })
	}
	if workers > 1 {
		// Another core waits before it takes a goroutine that was just started here, but takes one that has yielded at once.
		runtime.Gosched()
	}
	r.serve(0)
	wg.Wait()
	if errors.Is(r.err, Stop) {
		return nil
	}
	return r.err
}

// Each is [Ordered] for work that has no result.
func Each(ctx context.Context, workers, n int, work func(i int) error) error {
	return Ordered(ctx, workers, n,
		func(_, i int) (struct{}, error) { return struct{}{}, work(i) },
		func(struct{}) error { return nil })
}

type slot[T any] struct {
	value T
	err   error
	full  bool
}

type run[T any] struct {
	ctx     context.Context
	n       int
	work    func(worker, i int) (T, error)
	consume func(T) error

	mu                sync.Mutex
	room              sync.Cond
	slots             []slot[T]
	started, consumed int
	draining          bool
	err               error
}

func (r *run[T]) serve(worker int) {
	r.mu.Lock()
	for r.err == nil && r.started < r.n {
		if r.started-r.consumed == len(r.slots) {
			r.room.Wait()
			continue
		}
		i := r.started
		r.started++
		r.mu.Unlock()
		done := slot[T]{err: r.ctx.Err(), full: true}
		if done.err == nil {
			done.value, done.err = r.produce(worker, i)
		}
		r.mu.Lock()
		r.slots[i%len(r.slots)] = done
		r.drain()
	}
	r.mu.Unlock()
}

// A panic on a worker's goroutine would be out of the embedding program's reach, so these two make it an error.

func (r *run[T]) produce(worker, i int) (value T, err error) {
	defer fault.Catch(&err)
	return r.work(worker, i)
}

func (r *run[T]) deliver(value T) (err error) {
	defer fault.Catch(&err)
	return r.consume(value)
}

// drain hands over the results that are next in order, unless another worker is doing so.
func (r *run[T]) drain() {
	for !r.draining && r.err == nil && r.slots[r.consumed%len(r.slots)].full {
		next := &r.slots[r.consumed%len(r.slots)]
		done := *next
		*next = slot[T]{}
		r.draining = true
		r.mu.Unlock()
		if done.err == nil {
			done.err = r.deliver(done.value)
		}
		r.mu.Lock()
		r.draining, r.err = false, done.err
		r.consumed++
		r.room.Broadcast()
	}
}
