package tensorstore

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tensorql/tensorql/internal/parallel"
)

// maxTurns bounds the requests that all readers of a dataset have in flight, apart from those of a [Window].
// One for a block of more than requestBytes counts as several.
const maxTurns = 128

// sharedLink is what the readers of a remote dataset have in flight.
type sharedLink struct {
	start sync.Once
	turns *semaphore.Weighted
	loads sync.Map // what is being loaded, to *sharedLoad
}

type turnKey struct{}

// takeTurn waits for room for a request. What that reads to explain a failure shares its turn, or all could wait for each other.
func (l *sharedLink) takeTurn(ctx context.Context, bytes int64) (turn context.Context, end func(), err error) {
	if ctx.Value(turnKey{}) != nil {
		return ctx, func() {}, nil
	}
	l.start.Do(func() { l.turns = semaphore.NewWeighted(maxTurns) })
	weight := min(max(1, bytes/requestBytes), maxTurns)
	if err := l.turns.Acquire(ctx, weight); err != nil {
		return nil, nil, err
	}
	return context.WithValue(ctx, turnKey{}, true), func() { l.turns.Release(weight) }, nil
}

type sharedLoad struct {
	done      chan struct{}
	err       error
	abandoned bool // its caller was cancelled, which says nothing to the others
}

var errLoadPanicked = errors.New("another reader failed while loading this metadata")

// once calls load, which keeps what it reads, unless that is there already or another caller's load of it succeeds.
func (d *Dataset) once(ctx context.Context, what any, loaded func() bool, load func() error) error {
	if !d.Remote() {
		return load()
	}
	defer waiting(ctx)()
	own := &sharedLoad{done: make(chan struct{}), err: errLoadPanicked}
	for {
		found, taken := d.blocks.link.loads.LoadOrStore(what, own)
		if !taken {
			break
		}
		other := found.(*sharedLoad)
		if err := Await(ctx, other.done); err != nil {
			return err
		}
		if other.err != nil && !other.abandoned {
			return other.err
		}
		if loaded() {
			return nil
		}
	}
	defer close(own.done)
	defer d.blocks.link.loads.Delete(what)
	if loaded() {
		own.err = nil
	} else {
		own.err = load()
	}
	own.abandoned = ctx.Err() != nil
	return own.err
}

// sideBySide makes n calls that each wait for the store, together if that is remote. It returns the first error in their order.
func (d *Dataset) sideBySide(ctx context.Context, n int, call func(i int) error) error {
	if n == 0 {
		return nil
	}
	workers := 1
	if d.Remote() {
		workers = maxTurns / 2
	}
	return parallel.Each(ctx, workers, n, call)
}

// Ahead returns a context for reading ahead, during which a meter does not count anyone as waiting.
func Ahead(ctx context.Context) context.Context { return context.WithValue(ctx, aheadKey{}, true) }

// waiting counts the time until the function that it returns is called.
func waiting(ctx context.Context) (end func()) {
	if readingAhead(ctx) {
		return func() {}
	}
	return meterOf(ctx).wait()
}

// Await waits for a channel to close, and counts that as time spent waiting for the store.
func Await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	default:
	}
	defer waiting(ctx)()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
