package imagecodec

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
)

// A sample is a file of testdata with Pillow's reading of it; see testdata/generate.py.
type sample struct {
	Name string
	Info
	RGBA, Grey, Indices []byte
	Samples             []byte // what was written to a 16-bit file
	data                []byte
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func file(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }

func samples(t testing.TB) (all []sample) {
	if err := json.NewDecoder(must(gzip.NewReader(bytes.NewReader(file("pillow.json.gz"))))).Decode(&all); err != nil {
		t.Fatal(err)
	}
	for i := range all {
		all[i].data = file(all[i].Name)
	}
	return all
}

func (s sample) pixels(channels int) (pix []byte) {
	for i, grey := range s.Grey {
		p := s.RGBA[4*i:]
		if channels < 3 {
			p = []byte{grey, p[3]}
		}
		pix = append(pix, p[:channels]...)
	}
	return pix
}

func natural(info Info) Target {
	return Target{Height: info.Height, Width: info.Width, Channels: info.Channels, Deep: info.Deep}
}

// A tester decodes with libjpeg-turbo, or without it where lib is nil, and may try package baseline first.
type tester struct {
	decoder
	lib  *turboLibrary
	ours bool
}

func (d *tester) pixels(data []byte, t Target) ([]byte, error) {
	dst := bytes.Repeat([]byte{0xa5}, t.Height*t.rowBytes())
	return dst, d.decode(dst, data, t, jpegDecoders{d.ours, func() *turboLibrary { return d.lib }})
}

func withEachDecoder(t *testing.T, test func(*testing.T, *tester)) {
	for _, ours := range []bool{false, true} {
		t.Run(fmt.Sprint("go, baseline ", ours), func(t *testing.T) { test(t, &tester{ours: ours}) })
		t.Run(fmt.Sprint("turbo, baseline ", ours), func(t *testing.T) { test(t, &tester{lib: needTurbo(t), ours: ours}) })
	}
}

func needTurbo(t testing.TB) *turboLibrary {
	if loadedTurbo() == nil {
		t.Skip("libturbojpeg is not available")
	}
	return loadedTurbo()
}

func largestDifference(a, b []byte) (largest int) {
	for i := range a {
		largest = max(largest, int(max(a[i], b[i])-min(a[i], b[i])))
	}
	return largest
}

func TestPixelsEqualPillows(t *testing.T) {
	withEachDecoder(t, func(t *testing.T, d *tester) {
		for _, s := range samples(t) {
			tolerance := 0
			if s.Format == "jpeg" && d.lib == nil {
				tolerance = 3 // another inverse DCT
			} else if s.Deep {
				tolerance = 1 // Pillow keeps the high byte, and we round
			}
			for channels := 1; channels <= 4; channels++ {
				got, err := d.pixels(s.data, Target{Height: s.Height, Width: s.Width, Channels: channels})
				if diff := largestDifference(got, s.pixels(channels)); err != nil || diff > tolerance {
					t.Errorf("%s to %d channels: off by %d, error %v", s.Name, channels, diff, err)
				}
			}
		}
	})
}

func TestDeepTarget(t *testing.T) {
	withEachDecoder(t, func(t *testing.T, d *tester) {
		for _, s := range samples(t) {
			target, want := natural(s.Info), s.Samples
			if !s.Deep {
				for _, v := range must(d.pixels(s.data, target)) {
					want = le.AppendUint16(want, 257*uint16(v))
				}
			}
			target.Deep = true
			if got, err := d.pixels(s.data, target); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: wrong 16-bit values, error %v", s.Name, err)
			}
		}
	})
}

func TestMasksKeepTheirLabels(t *testing.T) {
	var d tester
	for _, s := range samples(t) {
		if s.Format == "jpeg" || (!s.Palette && s.Channels != 1) {
			continue
		}
		target := Target{Height: s.Height, Width: s.Width, Channels: 1, Indices: true}
		narrow, wide := s.Grey, s.Samples
		if s.Palette {
			narrow = s.Indices
		}
		if !s.Deep {
			if got, err := d.pixels(s.data, target); err != nil || !bytes.Equal(got, narrow) {
				t.Errorf("%s: wrong labels, error %v", s.Name, err)
			}
			for _, v := range narrow {
				wide = append(wide, v, 0)
			}
		}
		target.Deep = true
		if got, err := d.pixels(s.data, target); err != nil || !bytes.Equal(got, wide) {
			t.Errorf("%s: wrong 16-bit labels, error %v", s.Name, err)
		}
	}
}

func TestWrongTargets(t *testing.T) {
	for _, c := range []struct {
		name   string
		target Target
		want   string
	}{
		{"420.jpg", Target{Height: 21, Width: 18, Channels: 3}, "is 18 pixels high and 21 wide, not 21 and 18"},
		{"420.jpg", Target{Height: 18, Width: 21}, "1 to 4 channels"},
		{"420.jpg", Target{Height: 18, Width: 21, Channels: 4}, "cannot hold"},
		{"palette.png", Target{Height: 18, Width: 21, Channels: 3, Indices: true}, "a mask has 1 channel"},
		{"rgb.png", Target{Height: 18, Width: 21, Channels: 1, Indices: true}, "holds colours"},
		{"deep1.png", Target{Height: 18, Width: 21, Channels: 1, Indices: true}, "do not fit 8 bits"},
	} {
		err := Decode(make([]byte, 18*21*4-1), file(c.name), c.target)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %+v: got %v, want %q", c.name, c.target, err, c.want)
		}
	}
}

func TestConcurrentDecodesStayInTheirBuffers(t *testing.T) {
	all := samples(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for _, s := range all {
				want, margin := s.pixels(3), bytes.Repeat([]byte{0xa5}, 64)
				dst := append(make([]byte, len(want)), margin...)
				err := Decode(dst, s.data, Target{Height: s.Height, Width: s.Width, Channels: 3})
				if err != nil || largestDifference(want, dst) > 3 || !bytes.HasSuffix(dst, margin) {
					t.Errorf("%s: wrong bytes, error %v", s.Name, err)
				}
			}
		})
	}
	group.Wait()
}

func TestCorpus(t *testing.T) {
	root := os.Getenv("TQL_CORPUS")
	if root == "" {
		t.Skip("TQL_CORPUS is not set")
	}
	var paths []string
	for _, folder := range []string{"images", "grocery", "coco"} {
		err := filepath.WalkDir(filepath.Join(root, folder), func(path string, _ fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); ext == ".jpg" || ext == ".png" || ext == ".webp" {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil || len(paths) == 0 {
			t.Fatalf("found %d images, error %v", len(paths), err)
		}
	}
	withEachDecoder(t, func(t *testing.T, d *tester) {
		for _, path := range paths {
			var want error
			if filepath.Base(path) == "truncated_jpeg.jpg" {
				want = fault.ErrCorrupt
			}
			data := must(os.ReadFile(path))
			_, checked := Check(data)
			_, decoded := d.pixels(data, natural(must(Probe(data))))
			if !errors.Is(checked, want) || !errors.Is(decoded, want) {
				t.Errorf("%s: Check gave %v and Decode %v, want %v", path, checked, decoded, want)
			}
		}
	})
}
