package tensorstore

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/diskcache"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/parallel"
)

const (
	warmRequests = 32
	// warmStride is how many blocks are put in storage order at a time, so that neighbours share requests.
	warmStride = 1 << 14
)

// Warmer chooses blocks until they would fill a disk cache, and then pins them there.
// Blocks that are wanted are on trial until the next Keep, Pass or Retract.
type Warmer struct {
	Kept, Total int64 // bytes, as the cache counts them

	room     int64
	datasets []*Dataset
	seen     map[warmObject]*roaring64.Bitmap // offsets, in units of blockAlign
	blocks   []blockKey
	links    warmLinks
	kept     int   // of blocks; the rest are on trial
	trial    int64 // their bytes
}

// warmObject is the same for two handles on one dataset.
type warmObject struct {
	location string
	chunk    id
}

// url names a dataset in the cache, where a local one has the targets of its links.
func (d *Dataset) url() string {
	if objstore.IsRemote(d.Location()) || d.Remote() {
		return strings.TrimRight(d.Location(), "/")
	}
	path, _ := filepath.Abs(d.Location())
	return cmp.Or(path, d.Location())
}

func (b blockKey) cacheKey() diskcache.Key { return b.extent.cacheKey(b.chunk.key(chunkFolder), false) }

// NewWarmer returns a warmer for those of some versions' datasets that use a cache.
func NewWarmer(ctx context.Context, cache *diskcache.Cache, versions []*Version) (*Warmer, error) {
	w := &Warmer{seen: map[warmObject]*roaring64.Bitmap{}}
	for _, v := range versions {
		if v.dataset.shelf != nil || v.dataset.targets != nil && v.HasLinks() {
			w.datasets = append(w.datasets, v.dataset)
		}
	}
	if len(w.datasets) == 0 {
		return nil, errors.New("there is nothing to warm: the cache is for remote datasets, and the query reads none")
	}
	var err error
	if w.room, err = cache.PinRoom(ctx); err != nil {
		return nil, err
	}
	info, err := cache.Info(ctx)
	for _, other := range info.Datasets {
		if !slices.ContainsFunc(w.datasets, func(d *Dataset) bool { return d.url() == other.Location }) {
			w.room -= other.PinnedBytes
		}
	}
	return w, err
}

// Want puts on trial the blocks that rows of a column need, and that are new.
func (w *Warmer) Want(ctx context.Context, c *Column, rows column.Rows) error {
	d := c.version.dataset
	if err := w.wantLinks(ctx, c, rows); err != nil || d.shelf == nil {
		return err
	}
	url := d.url()
	return c.eachBlock(ctx, rows, 0, func(key blockKey) {
		object := warmObject{url, key.chunk}
		if w.seen[object] == nil {
			w.seen[object] = roaring64.New()
		}
		if w.seen[object].CheckedAdd(uint64(key.offset / blockAlign)) {
			w.blocks = append(w.blocks, key)
			w.trial += key.extent.cacheKey("", false).Cost()
		}
	})
}

// Keep chooses the blocks on trial if they all fit. Otherwise they stay on trial.
func (w *Warmer) Keep() bool {
	if w.trial > max(w.room-w.Kept, 0) {
		return false
	}
	w.Kept, w.kept = w.Kept+w.trial, len(w.blocks)
	w.links.keep()
	w.Pass()
	return true
}

// Pass only counts the blocks on trial.
func (w *Warmer) Pass() {
	w.Total, w.trial, w.blocks = w.Total+w.trial, 0, w.blocks[:w.kept]
	w.links.pass()
}

// Retract forgets the blocks on trial.
func (w *Warmer) Retract() {
	for _, b := range w.blocks[w.kept:] {
		w.seen[warmObject{b.dataset.url(), b.chunk}].Remove(uint64(b.offset / blockAlign))
	}
	w.trial, w.blocks = 0, w.blocks[:w.kept]
	w.links.retract()
}

// Pin makes the chosen blocks the datasets' only pins. It tells progress of the bytes that are in place, one call at a time.
func (w *Warmer) Pin(ctx context.Context, progress func(done int64)) error {
	for _, d := range w.datasets {
		d.options.Cache.Flush()
		if _, err := d.targets.Unpin(ctx); err != nil {
			return err
		}
	}
	// What is there already is pinned first, or the rest might displace it.
	var runs [][]blockKey
	done := w.Kept
	for stride := range slices.Chunk(w.blocks[:w.kept], warmStride) {
		missing, err := pinHeld(ctx, stride)
		if err != nil {
			return err
		}
		for _, b := range missing {
			done -= b.cacheKey().Cost()
		}
		runs = append(runs, neighbours(missing)...)
	}
	absent, err := w.links.pinHeld(ctx)
	if err != nil {
		return err
	}
	done -= absent
	progress(done)
	if err := w.links.pin(ctx, func(bytes int64) { done += bytes; progress(done) }); err != nil {
		return err
	}
	var mu sync.Mutex
	return parallel.Each(ctx, warmRequests, len(runs), func(i int) error {
		bytes, err := pinRun(ctx, runs[i])
		mu.Lock()
		defer mu.Unlock()
		if done += bytes; err == nil {
			progress(done)
		}
		return err
	})
}

func pinHeld(ctx context.Context, blocks []blockKey) (missing []blockKey, err error) {
	for len(blocks) > 0 {
		d := blocks[0].dataset
		var keys []diskcache.Key
		var own, others []blockKey
		for _, b := range blocks {
			if b.dataset == d {
				keys, own = append(keys, b.cacheKey()), append(own, b)
			} else {
				others = append(others, b)
			}
		}
		absent, err := d.shelf.PinHeld(ctx, keys)
		if err != nil {
			return nil, err
		}
		for _, i := range absent {
			missing = append(missing, own[i])
		}
		blocks = others
	}
	return missing, nil
}

// neighbours cuts blocks into runs that are each worth one request.
func neighbours(blocks []blockKey) (runs [][]blockKey) {
	slices.SortFunc(blocks, func(a, b blockKey) int {
		return cmp.Or(slices.Compare(a.chunk[:], b.chunk[:]), cmp.Compare(a.offset, b.offset))
	})
	for len(blocks) > 0 {
		var m merging
		m.add(blocks[0].extent, 0)
		n := 1
		for n < len(blocks) && blocks[n].chunkKey == blocks[0].chunkKey && m.add(blocks[n].extent, blocks[n].offset-blocks[n-1].end()) {
			n++
		}
		runs, blocks = append(runs, blocks[:n]), blocks[n:]
	}
	return runs
}

func pinRun(ctx context.Context, run []blockKey) (bytes int64, err error) {
	d := run[0].dataset
	var pieces []*piece
	var keys []diskcache.Key
	var blocks [][]byte
	for _, b := range run {
		p := &piece{extent: b.extent, into: make([]byte, b.padded())}
		pieces, keys, blocks = append(pieces, p), append(keys, b.cacheKey()), append(blocks, p.into[:p.length])
		bytes += b.cacheKey().Cost()
	}
	d.request(ctx, keys[0].Object, pieces)
	for _, p := range pieces {
		if p.err != nil {
			return 0, p.err
		}
	}
	all, err := d.shelf.Pin(ctx, keys, blocks)
	if err == nil && !all {
		err = errors.New("the cache lost room while it was being warmed, to another process's pins or to a lower limit; warm it again")
	}
	return bytes, err
}
