package imagecodec

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"sync"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"

	"github.com/tensorql/tensorql/internal/imagecodec/baseline"
	"github.com/tensorql/tensorql/internal/kernel"
)

// Target describes the pixels that a caller wants.
type Target struct {
	// Height and Width must be those of the file, after any turn.
	Height, Width int
	// Upright asks for the pixels to be turned by the file's orientation.
	Upright bool
	// Channels is 1 to 4, as in Info. Grey is repeated into colour, colour becomes ITU-R 601 luma,
	// and alpha is dropped, or added as opaque.
	Channels int
	// Deep asks for little-endian uint16 values rather than uint8. Values are scaled to the range.
	Deep bool
	// Indices asks for the labels of a mask, in one channel and unscaled: the indices of a palette file,
	// or the values of a grey one. Grey of under 8 bits still spans 0 to 255, as in Pillow's mode L.
	Indices bool
	// Region, unless it is empty, is the only part that will be read. Damage outside it is still an error.
	Region image.Rectangle
}

func (t Target) rowBytes() int {
	if t.Deep {
		return 2 * t.Width * t.Channels
	}
	return t.Width * t.Channels
}

func (t Target) accepts(info Info, dst []byte) error {
	if info.Orientation.transposes() {
		info.Height, info.Width = info.Width, info.Height
	}
	switch {
	case t.Channels < 1 || t.Channels > 4:
		return fmt.Errorf("an image has 1 to 4 channels, not %d", t.Channels)
	case t.Height != info.Height || t.Width != info.Width:
		return fmt.Errorf("the %s is %d pixels high and %d wide, not %d and %d", info.Format, info.Height, info.Width, t.Height, t.Width)
	case len(dst)/t.Height < t.rowBytes():
		return fmt.Errorf("a buffer of %d bytes cannot hold %d rows of %d", len(dst), t.Height, t.rowBytes())
	case t.Indices && t.Channels != 1:
		return fmt.Errorf("a mask has 1 channel, not %d", t.Channels)
	case t.Indices && !info.Palette && info.Channels > 2:
		return fmt.Errorf("a mask must be a palette or grey image, and this %s holds colours", info.Format)
	case t.Indices && info.Deep && !t.Deep:
		return fmt.Errorf("the 16-bit labels of this %s do not fit 8 bits", info.Format)
	}
	return nil
}

// A decoder keeps its working memory from one image to the next. The zero value is ready.
// It serves one goroutine at a time.
type decoder struct {
	baseline baseline.Decoder
	turbo    turboCall
	frame    []byte // a whole JPEG that needs converting
	line     []byte // one row of a source
	stored   []byte // an image that is yet to be turned
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode writes the pixels of the file in data to the start of dst, row by row with channels
// interleaved. After an error those bytes are undefined. It is safe for concurrent use.
func Decode(dst, data []byte, t Target) error {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	// Without SIMD, libjpeg-turbo gives the same pixels sooner.
	return d.decode(dst, data, t, jpegDecoders{baseline: kernel.Level() != "off" || loadedTurbo() == nil, turbo: loadedTurbo})
}

// jpegDecoders are those to try before image/jpeg.
type jpegDecoders struct {
	baseline bool
	turbo    func() *turboLibrary
}

func (d *decoder) decode(dst, data []byte, t Target, with jpegDecoders) error {
	info, err := inspect(data, headersOnly)
	if err != nil {
		return err
	}
	if t.Upright {
		info.Orientation = orientationOf(info.Format, data)
	}
	if err := t.accepts(info, dst); err != nil {
		return err
	}
	if info.Orientation <= 1 {
		return d.decodeStored(dst, data, info, t, with)
	}
	asStored := t
	asStored.Height, asStored.Width, asStored.Region = info.Height, info.Width, image.Rectangle{}
	d.stored = resized(d.stored, t.Height*t.rowBytes())
	if err := d.decodeStored(d.stored, data, info, asStored, with); err != nil {
		return err
	}
	info.Orientation.turn(dst, d.stored, t.Height, t.Width, t.rowBytes()/t.Width)
	return nil
}

func (d *decoder) decodeStored(dst, data []byte, info Info, t Target, with jpegDecoders) error {
	if info.Format == "jpeg" && with.baseline && d.decodeBaseline(dst, data, info.Channels, t) {
		return nil
	}
	if info.Format == "jpeg" && with.turbo() != nil {
		return d.decodeTurbo(with.turbo(), dst, data, t)
	}
	if _, err := inspect(data, wholeFile); err != nil {
		return err
	}
	img, err := decodeInGo(info.Format, data)
	if err != nil {
		return err
	}
	if img.Bounds() != image.Rect(0, 0, t.Width, t.Height) {
		return damaged(info.Format, "its pixels do not have the size that its header gives")
	}
	src, err := d.sourceOf(img, info, t.Indices)
	if err != nil {
		return err
	}
	src.convert(dst, t)
	return nil
}

func (d *decoder) decodeBaseline(dst, data []byte, channels int, t Target) bool {
	size, region := image.Pt(t.Width, t.Height), t.Region
	if region.Empty() {
		region = image.Rectangle{Max: size}
	}
	if channels == t.Channels && !t.Deep {
		return d.baseline.Decode(dst, data, size, channels, region)
	}
	d.frame = resized(d.frame, t.Height*t.Width*channels)
	if !d.baseline.Decode(d.frame, data, size, channels, region) {
		return false
	}
	source{row: rowsOf(d.frame, t.Width*channels), channels: channels}.convert(dst, t)
	return true
}

func decodeInGo(format string, data []byte) (img image.Image, err error) {
	defer func() {
		r := recover()
		if _, memoryFault := r.(interface{ Addr() uintptr }); memoryFault {
			panic(r) // for fault.Guard, which knows what file is mapped there
		}
		if r != nil {
			err = damaged(format, "the decoder failed: %v", r)
		}
	}()
	switch r := bytes.NewReader(data); format {
	case "jpeg":
		img, err = decodeJPEG(data)
	case "png":
		img, err = png.Decode(r)
	case "webp":
		img, err = webp.Decode(r)
	case "gif":
		img, err = decodeGIF(data)
	case "bmp":
		img, err = bmp.Decode(r)
	case "tiff":
		img, err = decodeTIFF(data)
	}
	if err != nil {
		return nil, decoderError(format, data, err)
	}
	return img, nil
}

// decoderError gives its kind to an error from one of Go's decoders.
func decoderError(format string, data []byte, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return truncated(format, data)
	}
	if what, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		return unsupported(format, "%s (libjpeg-turbo may read it)", string(what))
	}
	if what, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		return unsupported(format, "%s", string(what))
	}
	return damaged(format, "%v", err)
}

// resized returns n bytes of no particular content, reusing buf if it has room.
func resized(buf []byte, n int) []byte {
	if cap(buf) < n {
		return make([]byte, n)
	}
	return buf[:n]
}
