package tensorstore

import (
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	maxTileBytes = 64 << 20
	maxChannels  = 16 // a last axis up to this long is never split
)

// tiling cuts the one sample of a page into tiles. They are numbered in row-major order, and those at the far edges may be smaller.
type tiling struct {
	sample, tile []int // shapes
	size         int   // of an element

	blocks   []extent      // with offsets from the start of the page
	verified []atomic.Bool // in a mapping
}

// newTiling halves the longest axis until a tile is small enough, which leaves the tiles near-cubic and about equal.
func newTiling(shape []int, size, tileBytes int) *tiling {
	t := &tiling{sample: shape, tile: slices.Clone(shape), size: size}
	splittable := t.tile
	if last := len(shape) - 1; last > 0 && shape[last] <= maxChannels {
		splittable = t.tile[:last]
	}
	for column.Volume(t.tile)*size > min(tileBytes, maxTileBytes) && slices.Max(splittable) > 1 {
		axis := slices.Index(splittable, slices.Max(splittable))
		t.tile[axis] = (t.tile[axis] + 1) / 2
	}
	return t
}

// across is the number of tiles along an axis.
func (t *tiling) across(axis int) int { return (t.sample[axis] + t.tile[axis] - 1) / t.tile[axis] }

func (t *tiling) count() int {
	n := 1
	for axis := range t.sample {
		n *= t.across(axis)
	}
	return n
}

// region is the part of the sample that a tile holds.
func (t *tiling) region(tile int) column.Region {
	r := make(column.Region, len(t.sample))
	for axis, length := range slices.Backward(t.tile) {
		start := tile % t.across(axis) * length
		r[axis] = column.Stride{Start: start, Count: min(length, t.sample[axis]-start), Step: 1}
		tile /= t.across(axis)
	}
	return r
}

// add lists the next tile.
func (t *tiling) add(length int, sum uint64) {
	e := extent{length: length, sum: sum}
	if n := len(t.blocks); n > 0 {
		e.offset = t.blocks[n-1].offset + int64(t.blocks[n-1].padded())
	}
	t.blocks = append(t.blocks, e)
}

// extent is that of the page, if it starts at the given offset. Its sum stands for the contents, as any page's does.
func (t *tiling) extent(offset int64) extent {
	var w wire.Writer
	t.encode(&w)
	last := t.blocks[len(t.blocks)-1]
	return extent{offset: offset, length: int(last.offset) + last.length, sum: xxh3.Hash(w.Data)}
}

func (t *tiling) encode(w *wire.Writer) {
	for _, n := range t.tile {
		w.Int(n)
	}
	for _, b := range t.blocks {
		w.Fixed(b.sum)
	}
}

// decodeTiling returns nil unless the page can be tiled, and the tiles suit its sample.
func decodeTiling(r *wire.Reader, p *page, typ column.Type) *tiling {
	if r.Failed() || !tileable(typ) || p.rows != 1 || p.Nulls > 0 || p.elemNulls {
		return nil
	}
	t := &tiling{sample: p.layout.Shape(0), size: typ.DType.Size()}
	for _, n := range t.sample {
		t.tile = append(t.tile, r.Int(n))
	}
	if slices.Contains(t.tile, 0) || column.Volume(t.tile)*t.size > maxTileBytes || t.count() > r.Left()/8 {
		return nil
	}
	t.blocks, t.verified = make([]extent, 0, t.count()), make([]atomic.Bool, t.count())
	for tile := range t.verified {
		t.add(column.Volume(t.region(tile).Shape())*t.size, r.Fixed())
	}
	return t
}

func tileable(t column.Type) bool { return t.Rank() > 0 && !t.Encoded && !t.DType.IsString() }

// overlap is the positions of a stride that fall in the tiles at one place along an axis.
type overlap struct {
	place    int
	inTile   column.Stride
	inResult column.Stride
}

// overlaps cuts a stride at the edges of tiles, and returns the pieces in the order of the tiles.
func (t *tiling) overlaps(axis int, s column.Stride) []overlap {
	var pieces []overlap
	for done, length := 0, t.tile[axis]; done < s.Count; {
		at := s.Start + done*s.Step
		room := (length - 1 - at%length) / s.Step
		if s.Step < 0 {
			room = at % length / -s.Step
		}
		n := min(room+1, s.Count-done)
		pieces = append(pieces, overlap{at / length, column.Stride{Start: at % length, Count: n, Step: s.Step}, column.Stride{Start: done, Count: n, Step: 1}})
		done += n
	}
	if s.Step < 0 {
		slices.Reverse(pieces)
	}
	return pieces
}

// touch is what one tile gives to a region of the sample.
type touch struct {
	tile             int
	inTile, inResult column.Region
}

// touches lists the tiles that hold an element of a region, in order.
func (t *tiling) touches(r column.Region) []touch {
	all := []touch{{}}
	for axis, s := range r {
		pieces := t.overlaps(axis, s)
		longer := make([]touch, 0, len(all)*len(pieces))
		for _, outer := range all {
			for _, o := range pieces {
				longer = append(longer, touch{
					outer.tile*t.across(axis) + o.place,
					append(slices.Clip(outer.inTile), o.inTile), append(slices.Clip(outer.inResult), o.inResult),
				})
			}
		}
		all = longer
	}
	return all
}

// write adds the tiles of a sample to an object, one at a time, and returns the page's extent.
func (t *tiling) write(to *objectWriter, sample []byte) (extent, error) {
	start, buffer := to.size, make([]byte, column.Volume(t.tile)*t.size)
	for tile := range t.count() {
		if err := to.staging.ctx.Err(); err != nil {
			return extent{}, err
		}
		region := t.region(tile)
		shape := region.Shape()
		data := buffer[:column.Volume(shape)*t.size]
		column.CopyRegion(column.Array{Data: data, Shape: shape}, column.Whole(shape), column.Array{Data: sample, Shape: t.sample}, region, t.size)
		at, err := to.write(data)
		if err != nil {
			return extent{}, err
		}
		t.add(at.length, at.sum)
	}
	return t.extent(start), nil
}
