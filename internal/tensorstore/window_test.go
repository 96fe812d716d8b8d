package tensorstore

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore/internal/arena"
)

// demand is the bytes that readers may hold beyond the budget: the most that their steps wanted at once, and all else that they read.
type demand struct{ announced, unannounced int64 }

// recount checks a window's sums against its blocks, and its memory against the budget.
func (w *Window) recount(t *rapid.T, most *demand) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var known, resident, idle, needed int64
	waiting := 0
	for _, b := range w.stock.blocks {
		switch known += b.size(); {
		case b.arrived == nil:
			waiting++
			continue
		case b.idle:
			if idle += b.size(); b.inFlight {
				needed += b.size() // it was skipped, and must land before it can be freed
			}
		}
		resident += b.size()
	}
	for _, blocks := range w.steps[:min(int64(len(w.steps)), w.awaited-w.done)] {
		for _, b := range blocks {
			needed += b.size()
		}
	}
	for _, list := range w.waiting {
		waiting -= len(list)
	}
	// A block that was dropped in flight keeps its memory until it lands.
	if known != w.known || idle != w.idle || waiting != 0 || resident > w.resident || w.flow.busy == 0 && resident != w.resident {
		t.Fatalf("known %d, idle %d and resident %d are counted as %d, %d and %d; %d blocks are astray", known, idle, resident, w.known, w.idle, w.resident, waiting)
	}
	if most.announced = max(most.announced, needed); resident > w.budget+most.announced+most.unannounced {
		t.Fatalf("%d bytes are in memory, with a budget of %d, and %+v for the steps being read", resident, w.budget, *most)
	}
}

// Readers here also skip what was announced and read what was not, the announcer may give up, and fetching ahead may fail.
func TestWindowGivesWhatWasStored(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		rng := drawRand(t)
		n, options := 1+rng.IntN(100), randomOptions(rng)
		var schema []column.Field
		var want contents
		for i := range 2 {
			typ := pick(rng, imageType, randomType(rng, column.DType(1+rng.IntN(numDTypes)), rng.IntN(3)))
			schema, want = append(schema, column.Field{Name: strconv.Itoa(i), Type: typ}), append(want, randomSamples(rng, typ, n))
		}
		store := &unluckyAhead{Store: objstore.NewMemory(), every: pick[int64](rng, 0, 0, 0, 7)}
		must(commitRows(ctx, get(Prepare(ctx, store, schema, options)), want))
		columns := get(Open(ctx, store, options)).Head().Columns()
		mixing, lead := pick[int64](rng, 0, 2000, 1<<20), pick[int64](rng, 1, 3000, 20_000)
		grain := pick(rng, 0, 1, 40)
		var stock *Stock
		for range 3 {
			w := NewWindow(ctx, mixing, lead, stock)
			w.Divide(grain)
			runWindow(ctx, t, rng, w, columns, want)
			if stock = w.Close(rng.IntN(4) > 0); len(w.stock.blocks) > 0 || w.flow.busy > 0 {
				t.Fatalf("a closed window has %d blocks and %d requests", len(w.stock.blocks), w.flow.busy)
			}
		}
	})
}

func runWindow(ctx context.Context, t *rapid.T, rng *rand.Rand, w *Window, columns []*Column, want contents) {
	someRows := func() column.Rows {
		rows := make([]int64, rng.IntN(6))
		for i := range rows {
			rows[i] = rng.Int64N(int64(len(want[0])))
		}
		return column.List(rows)
	}
	steps := make([]column.Rows, rng.IntN(30))
	for i := range steps {
		steps[i] = someRows()
	}
	var announcer sync.WaitGroup
	defer announcer.Wait()
	defer w.End()
	announced := steps[:pick(rng, len(steps), len(steps), rng.IntN(len(steps)+1))]
	announcer.Go(func() {
		defer w.End()
		for _, rows := range announced {
			if errors.Join(w.Want(columns[0], rows), w.Want(columns[1], rows)) != nil || !w.Next() {
				return
			}
		}
	})

	var most demand
	var checks []func() // of the steps that are not done, whose values must last until then
	for step, rows := range steps[:pick(rng, len(steps), len(steps), rng.IntN(len(steps)+1))] {
		ctx, i := w.Await(ctx, int64(step)), rng.IntN(2)
		if from := rng.Int64N(int64(len(want[0]))); rng.IntN(3) == 0 {
			rows = pick(rng, someRows(), column.Range(from, from+1))
			_ = columns[i].eachBlock(ctx, rows, 0, func(key blockKey) { most.unannounced += int64(arena.Size(key.padded())) })
		}
		v, err := columns[i].Read(ctx, rows, column.Values, nil)
		checks = append(checks, func() {
			if errors.Is(err, errUnlucky) {
				return
			}
			for k, got := range fromVector(get(v, err)) {
				if row := rows.At(k); !got.equal(want[i][row]) {
					t.Fatalf("step %d, row %d: got %#v, want %#v", step, row, got, want[i][row])
				}
			}
		})
		for w.recount(t, &most); len(checks) > rng.IntN(4); checks = checks[1:] {
			checks[0]()
			w.Done()
		}
	}
}

func TestLeavingAWindowWhileItsRequestsHang(t *testing.T) {
	ctx := t.Context()
	store := &hangingAhead{Store: gridStore(ctx, gridSample(1))}
	x := get(Open(ctx, store, gridOptions)).Head().Columns()[0]
	pageAt(ctx, x, 0)
	w := NewWindow(ctx, 0, 1<<20, nil)
	must(w.Want(x, column.Range(0, 1)))
	w.Next()
	impatient, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	w.Await(impatient, 1) // which is never announced
	if _, err := x.Read(w.Await(impatient, 0), column.Range(0, 1), column.Values, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the read ended with %v", err)
	}
	if stock := w.Close(true); store.ended.Load() != 1 || len(stock.blocks) > 0 {
		t.Errorf("%d requests ended, and %d blocks that never came were kept", store.ended.Load(), len(stock.blocks))
	}
}

// hangingAhead answers no read that is made ahead, and scribbles on its memory at the last moment.
type hangingAhead struct {
	objstore.Store
	ended atomic.Int64
}

func (s *hangingAhead) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	if !readingAhead(ctx) {
		return s.Store.ReadAt(ctx, key, p, offset)
	}
	<-ctx.Done()
	clear(p)
	s.ended.Add(1)
	return ctx.Err()
}

var errUnlucky = errors.New("the request was unlucky")

// unluckyAhead fails some of the reads that are made ahead.
type unluckyAhead struct {
	objstore.Store
	every int64
	reads atomic.Int64
}

func (s *unluckyAhead) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	if s.every > 0 && readingAhead(ctx) && s.reads.Add(1)%s.every == 0 {
		return errUnlucky
	}
	return s.Store.ReadAt(ctx, key, p, offset)
}
