package function

import (
	"math"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

// norm measures a run of elements.
type norm interface {
	of(x elements, from, to int) float64
}

// singleDistance is a norm that can measure a - b without forming it, unless float32 lacks the range for that.
type singleDistance interface {
	between(a, b []float32) (float64, bool)
}

type (
	manhattan struct{}
	euclidean struct{}
	chebyshev struct{}
)

// singleBlock is how many products are summed in float32 before their total moves to float64.
const singleBlock = 4096

// origin lets a norm be taken as a distance, with the very same rounding.
var origin [singleBlock]float32

// trustworthy reports whether a sum of squares in float32 has neither overflowed nor lost digits to underflow.
func trustworthy(squares float64) bool { return squares > 1e-30 && squares < 1e37 }

func (manhattan) of(x elements, from, to int) float64 { return x.sumAbs(from, to) }
func (chebyshev) of(x elements, from, to int) float64 { return x.maxAbs(from, to) }

func (e euclidean) of(x elements, from, to int) float64 {
	if singles, ok := x.(typed[float32]); ok {
		if length, ok := e.between(singles[from:to], nil); ok {
			return length
		}
	}
	if squares := x.sumSquares(from, to, 0, 1); squares > 1e-290 && squares <= math.MaxFloat64 {
		return math.Sqrt(squares)
	}
	scale := unitScale(x.maxAbs(from, to))
	return math.Sqrt(x.sumSquares(from, to, 0, scale)) / scale
}

// unitScale is a power of two that brings size near 1.
func unitScale(size float64) float64 {
	_, exponent := math.Frexp(size)
	return math.Ldexp(1, min(-exponent, 1000))
}

// between takes nil for b as the origin.
func (euclidean) between(a, b []float32) (float64, bool) {
	var squares float64
	for from := 0; from < len(a); from += singleBlock {
		to := min(from+singleBlock, len(a))
		other := origin[:to-from]
		if b != nil {
			other = b[from:to]
		}
		squares += float64(kernel.SquaredL2F32(a[from:to], other))
	}
	return math.Sqrt(squares), trustworthy(squares)
}

func (x typed[T]) sumAbs(from, to int) float64 {
	var sums [4]float64 // apart, so that the additions overlap
	for x = x[from:to]; len(x) >= 4; x = x[4:] {
		sums[0] += math.Abs(float64(x[0]))
		sums[1] += math.Abs(float64(x[1]))
		sums[2] += math.Abs(float64(x[2]))
		sums[3] += math.Abs(float64(x[3]))
	}
	for _, value := range x {
		sums[0] += math.Abs(float64(value))
	}
	return sums[0] + sums[1] + sums[2] + sums[3]
}

func (x typed[T]) maxAbs(from, to int) float64 {
	var most uint64 // the bits of magnitudes order as they do, with NaN on top
	for _, value := range x[from:to] {
		most = max(most, math.Float64bits(float64(value))&math.MaxInt64)
	}
	return math.Float64frombits(most)
}

func bindNorm(measure norm) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		if err := c.numbers(0); err != nil {
			return Bound{}, err
		}
		b, err := c.reduce(scalarOf(column.Float64), infallible(func(r runs) *column.Vector {
			x := elementsOf(r.flat)
			out := perRun(column.Float64, r, func(from, to int) float64 { return measure.of(x, from, to) })
			out.Nulls = r.holed()
			return out
		}))
		b.norm = measure
		return b, err
	}
}

// holed returns the runs that have a NULL element.
func (r runs) holed() (holed column.Bits) {
	for i := 0; i < r.n && len(r.flat.Nulls) > 0; i++ {
		if from, to := r.at(i); r.flat.Nulls.AnyIn(from, to) {
			holed.Set(i)
		}
	}
	return holed
}
