package tensorstore

import (
	"slices"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	maxPageRows     = 1 << 16
	pageStructBytes = 248
)

// encoding says how a page lays out its elements. The numbers are stored.
type encoding uint8

const (
	encodingPlain      encoding = iota // fixed-width elements as they are
	encodingNarrow                     // integer scalars, as offsets from the least key
	encodingStrings                    // the ends of all strings but the last, then their bytes
	encodingDictionary                 // a code a row, then the distinct strings in order
	encodingFiles                      // image files end to end
	encodingTiles                      // one large sample of fixed-width elements, tile by tile
)

// fileFormats numbers the formats of image files. Only ever append to it.
var fileFormats = []string{"", "jpeg", "png", "webp", "gif", "bmp", "tiff"}

// page is a leaf's entry for one decode unit. It holds all about its rows but their elements.
type page struct {
	mapped *atomic.Pointer[byte] // its entry in its leaf's list

	first, rows int // within the segment
	encoding    encoding
	width       uint8 // of a narrow value or a dictionary code
	elemNulls   bool  // the data starts with a bit for each element, set for NULL
	object      int32 // an index into the table's chunks
	extent
	Stats
	nulls    column.Bits
	layout   column.Layout
	distinct int    // strings in a dictionary
	files    []file // one a row
	tiles    *tiling
}

type file struct {
	end    int
	format uint8
}

func (p *page) elems() int { return p.layout.Offset(p.rows) }

// nullBytes is the size of the element bitmap at the start of the data.
func (p *page) nullBytes() int {
	if !p.elemNulls {
		return 0
	}
	return (p.elems() + 511) / 512 * blockAlign
}

// codeBytes is the size of a dictionary page's codes, padded so that the ends after them are aligned.
func (p *page) codeBytes() int { return (p.rows*int(p.width) + 3) &^ 3 }

func (p *page) fileStart(row int) int {
	if row == 0 {
		return 0
	}
	return p.files[row-1].end
}

func (p *page) memSize() int {
	size := pageStructBytes + 8*(len(p.nulls)+len(p.layout.Shapes)+len(p.layout.Offsets)) + 16*len(p.files)
	if p.tiles != nil {
		size += 128 + 28*len(p.tiles.blocks)
	}
	return size
}

// blocks yields the extents that have checksums of their bytes: the page's, or each of its tiles'.
func (p *page) blocks(yield func(extent) bool) {
	if p.tiles == nil {
		yield(p.extent)
		return
	}
	for tile := range p.tiles.blocks {
		if !yield(p.tileBlock(tile)) {
			return
		}
	}
}

// tileBlock is a tile's extent in the chunk.
func (p *page) tileBlock(tile int) extent {
	e := p.tiles.blocks[tile]
	e.offset += p.offset
	return e
}

func (p *page) encode(w *wire.Writer) {
	w.Int(p.rows)
	w.Int(int(p.object))
	p.extent.encode(w)
	p.Stats.encode(w)
	if p.Nulls > 0 {
		for i := 0; i < p.rows; i += 64 {
			w.Fixed(p.nulls.Word(i))
		}
	}
	if p.layout.Rank > 0 {
		w.Bool(p.elemNulls)
		w.Bool(p.layout.Ragged())
		for _, n := range p.layout.Shapes {
			w.Int(n)
		}
	}
	w.Int(int(p.encoding))
	switch p.encoding {
	case encodingNarrow:
		w.Int(int(p.width))
	case encodingDictionary:
		w.Int(int(p.width))
		w.Int(p.distinct)
	case encodingFiles:
		for i, f := range p.files {
			w.Int(int(f.format))
			w.Int(f.end - p.fileStart(i))
		}
	case encodingTiles:
		p.tiles.encode(w)
	}
}

// decode reads an entry and checks all that later code takes for granted.
func (p *page) decode(r *wire.Reader, t column.Type, chunks int) {
	p.rows = r.Int(maxPageRows)
	p.object = int32(r.Int(chunks - 1))
	p.extent = decodeExtent(r, maxPageBytes)
	p.Stats = decodeStats(r)
	if p.Nulls > 0 && !r.Failed() {
		p.nulls = column.NewBits(p.rows)
		for i := range p.nulls {
			p.nulls[i] = r.Fixed()
		}
	}
	if p.rows == 0 || int64(p.nulls.Count()) != p.Nulls || p.nulls.Word(p.rows) != 0 {
		r.Fail("a page's NULLs do not match its %d rows", p.rows)
	}
	if t.Rank() > 0 {
		p.elemNulls = r.Bool()
		p.decodeLayout(r, t)
	}
	p.encoding = encoding(r.Int(int(encodingTiles)))
	switch p.encoding {
	case encodingNarrow:
		p.width = uint8(r.Int(8))
	case encodingDictionary:
		p.width = uint8(r.Int(2))
		p.distinct = r.Int(p.rows)
	case encodingFiles:
		p.files = make([]file, min(p.rows, r.Left()))
		for i := range p.files {
			p.files[i] = file{format: uint8(r.Int(len(fileFormats) - 1)), end: p.fileStart(i) + r.Int(column.MaxSampleBytes)}
		}
	case encodingTiles:
		p.tiles = decodeTiling(r, p, t)
	}
	if !r.Failed() && !p.fits(t) {
		r.Fail("a page's encoding and length do not fit %d rows of %s", p.rows, t)
	}
}

func (p *page) decodeLayout(r *wire.Reader, t column.Type) {
	rank, shapes := t.Rank(), 1
	ragged := r.Bool()
	if ragged {
		shapes = p.rows
	}
	if shapes*rank > r.Left() {
		r.Fail("it ends early")
		return
	}
	p.layout = column.Layout{Rank: rank, Shapes: make([]int, shapes*rank)}
	if ragged {
		p.layout.Offsets = make([]int, shapes+1)
	}
	for i := range shapes {
		shape := p.layout.Shapes[i*rank : (i+1)*rank]
		for axis := range shape {
			shape[axis] = r.Int(maxAxis)
		}
		volume, err := sampleVolume(shape, t.DType)
		switch {
		case err != nil:
			r.Fail("%v", err)
		case p.nulls.Get(i) && (ragged || p.Nulls == int64(p.rows)):
			if slices.Max(shape) > 0 {
				r.Fail("a NULL row has a shape")
			}
		case !ragged && p.Nulls > 0 && volume > 0 || !shapeFits(shape, t.Shape):
			r.Fail("shape %v does not fit %s", shape, t)
		}
		if ragged {
			p.layout.Offsets[i+1] = p.layout.Offsets[i] + volume
		}
	}
}

func shapeFits(shape, declared []int) bool {
	return slices.EqualFunc(shape, declared, func(n, want int) bool { return want == column.Varies || n == want })
}

func (p *page) fits(t column.Type) bool {
	body := p.length - p.nullBytes()
	switch p.encoding {
	case encodingPlain:
		return !t.Encoded && !t.DType.IsString() && !storedNarrow(t) && body == p.elems()*t.DType.Size()
	case encodingNarrow:
		return storedNarrow(t) && p.width == narrowWidth(p.Keys) && body == p.rows*int(p.width) &&
			(t.DType != column.Bool || p.Keys.Hi <= 1)
	case encodingStrings:
		return t.DType.IsString() && body >= endBytes(p.elems())
	case encodingDictionary:
		return t.DType.IsString() && t.Rank() == 0 && p.width > 0 && p.distinct > 0 && body >= p.codeBytes()+endBytes(p.distinct)
	case encodingTiles:
		return p.tiles != nil && p.extent == p.tiles.extent(p.offset)
	default:
		return t.Encoded && !p.elemNulls && len(p.files) == p.rows && p.files[p.rows-1].end == body
	}
}

func storedNarrow(t column.Type) bool {
	return t.Rank() == 0 && !t.DType.IsString() && !t.DType.IsFloat()
}

// narrowWidth is the fewest bytes that hold any offset from the least of keys.
func narrowWidth(keys column.KeyRange) uint8 {
	switch span := keys.Hi - keys.Lo; {
	case keys.Lo >= keys.Hi:
		return 0
	case span < 1<<8:
		return 1
	case span < 1<<16:
		return 2
	case span < 1<<32:
		return 4
	}
	return 8
}
