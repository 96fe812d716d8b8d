package imagecodec

import (
	"image"
	"image/color"
)

// ycbcrSource interpolates chroma as libjpeg and libwebp do; package image only repeats it.
// WebP has the limited range of video (luma 16 to 235), and JPEG the full one.
func ycbcrSource(m *image.YCbCr, line []byte, limitedRange bool) source {
	width := m.Rect.Dx()
	up := newUpsampler(m)
	cb, cr := make([]byte, width), make([]byte, width)
	return source{channels: 4, row: func(y int) []byte {
		up.row(cb, m.Cb, y)
		up.row(cr, m.Cr, y)
		for x, luma := range m.Y[y*m.YStride:][:width] {
			p := line[4*x:][:3]
			if limitedRange {
				p[0], p[1], p[2] = limitedToRGB(int32(luma), int32(cb[x]), int32(cr[x]))
			} else {
				p[0], p[1], p[2] = color.YCbCrToRGB(luma, cb[x], cr[x])
			}
		}
		return line
	}}
}

// limitedToRGB is ITU-R 601 in libwebp's fixed point, so that the two agree to the bit.
func limitedToRGB(y, cb, cr int32) (r, g, b byte) {
	clip := func(v int32) byte { return byte(min(max(v>>6, 0), 0xff)) }
	y = y * 19077 >> 8
	return clip(y + cr*26149>>8 - 14234), clip(y - cb*6419>>8 - cr*13320>>8 + 8708), clip(y + cb*33050>>8 - 17685)
}

// An upsampler brings the rows of a chroma plane to the size of the image.
type upsampler struct {
	stride         int
	width, height  int  // of the plane
	xShift, yShift uint // log2 of the subsampling
}

func newUpsampler(m *image.YCbCr) upsampler {
	u := upsampler{stride: m.CStride}
	switch m.SubsampleRatio {
	case image.YCbCrSubsampleRatio422:
		u.xShift = 1
	case image.YCbCrSubsampleRatio420:
		u.xShift, u.yShift = 1, 1
	case image.YCbCrSubsampleRatio440:
		u.yShift = 1
	case image.YCbCrSubsampleRatio411:
		u.xShift = 2
	case image.YCbCrSubsampleRatio410:
		u.xShift, u.yShift = 2, 1
	}
	u.width, u.height = (m.Rect.Dx()-1)>>u.xShift+1, (m.Rect.Dy()-1)>>u.yShift+1
	return u
}

// row weighs the nearer sample 3 to 1 against the farther along each halved axis.
// Quartered chroma is repeated instead, as libjpeg does.
func (u upsampler) row(dst, plane []byte, y int) {
	near := plane[(y>>u.yShift)*u.stride:][:u.width]
	far := near
	if u.yShift == 1 && u.xShift < 2 {
		far = plane[neighbour(y, u.height)*u.stride:][:u.width]
	}
	for x := range dst {
		i := x >> u.xShift
		j := i
		if u.xShift == 1 {
			j = neighbour(x, u.width)
		}
		dst[x] = byte((9*uint(near[i]) + 3*(uint(near[j])+uint(far[i])) + uint(far[j]) + 8) >> 4)
	}
}

// neighbour is the second nearest of n half-resolution samples to pixel i.
func neighbour(i, n int) int { return min(max(i>>1+2*(i&1)-1, 0), n-1) }
