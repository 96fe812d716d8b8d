package function

import (
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

func dotWide[T float](a, b []T) float64 {
	var sums [4]float64
	for b = b[:len(a)]; len(a) >= 4; a, b = a[4:], b[4:] {
		sums[0] += float64(float64(a[0]) * float64(b[0]))
		sums[1] += float64(float64(a[1]) * float64(b[1]))
		sums[2] += float64(float64(a[2]) * float64(b[2]))
		sums[3] += float64(float64(a[3]) * float64(b[3]))
	}
	for i, x := range a {
		sums[0] += float64(float64(x) * float64(b[i]))
	}
	return sums[0] + sums[1] + sums[2] + sums[3]
}

func dotSingle(a, b []float32) (dot float64) {
	for from := 0; from < len(a); from += singleBlock {
		to := min(from+singleBlock, len(a))
		dot += float64(kernel.DotF32(a[from:to], b[from:to]))
	}
	if !trustworthy(math.Abs(dot)) {
		return dotWide(a, b)
	}
	return dot
}

// dotter returns the dot product of the size elements at i in a with those at j in b.
func dotter(a, b *column.Vector) func(i, j, size int) float64 {
	if a.DType == column.Float32 {
		x, y := values[float32](a), values[float32](b)
		return func(i, j, size int) float64 { return dotSingle(x[i:i+size], y[j:j+size]) }
	}
	x, y := values[float64](a), values[float64](b)
	return func(i, j, size int) float64 { return dotWide(x[i:i+size], y[j:j+size]) }
}

func bindDot(c *call) (Bound, error) {
	t := scalarOf(column.Float64)
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	if c.args[1].Type.Rank() > 2 {
		return Bound{}, c.needs(1, "a vector or a matrix as its second argument", "FLATTEN(x) gives a vector")
	}
	var check rowCheck
	var err error
	if d := arithmeticType(c.args...); isNumeric(c.dtype(0)) && isNumeric(c.dtype(1)) && !d.IsFloat() {
		t.DType = d
		check, err = c.pair(lastLength, firstLength)
	} else {
		check, err = c.floatPair(lastLength, firstLength)
	}
	if err != nil {
		return Bound{}, err
	}
	outer := c.args[0].Type.Rank() - 1
	t.Shape = append(slices.Clone(c.args[0].Type.Shape[:outer]), c.args[1].Type.Shape[1:]...)
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		a, b := args[0], args[1]
		holed := holedRows(n, a, b)
		var shape []int
		out, err := allocate(t, n, steady(a, b) && !holed.Any(), func(row int) ([]int, bool, error) {
			if holed.Get(row) {
				return nil, true, nil
			}
			shape = append(append(shape[:0], shapeAt(a, row)[:outer]...), shapeAt(b, row)[1:]...)
			return shape, false, check(args, row)
		})
		if err == nil && b.Rank == 2 {
			b, err = permute(b, []int{1, 0})
		}
		if err != nil {
			return nil, err
		}
		if t.DType != column.Float64 {
			return integerDots(t, a, b, n, holed)
		}
		return floatDots(out, a, b)
	}}, nil
}

// floatDots pairs each vector along the last axis of a with each along the last axis of b.
func floatDots(out, a, b *column.Vector) (*column.Vector, error) {
	dot, results := dotter(a.Elems, b.Elems), column.As[float64](out.Flat().Data)
	return fill(out, func(row int) error {
		i, _ := span(a, row)
		from, to := span(b, row)
		size, j := lastLength(shapeAt(b, row)), from
		for k, end := out.Offset(row), out.Offset(row+1); k < end; k++ {
			results[k] = dot(i, j, size)
			if j += size; j == to {
				i, j = i+size, from
			}
		}
		return nil
	})
}

// integerDots pairs vectors as [floatDots] does, exactly.
func integerDots(t column.Type, a, b *column.Vector, n int, holed column.Bits) (*column.Vector, error) {
	a, err := without(a, n, holed)
	if err == nil && b.Rank == 2 {
		a, err = asRowVectors(a)
	}
	if err != nil {
		return nil, err
	}
	products, err := lift("DOT", t.DType, nullsWin, integerArithmetic("*", t.DType))([]*column.Vector{a, b}, n)
	if err != nil {
		return nil, err
	}
	return foldTrailing(t, products, func(r runs) (*column.Vector, error) { return sumIntegers(r, t.DType) })
}

// asRowVectors puts an axis of length 1 before the last, so that each vector broadcasts against a whole matrix.
func asRowVectors(x *column.Vector) (*column.Vector, error) {
	var shape []int
	rows, err := layOut(column.Type{DType: x.DType, Shape: varying(x.Rank + 1)}, x.Len, steady(x), func(row int) ([]int, bool, error) {
		shape = slices.Insert(append(shape[:0], x.Shape(row)...), x.Rank-1, 1)
		return shape, x.Nulls.Get(row), nil
	})
	if err != nil {
		return nil, err
	}
	return withElements(rows, x.Elems), nil
}
