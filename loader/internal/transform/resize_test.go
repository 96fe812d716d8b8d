package transform

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/kernel"
)

// synthetic is the image of testdata/make_expected.py.
func synthetic(h, w, channels int) []uint8 {
	pix := make([]uint8, h*w*channels)
	for i := range uint32(len(pix)) {
		switch i / 97 % 8 {
		case 3:
		case 4:
			pix[i] = 255
		default:
			pix[i] = uint8(i * i * 2654435761 >> 24)
		}
	}
	return pix
}

func mustParse(t testing.TB, spec string) *Pipeline {
	t.Helper()
	p, err := Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

type expected struct {
	Pixels []uint8
	SHA256 string
}

func (e expected) check(t *testing.T, what string, got []uint8) {
	t.Helper()
	if e.Pixels != nil && !bytes.Equal(got, e.Pixels) {
		t.Errorf("%s:\ngot  %v\nwant %v", what, got, e.Pixels)
	} else if e.Pixels == nil && fmt.Sprintf("%x", sha256.Sum256(got)) != e.SHA256 {
		t.Errorf("%s: the pixels differ from Pillow's", what)
	}
}

func TestResizeEqualsPillow(t *testing.T) {
	text, err := os.ReadFile("testdata/pillow.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Spec              string
		In                [3]int
		Out               [2]int
		Bilinear, Nearest expected
	}
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	var s Scratch // shared, so that what one image leaves in it would show in the next
	run := func() {
		for _, c := range cases {
			what := fmt.Sprintf("%s of %v with SIMD %s", c.Spec, c.In, kernel.Level())
			p, h, w, channels := mustParse(t, c.Spec), c.In[0], c.In[1], c.In[2]
			oh, ow := p.Shape(h, w)
			if c.Out != [2]int{oh, ow} || p.Check(h, w) != nil {
				t.Fatalf("%s: shape %dx%d, want %v (%v)", what, oh, ow, c.Out, p.Check(h, w))
			}
			src, n := synthetic(h, w, channels), oh*ow*channels
			dst := bytes.Repeat([]uint8{7}, n+64)
			p.Apply(dst, src, h, w, channels, &s)
			c.Bilinear.check(t, what, dst[:n])
			p.ApplyNearest(dst, src, h, w, channels, 1, &s)
			c.Nearest.check(t, "nearest "+what, dst[:n])
			p.ApplyNearest(dst, src, h, w, 1, channels, &s)
			c.Nearest.check(t, "nearest, as one wide element, "+what, dst[:n])
			if bytes.Count(dst[n:], []uint8{7}) != 64 || !bytes.Equal(src, synthetic(h, w, channels)) {
				t.Errorf("%s wrote outside its output", what)
			}
		}
	}
	run()
	defer kernel.Disable()()
	run()
}

func TestBlankSpecCopies(t *testing.T) {
	src, dst := synthetic(3, 4, 2), make([]uint8, 24)
	mustParse(t, " ").Apply(dst, src, 3, 4, 2, &Scratch{})
	if !bytes.Equal(dst, src) {
		t.Errorf("got %v, want %v", dst, src)
	}
}

func TestEmptyImageGivesZeros(t *testing.T) {
	dst := []uint8{1, 2, 3, 4}
	mustParse(t, "resize(9),resize(2,2)").Apply(dst, nil, 0, 5, 1, &Scratch{})
	if slices.Max(dst) != 0 {
		t.Errorf("got %v", dst)
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		spec string
		h, w int
		want string
	}{
		{"resize(256)", 0, 10, "empty image"},
		{"resize(256)", 1, 100000, "500 million pixels"},
		{"resize(256),resize(8,8)", 100000, 1, "500 million pixels"},
	} {
		if err := mustParse(t, c.spec).Check(c.h, c.w); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %dx%d: got %v, want %q", c.spec, c.h, c.w, err, c.want)
		}
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	p, src, dst := mustParse(t, "resize(48),resize(40,40)"), synthetic(90, 90, 3), make([]uint8, 40*40*3)
	var s Scratch
	allocations := testing.AllocsPerRun(5, func() {
		for _, in := range []size{{90, 60}, {20, 90}, {70, 70}} {
			p.Apply(dst, src, in.h, in.w, 3, &s)
			p.ApplyNearest(dst, src, in.h, in.w, 3, 1, &s)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations a run", allocations)
	}
}

// BenchmarkResize alternates an image with its transpose, as photos of varied sizes would change the filters.
func BenchmarkResize(b *testing.B) {
	for _, c := range []struct {
		spec           string
		h, w, channels int
	}{
		{"resize(256)", 375, 500, 3},
		{"resize(224,224)", 250, 250, 3},
		{"resize(224,224)", 1500, 2000, 3},
		{"resize(32)", 28, 28, 1},
	} {
		b.Run(fmt.Sprintf("%dx%dx%d/%s", c.h, c.w, c.channels, c.spec), func(b *testing.B) {
			p, src := mustParse(b, c.spec), synthetic(c.h, c.w, c.channels)
			oh, ow := p.Shape(c.h, c.w)
			dst := make([]uint8, oh*ow*c.channels)
			var s Scratch
			b.ReportAllocs()
			for h, w := c.h, c.w; b.Loop(); h, w = w, h {
				p.Apply(dst, src, h, w, c.channels, &s)
			}
		})
	}
}
