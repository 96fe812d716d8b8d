package kernel

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

func TestByteReductions(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		for range trials {
			rows, width := s.IntN(6), 1+s.length()
			v := s.bytes(rows * width)
			if rows > 0 {
				v[s.IntN(len(v))] = uint8(s.Uint32()) // often the only extreme
				if lo, hi := MinMaxU8(v); lo != slices.Min(v) || hi != slices.Max(v) {
					t.Fatalf("MinMaxU8(%v) = %d, %d", v, lo, hi)
				}
			}
			want, total := make([]uint64, rows), uint64(0)
			for i, x := range v {
				want[i/width] += uint64(x)
				total += uint64(x)
			}
			got := values(s, rows, s.Uint64)
			if SumRowsU8(got, v, width); !slices.Equal(got, want) {
				t.Fatalf("SumRowsU8 of width %d = %v, want %v", width, got, want)
			}
			if got := SumU8(v); got != total {
				t.Fatalf("SumU8 of %d bytes = %d, want %d", len(v), got, total)
			}
		}
	})
}

func TestSumU8Passes32Bits(t *testing.T) {
	const n = 17 << 20
	v := bytes.Repeat([]byte{255}, n)
	eachTwin(t, func(t *testing.T, _ *source) {
		if got := SumU8(v); got != 255*n {
			t.Fatalf("got %d, want %d", got, uint64(255*n))
		}
	})
}

var floatKernels = []struct {
	name    string
	run     func(a, b []float32) float64
	term    func(a, b float64) float64
	epsilon float64
}{
	{"SumF32", func(a, _ []float32) float64 { return SumF32(a) }, func(a, _ float64) float64 { return a }, 0x1p-52},
	{"DotF32", func(a, b []float32) float64 { return float64(DotF32(a, b)) }, func(a, b float64) float64 { return a * b }, 0x1p-23},
	{"DotNormF32.dot", func(a, b []float32) float64 { dot, _ := DotNormF32(a, b); return float64(dot) }, func(a, b float64) float64 { return a * b }, 0x1p-23},
	{"DotNormF32.aa", func(a, b []float32) float64 { _, aa := DotNormF32(a, b); return float64(aa) }, func(a, _ float64) float64 { return a * a }, 0x1p-23},
	{"SquaredL2F32", func(a, b []float32) float64 { return float64(SquaredL2F32(a, b)) }, func(a, b float64) float64 { return (a - b) * (a - b) }, 0x1p-23},
}

func TestFloatReductionsMatchNaiveLoops(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		pick := func() float32 { return float32(s.NormFloat64()) }
		for range trials {
			n := s.length()
			a, b := values(s, n, pick), values(s, n, pick)
			for _, k := range floatKernels {
				var want, size float64
				for i := range a {
					term := k.term(float64(a[i]), float64(b[i]))
					want, size = want+term, size+math.Abs(term)
				}
				if got := k.run(a, b); !(math.Abs(got-want) <= 32*k.epsilon*size) {
					t.Fatalf("%s of %d values = %v, want %v", k.name, n, got, want)
				}
			}
		}
	})
}

func TestFloatTwinsGiveTheSameBits(t *testing.T) {
	if Level() == "off" {
		t.Skip("no assembly is in use")
	}
	s := newSource(t)
	for trial := range 3 * trials {
		// Magnitudes far apart make even a float64 sum depend on its order.
		pick := func() float32 { return float32(math.Ldexp(s.NormFloat64(), -s.IntN(trial%80+1))) }
		n := s.length()
		a, b := values(s, n, pick), values(s, n, pick)
		if n > 0 && trial%4 == 0 {
			edge := edgyFloat[float32](s)
			a[s.IntN(n)], a[s.IntN(n)], b[s.IntN(n)] = edge(), edge(), edge()
		}
		for _, k := range floatKernels {
			got := k.run(a, b)
			restore := Disable()
			twin := k.run(a, b)
			restore()
			if math.Float64bits(got) != math.Float64bits(twin) && (!math.IsNaN(got) || !math.IsNaN(twin)) {
				t.Fatalf("%s of %d values = %x, but its twin gives %x", k.name, n, got, twin)
			}
		}
	}
}

func TestDotNormRowsEqualsEachRow(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		for range trials {
			n, width := s.IntN(20), s.IntN(20)*[]int{1, 8}[s.IntN(2)]
			rows, b := values(s, n*width, s.Float32), values(s, width, s.Float32)
			dots, norms := make([]float32, n), make([]float32, n)
			DotNormRowsF32(dots, norms, rows, b)
			for i := range n {
				if dot, aa := DotNormF32(rows[i*width:][:width], b); dot != dots[i] || aa != norms[i] {
					t.Fatalf("row %d of %d, each of %d, differs", i, n, width)
				}
			}
		}
	})
}
