package imagecodec

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
)

// gifFrame describes the first frame of a GIF, on its canvas.
type gifFrame struct {
	Info
	colours     []byte // RGB triples
	transparent byte   // an index, where Channels is 4
}

func inspectGIF(data []byte, upTo extent) (frame gifFrame, err error) {
	const extension, descriptor, trailer, graphicControl = 0x21, 0x2c, 0x3b, 0xf9
	if len(data) < 13 {
		return frame, truncated("gif", data)
	}
	frame.Info = Info{Width: int(le.Uint16(data[6:])), Height: int(le.Uint16(data[8:])), Channels: 3, Palette: true}
	var rest []byte
	frame.colours, rest = cutGIFPalette(data[13:], data[10])
	for first := true; len(rest) > 0; {
		switch block := rest[0]; {
		case block == trailer && first:
			return frame, damaged("gif", "it has no image data")
		case block == trailer:
			return frame, nil
		case block == extension:
			if first && len(rest) > 6 && rest[1] == graphicControl && rest[3]&1 != 0 {
				frame.Channels, frame.transparent = 4, rest[6]
			}
			rest = skipGIFBlocks(rest, 2)
		case block == descriptor && len(rest) < 10:
			return frame, truncated("gif", data)
		case block == descriptor:
			right := int(le.Uint16(rest[1:])) + int(le.Uint16(rest[5:]))
			bottom := int(le.Uint16(rest[3:])) + int(le.Uint16(rest[7:]))
			if first && (right > frame.Width || bottom > frame.Height) {
				return frame, damaged("gif", "its first frame lies outside the canvas")
			}
			var local []byte
			if local, rest = cutGIFPalette(rest[10:], rest[9]); first && local != nil {
				frame.colours = local
			}
			if first = false; upTo == headersOnly {
				return frame, nil
			}
			rest = skipGIFBlocks(rest, 1)
		default:
			return frame, damaged("gif", "unknown block 0x%02x at byte %d", block, len(data)-len(rest))
		}
	}
	return frame, truncated("gif", data)
}

// cutGIFPalette splits off the colour table that flags announces, if any.
func cutGIFPalette(data []byte, flags byte) (colours, rest []byte) {
	if flags&0x80 == 0 {
		return nil, data
	}
	n := min(len(data), 6<<(flags&7))
	return data[:n], data[n:]
}

// skipGIFBlocks returns what follows the length-prefixed blocks that start at the given offset.
func skipGIFBlocks(data []byte, at int) []byte {
	for at < len(data) && data[at] != 0 {
		at += 1 + int(data[at])
	}
	return data[min(at+1, len(data)):]
}

// decodeGIF puts the first frame on its canvas, and restores the colour of the transparent
// index, which image/gif blackens.
func decodeGIF(data []byte) (image.Image, error) {
	frame, err := inspectGIF(data, headersOnly)
	if err != nil {
		return nil, err
	}
	decoded, err := gif.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	part := decoded.(*image.Paletted)
	if i := int(frame.transparent); frame.Channels == 4 && 3*i < len(frame.colours) {
		part.Palette[i] = color.NRGBA{R: frame.colours[3*i], G: frame.colours[3*i+1], B: frame.colours[3*i+2]}
	}
	bounds := image.Rect(0, 0, frame.Width, frame.Height)
	if part.Rect == bounds {
		return part, nil
	}
	canvas := &image.Paletted{
		Pix:    bytes.Repeat([]byte{frame.transparent}, frame.Width*frame.Height),
		Stride: frame.Width, Rect: bounds, Palette: part.Palette,
	}
	for y := range part.Rect.Dy() {
		copy(canvas.Pix[canvas.PixOffset(part.Rect.Min.X, part.Rect.Min.Y+y):], part.Pix[y*part.Stride:][:part.Rect.Dx()])
	}
	return canvas, nil
}
