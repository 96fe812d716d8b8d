// Package imagecodec identifies, checks and decodes JPEG, PNG, WebP, GIF, BMP and TIFF files.
//
// The codec always comes from the bytes. Pixels are laid out height x width x channels, as stored
// unless [Target.Upright] is set. Colour profiles are not applied, and alpha is never premultiplied.
// A damaged file is a fault.ErrCorrupt, and a valid one that cannot be read an errors.ErrUnsupported.
package imagecodec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/fault"
)

// MaxPixels is the limit on an image.
const MaxPixels = 500_000_000

var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

// Info is what a file's headers say about its pixels.
type Info struct {
	Format        string // as Sniff names it
	Height, Width int    // as stored
	Channels      int    // 1 grey, 2 grey and alpha, 3 colour, 4 colour and alpha
	Deep          bool   // 16 bits a channel
	Palette       bool   // the pixels are indices into a table of colours
	Orientation   Orientation
}

// Sniff names the format of the file that starts with head, of which 32 bytes are enough:
// "jpeg", "png", "webp", "gif", "bmp", "tiff", or "" for anything else.
func Sniff(head []byte) string {
	switch {
	case hasAt(head, 0, "\xff\xd8\xff"):
		return "jpeg"
	case hasAt(head, 0, pngSignature):
		return "png"
	case hasAt(head, 0, "RIFF") && hasAt(head, 8, "WEBP"):
		return "webp"
	case hasAt(head, 0, "GIF87a"), hasAt(head, 0, "GIF89a"):
		return "gif"
	case isBMP(head):
		return "bmp"
	case hasAt(head, 0, "II*\x00"), hasAt(head, 0, "MM\x00*"):
		return "tiff"
	}
	return ""
}

// Probe reads a file's headers. An image of more than 500 million pixels is a fault.ErrLimit.
func Probe(data []byte) (Info, error) { return describe(data, headersOnly) }

// Check is Probe plus all that can be verified without decoding: structure, lengths and checksums.
func Check(data []byte) (Info, error) { return describe(data, wholeFile) }

// extent says how much of a file to inspect.
type extent bool

const (
	headersOnly extent = false
	wholeFile   extent = true
)

func describe(data []byte, upTo extent) (Info, error) {
	info, err := inspect(data, upTo)
	info.Orientation = orientationOf(info.Format, data)
	return info, err
}

// inspect leaves out the orientation, which most decoding has no use for.
func inspect(data []byte, upTo extent) (info Info, err error) {
	format := Sniff(data)
	switch format {
	case "jpeg":
		var frame jpegFrame
		frame, err = inspectJPEG(data, upTo)
		info = frame.Info
	case "png":
		info, err = inspectPNG(data, upTo)
	case "webp":
		info, err = inspectWebP(data, upTo)
	case "gif":
		var frame gifFrame
		frame, err = inspectGIF(data, upTo)
		info = frame.Info
	case "bmp":
		info, err = inspectBMP(data, upTo)
	case "tiff":
		info, err = inspectTIFF(data, upTo)
	default:
		err = fault.New(fault.ErrCorrupt, "not a JPEG, PNG, WebP, GIF, BMP or TIFF image")
	}
	if err != nil {
		return Info{}, err
	}
	info.Format = format
	if info.Height <= 0 || info.Width <= 0 {
		return Info{}, damaged(format, "it is %d pixels high and %d wide", info.Height, info.Width)
	}
	if info.Height > MaxPixels/info.Width {
		return Info{}, fault.New(fault.ErrLimit, "the %s is %d pixels high and %d wide, over the limit of %d million pixels an image",
			format, info.Height, info.Width, MaxPixels/1_000_000)
	}
	return info, nil
}

func hasAt(data []byte, at int, want string) bool {
	return at <= len(data) && bytes.HasPrefix(data[at:], []byte(want))
}

// holds reports whether data has n bytes at the given offset.
func holds(data []byte, at, n uint64) bool {
	return at <= uint64(len(data)) && n <= uint64(len(data))-at
}

func damaged(format, why string, args ...any) error {
	return fault.New(fault.ErrCorrupt, "damaged %s: %s", format, fmt.Sprintf(why, args...))
}

func truncated(format string, data []byte) error {
	return fault.New(fault.ErrCorrupt, "truncated %s: it ends early, after %d bytes", format, len(data))
}

func unsupported(format, what string, args ...any) error {
	return fault.New(errors.ErrUnsupported, "unsupported %s: %s", format, fmt.Sprintf(what, args...))
}
