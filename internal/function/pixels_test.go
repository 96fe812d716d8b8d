package function

import (
	"math/rand/v2"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
)

// Long runs of uint8 take their own paths, and the same values as int16 do not.
func TestPixelsAgreeWithWiderIntegers(t *testing.T) {
	const size = 2*leastTabulated + 200
	pixels, random := column.New(column.Uint8, size), rand.New(rand.NewPCG(1, 2))
	for i := range pixels.Data {
		pixels.Data[i] = uint8(random.IntN(256))
	}
	pixels.Nulls.Set(77)
	for _, op := range []string{"=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "//", "%"} {
		for _, literal := range []string{"0", "1", "128", "255", "256", "-3", "0.1", "1e300", "9223372036854775807"} {
			for side := range 2 {
				outcome := func(d column.DType) string {
					operands := []operand{mustEvaluate(t, literal), mustEvaluate(t, literal)}
					operands[side] = stored(1, recastTo(pixels, d), size)
					bound, _, vectors := mustBind(t, lookup(t, op), operands...)
					result, err := bound.Eval(vectors, 1)
					if err != nil {
						return err.Error()
					}
					return result.DType.String() + render(result, 0)
				}
				if got, want := outcome(column.Uint8), outcome(column.Int16); got != want {
					t.Errorf("%s with %s, pixels as operand %d:\n got %.200s\nwant %.200s", op, literal, side, got, want)
				}
			}
		}
	}
}
