package tensorstore

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
)

// The most that is read at once to compare or copy values.
const (
	batchRows  = 16384
	batchBytes = 16 << 20

	remoteBatchRows = 1 << 19 // to compare, where each batch costs a round trip
)

// comparison finds the rows in which two columns of one type differ. It reads only the pages that the two do not share.
type comparison struct {
	a, b    comparand
	classes []int64 // a's id for each of b's classes, or -1; nil if ids mean the same in both
	found   rowSet

	judged [2]*page // the last two that samePage was asked about
	alike  bool

	waiting []span // a is a position, and b an index into the rows of both comparands
	bytes   int
	most    int // rows that may wait
}

// comparand is one side of a comparison.
type comparand struct {
	cursor
	in    *Segment
	holes *holes
	rows  []int64 // the stored rows that wait to be read
}

// enter moves to the segment of a position.
func (c *comparand) enter(position int64) (err error) {
	if c.in == nil || position < c.in.Start || position >= c.in.End {
		c.in, c.holes, err = c.version.segmentOf(c.ctx, position)
	}
	return err
}

// inLeaf is the place of a stored row in the current leaf.
func (c *comparand) inLeaf(row int64) int64 { return row - c.segment.first - int64(c.slot.first) }

func (c *comparand) wait(from, n int64) {
	for i := range n {
		c.rows = append(c.rows, from+i)
	}
}

func (c *comparand) read() (*column.Vector, error) {
	rows := column.List(c.rows)
	if first, last := c.rows[0], c.rows[len(c.rows)-1]; last-first == int64(len(c.rows)-1) && slices.IsSorted(c.rows) {
		rows = column.Range(first, last+1)
	}
	c.rows = c.rows[:0]
	return c.readStored(c.ctx, rows, column.Values, nil)
}

// differing returns the positions in a of the paired rows whose values differ. Labels are compared by name.
func differing(ctx context.Context, a, b *Column, spans []span) (_ *roaring64.Bitmap, err error) {
	var c comparison
	if c.a.cursor, err = a.open(ctx); err != nil {
		return nil, err
	}
	if c.b.cursor, err = b.open(ctx); err != nil {
		return nil, err
	}
	if c.most = batchRows; a.version.dataset.Remote() {
		c.most = remoteBatchRows
		loadUnshared(&c.a.cursor, &c.b.cursor, spans)
	}
	if !hasPrefix(a.Classes, b.Classes) && !hasPrefix(b.Classes, a.Classes) {
		c.classes = classIDs(a.Classes, b.Classes)
	}
	err = Use([]*Dataset{a.version.dataset, b.version.dataset}, func() error {
		for _, s := range spans {
			for s.n > 0 {
				n, err := c.step(s)
				if err != nil {
					return err
				}
				s = span{s.a + n, s.b + n, s.n - n}
			}
		}
		return c.flush()
	})
	return c.found.bitmap(), err
}

// classIDs returns the place of each of names in known, or -1.
func classIDs(known, names []string) []int64 {
	index := make(map[string]int64, len(known))
	for id, name := range known {
		index[name] = int64(id) + 1
	}
	ids := make([]int64, len(names))
	for i, name := range names {
		ids[i] = index[name] - 1
	}
	return ids
}

// step deals with the start of a span, and returns how many rows that was. It passes over a table, leaf or page that is shared.
func (c *comparison) step(s span) (int64, error) {
	x, y, sameIDs := &c.a, &c.b, c.classes == nil
	if err := cmp.Or(x.enter(s.a), y.enter(s.b)); err != nil {
		return 0, err
	}
	n := min(s.n, x.in.End-s.a, y.in.End-s.b)
	if sameIDs && x.in.node.parts[x.index].table == y.in.node.parts[y.index].table && sameStoredRows(x.in.node, y.in.node) {
		return n, nil
	}
	a, b := x.in.place(x.holes, s.a), y.in.place(y.holes, s.b)
	unbroken := func(n int64) int64 { return y.in.unbroken(y.holes, b, x.in.unbroken(x.holes, a, n)) }
	if sameIDs && (a < x.start || a >= x.end) {
		if err := cmp.Or(x.seekSlot(a), y.seekSlot(b)); err != nil {
			return 0, err
		}
		if x.slot.at == y.slot.at && x.inLeaf(a) == y.inLeaf(b) {
			return unbroken(min(n, int64(x.slot.rows)-x.inLeaf(a))), nil
		}
	}
	if err := cmp.Or(x.seek(a), y.seek(b)); err != nil {
		return 0, err
	}
	n = unbroken(min(n, x.end-a, y.end-b))
	if pages := [2]*page{x.page, y.page}; pages != c.judged {
		c.judged, c.alike = pages, samePage(x.page, y.page)
	}
	if sameIDs && c.alike && a-x.start == b-y.start {
		return n, nil
	}
	c.waiting = append(c.waiting, span{s.a, int64(len(x.rows)), n})
	x.wait(a, n)
	y.wait(b, n)
	if c.bytes += int(n) * (x.page.length/x.page.rows + y.page.length/y.page.rows); c.bytes >= batchBytes || len(x.rows) >= c.most {
		return n, c.flush()
	}
	return n, nil
}

// unbroken is how many of n stored rows come before the first hole.
func (s *Segment) unbroken(h *holes, from, n int64) int64 {
	if h == nil {
		return n
	}
	at := int(from - s.first)
	return int64(h.skip(at, at+int(n), 0) - at)
}

// samePage goes by checksum, so that it also knows a page that compaction has copied.
func samePage(a, b *page) bool {
	return a.sum == b.sum && a.length == b.length && a.rows == b.rows && a.encoding == b.encoding && a.width == b.width &&
		a.distinct == b.distinct && a.elemNulls == b.elemNulls && a.Keys == b.Keys && slices.Equal(a.nulls, b.nulls) &&
		slices.Equal(a.files, b.files) && reflect.DeepEqual(&a.layout, &b.layout)
}

func (c *comparison) flush() error {
	if len(c.waiting) == 0 {
		return c.a.ctx.Err()
	}
	var values [2]*column.Vector
	d := c.a.version.dataset
	err := d.sideBySide(c.a.ctx, 2, func(i int) error {
		side := [2]*comparand{&c.a, &c.b}[i]
		return Use([]*Dataset{side.version.dataset}, func() (err error) {
			values[i], err = side.read()
			return err
		})
	})
	if err != nil {
		return err
	}
	a, b := values[0], values[1]
	size := a.DType.Size()
	plain := a.Rank == 0 && size > 0 && c.classes == nil && a.Nulls == nil && b.Nulls == nil
	for _, s := range c.waiting {
		for i := range s.n {
			row := int(s.b + i)
			if plain && !bytes.Equal(a.Data[row*size:][:size], b.Data[row*size:][:size]) || !plain && !c.sameSample(a, b, row) {
				c.found.addRange(s.a+i, s.a+i+1)
			}
		}
	}
	c.waiting, c.bytes = c.waiting[:0], 0
	return c.a.ctx.Err()
}

// sameSample compares bits, so NaN is unchanged where it stays, and -0.0 is a change from 0.0.
func (c *comparison) sameSample(a, b *column.Vector, row int) bool {
	if nullA, nullB := a.Nulls.Get(row), b.Nulls.Get(row); nullA || nullB {
		return nullA == nullB
	}
	if !slices.Equal(a.Shape(row), b.Shape(row)) {
		return false
	}
	if a.Encoded() {
		return a.Strs[row] == b.Strs[row]
	}
	x, y := a.Flat(), b.Flat()
	i, k, n, size := a.Offset(row), b.Offset(row), column.Volume(a.Shape(row)), a.DType.Size()
	if c.classes == nil && size > 0 && x.Nulls == nil && y.Nulls == nil {
		return bytes.Equal(x.Data[i*size:][:n*size], y.Data[k*size:][:n*size])
	}
	for end := i + n; i < end; i, k = i+1, k+1 {
		var same bool
		switch {
		case x.Nulls.Get(i) || y.Nulls.Get(k):
			same = x.Nulls.Get(i) == y.Nulls.Get(k)
		case size == 0:
			same = x.Strs[i] == y.Strs[k]
		case c.classes != nil:
			same = uint64(y.Int(k)) < uint64(len(c.classes)) && c.classes[y.Int(k)] == x.Int(i)
		default:
			same = bytes.Equal(x.Data[i*size:][:size], y.Data[k*size:][:size])
		}
		if !same {
			return false
		}
	}
	return true
}

// filled returns the rows of a column that are not NULL, from its page tables.
func (c *Column) filled(ctx context.Context) (*roaring64.Bitmap, error) {
	var rows rowSet
	if c.version.dataset.Remote() {
		if err := c.LoadTables(ctx, column.Range(0, c.version.rows)); err != nil {
			return nil, err
		}
	}
	for row := int64(0); row < c.version.rows; {
		cur, err := c.openAt(ctx, row)
		if err != nil {
			return nil, err
		}
		s, h := cur.segment, cur.segment.holes.Load()
		for from, to := range s.stretches(h, cur.start, cur.end) {
			for ; from < to; from, row = from+1, row+1 {
				if !cur.page.nulls.Get(int(from - cur.start)) {
					rows.addRange(row, row+1)
				}
			}
		}
	}
	return rows.bitmap(), nil
}
