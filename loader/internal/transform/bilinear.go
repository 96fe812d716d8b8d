package transform

import (
	"math"

	"github.com/tensorql/tensorql/internal/kernel"
)

const (
	// stripRows is how many rows are scaled in width together: one vector's worth.
	stripRows = 32
	// maxPaddedRow bounds the rows that are worth padding to a whole strip.
	maxPaddedRow = 1 << 14
)

// bilinear holds the filter for one axis, and keeps it while the lengths stay the same.
type bilinear struct {
	in, out int
	filter  kernel.Filter
	exact   []float64
	weights []int32
}

// scaling returns a triangle filter, widened when shrinking so that every input counts.
// The weights equal Pillow's to the bit; the conversions stop Go from fusing operations.
func (b *bilinear) scaling(in, out int) *kernel.Filter {
	if b.in == in && b.out == out {
		return &b.filter
	}
	b.in, b.out = in, out
	b.filter.Reset()
	scale := float64(in) / float64(out)
	radius := max(scale, 1)
	slope := 1 / radius
	for i := range out {
		centre := float64((float64(i) + 0.5) * scale)
		first, end := max(int(centre-radius+0.5), 0), min(int(centre+radius+0.5), in)
		b.exact, b.weights = b.exact[:0], b.weights[:0]
		total := 0.0
		for x := first; x < end; x++ {
			w := max(1-math.Abs(float64((float64(x)-centre+0.5)*slope)), 0)
			b.exact = append(b.exact, w)
			total += w
		}
		for _, w := range b.exact {
			b.weights = append(b.weights, int32(0.5+w/total*(1<<kernel.WeightBits)))
		}
		b.filter.Add(first, b.weights)
	}
	return &b.filter
}

func (s *resizeScratch) scaleHeight(dst, src image) {
	s.vertical.scaling(src.h, dst.h).Blend(dst.pix, src.pix, src.rowBytes())
}

type stripScratch struct{ in, out, paddedSrc, paddedDst buffer }

// scaleWidth transposes a strip of rows at a time. Each column of pixels then lies together like a row,
// so the kernel that blends rows serves both axes and any number of channels.
func (s *resizeScratch) scaleWidth(dst, src image) {
	if src.h < stripRows && max(src.rowBytes(), dst.rowBytes()) <= maxPaddedRow {
		from := s.strip.paddedSrc.image(size{stripRows, src.w}, src.depth)
		to := s.strip.paddedDst.image(size{stripRows, dst.w}, src.depth)
		copy(from.pix, src.pix)
		s.scaleWidth(to, from)
		copy(dst.pix, to.pix)
		return
	}
	filter, rows := s.horizontal.scaling(src.w, dst.w), min(src.h, stripRows)
	in, out := s.strip.in.take(rows*src.rowBytes()), s.strip.out.take(rows*dst.rowBytes())
	for y := 0; y < src.h; y += rows {
		top := min(y, src.h-rows) // the last strip overlaps the one before
		kernel.Transpose(in, src.pix[top*src.rowBytes():], rows, src.rowBytes())
		filter.Blend(out, in, rows*src.depth)
		kernel.Transpose(dst.pix[top*dst.rowBytes():], out, dst.rowBytes(), rows)
	}
}
