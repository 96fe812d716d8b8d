package exec

import (
	"errors"

	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/view"
)

// filterWorkers is how many pieces of v a filter works on at a time. What a condition reads depends on the conditions before it,
// so it cannot be fetched ahead; instead many pieces wait for a remote store together.
func (r *run) filterWorkers(v *view.View) int {
	if v.Remote() {
		return max(r.Threads, view.Overlap)
	}
	return r.Threads
}

// filterPieces is [parallel.Ordered] for a filter. If a limit may stop it, it takes remote pieces in waves that grow from one,
// so that it fetches in proportion to what it needs.
func filterPieces[T any](r *run, v *view.View, n int, limited bool, work func(worker, i int) (T, error), consume func(T) error) error {
	workers := r.filterWorkers(v)
	if !limited || !v.Remote() {
		return parallel.Ordered(r.ctx, workers, n, work, consume)
	}
	stopped := false
	for first := 0; first < n && !stopped; {
		wave := min(max(1, 3*first), n-first)
		err := parallel.Ordered(r.ctx, workers, wave, func(worker, i int) (T, error) { return work(worker, first+i) }, func(result T) error {
			err := consume(result)
			stopped = errors.Is(err, parallel.Stop)
			return err
		})
		if err != nil {
			return err
		}
		first += wave
	}
	return nil
}

// cores keeps those of a filter's workers that compute to the number of threads. Nil has room for all.
type cores chan struct{}

func (c cores) take() {
	if c != nil {
		c <- struct{}{}
	}
}

func (c cores) leave() {
	if c != nil {
		<-c
	}
}
