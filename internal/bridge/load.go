package bridge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/loader"
)

func init() {
	method("load.open", openLoader)
	method("load.resume", checkState)
	method("load.pass", startPass)
	method("load.slab", sendSlab)
	method("load.stats", loaderStats)
	method("load.row_ids", loadedRowIDs)
}

// feed is a loader whose batches go to the client. The client keeps its place, and each pass says where to start.
type feed struct {
	loader *loader.Loader
	schema []tensorql.Tensor
	arena  *arena

	ctx    context.Context
	passes sync.WaitGroup
	// starting is held from a Resume until its epoch has taken the offset, which another pass must not.
	starting sync.Mutex
}

func openLoader(c *call, v *tensorql.View, options loader.Options) (any, error) {
	f := &feed{schema: v.Schema(), arena: newArena()}
	var err error
	if f.loader, err = loader.New(v, options); err != nil {
		return nil, err
	}
	state, err := f.loader.State(c.ctx)
	if err != nil {
		return nil, err
	}
	fingerprint, err := f.loader.Fingerprint(c.ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(c.server.ctx)
	f.ctx = column.WithAllocator(ctx, f.arena)
	c.keep(f, func() {
		cancel()
		f.passes.Wait()
		f.arena.close()
	})
	return map[string]any{"batches": f.loader.Len(), "state": state, "fingerprint": fingerprint, "warnings": f.loader.Warnings()}, nil
}

// checkState sees that a pass could start from a state, and returns the loader's warnings.
func checkState(c *call, f *feed, a struct{ State loader.State }) (any, error) {
	f.starting.Lock()
	defer f.starting.Unlock()
	if err := f.loader.Resume(c.ctx, a.State); err != nil {
		return nil, err
	}
	return f.loader.Warnings(), nil
}

// startPass sends the rest of a state's epoch on the socket that came with the call.
func startPass(c *call, f *feed, a struct {
	State loader.State
	Ended []int64 // blocks that the client has let go of since the last pass
},
) (any, error) {
	f.arena.takeBack(a.Ended)
	if len(c.files) != 1 {
		return nil, errors.New("the socket for the batches did not come; the process may have too many open files")
	}
	conn, err := connOf(c.files[0])
	c.files = nil
	if err != nil {
		return nil, err
	}
	f.passes.Go(func() { runPass(f, conn, a.State) })
	return nil, nil
}

func sendSlab(c *call, f *feed, a struct{ Number int }) (any, error) {
	slab, err := f.arena.slab(a.Number)
	if err != nil {
		return nil, err
	}
	c.attach = append(c.attach, slab.file)
	return len(slab.data), nil
}

// loaderStats takes the trainer's side from the client, which alone knows how long it waited.
func loaderStats(_ *call, f *feed, a struct {
	Batches           int64
	Training, Stalled time.Duration
},
) (any, error) {
	s := f.loader.Stats()
	s.Batches, s.Training, s.Stalled = a.Batches, a.Training, a.Stalled
	return map[string]any{
		"bottleneck": s.Bottleneck(), "peak_bytes": s.PeakBytes, "peak_shared_bytes": f.arena.peak(),
		"reading_seconds": s.Reading.Seconds(), "decoding_seconds": s.Decoding.Seconds(), "wait_seconds": s.Waited.Seconds(),
		"bytes_read": s.BytesRead, "requests": s.Requests, "retries": s.Retries,
		"cache_hits": s.CacheHits, "cache_misses": s.CacheMisses, "cache_bytes": s.CacheBytes, "memory_hits": s.MemoryHits,
	}, nil
}

// loadedRowIDs asks the view, not the batch, so that a batch need not be kept here in case the client wants them.
func loadedRowIDs(c *call, v *tensorql.View, a struct{ Indices []int64 }) (any, error) {
	for _, index := range a.Indices {
		if index < 0 || index >= v.Len() {
			return nil, fmt.Errorf("no row %d in a view of %d rows", index, v.Len())
		}
	}
	core, ids := inside.View(v), make([]string, len(a.Indices))
	return ids, core.Use(func() error {
		read, err := core.Read(c.ctx, expr.IDColumn, column.List(a.Indices), column.Values, nil)
		if err != nil {
			return err
		}
		for i := range ids {
			if !read.Nulls.Get(i) {
				ids[i] = strings.Clone(read.Strs[i])
			}
		}
		return nil
	})
}
