package imagecodec

import (
	"image"
	"image/color"
)

// A source yields the rows of a decoded image: grey, RGB or straight RGBA.
type source struct {
	row      func(y int) []byte // valid until the next call
	channels int                // 1, 3 or 4
	deep     bool               // big-endian uint16, as package image stores it
	alpha    bool               // the fourth channel is alpha, not padding
}

func rowsOf(pix []byte, stride int) func(y int) []byte {
	return func(y int) []byte { return pix[y*stride:] }
}

func (d *decoder) sourceOf(img image.Image, info Info, indices bool) (source, error) {
	d.line = resized(d.line, 4*info.Width)
	line, alpha := d.line, info.Channels%2 == 0
	switch m := img.(type) {
	case *image.Gray:
		return source{row: rowsOf(m.Pix, m.Stride), channels: 1}, nil
	case *image.Gray16:
		return source{row: rowsOf(m.Pix, m.Stride), channels: 1, deep: true}, nil
	case *image.NRGBA:
		return source{row: rowsOf(m.Pix, m.Stride), channels: 4, alpha: alpha}, nil
	case *image.NRGBA64:
		return source{row: rowsOf(m.Pix, m.Stride), channels: 4, deep: true, alpha: alpha}, nil
	case *image.RGBA:
		if alpha {
			unpremultiply8(m.Pix)
		}
		return source{row: rowsOf(m.Pix, m.Stride), channels: 4, alpha: alpha}, nil
	case *image.RGBA64:
		if alpha {
			unpremultiply16(m.Pix)
		}
		return source{row: rowsOf(m.Pix, m.Stride), channels: 4, deep: true, alpha: alpha}, nil
	case *image.Paletted:
		if indices && info.Palette {
			return source{row: rowsOf(m.Pix, m.Stride), channels: 1}, nil
		}
		return paletteSource(m, line, alpha), nil
	case *image.CMYK:
		return cmykSource(rowsOf(m.Pix, m.Stride), line, 0), nil
	case *image.YCbCr:
		return ycbcrSource(m, line, info.Format == "webp"), nil
	case *image.NYCbCrA:
		return withAlpha(ycbcrSource(&m.YCbCr, line, true), rowsOf(m.A, m.AStride)), nil
	}
	return source{}, unsupported(info.Format, "pixels of type %T", img)
}

func paletteSource(m *image.Paletted, line []byte, alpha bool) source {
	var table [256][4]byte
	for i := range table {
		c := color.NRGBA{A: 0xff}
		if i < len(m.Palette) {
			c = color.NRGBAModel.Convert(m.Palette[i]).(color.NRGBA)
		}
		table[i] = [4]byte{c.R, c.G, c.B, c.A}
	}
	return source{channels: 4, alpha: alpha, row: func(y int) []byte {
		for x, i := range m.Pix[y*m.Stride:][:m.Rect.Dx()] {
			*(*[4]byte)(line[4*x:]) = table[i]
		}
		return line
	}}
}

// cmykSource converts without a colour profile. invert is 0xff where 0 means full ink.
func cmykSource(inks func(y int) []byte, line []byte, invert byte) source {
	return source{channels: 4, row: func(y int) []byte {
		in := inks(y)
		for x := 0; x < len(line); x += 4 {
			white := uint32(^(in[x+3] ^ invert))
			for c := x; c < x+3; c++ {
				line[c] = byte(white - (uint32(in[c]^invert)*white+127)/255)
			}
		}
		return line
	}}
}

// withAlpha fills the padding of an 8-bit source from a plane.
func withAlpha(colour source, plane func(y int) []byte) source {
	return source{channels: 4, alpha: true, row: func(y int) []byte {
		line := colour.row(y)
		for x, a := range plane(y)[:len(line)/4] {
			line[4*x+3] = a
		}
		return line
	}}
}

func unpremultiply8(pix []byte) {
	for ; len(pix) >= 4; pix = pix[4:] {
		for c := range 3 {
			pix[c] = byte(straighten(uint32(pix[c]), uint32(pix[3]), 0xff))
		}
	}
}

func unpremultiply16(pix []byte) {
	for ; len(pix) >= 8; pix = pix[8:] {
		for c := 0; c < 6; c += 2 {
			be.PutUint16(pix[c:], uint16(straighten(uint32(be.Uint16(pix[c:])), uint32(be.Uint16(pix[6:])), 0xffff)))
		}
	}
}

func straighten(colour, alpha, full uint32) uint32 {
	if alpha == 0 {
		return 0
	}
	return min(full, colour*full/alpha)
}
