package tensorstore

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/parallel"
)

const (
	maxRunBytes = 4 << 20 // of neighbouring tiles that are read together
	maxTileRuns = 32      // that one read of a remote dataset fetches at a time
)

// tileRun is tiles that lie end to end in a chunk, and the sample's region that they are copied into.
type tileRun struct {
	row     int64
	chunk   id
	key     string
	page    *page
	object  []byte // the chunk, if it is mapped
	touches []touch
	result  column.Array
}

// block is the extent of one of the run's tiles in the chunk.
func (r *tileRun) block(i int) extent { return r.page.tileBlock(r.touches[i].tile) }

// span is where the run lies in the chunk.
func (r *tileRun) span() (offset int64, length int) {
	first, last := r.block(0), r.block(len(r.touches)-1)
	return first.offset, int(last.offset-first.offset) + last.padded()
}

// checkLength sees that the chunk is as long as the current page claims, before so many bytes are taken on its word.
func (c *cursor) checkLength(bytes int) error {
	if bytes <= maxMetadataBytes || c.page.length == 0 {
		return nil
	}
	d, key := c.version.dataset, c.chunk().key(chunkFolder)
	return d.readError(c.ctx, key, d.store.ReadAt(c.ctx, key, make([]byte, 1), c.page.offset+int64(c.page.length)-1))
}

// planTiles adds the runs that copy a region of the current page's sample to dst.
func (c *cursor) planTiles(runs []tileRun, region column.Region, dst []byte) (_ []tileRun, err error) {
	d := c.version.dataset
	run := tileRun{row: c.start, chunk: c.chunk(), key: c.chunk().key(chunkFolder), page: c.page, result: column.Array{Data: dst, Shape: region.Shape()}}
	if d.mapper != nil {
		if run.object, err = d.mapper.Map(run.key, false); err != nil {
			return nil, d.readError(c.ctx, run.key, err)
		}
	}
	for touches := c.page.tiles.touches(region); len(touches) > 0; {
		n, bytes := 0, 0
		for ; n < len(touches) && touches[n].tile == touches[0].tile+n && bytes < maxRunBytes; n++ {
			bytes += c.page.tileBlock(touches[n].tile).length
		}
		run.touches, touches = touches[:n], touches[n:]
		runs = append(runs, run)
		c.bytes += bytes
	}
	return runs, nil
}

// readTiles carries out runs side by side. Of several failures it reports the first.
func (c *cursor) readTiles(runs []tileRun) error {
	d, workers, bytes := c.version.dataset, maxTileRuns, 0
	if d.mapper != nil {
		for _, r := range runs {
			bytes += len(r.touches) * r.block(0).length
		}
		workers = min(runtime.GOMAXPROCS(0), 1+bytes/maxRunBytes)
	}
	// The workers take a copy, so that cursors can stay on the stack.
	cur, buffers := *c, make([][]byte, workers)
	return parallel.Ordered(cur.ctx, workers, len(runs), func(worker, i int) (struct{}, error) {
		r := &runs[i]
		err := Use([]*Dataset{d}, func() error {
			if d.Remote() {
				return r.copyRemote(cur.ctx, d, cur.DType)
			}
			data, err := r.fetch(cur.ctx, d, &buffers[worker])
			if err != nil {
				return err
			}
			return r.copyFrom(data, d, cur.DType)
		})
		if err != nil {
			err = cur.errorAt(r.row, r.row+1, err)
		}
		return struct{}{}, err
	}, func(struct{}) error { return nil })
}

// fetch returns the run's bytes, from the mapping or else in a buffer.
func (r *tileRun) fetch(ctx context.Context, d *Dataset, buffer *[]byte) ([]byte, error) {
	offset, length := r.span()
	if r.object == nil {
		meterOf(ctx).request()
		*buffer = slices.Grow((*buffer)[:0], length)[:length]
		return *buffer, d.readError(ctx, r.key, d.store.ReadAt(ctx, r.key, *buffer, offset))
	}
	if offset+int64(length) > int64(len(r.object)) {
		return nil, d.readError(ctx, r.key, io.ErrUnexpectedEOF)
	}
	if slices.ContainsFunc(r.touches, func(t touch) bool { return !r.page.tiles.verified[t.tile].Load() }) {
		meterOf(ctx).request()
		d.mapper.Prefetch(r.key, offset, length) // a fault alone would read far around the tiles
	}
	return r.object[offset:][:length], nil
}

// copyFrom verifies each tile, unless it has been in this mapping, and copies its share of the result.
func (r *tileRun) copyFrom(data []byte, d *Dataset, dtype column.DType) error {
	tiles := r.page.tiles
	for i, t := range r.touches {
		e := r.block(i)
		if r.object == nil || !tiles.verified[t.tile].Load() {
			_, err := d.verify(r.key, e, data[:e.padded()])
			if err == nil {
				err = r.checkForm(e, data, d, dtype)
			}
			if err != nil {
				return r.errTile(t, err)
			}
			tiles.verified[t.tile].Store(r.object != nil)
		}
		r.copyTile(t, data[:e.length])
		data = data[e.padded():]
	}
	return nil
}

func (r *tileRun) checkForm(e extent, data []byte, d *Dataset, dtype column.DType) error {
	if dtype == column.Bool && slices.Max(data[:e.length]) > 1 {
		return d.corrupt(r.key, fmt.Errorf("the tile at offset %d is malformed", e.offset))
	}
	return nil
}

func (r *tileRun) copyTile(t touch, data []byte) {
	tiles := r.page.tiles
	column.CopyRegion(r.result, t.inResult, column.Array{Data: data, Shape: tiles.region(t.tile).Shape()}, t.inTile, tiles.size)
}

func (r *tileRun) errTile(t touch, err error) error {
	return fmt.Errorf("tile %s: %w", formatTile(r.page.tiles.region(t.tile)), err)
}

// formatTile gives the subscript that selects a tile.
func formatTile(r column.Region) string {
	parts := make([]string, len(r))
	for axis, s := range r {
		parts[axis] = fmt.Sprintf("%d:%d", s.Start, s.Start+s.Count)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
