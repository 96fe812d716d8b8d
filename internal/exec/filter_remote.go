package exec

import (
	"errors"

	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/view"
)

// filterPieces is [parallel.Ordered] for a filter. If a limit may stop it, it takes remote pieces in waves that grow from one,
// so that it fetches in proportion to what it needs.
func filterPieces[T any](r *run, v *view.View, n int, limited bool, work func(i int) (T, error), consume func(T) error) error {
	workers := r.Threads
	if v.Remote() {
		// What a condition reads depends on those before it, so it cannot be fetched ahead. Instead many pieces wait together.
		workers = max(workers, view.Overlap)
	}
	if !limited || !v.Remote() {
		return parallel.Ordered(r.ctx, workers, n, func(_, i int) (T, error) { return work(i) }, consume)
	}
	stopped := false
	for first := 0; first < n && !stopped; {
		wave := min(max(1, 3*first), n-first)
		err := parallel.Ordered(r.ctx, workers, wave, func(_, i int) (T, error) { return work(first + i) }, func(result T) error {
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
