package tensorstore

import (
	"cmp"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// maxWaveBytes is the most that a cursor fetches at a time, unless one page is larger. It keeps about as much of what it has passed.
const maxWaveBytes = 32 << 20

// forecast is where a cursor over a remote column is going. At a page or leaf that is not in memory, it fetches the next ones too.
type forecast struct {
	rows     column.Rows        // the stored rows still to come, in the order of their visits
	skip     func(*cursor) bool // if set, whether the page that a cursor is at will not be read
	surveyed bool               // their page tables have been asked for
	wave     map[ref]*cachedBlock
}

// expect tells the cursor which stored rows it is about to visit.
func (c *cursor) expect(rows column.Rows, skip func(*cursor) bool) {
	if c.version.dataset.Remote() {
		c.coming = &forecast{rows: rows, skip: skip}
	}
}

// survey loads the page tables of the rows to come. An error is left for the visit that it concerns.
func (c *cursor) survey() {
	if f := c.coming; f != nil && !f.surveyed {
		f.surveyed = true
		_ = c.loadTables(c.ctx, f.rows)
	}
}

// loadRemote returns the current page from the context's window, or else by way of the dataset's cache.
func (c *cursor) loadRemote() ([]byte, error) {
	if data, ok, err := c.loadHeld(); ok || err != nil {
		return data, err
	}
	p, d, at := c.page, c.version.dataset, ref{c.chunk(), c.page.extent}
	var b *cachedBlock
	if c.coming != nil {
		b = c.coming.wave[at]
	}
	if b == nil {
		b = d.blocks.find(c.ctx, at)
	}
	if b == nil {
		b = c.fetchWave(at)
	}
	b, err := d.await(c.ctx, b)
	if err != nil {
		return nil, err
	}
	data := b.data[:p.length:p.length]
	if b.sound.Load() != p {
		if !p.wellFormed(data, c.DType) {
			return nil, c.errMalformed()
		}
		b.sound.Store(p)
	}
	if c.fetchedBytes += p.length; c.fetchedBytes > maxWaveBytes {
		c.fetched, c.fetchedBytes = nil, p.length
	}
	c.keep(data)
	return data, nil
}

// fetchWave fetches the current page, which is at first, with those that are to follow it.
func (c *cursor) fetchWave(first ref) *cachedBlock {
	d, f, refs := c.version.dataset, c.coming, []ref{first}
	if f == nil || !f.advance(c.start, c.end) {
		return d.obtain(c.ctx, refs)[0]
	}
	c.survey()
	f.wave = map[ref]*cachedBlock{first: nil}
	scout, bytes := &cursor{Column: c.Column, ctx: c.ctx, segments: c.segments}, first.cost()
	// An error only ends the wave.
	_ = eachUnit(f.rows, func(row int64) (int64, int64, error) {
		if err := scout.seek(row); err != nil {
			return 0, 0, err
		}
		at := ref{scout.chunk(), scout.page.extent}
		if _, known := f.wave[at]; !known && scout.page.tiles == nil && at.cacheable() && (f.skip == nil || !f.skip(scout)) {
			if bytes += at.cost(); bytes > maxWaveBytes {
				return 0, 0, errEnough
			}
			f.wave[at], refs = nil, append(refs, at)
		}
		return scout.start, scout.end, nil
	})
	for _, b := range d.obtain(c.ctx, refs) {
		f.wave[b.ref] = b
	}
	return f.wave[first]
}

// cacheable leaves out a block whose length must be checked before it is believed.
func (e extent) cacheable() bool { return e.length > 0 && e.length <= maxMetadataBytes }

// advance drops the rows before the first that lies in start..end, and reports whether there is one.
func (f *forecast) advance(start, end int64) bool {
	if f.rows.List == nil {
		f.rows.From = min(max(f.rows.From, start), f.rows.To)
		return f.rows.From < min(end, f.rows.To)
	}
	i := slices.IndexFunc(f.rows.List, func(row int64) bool { return start <= row && row < end })
	if i >= 0 {
		f.rows.List = f.rows.List[i:]
	}
	return i >= 0
}

// revisits reports whether rows would come back to pages that the cache cannot keep meanwhile.
func (c *Column) revisits(rows column.Rows) bool {
	d := c.version.dataset
	return d.Remote() && c.Summary.Bytes > max(maxWaveBytes, d.blocks.budget/2) && !c.large() && !slices.IsSorted(rows.List)
}

// gatherSorted reads rows in the order of storage, so that no page is fetched twice, and returns them in theirs.
func (c *cursor) gatherSorted(rows column.Rows) (*column.Vector, error) {
	order, places := make([]int, rows.Len()), make([]int, rows.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(rows.List[a], rows.List[b]) })
	for place, i := range order {
		places[i] = place
	}
	sorted, dst := rows.Take(order), column.Empty(c.Type)
	c.expect(sorted, nil)
	if err := c.gather(sorted.List, dst); err != nil {
		return nil, err
	}
	return dst.Take(places), nil
}

// expectMatch is expect for the pages of stored rows from..to that match will have to read.
func (c *cursor) expectMatch(t *Test, from, to int64, alive column.Bits, judge func(Stats) Verdict) {
	doubtful := func(s Stats, start, end int64) bool {
		return alive.AnyIn(int(max(start, from)-from), int(min(end, to)-from)) && judge(s) == Maybe
	}
	var slots []*leafSlot
	var rows []int64 // one of each page
	scout := &cursor{Column: c.Column, ctx: c.ctx, segments: c.segments}
	// An error is left for match to find.
	for row := from; row < to && scout.seekSlot(row) == nil; {
		start := scout.segment.first + int64(scout.slot.first)
		if row = start + int64(scout.slot.rows); doubtful(scout.slot.Stats, start, row) {
			slots = append(slots, scout.slot)
		}
	}
	if c.loadLeaves(c.ctx, slots) != nil || t.Loose && t.Strings == nil {
		return
	}
	for _, s := range slots {
		start := scout.segment.first + int64(s.first)
		for row := max(start, from); row < min(to, start+int64(s.rows)) && scout.seek(row) == nil; row = scout.end {
			if doubtful(scout.page.Stats, scout.start, scout.end) {
				rows = append(rows, row)
			}
		}
	}
	c.coming = &forecast{rows: column.List(rows), surveyed: true}
}
