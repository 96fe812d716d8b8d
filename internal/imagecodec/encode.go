package imagecodec

import (
	"bytes"
	"hash/crc32"
	"image"
	"image/jpeg"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// EncodeJPEG makes a baseline file of pixels with one channel or three. Neither side may be 0 or over 65,500.
func EncodeJPEG(pix []byte, height, width, channels, quality int) ([]byte, error) {
	if lib := loadedTurbo(); lib != nil {
		if file := new(turboCall).compress(lib, pix, height, width, channels, quality); file != nil {
			return file, nil
		}
	}
	return encodeJPEGInGo(pix, height, width, channels, quality)
}

func encodeJPEGInGo(pix []byte, height, width, channels, quality int) ([]byte, error) {
	bounds := image.Rect(0, 0, width, height)
	var picture image.Image = &image.Gray{Pix: pix, Stride: width, Rect: bounds}
	if channels == 3 {
		colour := image.NewRGBA(bounds)
		for i := range height * width {
			copy(colour.Pix[4*i:], pix[3*i:3*i+3])
			colour.Pix[4*i+3] = 0xff
		}
		picture = colour
	}
	var file bytes.Buffer
	err := jpeg.Encode(&file, picture, &jpeg.Options{Quality: quality})
	return file.Bytes(), err
}

var deflaters = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, 4) // a valid level
	return w
}}

// EncodePNG makes a file of pixels with 1 to 4 channels, which if deep are little-endian uint16. Neither side may be 0.
// Unlike image/png it keeps the channels that it is given: that drops an opaque alpha, and has no grey with alpha.
func EncodePNG(pix []byte, height, width, channels int, deep bool) []byte {
	const filterUp = 2
	depth, flip := 1, 0
	if deep {
		depth, flip = 2, 1
	}
	var packed bytes.Buffer
	deflater := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(deflater)
	deflater.Reset(&packed)
	stride := width * channels * depth
	line, above := make([]byte, 1+stride), make([]byte, stride)
	line[0] = filterUp
	for row := range slices.Chunk(pix[:height*stride], stride) {
		for i, value := range row {
			line[1+(i^flip)] = value - above[i]
		}
		above = row
		_, _ = deflater.Write(line) // a bytes.Buffer takes everything
	}
	_ = deflater.Close()

	header := be.AppendUint32(be.AppendUint32(nil, uint32(width)), uint32(height))
	colourType := [...]byte{1: 0, 2: 4, 3: 2, 4: 6}[channels]
	file := appendChunk([]byte(pngSignature), "IHDR", append(header, byte(8*depth), colourType, 0, 0, 0))
	for part := range slices.Chunk(packed.Bytes(), 1<<30) {
		file = appendChunk(file, "IDAT", part)
	}
	return appendChunk(file, "IEND", nil)
}

func appendChunk(file []byte, kind string, data []byte) []byte {
	file = be.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return be.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
