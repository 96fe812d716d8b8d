package function

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

func reductions() []builtin {
	const how = " Of a tensor it works within the row, over all elements or along `axis`, and skips NULL elements. Of a scalar it is the SQL aggregate."
	return []builtin{{
		name: "SUM", min: 1, max: 1, axis: true, bind: accumulation(sumIntegers, sumFloats),
		signature: "SUM(x [, axis=n])",
		doc:       "The sum, in 64 bits; 0 for an empty tensor." + how,
		example:   "SUM([[1, 2], [3, 4]], axis=0)", result: "[4,6]",
	}, {
		name: "AVG", aliases: []string{"MEAN"}, min: 1, max: 1, axis: true, bind: statistic(means),
		signature: "AVG(x [, axis=n])",
		doc:       "The mean, as float64; NULL for an empty tensor." + how,
		example:   "AVG([1, 2, 3, 4])", result: "2.5",
	}, {
		name: "MIN", aliases: []string{"AMIN"}, min: 1, max: 1, axis: true, bind: extremum(false),
		signature: "MIN(x [, axis=n])",
		doc:       "The least value; NULL for an empty tensor, and NaN for one that holds NaN." + how,
		example:   "MIN([3, 1, 2])", result: "1",
	}, {
		name: "MAX", aliases: []string{"AMAX"}, min: 1, max: 1, axis: true, bind: extremum(true),
		signature: "MAX(x [, axis=n])",
		doc:       "The greatest value; NULL for an empty tensor, and NaN for one that holds NaN." + how,
		example:   "MAX([[1, 5], [3, 4]], axis=1)", result: "[5,4]",
	}, {
		name: "PROD", min: 1, max: 1, axis: true, bind: accumulation(multiplyIntegers, multiplyFloats),
		signature: "PROD(x [, axis=n])",
		doc:       "The product, in 64 bits; 1 for an empty tensor." + how,
		example:   "PROD([2, 3, 4])", result: "24",
	}, {
		name: "STD", min: 1, max: 1, axis: true, bind: statistic(deviations),
		signature: "STD(x [, axis=n])",
		doc:       "The population standard deviation, as in NumPy; NULL for an empty tensor." + how,
		example:   "STD([1, 2])", result: "0.5",
	}}
}

// accumulation binds a reduction that keeps integers integers.
func accumulation(ints func(runs, column.DType) (*column.Vector, error), floats func(runs) *column.Vector) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		if err := c.numbers(0); err != nil {
			return Bound{}, err
		}
		if c.dtype(0).IsFloat() {
			return statistic(floats)(c)
		}
		d := arithmeticType(c.args[0])
		return c.reduce(scalarOf(d), func(r runs) (*column.Vector, error) { return ints(r.withoutNulls(), d) })
	}
}

func statistic(f func(runs) *column.Vector) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		if err := c.numbers(0); err != nil {
			return Bound{}, err
		}
		return c.reduce(scalarOf(column.Float64), func(r runs) (*column.Vector, error) { return f(r.withoutNulls()), nil })
	}
}

func perRun[T column.Number](d column.DType, r runs, f func(from, to int) T) *column.Vector {
	out := make([]T, r.n)
	for i := range out {
		out[i] = f(r.at(i))
	}
	return column.Of(d, out)
}

// sumNarrow sums integers of up to 32 bits. No sample has enough of them to overflow.
func sumNarrow(r runs) *column.Vector {
	switch {
	case r.flat.DType.Size() > 1 || r.flat.DType.IsSigned():
		return perRun(column.Int64, r, elementsOf(r.flat).sumInts)
	case r.offsets != nil || r.width == 0:
		return perRun(column.Int64, r, func(from, to int) uint64 { return kernel.SumU8(r.flat.Data[from:to]) })
	}
	sums := make([]uint64, r.n)
	kernel.SumRowsU8(sums, r.flat.Data, r.width)
	return column.Of(column.Int64, sums)
}

// sumWide sums 64-bit integers in 128 bits, so that only a total that is out of range is an error.
func sumWide(v *column.Vector, from, to int) (high int64, low uint64) {
	signed := -int64(bit(v.DType.IsSigned()))
	for _, x := range column.As[int64](v.Data)[from:to] {
		var carry uint64
		low, carry = bits.Add64(low, uint64(x), 0)
		high += int64(carry) + x>>63&signed
	}
	return high, low
}

func sumIntegers(r runs, d column.DType) (*column.Vector, error) {
	if r.flat.DType.Size() < 8 {
		return sumNarrow(r), nil
	}
	out := column.New(d, r.n)
	return fill(out, func(i int) error {
		from, to := r.at(i)
		high, low := sumWide(r.flat, from, to)
		if d.IsSigned() && high != int64(low)>>63 || !d.IsSigned() && high != 0 {
			return fmt.Errorf("the sum overflows %s", d)
		}
		column.As[uint64](out.Data)[i] = low
		return nil
	})
}

func sumFloats(r runs) *column.Vector {
	switch d := r.flat.DType; {
	case d == column.Float64:
		return perRun(column.Float64, r, elementsOf(r.flat).sumFloats)
	case d.IsFloat():
		x := values[float32](r.flat)
		return perRun(column.Float64, r, func(from, to int) float64 { return kernel.SumF32(x[from:to]) })
	case d.Size() < 8:
		sums := sumNarrow(r).Data
		floats := column.As[float64](sums) // in place
		for i, sum := range column.As[int64](sums) {
			floats[i] = float64(sum)
		}
		return column.Of(column.Float64, floats)
	}
	return perRun(column.Float64, r, func(from, to int) float64 {
		high, low := sumWide(r.flat, from, to)
		if high == int64(low)>>63 {
			return float64(int64(low))
		}
		return float64(high)*(1<<64) + float64(low)
	})
}

func means(r runs) *column.Vector {
	out := sumFloats(r)
	sums := column.As[float64](out.Data)
	if n := float64(r.width); r.offsets == nil && n > 0 {
		for i := range sums {
			sums[i] /= n
		}
		return out
	}
	for i := range sums {
		from, to := r.at(i)
		if sums[i] /= float64(to - from); from == to {
			out.Nulls.Set(i)
		}
	}
	return out
}

func deviations(r runs) *column.Vector {
	out, x := means(r), elementsOf(r.flat)
	results := column.As[float64](out.Data)
	for i, mean := range results {
		from, to := r.at(i)
		results[i] = math.Sqrt(x.sumSquares(from, to, mean, 1) / float64(to-from))
	}
	return out
}

func multiplyFloats(r runs) *column.Vector {
	return perRun(column.Float64, r, elementsOf(r.flat).product)
}

func multiplyIntegers(r runs, d column.DType) (*column.Vector, error) {
	out := column.New(d, r.n)
	return fill(out, func(i int) error {
		product, fits := wholeOf(1), true
		for k, to := r.at(i); k < to; k++ {
			factor := wholeAt(r.flat, k)
			if factor.magnitude == 0 {
				return nil
			}
			var ok bool
			product, ok = product.times(factor)
			fits = fits && ok
		}
		if !fits || !product.fits(d) {
			return fmt.Errorf("the product overflows %s", d)
		}
		column.As[int64](out.Data)[i] = product.bits()
		return nil
	})
}

func extremum(greatest bool) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		if err := c.ordered(); err != nil {
			return Bound{}, err
		}
		return c.reduce(elementType(c.args[0].Type, nil), infallible(func(r runs) *column.Vector {
			if r = r.withoutNulls(); r.flat.DType == column.Uint8 {
				return extremeBytes(r, greatest)
			}
			return r.flat.Take(extremes(r, greatest))
		}))
	}
}

// ordered lets the first argument be anything that has an order. JSON is ordered by the numbers that it holds.
func (c *call) ordered() error {
	if c.dtype(0) == column.JSON {
		return c.numbers(0)
	}
	return nil
}

func extremeBytes(r runs, greatest bool) *column.Vector {
	out := column.New(column.Uint8, r.n)
	for i := range out.Data {
		from, to := r.at(i)
		if from == to {
			out.Nulls.Set(i)
			continue
		}
		low, high := kernel.MinMaxU8(r.flat.Data[from:to])
		if out.Data[i] = low; greatest {
			out.Data[i] = high
		}
	}
	return out
}

// extremes finds the first least or greatest element of each run, or its first NaN. An empty run gives -1.
func extremes(r runs, greatest bool) []int {
	find := func(from, to int, greatest bool) int { return extreme(r.flat.Strs, from, to, greatest) }
	if !r.flat.DType.IsString() {
		find = elementsOf(r.flat).extreme
	}
	places := make([]int, r.n)
	for i := range places {
		from, to := r.at(i)
		if places[i] = -1; from < to {
			places[i] = find(from, to, greatest)
		}
	}
	return places
}

func extreme[T cmp.Ordered](x []T, from, to int, greatest bool) int {
	place, best := from, x[from]
	for i, value := range x[from:to] {
		if greatest && value <= best || !greatest && value >= best {
			continue
		}
		if place, best = from+i, value; outcome(value, value) == unordered {
			break
		}
	}
	return place
}

func (x typed[T]) extreme(from, to int, greatest bool) int { return extreme(x, from, to, greatest) }

func (x typed[T]) sumInts(from, to int) (sum int64) {
	for _, value := range x[from:to] {
		sum += int64(value)
	}
	return sum
}

// pairwiseBlock is where summing by halves stops. Halving keeps the error of a long sum small.
const pairwiseBlock = 128

func (x typed[T]) sumFloats(from, to int) (sum float64) {
	if middle := (from + to) / 2; to-from > pairwiseBlock {
		return x.sumFloats(from, middle) + x.sumFloats(middle, to)
	}
	for _, value := range x[from:to] {
		sum += float64(value)
	}
	return sum
}

// sumSquares sums the squares of (value - centre) * scale.
func (x typed[T]) sumSquares(from, to int, centre, scale float64) (sum float64) {
	if middle := (from + to) / 2; to-from > pairwiseBlock {
		return x.sumSquares(from, middle, centre, scale) + x.sumSquares(middle, to, centre, scale)
	}
	for _, value := range x[from:to] {
		d := (float64(value) - centre) * scale
		sum += float64(d * d) // the conversion forbids a fused multiply-add, which only some processors have
	}
	return sum
}

func (x typed[T]) product(from, to int) float64 {
	product := 1.0
	for _, value := range x[from:to] {
		product *= float64(value)
	}
	return product
}
