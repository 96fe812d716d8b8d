package imagecodec

import (
	"bytes"
	"errors"
	"image/color"

	"golang.org/x/image/bmp"
)

// isBMP also wants a known header size, since plain text may start with "BM".
func isBMP(head []byte) bool {
	if len(head) < 18 || !hasAt(head, 0, "BM") {
		return false
	}
	switch le.Uint32(head[14:]) {
	case 12, 40, 52, 56, 64, 108, 124:
		return true
	}
	return false
}

func inspectBMP(data []byte, upTo extent) (Info, error) {
	config, err := bmp.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, bmp.ErrUnsupported) {
		return Info{}, unsupported("bmp", "only uncompressed Windows bitmaps of 1, 2, 4, 8, 24 or 32 bits can be read")
	} else if err != nil {
		return Info{}, decoderError("bmp", data, err)
	}
	const bitFields = 3
	start, bits, compression := le.Uint32(data[10:]), le.Uint16(data[28:]), le.Uint32(data[30:])
	info := Info{Height: config.Height, Width: config.Width, Channels: 3}
	switch palette, indexed := config.ColorModel.(color.Palette); {
	case indexed && isGreyRamp(palette):
		info.Channels = 1
	case indexed:
		info.Palette = true
	case bits == 32 && compression == bitFields: // without an alpha mask the fourth byte is padding
		info.Channels = 4
	}
	rowBytes := (uint64(info.Width)*uint64(bits) + 31) / 32 * 4
	if upTo == wholeFile && !holds(data, uint64(start), rowBytes*uint64(info.Height)) {
		return info, truncated("bmp", data)
	}
	return info, nil
}

// isGreyRamp recognises the palettes through which BMP stores grey and black-and-white images.
func isGreyRamp(palette color.Palette) bool {
	step := 1
	if len(palette) == 2 {
		step = 255
	}
	for i, c := range palette {
		if v := uint8(i * step); c != (color.RGBA{v, v, v, 0xff}) {
			return false
		}
	}
	return true
}
