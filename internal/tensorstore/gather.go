package tensorstore

import (
	"slices"
	"unsafe"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

// gather copies rows, given in any order, to the empty vector dst.
func (c *cursor) gather(rows []int64, dst *column.Vector) error {
	if c.version.dataset.Remote() {
		c.grain = grainOf(c.ctx)
	}
	switch {
	case c.Encoded || c.Rank() == 0 && c.DType.IsString():
		return c.gatherStrings(rows, dst)
	case c.Rank() > 0:
		return c.gatherSamples(rows, dst)
	}
	dst.Len = len(rows)
	dst.Data = slices.Grow(dst.Data, dst.Len*c.DType.Size())[:dst.Len*c.DType.Size()]
	switch c.DType.Size() {
	case 1:
		return gatherScalars(c, rows, dst.Data, &dst.Nulls)
	case 2:
		return gatherScalars(c, rows, column.As[uint16](dst.Data), &dst.Nulls)
	case 4:
		return gatherScalars(c, rows, column.As[uint32](dst.Data), &dst.Nulls)
	}
	return gatherScalars(c, rows, column.As[uint64](dst.Data), &dst.Nulls)
}

// locate moves to a row and returns its page's data, less the skipped bytes, and its place in the page, or ok == false if it is NULL.
func (c *cursor) locate(row int64) (data []byte, at int, ok bool, err error) {
	if row < 0 {
		return nil, 0, false, nil
	}
	if err := c.seek(row); err != nil {
		return nil, 0, false, err
	}
	if at = int(row - c.start); c.page.nulls.Get(at) {
		return nil, 0, false, nil
	}
	if c.grain > 0 {
		if data, c.skipped, ok, err = c.loadExcerpt(at); ok || err != nil {
			return data, at, ok, err
		}
	}
	data, err = c.data()
	return data, at, err == nil, err
}

func gatherScalars[T unsigned](c *cursor, rows []int64, dst []T, nulls *column.Bits) error {
	for i := 0; i < len(rows); {
		data, _, ok, err := c.locate(rows[i])
		if err != nil {
			return err
		}
		if !ok {
			dst[i] = 0
			nulls.Set(i)
			i++
			continue
		}
		// Take all the following rows that lie in this page, if none of them can be NULL.
		p, end := c.page, i+1
		for p.nulls == nil && end < len(rows) && uint64(rows[end]-c.start) < uint64(p.rows) {
			end++
		}
		if p.encoding == encodingPlain {
			values := column.As[T](data)
			for k, row := range rows[i:end] {
				dst[i+k] = values[row-c.start]
			}
			c.bytes += (end - i) * c.DType.Size()
		} else {
			base := p.base(c.DType)
			for k, row := range rows[i:end] {
				dst[i+k] = T(base + p.narrowAt(data, int(row-c.start)))
			}
			c.bytes += (end - i) * int(p.width)
		}
		if end == i+1 && c.leaf.even {
			end += scalarsInLeaf(c, rows[end:], dst[end:])
		}
		i = end
	}
	return nil
}

// scalarsInLeaf reads rows that jump between the mapped pages of an even leaf, for as long as they do, and returns how many.
func scalarsInLeaf[T unsigned](c *cursor, rows []int64, dst []T) (n int) {
	width := int(c.page.width)
	if c.page.encoding == encodingPlain {
		width = c.DType.Size()
	}
	switch width {
	case 1:
		n = storedInLeaf[T, uint8](c, rows, dst)
	case 2:
		n = storedInLeaf[T, uint16](c, rows, dst)
	case 4:
		n = storedInLeaf[T, uint32](c, rows, dst)
	case 8:
		n = storedInLeaf[T, uint64](c, rows, dst)
	}
	c.bytes += n * width
	return n
}

func storedInLeaf[T, Stored unsigned](c *cursor, rows []int64, dst []T) int {
	mapped, bases := c.leaf.mapped, c.leaf.bases
	first, count, step := c.segment.first+int64(c.slot.first), uint64(c.slot.rows), uint32(c.leaf.step)
	dst = dst[:len(rows)]
	for i, row := range rows {
		at := uint64(row - first)
		if at >= count {
			return i
		}
		k := uint32(at) / step
		start := unsafe.Pointer(mapped[k].Load())
		if start == nil {
			return i
		}
		dst[i] = T(bases[k] + uint64(*(*Stored)(unsafe.Add(start, uintptr(uint32(at)-k*step)*unsafe.Sizeof(Stored(0))))))
	}
	return len(rows)
}

// samplesInLeaf finds samples of the given size in the mapped pages of an even leaf, for as long as the rows lie there, and returns how many.
func (c *cursor) samplesInLeaf(rows []int64, size int, pieces [][]byte) int {
	mapped, first, count, step := c.leaf.mapped, c.segment.first+int64(c.slot.first), uint64(c.slot.rows), uint32(c.leaf.step)
	rows = rows[:min(len(rows), len(pieces))]
	for i, row := range rows {
		at := uint64(row - first)
		if at >= count {
			return i
		}
		k := uint32(at) / step
		start := mapped[k].Load()
		if start == nil {
			return i
		}
		pieces[i] = unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(start), int(uint32(at)-k*step)*size)), size)
	}
	return len(rows)
}

func (c *cursor) gatherStrings(rows []int64, dst *column.Vector) error {
	dst.Strs = slices.Grow(dst.Strs, len(rows))
	for _, row := range rows {
		data, at, ok, err := c.locate(row)
		if err != nil {
			return err
		}
		if !ok {
			dst.AppendNull()
			continue
		}
		var s string
		switch p := c.page; p.encoding {
		case encodingFiles:
			s = p.file(data, c.skipped, at)
			dst.Push(dst.Len, p.layout.Shape(at))
		case encodingDictionary:
			s = string(p.dictionary(data).at(int(p.narrowAt(data, at))))
		default:
			s = string(openStrings(data, p.rows).at(at))
		}
		c.bytes += len(s)
		dst.Strs = append(dst.Strs, s)
		dst.Len++
	}
	return nil
}

// gatherSamples finds a run of samples before copying any, so that the copy can prefetch.
func (c *cursor) gatherSamples(rows []int64, dst *column.Vector) error {
	c.reserve(dst, len(rows))
	size := c.DType.Size()
	var room [256][]byte
	pieces, pending := room[:0], 0
	flush := func() {
		if pending > 0 {
			flat := dst.Elems
			had := len(flat.Data)
			flat.Data = slices.Grow(flat.Data, pending)[:had+pending]
			kernel.Gather(flat.Data[had:], pieces)
			flat.Len += pending / size
			c.bytes += pending
		}
		pieces, pending = room[:0], 0
	}
	for i := 0; i < len(rows); i++ {
		data, at, ok, err := c.locate(rows[i])
		switch p := c.page; {
		case err != nil:
			return err
		case !ok:
			dst.AppendNull()
		case p.encoding != encodingPlain || p.elemNulls:
			flush()
			sample, bytes := p.slice(data, c.DType, at, at+1)
			dst.Append(sample, 0, 1)
			c.bytes += bytes
		default:
			shape := p.layout.Shape(at)
			piece := data[p.layout.Offset(at)*size-c.skipped:][:column.Volume(shape)*size]
			dst.Push(dst.Len, shape)
			dst.Len++
			pieces, pending = append(pieces, piece), pending+len(piece)
			if c.leaf.even && !dst.Ragged() {
				n := c.samplesInLeaf(rows[i+1:], len(piece), room[len(pieces):])
				pieces, pending = room[:len(pieces)+n], pending+n*len(piece)
				dst.Len += n
				i += n
			}
			if len(pieces) == len(room) {
				flush()
			}
		}
	}
	flush()
	return nil
}
