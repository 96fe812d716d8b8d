package function

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

func vectorFunctions() []builtin {
	const holes = " It is NULL if an element is."
	return []builtin{{
		name: "DOT", min: 2, max: 2, bind: bindDot,
		signature: "DOT(a, b)",
		doc:       "The dot product of two vectors, or the matrix product: the last axis of `a` meets the first of `b`, which is a vector or a matrix. Integers give an exact integer." + holes,
		example:   "DOT([1, 2, 3], [4, 5, 6])", result: "32",
	}, {
		name: "COSINE_SIMILARITY", min: 2, max: 2, bind: bindCosine,
		signature: "COSINE_SIMILARITY(a, b)",
		doc:       "The cosine of the angle between two samples of equal size, from -1 to 1; NULL for a zero vector." + holes,
		example:   "COSINE_SIMILARITY([3, 4], [1, 0])", result: "0.6",
	}, {
		name: "L1_NORM", min: 1, max: 1, axis: true, bind: bindNorm(manhattan{}),
		signature: "L1_NORM(x [, axis=n])",
		doc:       "The sum of the magnitudes. `L1_NORM(a - b)` is the Manhattan distance." + holes,
		example:   "L1_NORM([1.5, -2])", result: "3.5",
	}, {
		name: "L2_NORM", min: 1, max: 1, axis: true, bind: bindNorm(euclidean{}),
		signature: "L2_NORM(x [, axis=n])",
		doc:       "The square root of the sum of the squares. `L2_NORM(a - b)` is the Euclidean distance." + holes,
		example:   "L2_NORM([1.5, 2])", result: "2.5",
	}, {
		name: "LINF_NORM", min: 1, max: 1, axis: true, bind: bindNorm(chebyshev{}),
		signature: "LINF_NORM(x [, axis=n])",
		doc:       "The greatest magnitude." + holes,
		example:   "LINF_NORM([1, -2.5])", result: "2.5",
	}, {
		name: "HAMMING_DISTANCE", min: 2, max: 2, bind: bindHamming,
		signature: "HAMMING_DISTANCE(a, b)",
		doc:       "How many elements differ between two samples of equal size." + holes,
		example:   "HAMMING_DISTANCE([1, 0, 1], [1, 1, 0])", result: "2",
	}, {
		name: "MAXSIM", min: 2, max: 2, bind: bindMaxSim,
		signature: "MAXSIM(document, query)",
		doc: "The late-interaction score of two lists of vectors: for each vector of `query` its greatest cosine with one of `document`, summed. " +
			"As in Deep Lake none scores below 0, and a zero vector scores 0. NULL if `document` is empty." + holes,
		example: "MAXSIM([[1, 0], [0, 1]], [[4, 3], [0, 2]])", result: "1.8",
	}}
}

// lengthOf picks the length in a shape that two operands must share.
type lengthOf func(shape []int) int

// rowCheck says whether the operands of one row go together.
type rowCheck func(args []*column.Vector, row int) error

func firstLength(shape []int) int { return shape[0] }
func lastLength(shape []int) int  { return shape[len(shape)-1] }

func unequalLengths(name string, a, b []int) error {
	return fmt.Errorf("%s needs vectors of equal length, not shapes %s and %s", name, column.FormatShape(a), column.FormatShape(b))
}

// pair checks that both arguments are tensors whose lengths may agree, and returns the check for each row.
func (c *call) pair(ofA, ofB lengthOf) (rowCheck, error) {
	for i, arg := range c.args {
		if arg.Type.Rank() == 0 {
			return nil, c.needs(i, "a tensor", "write a vector as [1, 2, 3]")
		}
	}
	name, a, b := c.name, c.args[0].Type.Shape, c.args[1].Type.Shape
	if differ(ofA(a), ofB(b)) {
		return nil, &ArgError{Index: 1, Message: unequalLengths(name, a, b).Error()}
	}
	return func(args []*column.Vector, row int) error {
		if a, b := shapeAt(args[0], row), shapeAt(args[1], row); ofA(a) != ofB(b) {
			return unequalLengths(name, a, b)
		}
		return nil
	}, nil
}

// floatPair is [call.pair] for numbers. It makes both float32, or both float64.
func (c *call) floatPair(ofA, ofB lengthOf) (rowCheck, error) {
	check, err := c.pair(ofA, ofB)
	if err != nil {
		return nil, err
	}
	if err := c.numbers(0, 1); err != nil {
		return nil, err
	}
	t := scalarOf(arithmeticType(c.args...))
	if !t.DType.IsFloat() {
		t.DType = column.Float64
	}
	return check, cmp.Or(c.convert(0, t), c.convert(1, t))
}

func bindCosine(c *call) (Bound, error) {
	t := scalarOf(column.Float64)
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	check, err := c.floatPair(staticVolume, staticVolume)
	if err != nil {
		return Bound{}, err
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		a, b := args[0], args[1]
		if a.Len == 1 {
			a, b = b, a
		}
		out := column.New(column.Float64, n)
		out.Nulls = holedRows(n, a, b)
		results, cosine := column.As[float64](out.Data), cosiner(a.Elems, b.Elems)
		if out.Nulls == nil && cosinesWithConstant(results, a, b) {
			return out, nil
		}
		return fill(out, func(row int) error {
			i, end := span(a, row)
			j, otherEnd := span(b, row)
			if end-i != otherEnd-j {
				return check(args, row)
			}
			value, defined := cosine(i, j, end-i)
			if results[row] = min(max(value, -1), 1); !defined {
				out.Nulls.Set(row)
			}
			return nil
		})
	}}, nil
}

// cosinesWithConstant scans float32 rows of one shape at memory speed. It reports false if some row needs more care.
func cosinesWithConstant(results []float64, a, b *column.Vector) bool {
	n := len(results)
	if a.DType != column.Float32 || a.Ragged() || a.Len != n || b.Len != 1 || a.Elems.Len != n*b.Elems.Len || b.Elems.Len > singleBlock {
		return false
	}
	query, sums := values[float32](b.Elems), make([]float32, 2*n)
	_, bb := dotAndNorm(query, query)
	kernel.DotNormRowsF32(sums[:n], sums[n:], values[float32](a.Elems), query)
	for row := range results {
		dot, aa := float64(sums[row]), float64(sums[n+row])
		if !trustworthy(aa) || !trustworthy(bb) {
			return false
		}
		results[row] = min(max(dot/math.Sqrt(aa*bb), -1), 1)
	}
	return true
}

// cosiner is like [dotter]. Its result is undefined, and given as 0, for a zero vector.
func cosiner(a, b *column.Vector) func(i, j, size int) (float64, bool) {
	if a.DType != column.Float32 {
		x, y := values[float64](a), values[float64](b)
		return func(i, j, size int) (float64, bool) { return cosineWide(x[i:i+size], y[j:j+size]) }
	}
	x, y := values[float32](a), values[float32](b)
	known, bb := [2]int{}, 0.0 // a constant is normed once
	return func(i, j, size int) (float64, bool) {
		p, q := x[i:i+size], y[j:j+size]
		if known != [2]int{j, size} {
			known = [2]int{j, size}
			_, bb = dotAndNorm(q, q)
		}
		if dot, aa := dotAndNorm(p, q); trustworthy(aa) && trustworthy(bb) {
			return dot / math.Sqrt(aa*bb), true
		}
		return cosineWide(p, q)
	}
}

func dotAndNorm(a, b []float32) (dot, aa float64) {
	for from := 0; from < len(a); from += singleBlock {
		to := min(from+singleBlock, len(a))
		d, s := kernel.DotNormF32(a[from:to], b[from:to])
		dot, aa = dot+float64(d), aa+float64(s)
	}
	return dot, aa
}

func cosineWide[T float](a, b []T) (float64, bool) {
	if aa, bb := dotWide(a, a), dotWide(b, b); min(aa, bb) > 1e-150 && max(aa, bb) < 1e150 {
		return dotWide(a, b) / math.Sqrt(aa*bb), true
	}
	sizeA, sizeB := typed[T](a).maxAbs(0, len(a)), typed[T](b).maxAbs(0, len(b))
	if sizeA == 0 || sizeB == 0 {
		return 0, false
	}
	var dot, aa, bb float64
	for i := range a {
		x, y := float64(a[i])/sizeA, float64(b[i])/sizeB
		dot, aa, bb = dot+float64(x*y), aa+float64(x*x), bb+float64(y*y)
	}
	return dot / math.Sqrt(aa*bb), true
}

func bindHamming(c *call) (Bound, error) {
	t := scalarOf(column.Int64)
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	check, err := c.pair(staticVolume, staticVolume)
	if err != nil {
		return Bound{}, err
	}
	if err := c.align(unequal); err != nil {
		return Bound{}, err
	}
	differences, oneAxis := lift(c.name, column.Bool, nullsWin, unequal.flat), column.Of(column.Int64, []int64{-1})
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		_, err := fill(newResult(column.Bool, n, args...), func(row int) error { return check(args, row) })
		vectors := slices.Clone(args)
		for i := 0; i < len(args) && err == nil; i++ {
			vectors[i], err = reshape(column.Type{DType: args[i].DType, Shape: varying(1)}, args[i], oneAxis, args[i].Len)
		}
		if err != nil {
			return nil, err
		}
		differs, err := differences(vectors, n)
		if err != nil {
			return nil, err
		}
		out := sumNarrow(runsOf(differs))
		out.Nulls = holedRows(n, differs)
		return out, nil
	}}, nil
}

func bindMaxSim(c *call) (Bound, error) {
	t := scalarOf(column.Float64)
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	check, err := c.floatPair(lastLength, lastLength)
	if err != nil {
		return Bound{}, err
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		a, b := args[0], args[1]
		out := column.New(column.Float64, n)
		out.Nulls = holedRows(n, a, b)
		results, cosine := column.As[float64](out.Data), cosiner(a.Elems, b.Elems)
		return fill(out, func(row int) error {
			start, end := span(a, row)
			if start == end {
				out.Nulls.Set(row)
				return nil
			}
			if err := check(args, row); err != nil {
				return err
			}
			size := lastLength(shapeAt(a, row))
			for j, to := span(b, row); j < to; j += size {
				best := 0.0
				for i := start; i < end; i += size {
					value, _ := cosine(i, j, size)
					best = max(best, value)
				}
				results[row] += best
			}
			return nil
		})
	}}, nil
}
