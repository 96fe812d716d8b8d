package imagecodec

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
)

func TestHeaders(t *testing.T) {
	for _, s := range samples(t) {
		if got := Sniff(s.data[:32]); got != s.Format {
			t.Errorf("%s: Sniff gave %q", s.Name, got)
		}
		if got, err := Probe(s.data); err != nil || got != s.Info {
			t.Errorf("%s: Probe gave %+v, %v, want %+v", s.Name, got, err, s.Info)
		}
		if got, err := Check(slices.Concat(s.data, []byte("\xff\xd8 trailing bytes"))); err != nil || got != s.Info {
			t.Errorf("%s: Check gave %+v, %v, want %+v", s.Name, got, err, s.Info)
		}
	}
}

func TestOtherFilesAreNotImages(t *testing.T) {
	for _, text := range []string{"", "\xff\xd8", "BMW,Audi,Fiat,Renault,Skoda,Volvo", "RIFF\x24\x00\x00\x00WAVEfmt "} {
		if _, err := Probe([]byte(text)); Sniff([]byte(text)) != "" || !errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("%q: sniffed as %q, error %v", text, Sniff([]byte(text)), err)
		}
	}
}

func TestUnsupportedFilesAreRefusedByProbe(t *testing.T) {
	files := map[string][]byte{
		"12-bit jpeg":   replace(file("444.jpg"), "\xff\xc0\x00\x11\x08", "\xff\xc1\x00\x11\x0c"),
		"lossless jpeg": replace(file("444.jpg"), "\xff\xc0\x00\x11", "\xff\xc3\x00\x11"),
		"planar tiff":   replace(file("rgb.tiff"), "\x1c\x01\x03\x00\x01\x00\x00\x00\x01", "\x1c\x01\x03\x00\x01\x00\x00\x00\x02"),
		"rle bmp":       replace(file("palette.bmp"), "\x01\x00\x08\x00\x00", "\x01\x00\x08\x00\x01"),
	}
	for _, entry := range must(os.ReadDir("testdata/unsupported")) {
		files[entry.Name()] = file("unsupported/" + entry.Name())
	}
	for name, data := range files {
		if _, err := Probe(data); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestPixelLimit(t *testing.T) {
	data := file("rgb.png")
	be.PutUint32(data[16:], 25_000)
	be.PutUint32(data[20:], 20_000)
	if _, err := Probe(data); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	be.PutUint32(data[20:], 20_001)
	if _, err := Probe(data); !errors.Is(err, fault.ErrLimit) || !strings.Contains(err.Error(), "500 million pixels") {
		t.Errorf("over the limit: %v", err)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	withEachDecoder(t, func(t *testing.T, d *tester) {
		for _, s := range samples(t) {
			for n := range len(s.data) {
				_, checked := Check(s.data[:n:n])
				_, decoded := d.pixels(s.data[:n:n], natural(s.Info))
				if !errors.Is(checked, fault.ErrCorrupt) || !errors.Is(decoded, fault.ErrCorrupt) {
					t.Errorf("%s cut to %d of %d bytes: Check gave %v and Decode %v", s.Name, n, len(s.data), checked, decoded)
					break
				}
			}
		}
	})
}

func TestCheckFindsAnyFlippedBitOfAPNG(t *testing.T) {
	data := file("palette_key.png")
	for bit := range 8 * len(data) {
		data[bit/8] ^= 1 << (bit % 8)
		if _, err := Check(data); err == nil {
			t.Errorf("bit %d went unnoticed", bit)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
}

func replace(data []byte, old, with string) []byte {
	if !bytes.Contains(data, []byte(old)) {
		panic("nothing to replace")
	}
	return bytes.Replace(data, []byte(old), []byte(with), 1)
}

func FuzzProbe(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		info, err := Probe(data)
		if err != nil {
			return
		}
		if info.Channels < 1 || info.Channels > 4 || min(info.Height, info.Width) < 1 || info.Height*info.Width > MaxPixels {
			t.Fatalf("impossible shape %+v", info)
		}
	})
}

func FuzzCheck(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		info, err := Check(data)
		if err != nil {
			return
		}
		if probed, err := Probe(data); err != nil || probed != info {
			t.Fatalf("Check gave %+v, but Probe %+v, %v", info, probed, err)
		}
		if info.Height*info.Width > 1<<14 {
			return
		}
		for _, lib := range []*turboLibrary{nil, loadedTurbo()} {
			_, err := (&tester{lib: lib}).pixels(data, natural(info))
			if err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, errors.ErrUnsupported) {
				t.Fatalf("an error of no kind: %v", err)
			}
		}
	})
}
