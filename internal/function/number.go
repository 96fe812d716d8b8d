package function

import (
	"fmt"
	"math"

	"github.com/tensorql/tensorql/internal/column"
)

func numberFunctions() []builtin {
	ofFloat := func(f func(float64) float64) func(*call) (Bound, error) {
		return func(c *call) (Bound, error) { return c.floatFunction(f) }
	}
	ofEither := func(onFloat func(float64) float64, onWhole func(whole) whole) func(*call) (Bound, error) {
		return func(c *call) (Bound, error) { return c.unaryNumber(arithmeticType(c.args...), onFloat, onWhole) }
	}
	unchanged := func(w whole) whole { return w }
	return []builtin{{
		name: "ABS", min: 1, max: 1, bind: ofEither(math.Abs, func(w whole) whole { return whole{magnitude: w.magnitude} }),
		signature: "ABS(x)",
		doc:       "The magnitude.",
		example:   "ABS([-3, 2])", result: "[3,2]",
	}, {
		name: "SQRT", min: 1, max: 1, bind: ofFloat(math.Sqrt),
		signature: "SQRT(x)",
		doc:       "The square root; NaN for a negative number.",
		example:   "SQRT(6.25)", result: "2.5",
	}, {
		name: "EXP", min: 1, max: 1, bind: ofFloat(exponential),
		signature: "EXP(x)",
		doc:       "e to the power of x.",
		example:   "ROUND(EXP(1), 3)", result: "2.718",
	}, {
		name: "LN", min: 1, max: 1, bind: ofFloat(logarithm),
		signature: "LN(x)",
		doc:       "The natural logarithm; -Infinity for 0, and NaN for a negative number.",
		example:   "ROUND(LN(10), 3)", result: "2.303",
	}, {
		name: "POW", aliases: []string{"POWER"}, min: 2, max: 2, bind: bindPow,
		signature: "POW(x, y)",
		doc:       "x to the power of y, as a float.",
		example:   "POW(2, -2)", result: "0.25",
	}, {
		name: "ROUND", min: 1, max: 2, bind: bindRound,
		signature: "ROUND(x [, digits])",
		doc:       "x rounded to so many digits after the point, or before it if `digits` is negative. Halves go away from zero, as in SQL.",
		example:   "ROUND(3.14159, 2)", result: "3.14",
	}, {
		name: "FLOOR", min: 1, max: 1, bind: ofEither(math.Floor, unchanged),
		signature: "FLOOR(x)",
		doc:       "The greatest whole number that is not above x. A float stays a float.",
		example:   "CAST(FLOOR(-1.5) AS BIGINT)", result: "-2",
	}, {
		name: "CEIL", aliases: []string{"CEILING"}, min: 1, max: 1, bind: ofEither(math.Ceil, unchanged),
		signature: "CEIL(x)",
		doc:       "The least whole number that is not below x. A float stays a float.",
		example:   "CAST(CEIL(1.5) AS BIGINT)", result: "2",
	}, {
		name: "CLIP", min: 3, max: 3, bind: bindClip,
		signature: "CLIP(x, low, high)",
		doc:       "x, raised to `low` and then lowered to `high` where it lies beyond them.",
		example:   "CLIP([-5, 3, 12], 0, 10)", result: "[0,3,10]",
	}, {
		name: "ISNAN", min: 1, max: 1, bind: bindIsNaN,
		signature: "ISNAN(x)",
		doc:       "Whether x is NaN.",
		example:   "ISNAN([0, 1] / 0)", result: "[true,false]",
	}}
}

// leastNormal is where subnormal numbers end. On amd64 math.Log, and so math.Pow, are far off below it.
const leastNormal = 0x1p-1022

func logarithm(x float64) float64 {
	if x > 0 && x < leastNormal {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

func power(x, y float64) float64 {
	if x > 0 && x < leastNormal && math.Abs(y) < 2 {
		return math.Pow(x*0x1p64, y) * math.Pow(0x1p-64, y)
	}
	return math.Pow(x, y)
}

// exponential avoids the top of math.Exp's range, where on amd64 it overflows too soon.
func exponential(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func bindPow(c *call) (Bound, error) {
	if err := c.numbers(0, 1); err != nil {
		return Bound{}, err
	}
	return c.floats(arithmeticType(c.args...), binaryFloat(power))
}

func binaryFloat(f func(x, y float64) float64) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		result := newResult(column.Float64, n, args...)
		out, a, b := column.As[float64](result.Data), values[float64](args[0]), values[float64](args[1])
		for i, ma, mb := 0, mask(args[0]), mask(args[1]); i < n; i++ {
			out[i] = f(a[i&ma], b[i&mb])
		}
		return result, nil
	}
}

func bindRound(c *call) (Bound, error) {
	if len(c.args) == 1 {
		return c.unaryNumber(arithmeticType(c.args...), math.Round, func(w whole) whole { return w })
	}
	if err := c.numbers(0); err != nil {
		return Bound{}, err
	}
	if err := c.integers(1); err != nil {
		return Bound{}, err
	}
	d := arithmeticType(c.args[0])
	if d.IsFloat() {
		return c.floats(d, binaryFloat(roundFloat))
	}
	return c.elementwise(d, nullsWin, func(args []*column.Vector, n int) (*column.Vector, error) {
		result := newResult(d, n, args...)
		out := column.As[int64](result.Data)
		return fill(result, func(i int) error {
			x := wholeAt(args[0], i&mask(args[0]))
			rounded, ok := roundWhole(x, positionAt(args[1], i))
			if !ok || !rounded.fits(d) {
				return fmt.Errorf("ROUND of %s overflows %s", x, d)
			}
			out[i] = rounded.bits()
			return nil
		})
	})
}

func roundFloat(x, digits float64) float64 {
	scale := math.Pow10(int(min(math.Abs(digits), 400)))
	scaled := float64(x * scale)
	rounded := roundScaled(scaled, math.FMA(x, scale, -scaled)) / scale
	if digits < 0 {
		scaled = x / scale
		rounded = roundScaled(scaled, math.FMA(-scaled, scale, x)) * scale
	}
	switch {
	case digits < 0 && math.IsInf(scale, 0) && math.Abs(x) <= math.MaxFloat64:
		return 0
	case math.IsInf(rounded, 0) || math.IsNaN(rounded):
		return x
	}
	return rounded
}

// roundScaled is given what scaling lost, because that can make a half: 4.05 is stored as 4.0499..., yet times 10 is 40.5.
func roundScaled(scaled, lost float64) float64 {
	if whole, fraction := math.Modf(scaled); math.Abs(fraction) == 0.5 && lost*fraction < 0 {
		return whole
	}
	return math.Round(scaled)
}

func roundWhole(x whole, digits int) (whole, bool) {
	const mostDigits = 19 // of a power of ten in a uint64
	if -digits > mostDigits {
		return whole{}, true
	}
	unit := uint64(1)
	for range -digits {
		unit *= 10
	}
	rest := x.magnitude % unit
	if x.magnitude -= rest; rest >= unit-rest {
		return x.plus(whole{x.negative, unit})
	}
	return x, true
}

func bindClip(c *call) (Bound, error) {
	if err := c.numbers(0, 1, 2); err != nil {
		return Bound{}, err
	}
	d := arithmeticType(c.args...)
	if d.IsFloat() {
		return c.floats(d, clip[float64](column.Float64))
	}
	for i := range c.args {
		if t := c.args[i].Type; t.DType == column.Uint64 {
			t.DType = d
			if err := c.convert(i, t); err != nil {
				return Bound{}, err
			}
		}
	}
	if d == column.Uint64 {
		return c.elementwise(d, nullsWin, clip[uint64](d))
	}
	return c.elementwise(d, nullsWin, clip[int64](d))
}

func clip[T column.Number](d column.DType) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		result := newResult(d, n, args...)
		out, x, low, high := column.As[T](result.Data), values[T](args[0]), values[T](args[1]), values[T](args[2])
		mx, ml, mh := mask(args[0]), mask(args[1]), mask(args[2])
		for i := range out {
			out[i] = min(max(x[i&mx], low[i&ml]), high[i&mh])
		}
		return result, nil
	}
}

func bindIsNaN(c *call) (Bound, error) {
	if err := c.numbers(0); err != nil {
		return Bound{}, err
	}
	return c.elementwise(column.Bool, nullsWin, func(args []*column.Vector, n int) (*column.Vector, error) {
		return unequal.flat([]*column.Vector{args[0], args[0]}, n)
	})
}
