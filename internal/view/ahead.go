package view

import (
	"context"
	"math/bits"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	// Overlap is how many morsels or columns of a remote view are fetched at a time, whatever the number of cores.
	Overlap = 64
	// maxListedAhead bounds the rows that reading ahead has listed one by one.
	maxListedAhead = 4 << 20
	maxChunksAhead = 8
)

// Load fetches, side by side, the remote pages that expressions are sure to read for some runs of the source's rows.
// It is only a hint, and leaves any error for the read to find.
func (v *View) Load(ctx context.Context, hold *tensorstore.Hold, exprs []expr.Expr, runs ...column.Rows) {
	var loads []func()
	_ = v.Use(func() error {
		for _, rows := range runs {
			err := v.Trace(context.WithValue(ctx, sureKey{}, true), exprs, rows, func(c *tensorstore.Column, rows column.Rows) error {
				loads = append(loads, func() { hold.Load(ctx, c, rows) })
				return nil
			})
			if err != nil {
				return err
			}
		}
		return parallel.Each(ctx, Overlap, len(loads), func(i int) error {
			loads[i]()
			return nil
		})
	})
}

// Foresight is what the work of a sweep will read, so that remote pages can be fetched ahead of it.
type Foresight struct {
	Reads []expr.Expr // those that it evaluates for every row
	// Skips, if set, reports whether it will pass over a batch. It may be called from any goroutine.
	Skips func(context.Context, column.Rows) bool
	// Gradual means that Skips learns from the work, so that little should be fetched at first.
	Gradual bool
}

// readAhead loads the morsels that a sweep's workers are about to take. A nil one does nothing.
type readAhead struct {
	Foresight
	ctx    context.Context
	cancel context.CancelFunc
	pace   *Pace
	lead   int
	all    sync.WaitGroup

	mu    sync.Mutex
	next  int
	loads map[int]*morselLoad
}

type morselLoad struct {
	tensorstore.Hold
	done chan struct{}
}

func (p *Pace) readAhead(ctx context.Context, f Foresight) *readAhead {
	if len(f.Reads) == 0 || !p.view.Remote() {
		return nil
	}
	a := &readAhead{Foresight: f, pace: p, lead: Overlap, loads: map[int]*morselLoad{}}
	a.ctx, a.cancel = context.WithCancel(tensorstore.Ahead(ctx))
	_, span := p.view.Rows.(Span)
	if _, stored := p.view.Source.(Stored); !span || !stored {
		a.lead = int(min(Overlap, maxListedAhead/p.MorselRows))
	}
	return a
}

// await starts on the morsels after the i-th, and waits for that one.
func (a *readAhead) await(ctx context.Context, i int) error {
	if a == nil {
		return nil
	}
	lead := a.lead
	if a.Gradual {
		lead = min(lead, 2*i)
	}
	a.mu.Lock()
	for ; a.next < min(i+1+lead, a.pace.morsels()); a.next++ {
		morsel, l := a.next, &morselLoad{done: make(chan struct{})}
		a.loads[morsel] = l
		a.all.Go(func() {
			defer close(l.done)
			_ = a.pace.view.Use(func() error { return a.load(morsel, &l.Hold) })
		})
	}
	l := a.loads[i]
	a.mu.Unlock()
	return tensorstore.Await(ctx, l.done)
}

func (a *readAhead) load(morsel int, hold *tensorstore.Hold) error {
	rows, err := a.pace.morsel(morsel)
	if err != nil {
		return err
	}
	runs := []column.Rows{rows}
	if a.Skips != nil && rows.List == nil {
		runs = nil
		for from := rows.From; from < rows.To; from += a.pace.BatchRows {
			switch batch := column.Range(from, min(from+a.pace.BatchRows, rows.To)); {
			case a.Skips(a.ctx, batch):
			case len(runs) > 0 && runs[len(runs)-1].To == from:
				runs[len(runs)-1].To = batch.To
			default:
				runs = append(runs, batch)
			}
		}
	}
	a.pace.view.Load(a.ctx, hold, a.Reads, runs...)
	return nil
}

// done lets go of a morsel that await has waited for.
func (a *readAhead) done(i int) {
	if a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.loads[i].Release()
		delete(a.loads, i)
	}
}

func (a *readAhead) stop() {
	if a != nil {
		a.cancel()
		a.all.Wait()
		for _, l := range a.loads {
			l.Release()
		}
	}
}

// loadChunks fetches several chunks of so many rows when a reader comes to the first of them: at first few, in case it stops early.
func (v *View) loadChunks(ctx context.Context, exprs []expr.Expr, from, rows int64) {
	chunk := from / rows
	if !v.Remote() || chunk < 2 || chunk%maxChunksAhead != 0 && bits.OnesCount64(uint64(chunk)) != 1 {
		return
	}
	if run, err := v.Rows.Map(column.Range(from, min(from+min(chunk, maxChunksAhead)*rows, v.Len()))); err == nil {
		var hold tensorstore.Hold
		v.Load(ctx, &hold, exprs, run)
		hold.Release()
	}
}
