package tensorstore

import (
	"runtime"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/wire"
)

// Compacted is what a compaction did.
type Compacted struct {
	SegmentsBefore, SegmentsAfter int
	RowsPurged, BytesWritten      int64
}

// Compact joins small segments, and leaves deleted rows and replaced values out of the chunks, so that cleanup can free them.
// Every segment gets its indexes. Rows keep their order and identity. A chunk that holds nothing else than pages still in use is not copied.
func (w *Writer) Compact() (done Compacted, err error) {
	err = w.edit(func(v *Version, nodes []node) error {
		done = Compacted{SegmentsBefore: len(nodes), RowsPurged: v.stored - v.rows, BytesWritten: -w.staging.bytes}
		chunks, err := w.dataset.store.List(w.ctx, chunkFolder)
		if err != nil {
			return err
		}
		c := compaction{Writer: w, version: v, sizes: map[string]int64{}}
		for _, chunk := range chunks {
			c.sizes[chunk.Key] = chunk.Size
		}
		var packed []node
		for segments := v.tree.Load().segments; len(segments) > 0; {
			n := 1
			for n < len(segments) && segments[n].End-segments[0].Start <= int64(w.dataset.options.SegmentRows) {
				n++
			}
			joined, err := c.join(segments[:n])
			if err != nil {
				return err
			}
			packed, segments = append(packed, joined), segments[n:]
		}
		if _, err := w.settleIndexes(packed, func(int) bool { return true }); err != nil {
			return err
		}
		if done.SegmentsAfter, done.BytesWritten = len(packed), done.BytesWritten+w.staging.bytes; done.BytesWritten == 0 {
			return nil
		}
		if err = w.become(w.tensors, packed); err == nil && v == w.base {
			w.compacted = w.current
		}
		return err
	})
	return done, err
}

type compaction struct {
	*Writer
	version *Version
	sizes   map[string]int64 // of the chunks, by key
}

// join makes one segment of a run of them.
func (c *compaction) join(run []Segment) (joined node, err error) {
	joined = *run[0].node
	joined.parts = slices.Clone(joined.parts)
	moved := len(run) > 1 || joined.stored > joined.rows
	if moved {
		rows := run[len(run)-1].End - run[0].Start
		joined.rows, joined.stored, joined.deleted = rows, rows, ref{}
		if joined.ids, err = c.joinIDs(run); err != nil {
			return joined, err
		}
	}
	return joined, parallel.Each(c.ctx, runtime.GOMAXPROCS(0), len(joined.parts), func(i int) error {
		if !moved && !joined.parts[i].patched {
			return nil
		}
		return c.use(func() (err error) {
			joined.parts[i], err = c.joinPages(c.version.columns[i], run)
			return err
		})
	})
}

func (c *compaction) joinIDs(run []Segment) (ids rowIDs, err error) {
	for i := range run {
		live, err := c.version.liveRuns(c.ctx, &run[i], nil)
		if err != nil {
			return ids, err
		}
		for _, r := range live {
			r.at -= run[0].Start
			ids.runs = appendRun(ids.runs, r)
		}
	}
	if len(ids.runs) > maxInlineRuns {
		var block wire.Writer
		encodeRuns(&block, ids.runs)
		ids.runs = nil
		ids.block, err = c.staging.put(chunkFolder, newID(), block.Data)
	}
	return ids, err
}

func (c *compaction) joinPages(col *Column, run []Segment) (part, error) {
	used := map[id]int64{}
	err := c.eachPage(col, run, nil, func(cur *cursor, h *holes) error {
		if rows := cur.end - cur.start; cur.segment.unbroken(h, cur.start, rows) == rows {
			used[cur.chunk()] += int64(cur.page.padded())
		} else {
			used[cur.chunk()] = -maxRows // whatever is added
		}
		return nil
	})
	if err != nil {
		return part{}, err
	}
	out := newTableWriter(c.version.tensors[col.index], &c.dataset.options, c.staging)
	kept := func(cur *cursor) bool {
		size := used[cur.chunk()]
		return size > 0 && size == c.sizes[cur.chunk().key(chunkFolder)]
	}
	gone := func(cur *cursor) bool { // the first pass has loaded the holes
		h := cur.segment.holes.Load()
		return cur.segment.position(h, cur.start) == cur.segment.position(h, cur.end)
	}
	err = c.eachPage(col, run, func(cur *cursor) bool { return kept(cur) || gone(cur) }, func(cur *cursor, h *holes) error {
		if kept(cur) {
			return out.keepPage(cur.page, cur.chunk())
		}
		if gone(cur) {
			return nil
		}
		values, err := cur.slice(cur.start, cur.end)
		for from, to := range cur.segment.stretches(h, cur.start, cur.end) {
			if err == nil {
				err = out.append(values, int(from-cur.start), int(to-cur.start))
			}
		}
		cur.fetched = nil
		return err
	})
	if err != nil {
		return part{}, err
	}
	joined, err := out.finish()
	if err != nil {
		return part{}, err
	}
	return joined, out.close()
}

// eachPage visits the pages of a run. unread, if not nil, tells those whose data visit will not need.
func (c *compaction) eachPage(col *Column, run []Segment, unread func(*cursor) bool, visit func(*cursor, *holes) error) error {
	cur, err := col.open(c.ctx)
	cur.expect(column.Range(run[0].first, run[len(run)-1].limit()), unread)
	for row := run[0].first; err == nil && row < run[len(run)-1].limit(); row = cur.end {
		var h *holes
		if err = c.ctx.Err(); err == nil {
			err = cur.seek(row)
		}
		if err == nil {
			h, err = c.version.holes(c.ctx, cur.segment)
		}
		if err == nil {
			err = visit(&cur, h)
		}
	}
	return err
}
