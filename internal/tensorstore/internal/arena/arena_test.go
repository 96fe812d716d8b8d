package arena

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func TestBuffersAreApartAndMemoryFollowsUse(t *testing.T) {
	type held struct {
		Buffer
		mark byte
	}
	var a Arena
	defer a.Close()
	var out []held
	put := func(i int) {
		if h := out[i]; bytes.Count(h.Data, []byte{h.mark}) != len(h.Data) {
			t.Fatalf("a buffer of %d bytes was overwritten", len(h.Data))
		}
		a.Put(out[i].Buffer)
		out = slices.Delete(out, i, i+1)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2000 {
		n := 1 + random.IntN(1<<(6+random.IntN(15)))
		b, err := a.Get(n)
		if err != nil || len(b.Data) != n || uintptr(unsafe.Pointer(&b.Data[0]))%64 != 0 || Size(n) < n || Size(n) > n+max(n/8, leastBytes) {
			t.Fatalf("asked for %d bytes and got %d at %p, counted as %d: %v", n, len(b.Data), b.Data, Size(n), err)
		}
		copy(b.Data, bytes.Repeat([]byte{byte(i)}, n))
		if out = append(out, held{b, byte(i)}); len(out) > 300 {
			put(random.IntN(len(out)))
		}
	}
	for len(out) > 0 {
		put(0)
	}
	spare := 0
	for _, memory := range a.spare {
		spare += len(memory)
	}
	if len(a.slabs) > 0 || spare > spareBytes {
		t.Errorf("an empty arena has %d slabs in use and %d bytes spare", len(a.slabs), spare)
	}
}
