package column

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"
)

func TestKeysOrderAsValues(t *testing.T) {
	const n = 300
	rng := rand.New(rand.NewPCG(3, 3))
	for d := Int8; d <= Timestamp; d++ {
		v, keys := New(d, n), make([]uint64, n)
		for i := range v.Data {
			v.Data[i] = []byte{0, 0, 0, 0x7f, 0x80, 0xff, 0xff, byte(rng.Uint32())}[rng.IntN(8)]
		}
		v.Keys(keys)
		for i, key := range keys {
			if d.IsFloat() && math.IsNaN(v.Float(i)) != (key == NaNKey) ||
				d.IsFloat() && key != NaNKey && KeyFloat(key) != v.Float(i) || !d.IsFloat() && int64(key^d.KeyBias()) != v.Int(i) {
				t.Fatalf("%s: %v has key %#x", d, v.Float(i), key)
			}
			for j := range keys {
				want := cmp.Compare(v.Int(i), v.Int(j))
				if d == Uint64 {
					want = cmp.Compare(uint64(v.Int(i)), uint64(v.Int(j)))
				} else if d.IsFloat() {
					want = cmp.Compare(-v.Float(j), -v.Float(i)) // which puts NaN last
				}
				if cmp.Compare(key, keys[j]) != want {
					t.Fatalf("%s: the keys of %v and %v are out of order", d, v.Float(i), v.Float(j))
				}
			}
		}
	}
}

func TestTextKey(t *testing.T) {
	for text, want := range map[string]uint64{"": 0, "a": 0x61 << 56, "\xff\x01": 0xff01 << 48, "123456789": 0x3132333435363738} {
		if got := TextKey(text); got != want {
			t.Errorf("%q has key %#x", text, got)
		}
	}
}

func TestHalfFloatsRoundToEven(t *testing.T) {
	for f, want := range map[float32][2]uint16{
		1: {0x3c00, 0x3f80}, -2: {0xc000, 0xc000}, 65504: {0x7bff, 0x4780}, math.MaxFloat32: {0x7c00, 0x7f80},
		1 + 1.0/256: {0x3c04, 0x3f80}, 1 + 3.0/256: {0x3c0c, 0x3f82}, 1 + 1.0/2048: {0x3c00, 0x3f80}, 1 + 3.0/2048: {0x3c02, 0x3f80},
	} {
		if got := [2]uint16{ToFloat16(f), ToBFloat16(f)}; got != want {
			t.Errorf("%v gives %#x, want %#x", f, got, want)
		}
	}
	if nan := math.Float32frombits(0x7f800001); !math.IsNaN(float64(FromBFloat16(ToBFloat16(nan)))) || FromFloat16(0xc000) != -2 {
		t.Error("a value changed on its way back")
	}
}
