package tensorstore

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/tensorql/tensorql/internal/column"
)

const (
	scanReadBytes = 4 << 20   // neighbouring blocks are read together up to this size
	scanBytes     = 256 << 20 // held by all workers together, unless one block is larger
)

// holding is the part of one object that a graph needs. It stands for pages by their leaves, which are a thousand times fewer.
type holding struct {
	folder string
	object id
	blocks []*block // of metadata, read already
	leaves []*block // those with pages here
	bytes  int64    // for progress: a page counts for each leaf that lists it
}

func (h *holding) key() string { return h.object.key(h.folder) }

// unit is what has a checksum: a block of metadata, a page or a tile.
type unit struct {
	extent
	page  *page // nil for metadata
	dtype column.DType
}

// holdings sorts a graph that has been read by object.
func (g *graph) holdings() []*holding {
	var all []*holding
	byObject := map[id]*holding{}
	of := func(folder string, object id) *holding {
		if byObject[object] == nil {
			byObject[object] = &holding{folder: folder, object: object}
			all = append(all, byObject[object])
		}
		return byObject[object]
	}
	for _, b := range g.blocks {
		h := of(b.folder, b.object)
		h.blocks, h.bytes = append(h.blocks, b), h.bytes+int64(b.padded())
		for i := 0; b.leaf != nil && i < len(b.leaf.pageBytes); i++ {
			h := of(chunkFolder, b.leaf.chunks[i])
			h.leaves, h.bytes = append(h.leaves, b), h.bytes+b.leaf.pageBytes[i]
		}
	}
	slices.SortFunc(all, func(a, b *holding) int { return cmp.Compare(b.bytes, a.bytes) }) // so that the workers end together
	return all
}

// units lists what is needed of an object, in order and once each. It reads its leaves again, and asks lost about those that fail.
func (g *graph) units(ctx context.Context, h *holding, lost func(key string, err error) error) ([]unit, error) {
	distinct := map[extent]unit{}
	for _, b := range h.blocks {
		distinct[b.extent] = unit{extent: b.extent}
	}
	for _, b := range h.leaves {
		pages, err := g.pages(ctx, b)
		if err != nil {
			if err := lost(b.key(), err); err != nil {
				return nil, err
			}
		}
		for i := range pages {
			for e := range pages[i].blocks {
				if b.leaf.chunks[pages[i].object] == h.object && e.length > 0 {
					distinct[e] = unit{e, &pages[i], b.leaf.typ.DType}
				}
			}
		}
	}
	units := make([]unit, 0, len(distinct))
	for _, s := range distinct {
		units = append(units, s)
	}
	slices.SortFunc(units, func(a, b unit) int { return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.length, b.length)) })
	return units, nil
}

// scanner reads objects from storage, past every cache and mapping of the dataset.
type scanner struct {
	dataset *Dataset
	memory  *semaphore.Weighted
	buffers sync.Pool

	mu          sync.Mutex
	progress    func(done, total int64)
	done, total int64
}

// scanAll calls each for every holding, on all cores.
func (d *Dataset) scanAll(ctx context.Context, holdings []*holding, progress func(done, total int64), each func(context.Context, *scanner, *holding) error) error {
	s := &scanner{dataset: d, memory: semaphore.NewWeighted(scanBytes), progress: progress}
	s.buffers.New = func() any { return new([scanReadBytes]byte) }
	for _, h := range holdings {
		s.total += h.bytes
	}
	s.advance(0)
	return inParallel(ctx, holdings, func(ctx context.Context, h *holding) error {
		if err := each(ctx, s, h); err != nil {
			return err
		}
		s.advance(h.bytes)
		return nil
	})
}

func (s *scanner) advance(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done += bytes; s.progress != nil {
		s.progress(s.done, s.total)
	}
}

// read gives visit each unit with its padding, or why it is unsound. The bytes are valid during the call only.
func (s *scanner) read(ctx context.Context, key string, units []unit, visit func(unit, []byte, error) error) error {
	buffer := s.buffers.Get().(*[scanReadBytes]byte)
	defer s.buffers.Put(buffer)
	for len(units) > 0 {
		start, n, size := units[0].offset, 0, 0
		for ; n < len(units) && units[n].offset == start+int64(size) && size+units[n].padded() <= scanReadBytes; n++ {
			size += units[n].padded()
		}
		// If a run cannot be read, some of its blocks still may.
		together := n > 0 && s.dataset.store.ReadAt(ctx, key, buffer[:size], start) == nil
		for _, one := range units[:max(n, 1)] {
			var err error
			if together {
				data := buffer[one.offset-start:][:one.padded()]
				_, unsound := s.dataset.verify(key, one.extent, data)
				err = visit(one, data, s.checkForm(key, one, data, unsound))
			} else {
				err = s.readAlone(ctx, key, one, visit)
			}
			if err != nil {
				return err
			}
		}
		units = units[max(n, 1):]
	}
	return nil
}

func (s *scanner) readAlone(ctx context.Context, key string, one unit, visit func(unit, []byte, error) error) error {
	weight := int64(min(one.padded(), scanBytes))
	if err := s.memory.Acquire(ctx, weight); err != nil {
		return err
	}
	defer s.memory.Release(weight)
	data, err := s.dataset.readBlock(ctx, key, one.extent)
	if err != nil {
		return visit(one, nil, err)
	}
	return visit(one, data[:one.padded()], s.checkForm(key, one, data, nil))
}

// checkForm adds the check of a page's form to that of its sum.
func (s *scanner) checkForm(key string, one unit, data []byte, err error) error {
	form := one.page
	if form != nil && form.tiles != nil {
		form = &page{encoding: encodingPlain} // as each of its tiles is
	}
	if err == nil && form != nil && !form.wellFormed(data[:one.length], one.dtype) {
		return s.dataset.corrupt(key, fmt.Errorf("the page at offset %d is malformed", one.page.offset))
	}
	return err
}

// inParallel calls f for each item until one fails. It runs more calls than there are cores, since they wait for storage.
func inParallel[T any](ctx context.Context, items []T, f func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(max(16, runtime.GOMAXPROCS(0)))
	for _, item := range items {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error { return f(groupCtx, item) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
