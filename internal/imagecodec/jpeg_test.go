package imagecodec

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
)

const eoi = "\xff\xd9"

var sampleRGB = Target{Height: 18, Width: 21, Channels: 3}

// shorten drops the end of the coded data, and leaves the markers whole.
func shorten(data []byte) []byte { return slices.Concat(data[:len(data)-14], []byte(eoi)) }

func TestHarmlessFlawsHideNoDamage(t *testing.T) {
	padding := strings.Repeat("\x00", 20)
	flaws := []struct{ name, file, old, with string }{
		{"none", "420.jpg", eoi, eoi},
		{"JFIF version", "420.jpg", "JFIF\x00\x01", "JFIF\x00\x07"},
		{"bytes between headers", "420.jpg", "\xff\xdb", "junk\xff\xdb"},
		{"fill before a marker", "420.jpg", "\xff\xdb", "\xff\xff\xff\xdb"},
		{"zeroed scan parameters", "420.jpg", "\x11\x00\x3f\x00", "\x11\x00\x00\x00"},
		{"bytes before a restart", "restarts.jpg", "\xff\xd1", padding + "\xff\xd1"},
		{"bytes in a progressive file", "progressive.jpg", "\xff\xda\x00\x08", "junk\xff\xda\x00\x08"},
	}
	withEachDecoder(t, func(t *testing.T, d *tester) {
		tolerance := 0
		if d.ours && d.lib == nil {
			tolerance = 3 // a flawed file goes to another decoder
		}
		for _, flaw := range flaws {
			want := must(d.pixels(file(flaw.file), sampleRGB))
			data := replace(file(flaw.file), flaw.old, flaw.with)
			for _, data := range [][]byte{data, replace(data, eoi, padding+eoi)} {
				_, checked := Check(data)
				if got, err := d.pixels(data, sampleRGB); checked != nil || err != nil || largestDifference(got, want) > tolerance {
					t.Errorf("%s: wrong pixels; Check gave %v and Decode %v", flaw.name, checked, err)
				}
			}
			if _, err := d.pixels(shorten(data), sampleRGB); !errors.Is(err, fault.ErrCorrupt) {
				t.Errorf("%s, then missing data: got %v", flaw.name, err)
			}
		}
	})
}

func TestLostRestartMarker(t *testing.T) {
	data := replace(file("restarts.jpg"), "\xff\xd1", "")
	if _, err := Check(data); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("Check gave %v", err)
	}
	withEachDecoder(t, func(t *testing.T, d *tester) {
		if _, err := d.pixels(data, sampleRGB); !errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("Decode gave %v", err)
		}
	})
}

func TestProgressiveSubsampledRestarts(t *testing.T) {
	withEachDecoder(t, func(t *testing.T, d *tester) {
		got, err := d.pixels(file("progressive_420.jpg"), sampleRGB)
		if d.lib == nil {
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("got %v", err)
			}
		} else if err != nil || !bytes.Equal(got, must(d.pixels(file("progressive.jpg"), sampleRGB))) {
			t.Errorf("wrong pixels, error %v", err)
		}
	})
}

func TestScanLimit(t *testing.T) {
	data := file("progressive.jpg")
	lastScan := data[bytes.LastIndex(data, []byte("\xff\xda")) : len(data)-2]
	data = replace(data, eoi, strings.Repeat(string(lastScan), maxScans)+eoi)
	withEachDecoder(t, func(t *testing.T, d *tester) {
		if _, err := d.pixels(data, sampleRGB); !errors.Is(err, fault.ErrLimit) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTablesDoNotOutliveTheirImage(t *testing.T) {
	const comment = "\xff\xfe"
	whole := file("420.jpg")
	withEachDecoder(t, func(t *testing.T, d *tester) {
		want := must(d.pixels(whole, sampleRGB))
		if _, err := d.pixels(bytes.ReplaceAll(whole, []byte("\xff\xdb"), []byte(comment)), sampleRGB); !errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("without quantisation tables: got %v", err)
		}
		if d.lib == nil {
			return // only libjpeg supplies the standard Huffman tables that motion JPEG leaves out
		}
		must(d.pixels(file("optimised.jpg"), sampleRGB))
		got, err := d.pixels(bytes.ReplaceAll(whole, []byte("\xff\xc4"), []byte(comment)), sampleRGB)
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("without Huffman tables: wrong pixels, error %v", err)
		}
	})
}

func TestLibrarySetting(t *testing.T) {
	for _, setting := range []string{"off", "testdata/missing.so", "testdata/420.jpg"} {
		if lib := findTurbo(setting); lib != nil {
			t.Errorf("%q loaded %s", setting, lib.name)
		}
	}
}

func noiseJPEG(side int) []byte {
	img := image.NewRGBA(image.Rect(0, 0, side, side))
	must(rand.NewChaCha8([32]byte{}).Read(img.Pix))
	var out bytes.Buffer
	if err := jpeg.Encode(&out, img, nil); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func TestFastPathDoesNotAllocate(t *testing.T) {
	if _, fast := JPEGDecoder(); !fast {
		t.Skip("libturbojpeg is not available")
	}
	data, dst := file("420.jpg"), make([]byte, 18*21*3)
	// The race detector empties pools at random, which costs about one allocation.
	if n := testing.AllocsPerRun(100, func() { must(0, Decode(dst, data, sampleRGB)) }); n > 1 {
		t.Errorf("%v allocations an image", n)
	}
}

func BenchmarkJPEG(b *testing.B) {
	for _, side := range []int{8, 250} {
		data, dst := noiseJPEG(side), make([]byte, side*side*3)
		run := func(name string, step func() error) {
			b.Run(fmt.Sprintf("%dx%d/%s", side, side, name), func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					must(0, step())
				}
			})
		}
		var d decoder
		target := Target{Height: side, Width: side, Channels: 3}
		run("baseline", func() error { return d.decode(dst, data, target, jpegDecoders{baseline: true}) })
		if _, fast := JPEGDecoder(); fast {
			run("turbo", func() error { return d.decode(dst, data, target, jpegDecoders{turbo: loadedTurbo}) })
		}
		run("go", func() error {
			return d.decode(dst, data, target, jpegDecoders{turbo: func() *turboLibrary { return nil }})
		})
		run("check", func() error { _, err := Check(data); return err })
	}
}
