package function

import (
	"fmt"
	"math"

	"github.com/tensorql/tensorql/internal/column"
)

type float interface{ float32 | float64 }

func arithmeticOperators() []builtin {
	ops := []builtin{
		{name: "unary -", min: 1, max: 1, bind: bindNegate},
		{name: "unary +", min: 1, max: 1, bind: bindPlus},
	}
	for _, op := range []string{"+", "-", "*", "/", "//", "%"} {
		ops = append(ops, builtin{name: op, min: 2, max: 2, bind: bindArithmetic})
	}
	return ops
}

func bindArithmetic(c *call) (Bound, error) {
	op := c.name
	for i, arg := range c.args {
		if d := arg.Type.DType; !isNumeric(d) && d != column.JSON {
			err := &ArgError{Index: i, Message: fmt.Sprintf("cannot compute %s %s %s", c.args[0].Type, op, c.args[1].Type)}
			if op == "+" && d == column.Text {
				err.Hint = "|| joins text"
			}
			return Bound{}, err
		}
	}
	if err := c.numbers(0, 1); err != nil {
		return Bound{}, err
	}
	d := arithmeticType(c.args...)
	if op == "/" {
		return bindDivide(c, d)
	}
	flat := integerArithmetic(op, d)
	if d.IsFloat() {
		if err := c.constantsAs(d); err != nil {
			return Bound{}, err
		}
		flat = floatKernel(op, d)
	}
	b, err := c.elementwise(d, nullsWin, tabulated(flat))
	b.subtracts = op == "-"
	return b, err
}

func bindDivide(c *call, d column.DType) (Bound, error) {
	dividend, divisor := c.args[0], c.args[1]
	if dividend.Type.Rank() > 0 && fitsFloat32(dividend.Type.DType) {
		if d = column.Float32; !suitsFloat32(divisor) {
			return c.elementwise(d, nullsWin, tabulated(narrowed(floatArithmetic[float64]("/", column.Float64))))
		}
	} else if d != column.Float32 {
		d = column.Float64
	}
	if err := c.constantsAs(d); err != nil {
		return Bound{}, err
	}
	return c.elementwise(d, nullsWin, tabulated(floatKernel("/", d)))
}

// constantsAs converts the constant arguments once, rather than for every batch.
func (c *call) constantsAs(d column.DType) error {
	for i, arg := range c.args {
		if t := arg.Type; arg.Const != nil {
			t.DType = d
			if err := c.convert(i, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// narrowed rounds the results of a float64 kernel to float32.
func narrowed(flat Kernel) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		out, err := flat(args, n)
		if err != nil {
			return nil, err
		}
		return recastTo(out, column.Float32), nil
	}
}

// arithmeticType is int64, uint64, float32 or float64.
func arithmeticType(args ...Arg) column.DType {
	var floats, hasSingle, needsDouble, hasUint64, signed bool
	for _, arg := range args {
		d := arg.Type.DType
		floats = floats || d.IsFloat()
		hasSingle = hasSingle || d.IsFloat() && d != column.Float64
		needsDouble = needsDouble || !suitsFloat32(arg)
		hasUint64 = hasUint64 || d == column.Uint64
		signed = signed || d.IsSigned() && !adapts(arg, column.Uint64)
	}
	switch {
	case hasSingle && !needsDouble:
		return column.Float32
	case floats:
		return column.Float64
	case hasUint64 && !signed:
		return column.Uint64
	}
	return column.Int64
}

func fitsFloat32(d column.DType) bool { return d.Size() <= 2 || d == column.Float32 }

func suitsFloat32(arg Arg) bool {
	return fitsFloat32(arg.Type.DType) || isFlexible(arg) && withinFloat32(arg.Const.Flat())
}

// withinFloat32 reports whether rounding to float32 makes no number infinite or zero.
func withinFloat32(v *column.Vector) bool {
	for i, f := range values[float64](v) {
		if size := math.Abs(f); !v.Nulls.Get(i) && (size > math.MaxFloat32 && size <= math.MaxFloat64 || size > 0 && float32(size) == 0) {
			return false
		}
	}
	return true
}

func floatKernel(op string, d column.DType) Kernel {
	if d == column.Float32 {
		return floatArithmetic[float32](op, d)
	}
	return floatArithmetic[float64](op, d)
}

func floatArithmetic[T float](op string, d column.DType) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		result := newResult(d, n, args...)
		out, a, b := column.As[T](result.Data), values[T](args[0]), values[T](args[1])
		ma, mb := mask(args[0]), mask(args[1])
		switch op {
		case "+":
			for i := range out {
				out[i] = a[i&ma] + b[i&mb]
			}
		case "-":
			for i := range out {
				out[i] = a[i&ma] - b[i&mb]
			}
		case "*":
			for i := range out {
				out[i] = a[i&ma] * b[i&mb]
			}
		case "/":
			for i := range out {
				out[i] = a[i&ma] / b[i&mb]
			}
		default:
			divide := floorDivide
			if op == "%" {
				divide = math.Mod
			}
			for i := range out {
				if out[i] = T(divide(float64(a[i&ma]), float64(b[i&mb]))); b[i&mb] == 0 {
					result.Nulls.Set(i)
				}
			}
		}
		return result, nil
	}
}

// floorDivide floors the true quotient. The rounded one will not do: 1 / 0.1 is 10, though 0.1 is above a tenth.
func floorDivide(a, b float64) float64 {
	rest := math.Mod(a, b)
	quotient := math.Round((a - rest) / b)
	if rest != 0 && (rest < 0) != (b < 0) {
		quotient--
	}
	if quotient == 0 {
		return math.Copysign(0, a/b)
	}
	return quotient
}

func integerArithmetic(op string, d column.DType) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		a, b := args[0], args[1]
		ma, mb := mask(a), mask(b)
		result := newResult(d, n, a, b)
		out := column.As[int64](result.Data)
		if a.DType != column.Uint64 && b.DType != column.Uint64 && plainIntegers(op, out, values[int64](a), values[int64](b), ma, mb) {
			return result, nil
		}
		return fill(result, func(i int) error {
			x, y := wholeAt(a, i&ma), wholeAt(b, i&mb)
			if y.magnitude == 0 && (op == "//" || op == "%") {
				result.Nulls.Set(i)
				return nil
			}
			z, ok := wholeArithmetic(op, x, y)
			if !ok || !z.fits(d) {
				return fmt.Errorf("%s %s %s overflows %s", x, op, y, d)
			}
			out[i] = z.bits()
			return nil
		})
	}
}

// plainIntegers is the quick way. It gives up on a batch that might overflow or divide by zero.
func plainIntegers(op string, out, a, b []int64, ma, mb int) bool {
	var risk int64 // negative if any row is in doubt
	switch op {
	case "+":
		for i := range out {
			x, y := a[i&ma], b[i&mb]
			out[i] = x + y
			risk |= (x ^ out[i]) & (y ^ out[i])
		}
	case "-":
		for i := range out {
			x, y := a[i&ma], b[i&mb]
			out[i] = x - y
			risk |= (x ^ y) & (x ^ out[i])
		}
	case "*":
		for i := range out {
			x, y := a[i&ma], b[i&mb]
			out[i] = x * y
			risk |= -int64(uint64((x+1<<31)|(y+1<<31)) >> 32)
		}
	default:
		floors := op == "//"
		for i := range out {
			x, y := a[i&ma], b[i&mb]
			if y <= 0 {
				return false
			}
			if out[i] = x % y; floors {
				out[i] = x/y + out[i]>>63
			}
		}
	}
	return risk >= 0
}

func wholeArithmetic(op string, x, y whole) (whole, bool) {
	switch op {
	case "+":
		return x.plus(y)
	case "-":
		return x.plus(y.negated())
	case "*":
		return x.times(y)
	case "%":
		return whole{x.negative, x.magnitude % y.magnitude}, true
	}
	quotient := whole{x.negative != y.negative, x.magnitude / y.magnitude}
	if quotient.negative && x.magnitude%y.magnitude != 0 {
		quotient.magnitude++
	}
	return quotient, true
}

func bindNegate(c *call) (Bound, error) {
	return c.unaryNumber(column.Int64, func(f float64) float64 { return -f }, whole.negated)
}

func bindPlus(c *call) (Bound, error) {
	return c.unaryNumber(arithmeticType(c.args[0]), func(f float64) float64 { return f }, func(w whole) whole { return w })
}

// unaryNumber binds a function of one number that gives floats for floats, and the type ints for integers.
func (c *call) unaryNumber(ints column.DType, onFloat func(float64) float64, onWhole func(whole) whole) (Bound, error) {
	if err := c.numbers(0); err != nil {
		return Bound{}, err
	}
	if c.dtype(0).IsFloat() {
		return c.floatFunction(onFloat)
	}
	name := c.name
	return c.elementwise(ints, nullsWin, func(args []*column.Vector, n int) (*column.Vector, error) {
		result := newResult(ints, n, args[0])
		out, m := column.As[int64](result.Data), mask(args[0])
		return fill(result, func(i int) error {
			x := wholeAt(args[0], i&m)
			y := onWhole(x)
			if !y.fits(ints) {
				return fmt.Errorf("%s of %s overflows %s", name, x, ints)
			}
			out[i] = y.bits()
			return nil
		})
	})
}

// floatFunction binds a function of one number that gives float32 for float32 or narrower floats, and otherwise float64.
func (c *call) floatFunction(f func(float64) float64) (Bound, error) {
	if err := c.numbers(0); err != nil {
		return Bound{}, err
	}
	return c.floats(arithmeticType(c.args...), func(args []*column.Vector, n int) (*column.Vector, error) {
		result := newResult(column.Float64, n, args[0])
		out, x, m := column.As[float64](result.Data), values[float64](args[0]), mask(args[0])
		for i := range out {
			out[i] = f(x[i&m])
		}
		return result, nil
	})
}

// floats binds a float64 kernel elementwise, and rounds its results if d is float32.
func (c *call) floats(d column.DType, flat Kernel) (Bound, error) {
	if d == column.Float32 {
		return c.elementwise(d, nullsWin, narrowed(flat))
	}
	return c.elementwise(column.Float64, nullsWin, flat)
}
