package function

import (
	"cmp"
	"math"

	"github.com/tensorql/tensorql/internal/column"
)

// comparator is the set of outcomes for which a comparison is true.
type comparator uint8

const (
	less comparator = 1 << iota
	equal
	greater
	unordered // one side is NaN

	unequal = less | greater | unordered
)

// mirrored is the same comparison with its sides swapped.
func (op comparator) mirrored() comparator { return op&(equal|unordered) | op&less<<2 | op&greater>>2 }

func (op comparator) orders() bool { return op != equal && op != unequal }

func outcome[T cmp.Ordered](a, b T) comparator {
	switch {
	case a == b:
		return equal
	case a < b:
		return less
	case a > b:
		return greater
	}
	return unordered
}

func (e exact) against(other exact) comparator {
	if e.near == other.near {
		return outcome(e.rest, other.rest)
	}
	return outcome(e.near, other.near)
}

func comparisonOperators() []builtin {
	comparison := func(name string, op comparator) builtin {
		return builtin{name: name, min: 2, max: 2, bind: func(c *call) (Bound, error) {
			if err := c.align(op); err != nil {
				return Bound{}, err
			}
			return c.elementwise(column.Bool, nullsWin, op.flat)
		}}
	}
	return []builtin{
		comparison("=", equal), comparison("!=", unequal),
		comparison("<", less), comparison("<=", less|equal),
		comparison(">", greater), comparison(">=", greater|equal),
		{name: "IS DISTINCT FROM", min: 2, max: 2, bind: bindDistinct},
	}
}

// flat compares scalars of types that [call.align] has accepted.
func (op comparator) flat(args []*column.Vector, n int) (*column.Vector, error) {
	a, b := args[0], args[1]
	if a.Len == 1 {
		a, b, op = b, a, op.mirrored()
	}
	out := newResult(column.Bool, n, a, b)
	switch {
	case a.DType == column.JSON || b.DType == column.JSON:
		compareHeld(op, a, b, out)
	case a.DType.IsString():
		compareSlices(op, a.Strs, b.Strs, out.Data)
	default:
		compareNumbers(op, a, b, out.Data)
	}
	return out, nil
}

func compareNumbers(op comparator, a, b *column.Vector, out []uint8) {
	if a.DType != b.DType && b.Len == 1 {
		if same, ok := holdsExactly(b, a.DType); ok {
			b = same
		}
	}
	exactInFloat64 := func(d column.DType) bool { return d.IsFloat() || d.Size() < 8 }
	exactInInt64 := func(d column.DType) bool { return !d.IsFloat() && d != column.Uint64 }
	switch {
	case a.DType == column.Uint8 && b.DType == column.Uint8 && b.Len == 1:
		compareBytes(op, a.Data[:len(out)], b.Data[0], out)
	case a.DType == b.DType:
		elementsOf(a).compare(op, b, out)
	case exactInInt64(a.DType) && exactInInt64(b.DType):
		compareSlices(op, values[int64](a), values[int64](b), out)
	case exactInFloat64(a.DType) && exactInFloat64(b.DType):
		compareSlices(op, values[float64](a), values[float64](b), out)
	default:
		ma, mb := mask(a), mask(b)
		for i := range out {
			out[i] = bit(op&exactAt(a, i&ma).against(exactAt(b, i&mb)) != 0)
		}
	}
}

func (x typed[T]) compare(op comparator, other *column.Vector, out []uint8) {
	compareSlices(op, x, values[T](other), out)
}

func compareSlices[T cmp.Ordered](op comparator, a, b []T, out []uint8) {
	if op&(less|greater) == greater {
		a, b, op = b, a, op.mirrored()
	}
	ma, mb := -int(bit(len(a) > 1)), -int(bit(len(b) > 1))
	switch op {
	case less:
		for i := range out {
			out[i] = bit(a[i&ma] < b[i&mb])
		}
	case less | equal:
		for i := range out {
			out[i] = bit(a[i&ma] <= b[i&mb])
		}
	default:
		flip := bit(op == unequal)
		for i := range out {
			out[i] = bit(a[i&ma] == b[i&mb]) ^ flip
		}
	}
}

// bindDistinct compares whole samples, as IS NULL does, so that the answer is never NULL.
func bindDistinct(c *call) (Bound, error) {
	a, b := c.args[0].Type, c.args[1].Type
	if a.Rank() != b.Rank() && !c.hasBareNull() {
		return Bound{}, &ArgError{1, "IS DISTINCT FROM compares whole samples, and " + a.String() + " and " + b.String() + " differ in rank", "!= compares elements"}
	}
	if err := c.align(equal); err != nil {
		return Bound{}, err
	}
	return Bound{Type: scalarOf(column.Bool), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		a, b := args[0], args[1]
		if a.Rank == 0 && b.Rank == 0 {
			return distinctScalars(args, n)
		}
		apart := mismatchedRows(a, b, n)
		a, err := without(a, n, apart)
		if err != nil {
			return nil, err
		}
		elems, err := lift("IS DISTINCT FROM", column.Bool, nullsWin, distinctScalars)([]*column.Vector{a, b}, n)
		if err != nil {
			return nil, err
		}
		out := column.New(column.Bool, n)
		found := anyTrue(runsOf(elems))
		for row := range n {
			out.Data[row] = found.Data[row] | bit(apart.Get(row) || isNull(args[0], row) != isNull(b, row))
		}
		return out, nil
	}}, nil
}

func distinctScalars(args []*column.Vector, n int) (*column.Vector, error) {
	out, err := unequal.flat(args, n)
	if err != nil {
		return nil, err
	}
	a, b := args[0], args[1]
	if a.DType.IsFloat() && b.DType.IsFloat() {
		for i := range n {
			out.Data[i] &= bit(!math.IsNaN(a.Float(i&mask(a))) || !math.IsNaN(b.Float(i&mask(b))))
		}
	}
	for i := range out.Nulls.All {
		out.Data[i] = bit(!isNull(a, i) || !isNull(b, i))
	}
	out.Nulls = nil
	return out, nil
}
