package tensorstore

import "github.com/tensorql/tensorql/internal/column"

// slice decodes rows from..to of a page. Fixed-width elements that are stored plain are not copied.
// It also returns how many stored bytes that took.
func (p *page) slice(data []byte, d column.DType, from, to int) (*column.Vector, int) {
	v := &column.Vector{DType: d, Len: to - from, Nulls: p.nulls.Slice(from, to), Layout: p.layout.Slice(from, to)}
	if p.encoding == encodingFiles {
		for row := from; row < to; row++ {
			v.Strs = append(v.Strs, p.file(data, 0, row))
		}
		return v, p.fileStart(to) - p.fileStart(from)
	}
	flat := v
	if v.Rank > 0 {
		from, to = p.layout.Offset(from), p.layout.Offset(to)
		flat = &column.Vector{DType: d, Len: to - from}
		flat.Nulls = column.Bits(column.As[uint64](data[:p.nullBytes()])).Slice(from, to)
		v.Elems, data = flat, data[p.nullBytes():]
	}
	switch p.encoding {
	case encodingPlain, encodingTiles: // tiles have been put together
		flat.Data = data[from*d.Size() : to*d.Size() : to*d.Size()]
		return v, len(flat.Data)
	case encodingNarrow:
		flat.Data = make([]byte, flat.Len*d.Size())
		p.widen(flat, data[from*int(p.width):to*int(p.width)])
	case encodingStrings:
		block := openStrings(data, p.elems())
		flat.Strs = block.slice(from, to)
		return v, block.start(to) - block.start(from)
	case encodingDictionary:
		words := p.dictionary(data).slice(0, p.distinct)
		flat.Strs = make([]string, flat.Len)
		for i := range flat.Strs {
			flat.Strs[i] = words[p.narrowAt(data, from+i)]
		}
	}
	return v, flat.Len * int(p.width)
}

func (p *page) dictionary(data []byte) stringBlock {
	return openStrings(data[p.codeBytes():], p.distinct)
}

// narrowAt reads one narrow offset or dictionary code.
func (p *page) narrowAt(data []byte, row int) uint64 {
	switch p.width {
	case 0:
		return 0
	case 1:
		return uint64(data[row])
	case 2:
		return uint64(column.As[uint16](data)[row])
	case 4:
		return uint64(column.As[uint32](data)[row])
	}
	return column.As[uint64](data)[row]
}

// base is the value that a narrow page's offsets count from.
func (p *page) base(d column.DType) uint64 {
	if p.Keys.Lo > p.Keys.Hi {
		return 0
	}
	return p.Keys.Lo ^ d.KeyBias()
}

func (p *page) widen(dst *column.Vector, src []byte) {
	base := p.base(dst.DType)
	switch dst.DType.Size() {
	case 1:
		widenTo(dst.Data, src, p.width, base)
	case 2:
		widenTo(column.As[uint16](dst.Data), src, p.width, base)
	case 4:
		widenTo(column.As[uint32](dst.Data), src, p.width, base)
	default:
		widenTo(column.As[uint64](dst.Data), src, p.width, base)
	}
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

func widenTo[T unsigned](dst []T, src []byte, width uint8, base uint64) {
	switch width {
	case 0:
		for i := range dst {
			dst[i] = T(base)
		}
	case 1:
		shift(dst, src, base)
	case 2:
		shift(dst, column.As[uint16](src), base)
	case 4:
		shift(dst, column.As[uint32](src), base)
	default:
		shift(dst, column.As[uint64](src), base)
	}
}

// shift adds by to each of src, wrapping around, and changes its width.
func shift[T, S unsigned](dst []T, src []S, by uint64) {
	dst = dst[:len(src)]
	for i, n := range src {
		dst[i] = T(uint64(n) + by)
	}
}

// file returns a row's image file in memory that the caller may keep and hand to a C decoder.
func (p *page) file(data []byte, skipped, row int) string {
	if p.loneFile() {
		return column.BytesString(data) // never mapped
	}
	return string(data[p.fileStart(row)-skipped : p.files[row].end-skipped])
}
