package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/tensorql/tensorql/internal/column"
)

// maxDenseBytes is the size up to which a tensor's samples are read from disk in large pieces, as scalars always are.
// A larger one may not stay in memory, and the loader's blocks would then be read several times over.
const maxDenseBytes = 1 << 30

// cursor finds and loads the pages of one column during one call. It remembers where it was,
// so nearby rows cost no search. It counts stored rows, which are the version's and the deleted ones between them.
type cursor struct {
	*Column
	ctx      context.Context
	segments []Segment

	segment *Segment
	table   *table
	slot    *leafSlot
	leaf    *leaf
	page    *page
	start   int64 // the page's first row
	end     int64

	fetched       map[*page][]byte // pages that had to be read into memory
	fetchedBytes  int
	coming        *forecast // nil unless the dataset is remote
	room          *[]byte   // if not nil, memory for lone files that the caller will use again
	grain         int       // of the excerpts that a gather may find in a window
	skipped       int       // bytes of the page that lie before what locate returned
	bytes, pruned int
}

func (c *Column) open(ctx context.Context) (cursor, error) {
	segments, err := c.version.Segments(ctx)
	return cursor{Column: c, ctx: ctx, segments: segments}, err
}

// openAt returns a cursor at the page that holds a row of the version, with its segment's holes loaded.
func (c *Column) openAt(ctx context.Context, row int64) (cursor, error) {
	s, h, err := c.version.segmentOf(ctx, row)
	if err != nil {
		return cursor{}, err
	}
	cur, err := c.open(ctx)
	if err == nil {
		err = cur.seek(s.place(h, row))
	}
	return cur, err
}

func (c *cursor) close() { meterOf(c.ctx).tensor(c.Name, c.bytes, c.pruned) }

// seek moves to the page that holds a row.
func (c *cursor) seek(row int64) error {
	if c.start <= row && row < c.end {
		return nil
	}
	return c.move(row)
}

func (c *cursor) move(row int64) error {
	if c.leaf == nil || uint64(row-c.segment.first-int64(c.slot.first)) >= uint64(c.slot.rows) {
		if err := c.seekSlot(row); err != nil {
			return err
		}
		if c.slot.leaf.Load() == nil {
			c.survey()
		}
		var err error
		if c.leaf, err = c.Column.leaf(c.ctx, c.slot); err != nil {
			first := c.segment.first + int64(c.slot.first)
			return c.errorAt(first, first+int64(c.slot.rows), err)
		}
	}
	p, err := c.pageOf(c.slot, c.leaf, int(row-c.segment.first))
	if err != nil {
		return c.errorAt(row, row+1, err)
	}
	c.page = p
	c.start = c.segment.first + int64(c.page.first)
	c.end = c.start + int64(c.page.rows)
	return nil
}

// seekSlot moves to the leaf that holds a row, without reading it.
func (c *cursor) seekSlot(row int64) (err error) {
	if row < 0 || row >= c.version.stored {
		return c.version.errOutside(row)
	}
	c.leaf, c.start, c.end = nil, 0, 0
	if c.segment == nil || row < c.segment.first || row >= c.segment.limit() {
		s := findStored(c.segments, row)
		if s.tables[c.index].Load() == nil {
			c.survey()
		}
		if c.table, err = c.Column.table(c.ctx, s); err != nil {
			return c.errorAt(s.first, s.limit(), err)
		}
		c.segment = s
	}
	c.slot = c.table.slotOf(int(row - c.segment.first))
	return nil
}

// chunk is the object that holds the current page.
func (c *cursor) chunk() id { return c.slot.chunks[c.page.object] }

// data returns the verified bytes of the current page, with any tiles put together.
func (c *cursor) data() ([]byte, error) {
	if first := c.page.mapped.Load(); first != nil {
		return unsafe.Slice(first, c.page.length), nil
	}
	if c.page.tiles != nil {
		return c.assemble()
	}
	data, err := c.load()
	if err != nil {
		return nil, c.errorAt(c.start, c.end, err)
	}
	return data, nil
}

func (c *cursor) load() ([]byte, error) {
	p, d := c.page, c.version.dataset
	if data, ok := c.fetched[p]; ok || p.length == 0 {
		return data, nil
	}
	if d.Remote() && p.cacheable() {
		return c.loadRemote()
	}
	key := c.chunk().key(chunkFolder)
	var object, data []byte
	var err error
	// A lone file is copied for its decoder anyway, and reading it keeps it out of the process's resident size.
	if d.mapper != nil && !p.loneFile() {
		if object, err = d.mapper.Map(key, c.Rank() == 0 || c.Summary.Bytes <= maxDenseBytes); err != nil {
			return nil, d.readError(c.ctx, key, err)
		}
	}
	switch end := p.offset + int64(p.padded()); {
	case c.room != nil && p.loneFile() && p.length <= maxMetadataBytes:
		data, err = d.readBlockInto(c.ctx, key, p.extent, c.takeRoom(p.padded()))
	case object == nil:
		data, err = d.readBlock(c.ctx, key, p.extent)
	case end > int64(len(object)):
		err = d.readError(c.ctx, key, io.ErrUnexpectedEOF)
	default:
		meterOf(c.ctx).request()
		data, err = d.verify(key, p.extent, object[p.offset:end])
	}
	if err != nil {
		return nil, err
	}
	if !p.wellFormed(data, c.DType) {
		return nil, c.errMalformed()
	}
	if object != nil {
		p.mapped.Store(&data[0])
	} else {
		c.keep(data)
	}
	return data, nil
}

// keep remembers the current page's data.
func (c *cursor) keep(data []byte) {
	if c.fetched == nil {
		c.fetched = map[*page][]byte{}
	}
	c.fetched[c.page] = data
}

// loadHeld returns the current page from the window of the context, if that has it.
func (c *cursor) loadHeld() (data []byte, ok bool, err error) {
	p := c.page
	b, err := heldFor(c.ctx, blockKey{chunkKey: chunkKey{c.version.dataset, c.chunk()}, extent: p.extent})
	if b == nil || err != nil {
		return nil, false, err
	}
	switch data = b.buffer.Data[:p.length]; {
	case p.loneFile() && c.room != nil: // as from a mapped file, a string must not lie there
		data = append(c.takeRoom(p.length)[:0], data...)
	case p.loneFile():
		data = slices.Clone(data)
	case b.sound.Load() == p:
	case p.wellFormed(data, c.DType):
		b.sound.Store(p)
	default:
		return nil, false, c.errMalformed()
	}
	return data, true, nil
}

func (c *cursor) errMalformed() error {
	return c.version.dataset.corrupt(c.chunk().key(chunkFolder), fmt.Errorf("the page at offset %d is malformed", c.page.offset))
}

// takeRoom leaves earlier files where they are when it needs more memory.
func (c *cursor) takeRoom(n int) []byte {
	room := *c.room
	if cap(room)-len(room) < n {
		room = make([]byte, 0, cap(room)+n)
	}
	*c.room = room[:len(room)+n]
	return (*c.room)[len(room):]
}

func (p *page) loneFile() bool { return p.encoding == encodingFiles && p.rows == 1 }

// wellFormed checks what a checksum cannot: that whoever wrote the page kept its offsets and codes in range.
func (p *page) wellFormed(data []byte, d column.DType) bool {
	body := data[p.nullBytes():]
	switch p.encoding {
	case encodingStrings:
		return openStrings(body, p.elems()).valid()
	case encodingDictionary:
		largest := int(slices.Max(body[:p.rows]))
		if p.width == 2 {
			largest = int(slices.Max(column.As[uint16](body[:2*p.rows])))
		}
		return largest < p.distinct && p.dictionary(data).valid()
	case encodingPlain, encodingNarrow:
		return d != column.Bool || len(body) == 0 || slices.Max(body) <= 1
	}
	return true
}

// errorAt names the version's rows among the stored rows from..to of one segment.
func (c *cursor) errorAt(from, to int64, err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	s := findStored(c.segments, from)
	h, holesErr := c.version.holes(c.ctx, s)
	if holesErr != nil {
		return holesErr
	}
	if from, to = s.position(h, from), s.position(h, to); to-from <= 1 {
		return fmt.Errorf("tensor %q, row %d: %w", c.Name, from, err)
	}
	return fmt.Errorf("tensor %q, rows %d to %d: %w", c.Name, from, to-1, err)
}
