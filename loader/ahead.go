package loader

import (
	"context"
	"runtime"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// surveyRows is how many rows' page tables are asked for together, so that they cost one round trip and not one each.
const surveyRows = 1 << 14

// readAhead tells a window, batch by batch, what an epoch will read from remote storage.
// A nil one, for local storage, does nothing.
type readAhead struct {
	*tensorstore.Window
	announcer sync.WaitGroup
	cancel    context.CancelFunc
	loader    *Loader
	batches   int64 // that are not done
}

func startReadAhead(ctx context.Context, l *Loader, s *sequence) *readAhead {
	if !l.source.Remote() {
		return nil
	}
	a := &readAhead{loader: l, batches: s.shard.Batches()}
	ctx, a.cancel = context.WithCancel(ctx)
	a.Window = tensorstore.NewWindow(ctx, l.mixing, l.readAhead, l.stock.Swap(nil))
	a.Divide(l.grain)
	a.announcer.Go(func() {
		defer a.End()
		// An error only ends the announcing. The batch that it concerns meets it again, and reports it in its turn.
		_ = l.source.Use(func() error { return a.announce(a.Context(), l, s) })
	})
	return a
}

func (a *readAhead) announce(ctx context.Context, l *Loader, s *sequence) error {
	for first, batches := int64(0), s.shard.Batches(); first < batches; {
		n := min(batches-first, int64(divideUp(surveyRows, s.shard.BatchSize)))
		if first == 0 {
			n = 1 // so that the first batch waits for no tables but its own
		}
		var viewRows, batch []int64
		var ends []int
		for b := first; b < first+n; b++ {
			batch, _ = s.batch(batch, b)
			viewRows = append(viewRows, batch...)
			ends = append(ends, len(viewRows))
		}
		rows, err := inside.View(l.view).Rows.Map(column.List(viewRows))
		if err != nil {
			return err
		}
		if err := l.source.LoadTables(ctx, rows); err != nil {
			return err
		}
		from := 0
		for _, to := range ends {
			if err := l.source.Trace(ctx, l.source.Exprs, rows.Slice(from, to), a.Want); err != nil || !a.Next() {
				return err
			}
			from = to
			runtime.Gosched() // if cores are few, a batch that is due comes before the thousands that are not
		}
		first += n
	}
	return nil
}

// await returns the context for reading a batch.
func (a *readAhead) await(ctx context.Context, batch int64) context.Context {
	if a == nil {
		return ctx
	}
	return a.Await(ctx, batch)
}

// bytes is the memory of the samples that have been fetched.
func (a *readAhead) bytes() int64 {
	if a == nil {
		return 0
	}
	return a.Resident()
}

// done frees what only the oldest batch needed.
func (a *readAhead) done() {
	if a != nil {
		a.Done()
		a.batches--
	}
}

// stop leaves the samples to the next epoch, if this one was finished and they all fit.
func (a *readAhead) stop() {
	if a != nil {
		a.cancel()
		a.announcer.Wait()
		if stock := a.Close(a.batches == 0); stock != nil {
			a.loader.stock.Store(stock)
		}
	}
}
