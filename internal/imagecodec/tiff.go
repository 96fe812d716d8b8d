package imagecodec

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"

	"golang.org/x/image/tiff"
)

// Tags, from appendix A of TIFF 6.0.
const (
	tagBitsPerSample = 258
	tagCompression   = 259
	tagPhotometric   = 262
	tagFillOrder     = 266
	tagStripOffsets  = 273
	tagStripLengths  = 279
	tagPlanar        = 284
	tagTileOffsets   = 324
	tagTileLengths   = 325
)

// Values of tagCompression.
const (
	tiffUncompressed = 1
	tiffGroup3       = 3
	tiffGroup4       = 4
	tiffLZW          = 5
	tiffDeflate      = 8
	tiffPackBits     = 32773
	tiffOldDeflate   = 32946
)

func inspectTIFF(data []byte, upTo extent) (Info, error) {
	tags, err := readTIFFTags(data)
	if err != nil {
		return Info{}, err
	}
	config, err := tiff.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Info{}, decoderError("tiff", data, err)
	}
	samples := tags[tagBitsPerSample]
	info := Info{Height: config.Height, Width: config.Width, Channels: max(1, samples.count), Deep: samples.at(0) == 16}
	if _, info.Palette = config.ColorModel.(color.Palette); info.Palette {
		info.Channels = 3
	}
	if err := refuseTIFFLayout(info, tags); err != nil || upTo == headersOnly {
		return info, err
	}
	offsets, lengths := tags[tagStripOffsets], tags[tagStripLengths]
	if offsets.count == 0 {
		offsets, lengths = tags[tagTileOffsets], tags[tagTileLengths]
	}
	if offsets.count == 0 || offsets.count != lengths.count {
		return info, damaged("tiff", "it has %d offsets of image data and %d lengths", offsets.count, lengths.count)
	}
	for i := range offsets.count {
		if !holds(data, offsets.at(i), lengths.at(i)) {
			return info, truncated("tiff", data)
		}
	}
	return info, nil
}

// refuseTIFFLayout names what x/image/tiff would misread, or would refuse only when decoding.
func refuseTIFFLayout(info Info, tags map[uint16]tiffValues) error {
	switch compression := tags[tagCompression].at(0); compression {
	case tiffGroup3, tiffGroup4:
	case 0, tiffUncompressed, tiffLZW, tiffDeflate, tiffPackBits, tiffOldDeflate:
		if tags[tagFillOrder].at(0) == 2 {
			return unsupported("tiff", "reversed bit order")
		}
	default:
		return unsupported("tiff", "compression method %d", compression)
	}
	switch bits := tags[tagBitsPerSample]; {
	case bits.count > 1 && tags[tagPlanar].at(0) == 2:
		return unsupported("tiff", "channels stored as separate planes")
	case info.Palette && bits.at(0) > 8:
		return unsupported("tiff", "a palette of %d bits", bits.at(0))
	}
	return nil
}

// decodeTIFF corrects x/image/tiff, which ignores BlackIsZero in a fax-coded file and so gives its negative.
func decodeTIFF(data []byte) (image.Image, error) {
	const blackIsZero = 1
	tags, err := readTIFFTags(data)
	if err != nil {
		return nil, err
	}
	img, err := tiff.Decode(bytes.NewReader(data))
	compression := tags[tagCompression].at(0)
	fax := compression == tiffGroup3 || compression == tiffGroup4
	if grey, ok := img.(*image.Gray); ok && fax && tags[tagPhotometric].at(0) == blackIsZero {
		for i := range grey.Pix {
			grey.Pix[i] ^= 0xff
		}
	}
	return img, err
}

// tiffValues is the array that one tag holds.
type tiffValues struct {
	order       binary.ByteOrder
	raw         []byte
	count, size int
}

// at returns an unsigned integer of the array, or 0 where there is none.
func (v tiffValues) at(i int) uint64 {
	switch {
	case i >= v.count:
		return 0
	case v.size == 1:
		return uint64(v.raw[i])
	case v.size == 2:
		return uint64(v.order.Uint16(v.raw[2*i:]))
	}
	return uint64(v.order.Uint32(v.raw[v.size*i:]))
}

// readTIFFTags reads the directory of the first page.
func readTIFFTags(data []byte) (map[uint16]tiffValues, error) {
	const entrySize = 12
	typeSizes := [...]int{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
	var order binary.ByteOrder = le
	if data[0] == 'M' {
		order = be
	}
	if len(data) < 8 || !holds(data, uint64(order.Uint32(data[4:])), 2) {
		return nil, truncated("tiff", data)
	}
	directory := data[order.Uint32(data[4:]):]
	entries := int(order.Uint16(directory))
	if len(directory) < 2+entries*entrySize+4 {
		return nil, truncated("tiff", data)
	}
	tags := make(map[uint16]tiffValues)
	for i := range entries {
		entry := directory[2+i*entrySize:]
		kind, count, raw := int(order.Uint16(entry[2:])), uint64(order.Uint32(entry[4:])), entry[8:entrySize]
		if kind == 0 || kind >= len(typeSizes) {
			continue
		}
		if n := count * uint64(typeSizes[kind]); n > uint64(len(raw)) {
			at := uint64(order.Uint32(raw))
			if !holds(data, at, n) {
				return nil, truncated("tiff", data)
			}
			raw = data[at:]
		}
		tags[order.Uint16(entry)] = tiffValues{order, raw, int(count), typeSizes[kind]}
	}
	return tags, nil
}
