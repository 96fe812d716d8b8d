package tensorstore

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

const maxIndexBlockBytes = 64 << 20

// Index is one tensor's index in one segment: a small head, and numbered blocks that are read as they are needed.
// It speaks of stored rows, which count from the segment's first and include the deleted.
type Index struct {
	*indexRoot
	kind    IndexKind
	column  *Column
	segment *Segment
	holes   *holes
	stale   column.Bits
	void    column.Bits
}

// indexRoot is what all versions share of an index.
type indexRoot struct {
	at     ref
	head   []byte
	blocks []ref
	mapped []atomic.Pointer[byte] // the first byte of each block that has been mapped and verified

	parsing sync.Once
	parsed  any
	err     error
}

func (x *indexRoot) encode() []byte {
	var w wire.Writer
	w.Int(len(x.blocks))
	for i, b := range x.blocks {
		moved := i == 0 || b.object != x.blocks[i-1].object
		if w.Bool(moved); moved {
			w.Raw(b.object[:])
		}
		b.extent.encode(&w)
	}
	w.Bytes(x.head)
	return w.Data
}

func (x *indexRoot) decode(r *wire.Reader) {
	x.blocks = make([]ref, r.Count(11))
	x.mapped = make([]atomic.Pointer[byte], len(x.blocks))
	var object id
	for i := range x.blocks {
		if r.Bool() {
			r.Raw(object[:])
		}
		if x.blocks[i] = (ref{object, decodeExtent(r, maxIndexBlockBytes)}); x.blocks[i].length == 0 {
			r.Fail("a block of the index is empty")
		}
	}
	x.head = r.Bytes()
}

// Indexes lists the kinds of index that the tensor is to have. A segment may lack any of them.
func (c *Column) Indexes() []IndexKind { return c.version.tensors[c.index].indexes.kinds() }

// HasIndex reports whether a kind is among [Column.Indexes].
func (c *Column) HasIndex(kind IndexKind) bool { return c.version.tensors[c.index].indexes.has(kind) }

// Version is the version that the column belongs to.
func (c *Column) Version() *Version { return c.version }

// IndexedIn reports whether a segment has an index of a kind.
func (c *Column) IndexedIn(s *Segment, kind IndexKind) bool {
	_, ok := s.node.parts[c.index].index(kind)
	return ok && c.HasIndex(kind)
}

// Coverage is how much of a tensor its indexes of one kind answer for.
type Coverage struct {
	Segments int
	Rows     int64 // at least: a row that was updated and then deleted is taken off twice
	Bytes    int64
}

// Coverage adds up the indexes of a kind.
func (c *Column) Coverage(ctx context.Context, kind IndexKind) (total Coverage, err error) {
	segments, err := c.version.Segments(ctx)
	for i := range segments {
		if n := segments[i].node; c.IndexedIn(&segments[i], kind) {
			x, _ := n.parts[c.index].index(kind)
			total = Coverage{total.Segments + 1, total.Rows + max(0, n.rows-x.staleRows), total.Bytes + x.bytes}
		}
	}
	return total, err
}

// Index opens a segment's index, or returns nil if it has none of that kind.
func (c *Column) Index(ctx context.Context, s *Segment, kind IndexKind) (*Index, error) {
	if !c.IndexedIn(s, kind) {
		return nil, nil
	}
	key := c.index*int(indexKinds) + int(kind)
	if x, ok := s.indexes.Load(key); ok {
		return x.(*Index), nil
	}
	d, x := c.version.dataset, &Index{kind: kind, column: c, segment: s}
	stored, _ := s.node.parts[c.index].index(kind)
	reads := []func() error{
		func() (err error) { x.indexRoot, err = d.indexRoot(ctx, stored.root, c, s); return x.named(err) },
		func() (err error) { x.stale, err = d.readStale(ctx, stored, s.node.stored); return x.named(err) },
		func() (err error) { x.holes, err = c.version.holes(ctx, s); return err },
	}
	if err := d.sideBySide(ctx, len(reads), func(i int) error { return reads[i]() }); err != nil {
		return nil, err
	}
	if x.void = x.stale; x.holes != nil {
		x.void = column.Union(x.holes.bits, x.stale)
	}
	shared, _ := s.indexes.LoadOrStore(key, x)
	return shared.(*Index), nil
}

func (d *Dataset) indexRoot(ctx context.Context, at ref, c *Column, s *Segment) (*indexRoot, error) {
	// A head is checked against these when it is parsed.
	type identity struct {
		index ref
		rows  int64
		typ   string
	}
	key := identity{at, s.node.stored, c.version.tensors[c.index].String()}
	shared, ok := d.tables.Load(key)
	if !ok {
		x := &indexRoot{at: at}
		if err := d.readMetadata(ctx, chunkFolder, at, x.decode); err != nil {
			return nil, err
		}
		shared, _ = d.tables.LoadOrStore(key, x)
	}
	return shared.(*indexRoot), nil
}

func (d *Dataset) readStale(ctx context.Context, x partIndex, stored int64) (column.Bits, error) {
	if x.staleRows == 0 {
		return nil, nil
	}
	return d.readRowSet(ctx, x.stale, "updated", x.staleRows, stored)
}

// Column is the tensor that is indexed.
func (x *Index) Column() *Column { return x.column }

// Rows is the number of stored rows.
func (x *Index) Rows() int { return int(x.segment.node.stored) }

// BlockCount is the number of blocks.
func (x *Index) BlockCount() int { return len(x.blocks) }

// BlockBytes is the length of a block.
func (x *Index) BlockBytes(number int) int { return x.blocks[number].length }

// Head returns what parse, which runs once, makes of the head. Its error means that the index is malformed.
// The result is kept for as long as the dataset is open, so what is large belongs in blocks.
func (x *Index) Head(parse func(head []byte) (any, error)) (any, error) {
	if x.parsing.Do(func() { x.parsed, x.err = parse(x.head) }); x.err != nil {
		return nil, x.Malformed(x.err)
	}
	return x.parsed, nil
}

// Malformed is the error for contents that pass their checksum and yet make no sense.
func (x *Index) Malformed(cause error) error {
	return x.named(x.column.version.dataset.corrupt(x.at.object.key(chunkFolder), fmt.Errorf("the index is malformed: %s", cause.Error())))
}

func (x *Index) named(err error) error {
	if !isDamage(err) {
		return err
	}
	return fmt.Errorf("the %s index on %q, which DROP INDEX and CREATE INDEX would replace: %w", x.kind, x.column.Name, err)
}

// Blocks returns verified blocks, each aligned to 64 bytes. Remote ones are fetched side by side, through the page cache.
// It must be called inside Use, and the bytes must not be changed or outlive that.
func (x *Index) Blocks(ctx context.Context, numbers ...int) ([][]byte, error) {
	refs, bytes := make([]ref, len(numbers)), 0
	for i, number := range numbers {
		if number < 0 || number >= len(x.blocks) {
			return nil, x.Malformed(fmt.Errorf("it has no block %d", number))
		}
		refs[i] = x.blocks[number]
		bytes += refs[i].length
	}
	meterOf(ctx).index(bytes)
	d, blocks := x.column.version.dataset, make([][]byte, len(numbers))
	var cached []*cachedBlock
	if d.Remote() {
		cached = d.obtain(ctx, refs)
	}
	for i, at := range refs {
		var err error
		if cached == nil {
			blocks[i], err = x.local(ctx, numbers[i])
		} else if cached[i], err = d.await(ctx, cached[i]); err == nil {
			blocks[i] = cached[i].data[:at.length:at.length]
		}
		if err != nil {
			return nil, x.named(err)
		}
	}
	return blocks, nil
}

func (x *Index) local(ctx context.Context, number int) ([]byte, error) {
	d, at := x.column.version.dataset, x.blocks[number]
	if first := x.mapped[number].Load(); first != nil {
		return unsafe.Slice(first, at.length), nil
	}
	key := at.object.key(chunkFolder)
	object, err := d.mapper.Map(key, false)
	switch {
	case err != nil:
		return nil, d.readError(ctx, key, err)
	case object == nil:
		return d.readBlock(ctx, key, at.extent)
	case at.end() > int64(len(object)):
		return nil, d.readError(ctx, key, io.ErrUnexpectedEOF)
	}
	meterOf(ctx).request()
	data, err := d.verify(key, at.extent, object[at.offset:at.end()])
	if err == nil {
		x.mapped[number].Store(&data[0])
	}
	return data[:len(data):len(data)], err
}

// Void returns the stored rows of which the index must not be believed, as they have been deleted or updated. It is nil for none.
func (x *Index) Void() column.Bits { return x.void }

// Position is the place of a stored row among the segment's rows.
func (x *Index) Position(stored uint32) uint32 {
	return uint32(x.segment.position(x.holes, x.segment.first+int64(stored)) - x.segment.Start)
}

// Stored undoes Position.
func (x *Index) Stored(position uint32) uint32 {
	return uint32(x.segment.place(x.holes, x.segment.Start+int64(position)) - x.segment.first)
}

// Positions returns the places of the stored rows that are not void. It may return rows itself.
func (x *Index) Positions(rows *roaring.Bitmap) *roaring.Bitmap {
	if x.void == nil {
		return rows
	}
	return x.positions(rows, x.void)
}

// Uncovered returns the places of the rows that have been updated since the index was built.
func (x *Index) Uncovered() *roaring.Bitmap {
	if x.holes == nil {
		return roaring.FromDense(x.stale, true)
	}
	return x.positions(roaring.FromDense(x.stale, true), x.holes.bits)
}

func (x *Index) positions(rows *roaring.Bitmap, except column.Bits) *roaring.Bitmap {
	kept := rows.ToArray()
	n := 0
	for _, row := range kept {
		if !except.Get(int(row)) {
			kept[n], n = x.Position(row), n+1
		}
	}
	return roaring.BitmapOf(kept[:n]...)
}
