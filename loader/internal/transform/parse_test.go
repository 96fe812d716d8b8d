package transform

import (
	"strings"
	"testing"
	"unicode"
)

func TestParse(t *testing.T) {
	for spec, want := range map[string]struct {
		out   size // for a 100x200 image
		fixed bool
	}{
		"":                             {size{100, 200}, false},
		"resize(256)":                  {size{256, 512}, false},
		" resize ( 30 , 40 ) ":         {size{30, 40}, true},
		"resize(30,40),resize(10)":     {size{10, 13}, true},
		"resize(10), resize(16384, 1)": {size{16384, 1}, true},
	} {
		p := mustParse(t, spec)
		if h, w := p.Shape(100, 200); want.out != (size{h, w}) {
			t.Errorf("%q: Shape = %dx%d, want %v", spec, h, w, want.out)
		}
		if h, w, ok := p.Fixed(); ok != want.fixed || ok && want.out != (size{h, w}) {
			t.Errorf("%q: Fixed = %dx%d, %v", spec, h, w, ok)
		}
	}
}

var badSpecs = map[string]string{
	"resise(256)":                  `unknown step "resise"; did you mean "resize"?`,
	"blur":                         `unknown step "blur"; the steps are resize(`,
	"(3)":                          `unknown step ""`,
	"resize":                       "expected one or two sizes, not 0; write resize(SHORTER_SIDE) or",
	"resize()":                     "not 0",
	"resize(1,2,3)":                "not 3",
	"resize(0)":                    `from 1 to 16384, not "0"`,
	"resize(5,-5)":                 `not "-5"`,
	"resize(5,)":                   `not ""`,
	"resize(2.5)":                  `whole number from 1 to 16384, not "2.5"`,
	"resize(16385)":                `not "16385"`,
	"resize(99999999999999999999)": "from 1 to 16384",
	"resize(256":                   `"(" is not closed`,
	"resize 256)":                  `")" has no "("`,
	"resize(2) resize(3)":          "expected a comma",
	"resize(2)x":                   "expected a comma",
	"resize(2),":                   "step 2 is empty",
	"\x1b[2J":                      `"\x1b[2J"`,

	strings.Repeat("resize(1),", 40): "past the limit of 32",
}

func TestParseErrors(t *testing.T) {
	for spec, want := range badSpecs {
		if _, err := Parse(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", spec, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("resize(9), resize(3,4)")
	for spec := range badSpecs {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		p, err := Parse(spec)
		if err != nil {
			if text := err.Error(); len(text) > 1000 || strings.ContainsFunc(text, unicode.IsControl) {
				t.Fatalf("the error is not fit for a terminal: %q", text)
			}
			return
		}
		h, w := p.Shape(30, 40)
		if p.Check(30, 40) == nil && (h < 1 || w < 1 || h*w > maxPixels) {
			t.Fatalf("%q makes a %dx%d image", spec, h, w)
		}
		if fh, fw, ok := p.Fixed(); ok && (fh != h || fw != w) {
			t.Fatalf("%q is fixed at %dx%d, but gives %dx%d", spec, fh, fw, h, w)
		}
	})
}
