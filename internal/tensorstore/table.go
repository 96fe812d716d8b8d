package tensorstore

import (
	"context"
	"sort"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

// table is the root of one tensor's page table in one segment. Like a cursor, it counts stored rows.
type table struct{ leaves []leafSlot }

// leafEntry is what a root says of a leaf. A later root can take it over as it is.
type leafEntry struct {
	rows int
	at   ref
	Summary
	chunks []id // the objects that hold its pages
}

func (e *leafEntry) encode(w *wire.Writer) {
	w.Int(e.rows)
	e.at.encode(w)
	e.Summary.encode(w)
	w.Int(len(e.chunks))
	for _, chunk := range e.chunks {
		w.Raw(chunk[:])
	}
}

// leafSlot is a leaf's place in its table, and in the cache.
type leafSlot struct {
	first int
	leafEntry

	leaf atomic.Pointer[leaf]
	used atomic.Bool
}

func (t *table) decode(r *wire.Reader, typ column.Type, rows int) {
	t.leaves = make([]leafSlot, r.Count(32))
	first := 0
	for i := range t.leaves {
		s := &t.leaves[i]
		s.first, s.rows, s.at, s.Summary = first, r.Int(maxSegmentRows), decodeRef(r), decodeSummary(r)
		s.chunks = make([]id, r.Count(len(id{})))
		for k := range s.chunks {
			r.Raw(s.chunks[k][:])
		}
		if s.rows == 0 || !s.fits(typ) {
			r.Fail("a leaf does not fit %s", typ)
		}
		first += s.rows
	}
	if first != rows {
		r.Fail("its leaves hold %d rows, not %d", first, rows)
	}
}

func (t *table) slotOf(row int) *leafSlot {
	return &t.leaves[sort.Search(len(t.leaves), func(i int) bool { return row < t.leaves[i].first+t.leaves[i].rows })]
}

// table returns the column's page table in a segment.
func (c *Column) table(ctx context.Context, s *Segment) (*table, error) {
	if t := s.tables[c.index].Load(); t != nil {
		return t, nil
	}
	d := c.version.dataset
	// A table is checked against these when it is read, so versions share it only if they agree on them.
	type identity struct {
		ref
		rows    int64
		typ     string
		encoded bool
	}
	at := identity{s.node.parts[c.index].table, s.node.stored, c.String(), c.Encoded}
	shared, ok := d.tables.Load(at)
	if !ok {
		err := d.once(ctx, at, func() bool { _, ok := d.tables.Load(at); return ok }, func() error {
			t := new(table)
			err := d.readMetadata(ctx, chunkFolder, at.ref, func(r *wire.Reader) { t.decode(r, c.Type, int(at.rows)) })
			if err == nil {
				d.tables.LoadOrStore(at, t)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		shared, _ = d.tables.Load(at)
	}
	s.tables[c.index].Store(shared.(*table))
	return shared.(*table), nil
}

// leaf returns a leaf from the cache, or reads it.
func (c *Column) leaf(ctx context.Context, s *leafSlot) (*leaf, error) {
	if l := s.leaf.Load(); l != nil {
		if !s.used.Load() {
			s.used.Store(true)
		}
		return l, nil
	}
	return c.readLeaves(ctx, s)
}

// readLeaves caches leaves of one object, which are in order of offset, and returns the first.
func (c *Column) readLeaves(ctx context.Context, slots ...*leafSlot) (first *leaf, err error) {
	d := c.version.dataset
	ends := [2]*leafSlot{slots[0], slots[len(slots)-1]} // a reader of one leaf must not get a neighbour's error
	err = d.once(ctx, ends, func() bool { first = slots[0].leaf.Load(); return first != nil }, func() error {
		refs := make([]ref, len(slots))
		for i, s := range slots {
			refs[i] = s.at
		}
		return d.readEachMetadata(ctx, chunkFolder, refs, func(i int, r *wire.Reader) {
			read := new(leaf)
			if read.decode(r, c.Type, slots[i]); r.Finish() != nil {
				return
			}
			if read = d.leaves.admit(slots[i], read); i == 0 {
				first = read
			}
		})
	})
	return first, err
}
