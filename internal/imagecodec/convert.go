package imagecodec

import "github.com/tensorql/tensorql/internal/kernel"

// convert writes all rows of s to dst in the form that t asks for.
func (s source) convert(dst []byte, t Target) {
	size := t.rowBytes()
	for y := range t.Height {
		out, in := dst[y*size:][:size], s.row(y)
		switch {
		case s.deep:
			s.convertRow16(out, in, t)
		case !t.Deep:
			s.convertRow8(out, in, t.Channels)
		default:
			s.convertRow8(out[:size/2], in, t.Channels)
			widen(out, t.Indices)
		}
	}
}

func (s source) convertRow8(out, in []byte, channels int) {
	switch {
	case channels == s.channels && (channels < 4 || s.alpha):
		copy(out, in)
	case channels == 3 && s.channels == 4:
		for ; len(out) >= 3 && len(in) >= 4; out, in = out[3:], in[4:] {
			out[0], out[1], out[2] = in[0], in[1], in[2]
		}
	default:
		green := min(1, s.channels-1) // grey has all three colours at offset 0
		for o, i := 0, 0; o < len(out); o, i = o+channels, i+s.channels {
			r, g, b := in[i], in[i+green], in[i+2*green]
			if channels < 3 {
				out[o] = byte(luma(uint32(r), uint32(g), uint32(b)))
			} else {
				out[o], out[o+1], out[o+2] = r, g, b
			}
			if channels%2 == 0 {
				out[o+channels-1] = 0xff
				if s.alpha {
					out[o+channels-1] = in[i+3]
				}
			}
		}
	}
}

func (s source) convertRow16(out, in []byte, t Target) {
	green := min(1, s.channels-1)
	for x := range t.Width {
		sample := func(c int) uint32 { return uint32(be.Uint16(in[2*(x*s.channels+c):])) }
		pixel := [4]uint32{sample(0), sample(green), sample(2 * green), 0xffff}
		if s.alpha {
			pixel[3] = sample(3)
		}
		if t.Channels < 3 {
			pixel[0], pixel[1] = luma(pixel[0], pixel[1], pixel[2]), pixel[3]
		}
		for c, v := range pixel[:t.Channels] {
			if i := x*t.Channels + c; t.Deep {
				le.PutUint16(out[2*i:], uint16(v))
			} else {
				out[i] = byte((v + 128) / 257)
			}
		}
	}
}

// widen turns the bytes in the first half of row into uint16 values that fill it.
// Labels keep their value; intensities are scaled to the range.
func widen(row []byte, labels bool) {
	scale := uint16(257)
	if labels {
		scale = 1
	}
	for i := len(row)/2 - 1; i >= 0; i-- {
		le.PutUint16(row[2*i:], uint16(row[i])*scale)
	}
}

// luma has weights that sum to one, so grey stays as it is.
func luma(r, g, b uint32) uint32 {
	return (kernel.LumaRed*r + kernel.LumaGreen*g + kernel.LumaBlue*b + 1<<(kernel.LumaBits-1)) >> kernel.LumaBits
}
