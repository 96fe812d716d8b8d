package imagecodec

import "hash/crc32"

const pngSignature = "\x89PNG\r\n\x1a\n"

func inspectPNG(data []byte, upTo extent) (info Info, err error) {
	const framing = 12 // length, name and checksum
	hasPixels, hasPalette := false, false
	for at := len(pngSignature); ; {
		if len(data)-at < 8 {
			return info, truncated("png", data)
		}
		length, name := be.Uint32(data[at:]), data[at+4:at+8]
		if first := at == len(pngSignature); first != (string(name) == "IHDR") {
			return info, damaged("png", "chunk %q is out of place at byte %d", name, at)
		}
		if string(name) == "IDAT" {
			if info.Palette && !hasPalette {
				return info, damaged("png", "its palette is missing")
			}
			if hasPixels = true; upTo == headersOnly {
				return info, nil
			}
		}
		if !holds(data, uint64(at), framing+uint64(length)) {
			return info, truncated("png", data)
		}
		end := at + 8 + int(length)
		if upTo == wholeFile && crc32.ChecksumIEEE(data[at+4:end]) != be.Uint32(data[end:]) {
			return info, damaged("png", "chunk %q at byte %d fails its checksum", name, at)
		}
		switch string(name) {
		case "IHDR":
			if info, err = parsePNGHeader(data[at+8 : end]); err != nil {
				return info, err
			}
		case "PLTE":
			hasPalette = true
		case "tRNS":
			if !hasPixels && info.Channels%2 == 1 {
				info.Channels++
			}
		case "IEND":
			if !hasPixels {
				return info, damaged("png", "it has no image data")
			}
			return info, nil
		}
		at = end + 4
	}
}

func parsePNGHeader(body []byte) (Info, error) {
	if len(body) != 13 {
		return Info{}, damaged("png", "its header is %d bytes long", len(body))
	}
	const grey, rgb, palette, greyAlpha, rgba = 0, 2, 3, 4, 6
	bits, colour := body[8], body[9]
	packed, whole := bits == 1 || bits == 2 || bits == 4, bits == 8 || bits == 16
	info := Info{Width: int(be.Uint32(body)), Height: int(be.Uint32(body[4:])), Deep: bits == 16}
	switch {
	case colour == grey && (packed || whole):
		info.Channels = 1
	case colour == greyAlpha && whole:
		info.Channels = 2
	case colour == rgb && whole:
		info.Channels = 3
	case colour == palette && (packed || bits == 8):
		info.Channels, info.Palette = 3, true
	case colour == rgba && whole:
		info.Channels = 4
	default:
		return Info{}, damaged("png", "colour type %d cannot have %d bits", colour, bits)
	}
	return info, nil
}
