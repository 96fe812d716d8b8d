package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
)

func TestMasksBecomeValidBitmaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var maker bitmapMaker
	for range 300 {
		n, offset := 1+rng.IntN([]int{100, 200_000}[rng.IntN(2)]), rng.Uint32N(1<<19)
		if rng.IntN(2) == 0 {
			offset &^= 1<<16 - 1
		}
		share := []float64{0, 0.001, 1.0 / 16, 0.5, 1}[rng.IntN(5)] // a sixteenth is where containers change their kind
		mask, want := column.NewBits(n), []uint32{}
		for i := range n {
			if rng.Float64() < share {
				mask.Set(i)
				want = append(want, offset+uint32(i))
			}
		}
		bitmap, err := maker.bitmapOf(mask, offset)
		if err == nil {
			err = bitmap.Validate()
		}
		if err != nil || !slices.Equal(bitmap.ToArray(), want) {
			t.Fatalf("%d bits at %d, %v of them set: %v", n, offset, share, err)
		}
	}
}
