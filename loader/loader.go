package loader

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/loader/internal/order"
)

// Loader makes one rank's batches from a view.
type Loader struct {
	view     *tensorql.View // keeps open the datasets that the query named
	source   *view.View     // the view's columns over all of its source, so that a batch's rows are mapped only once
	prefetch func(context.Context, column.Rows)
	fields   []field
	filling  []int // the fields, with each after the one that it follows
	spec     order.Spec
	shard    order.Shard // of a whole epoch
	pace     pace
	pool     pool
	userMap  func(*Batch) error
	health   *health // nil unless damaged samples are substituted

	mixing, readAhead int64                             // the bytes of remote samples held for the shuffle, and beyond it
	grain             int                               // see [Options.grain]
	stock             atomic.Pointer[tensorstore.Stock] // those of a small view, between epochs

	identity identity
	progress progress
	totals   totals
}

// New checks the options against the view. It reads no sample.
func New(v *tensorql.View, options Options) (*Loader, error) {
	if v == nil || inside.View(v) == nil {
		return nil, errors.New("a loader needs the view that a query returned")
	}
	o, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	l := &Loader{view: v, userMap: o.Map, totals: totals{created: time.Now()}}
	core := inside.View(l.view)
	l.source = core.WithRows(view.Span{To: core.Source.Len()})
	l.prefetch = l.source.Prefetcher()
	l.spec = order.Plan(core.Len(), core.StoredRowBytes(), o.Window, o.Lanes, o.Shuffle, o.Seed)
	l.shard = order.Shard{Rows: core.Len(), Rank: o.Rank, World: o.WorldSize, BatchSize: o.BatchSize, DropLast: o.DropLast}
	if err := l.shard.Validate(); err != nil {
		return nil, err
	}
	if core.SeedDrawn && o.WorldSize > 1 {
		return nil, fmt.Errorf("the view is random and its seed was drawn, so each of the %d ranks would have a different one; "+
			"give the query the same seed on every rank (--seed, QueryOptions.Seed in Go, seed in Python)", o.WorldSize)
	}
	if l.fields, err = fieldsOf(core, o); err != nil {
		return nil, err
	}
	l.filling = leadersFirst(l.fields)
	if o.OnDamage == Substitute {
		l.health = new(health)
	}
	l.pace = paceOf(l.fields, int(max(1, min(int64(o.BatchSize), core.Len()))), o.Workers)
	if l.source.Remote() {
		l.pace.addCushion(o.ReadAhead / 4)
	}
	l.mixing, l.readAhead, l.grain = o.mixing(l.spec), o.ReadAhead, o.grain(l.spec, core.StoredRowBytes())
	l.pool.most = l.pace.depth + 1
	return l, nil
}

// Len is the number of batches in a whole epoch, which is the same on every rank.
func (l *Loader) Len() int64 { return l.shard.Batches() }

// Epoch yields the batches of the epoch with the given number, in order, from its start unless [Loader.Resume] says otherwise.
// An error comes in place of the batch that could not be made, and ends the epoch.
func (l *Loader) Epoch(ctx context.Context, number int) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		if number < 0 {
			yield(nil, fmt.Errorf("epochs are numbered from 0, so there is no epoch %d", number))
			return
		}
		shard := l.shard
		shard.Start = l.progress.begin(number)
		metered := tensorstore.WithMeter(ctx, &l.totals.meter)
		ahead := startReadAhead(metered, l, newSequence(l.spec, number, shard))
		defer ahead.stop()
		e := startEpoch(metered, l, newSequence(l.spec, number, shard), ahead)
		defer e.stop()
		for range shard.Batches() {
			j, err := e.next()
			if err != nil {
				yield(nil, err)
				return
			}
			ahead.done()
			l.progress.reach(number, j.consumed)
			if !l.handOver(j, yield) {
				return
			}
		}
		l.progress.reach(number+1, 0)
	}
}

func (l *Loader) handOver(j *job, yield func(*Batch, error) bool) bool {
	l.totals.count(j)
	defer j.batch.letGo(true)
	began := l.totals.now()
	more := yield(j.batch, nil)
	l.totals.training.Add(int64(l.totals.now() - began))
	return more
}

// Warnings says what will make this loader slower than it could be, leave it with no batch or change a resumed run, and what to do about it.
// They are for people to read, and their wording may change.
func (l *Loader) Warnings() []string {
	var warnings []string
	if l.shard.Rows > 0 && l.Len() == 0 {
		warnings = append(warnings, fmt.Sprintf(
			"every row is dropped, as the view has only %d and that fills no batch of %d on every rank; use smaller batches, or keep the last",
			l.shard.Rows, l.shard.BatchSize))
	}
	if lanes, world := l.spec.Lanes, l.shard.World; l.spec.BlockRows > 1 && lanes%world != 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the world size (%d) does not divide the lanes (%d), so ranks read the same blocks; use %d lanes on every rank",
			world, lanes, (lanes/world+1)*world))
	}
	if decoder, fast := l.decoder(); decoder != "" {
		if !fast {
			warnings = append(warnings, imagecodec.SlowJPEGAdvice())
		}
		if saved := l.progress.savedDecoder(); saved != "" && saved != decoder {
			warnings = append(warnings, fmt.Sprintf(
				"the state was saved with the JPEG decoder %q, and this is %q; the rows are the same, but their pixels may differ slightly", saved, decoder))
		}
	}
	return warnings
}

// decoder names the JPEG decoder, or is empty if the loader decodes no image.
func (l *Loader) decoder() (name string, fast bool) {
	for i, e := range l.source.Exprs {
		if !l.fields[i].undecoded && slices.ContainsFunc(expr.Columns(true, e), func(c *expr.Column) bool { return c.Encoded }) {
			return imagecodec.JPEGDecoder()
		}
	}
	return "", false
}
