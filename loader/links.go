package loader

import (
	"context"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// maxLinkSurvey is how many rows' link records are read together. An epoch starts with fewer, to have its first batch soon.
const maxLinkSurvey = 1 << 14

// linksAhead tells a window, batch by batch, which links an epoch will follow. A nil one, for a view without any, does nothing.
type linksAhead struct {
	window    *tensorstore.LinkWindow
	announcer sync.WaitGroup
	cancel    context.CancelFunc
}

func startLinksAhead(ctx context.Context, l *Loader, s *sequence) *linksAhead {
	if !l.source.HasLinks() || !expr.Follows(l.source.Source, l.source.Exprs...) {
		return nil
	}
	a := new(linksAhead)
	ctx, a.cancel = context.WithCancel(ctx)
	a.window = tensorstore.NewLinkWindow(ctx, l.readAhead)
	a.announcer.Go(func() {
		defer a.window.End()
		// An error only ends the announcing. The batch that it concerns meets it again, and reports it in its turn.
		_ = l.source.Use(func() error { return a.announce(ctx, l, s) })
	})
	return a
}

func (a *linksAhead) announce(ctx context.Context, l *Loader, s *sequence) error {
	most := int64(divideUp(maxLinkSurvey, s.shard.BatchSize))
	for next, n := int64(0), int64(1); next < s.shard.Batches(); n = min(4*n, most) {
		var batches []column.Rows
		for end := min(next+n, s.shard.Batches()); next < end; next++ {
			viewRows, _ := s.batch(nil, next)
			rows, err := inside.View(l.view).Rows.Map(column.List(viewRows))
			if err != nil {
				return err
			}
			batches = append(batches, rows)
		}
		steps, err := l.source.TraceLinks(ctx, batches)
		if err != nil {
			return err
		}
		for _, links := range steps {
			if !a.window.Announce(links) {
				return nil
			}
		}
	}
	return nil
}

// await returns the context for reading a batch.
func (a *linksAhead) await(ctx context.Context, batch int64) context.Context {
	if a == nil {
		return ctx
	}
	return a.window.Await(ctx, batch)
}

// done frees the oldest batch's targets.
func (a *linksAhead) done() {
	if a != nil {
		a.window.Done()
	}
}

func (a *linksAhead) stop() {
	if a != nil {
		a.cancel()
		a.announcer.Wait()
		a.window.Close()
	}
}
