package imagecodec

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tensorql/tensorql/internal/kernel"
)

// SlowJPEGAdvice tells a user who is without the fast JPEG decoder why, and how to get it.
func SlowJPEGAdvice() string {
	gain := "JPEGs decode several times faster with libjpeg-turbo"
	if kernel.Level() != "off" {
		gain = "progressive and CMYK " + gain
	}
	switch setting := os.Getenv("TQL_TURBOJPEG"); setting {
	case "":
		return gain + ": install it (apt install libturbojpeg0, dnf install turbojpeg, brew install jpeg-turbo), " +
			"or set TQL_TURBOJPEG to the path of libturbojpeg"
	case "off":
		return gain + ", which TQL_TURBOJPEG=off rules out"
	default:
		return fmt.Sprintf("%s, but TQL_TURBOJPEG is %q, which cannot be loaded as libturbojpeg; correct it or unset it", gain, setting)
	}
}

// loadedTurbo is the process's libturbojpeg, or nil.
var loadedTurbo = sync.OnceValue(func() *turboLibrary { return findTurbo(os.Getenv("TQL_TURBOJPEG")) })

// JPEGDecoder names the decoder of the JPEGs that package baseline declines, and says whether it is libjpeg-turbo.
// TQL_TURBOJPEG may hold the path of the only library to try, or "off".
func JPEGDecoder() (name string, fast bool) {
	if lib := loadedTurbo(); lib != nil {
		return lib.name, true
	}
	return "image/jpeg", false
}

// pixelFormat is a value of TurboJPEG's enum TJPF.
type pixelFormat uintptr

const (
	formatRGB  pixelFormat = 0
	formatGrey pixelFormat = 6
	formatRGBA pixelFormat = 7
	formatCMYK pixelFormat = 11
)

func (d *decoder) decodeTurbo(lib *turboLibrary, dst, data []byte, t Target) error {
	frame, err := inspectJPEG(data, headersOnly)
	if err == nil && frame.multiScan {
		_, err = inspectJPEG(data, wholeFile) // counts the scans
	}
	if err != nil {
		return err
	}
	// Grey from a colour file goes through RGB: the stored luma differs where colours clip.
	format, channels := formatRGB, 3
	switch {
	case frame.components == 4:
		format, channels = formatCMYK, 4
	case t.Channels == 4:
		format, channels = formatRGBA, 4
	case t.Channels < 3 && frame.components == 1:
		format, channels = formatGrey, 1
	}
	direct := channels == t.Channels && format != formatCMYK && !t.Deep
	pix := dst
	if !direct {
		d.frame = resized(d.frame, t.Height*t.Width*channels)
		pix = d.frame
	}
	if complaint := d.turbo.decompress(lib, pix, data, t.Height, t.Width, format); complaint != "" {
		if err := judgeComplaint(complaint, data); err != nil {
			return err
		}
	}
	if direct {
		return nil
	}
	src := source{row: rowsOf(pix, t.Width*channels), channels: channels}
	if format == formatCMYK {
		d.line = resized(d.line, 4*t.Width)
		src = cmykSource(src.row, d.line, 0xff)
	}
	src.convert(dst, t)
	return nil
}

var harmlessWarnings = []string{
	"extraneous bytes before marker",
	"unknown JFIF revision",
	"Unknown Adobe color transform",
	"Invalid SOS parameters for sequential JPEG",
	"No error", // API 3 loses the text of a warning about the headers
}

// judgeComplaint returns nil if the pixels are sound in spite of libjpeg's message,
// which is its fatal error if it had one, and otherwise only the first of its warnings.
func judgeComplaint(complaint string, data []byte) error {
	if _, err := inspectJPEG(data, wholeFile); err != nil {
		return err
	}
	says := func(words string) bool { return strings.Contains(complaint, words) }
	switch {
	case says("extraneous bytes before marker 0xd9"):
		return nil // the last marker, so no warning can follow
	case slices.ContainsFunc(harmlessWarnings, says):
		// These may hide a serious warning, so Go's decoder gives a second opinion where it can.
		if _, err := decodeInGo("jpeg", data); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return nil
	}
	return damaged("jpeg", "%s", complaint)
}
