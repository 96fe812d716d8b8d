package aggregate

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// wide is a 128-bit sum. Only the final total can overflow, so the order of the rows does not matter.
type wide struct {
	lo    uint64
	hi, n int64
}

func (w *wide) add(o wide) {
	var carry uint64
	w.lo, carry = bits.Add64(w.lo, o.lo, 0)
	w.hi += o.hi + int64(carry)
	w.n += o.n
}

func (w wide) fitsInt64() bool { return w.hi == int64(w.lo)>>63 }

// intSum is SUM of integers, or AVG if its dtype is float64.
type intSum struct {
	cells[wide]
	dtype column.DType
	keys  []uint64
}

func (s *intSum) Add(groups []int32, v *column.Vector) error {
	groups, v = present(groups, v)
	s.keys = slices.Grow(s.keys[:0], v.Len)[:v.Len]
	v.Keys(s.keys)
	bias := v.DType.KeyBias()
	for i, key := range s.keys {
		value := key ^ bias
		s.at[groups[i]].add(wide{value, int64(value&bias) >> 63, 1})
	}
	return nil
}

func (s *intSum) Merge(groups []int32, other State) error {
	for i, w := range other.(*intSum).at {
		s.at[groups[i]].add(w)
	}
	return nil
}

func (s *intSum) Result() (*column.Vector, error) {
	if s.dtype == column.Float64 {
		return floatResults(s.at, func(w wide) (float64, bool) {
			total := float64(int64(w.lo))
			if !w.fitsInt64() {
				total = float64(w.hi)*(1<<64) + float64(w.lo)
			}
			return total / float64(w.n), w.n > 0
		}), nil
	}
	out := column.New(s.dtype, len(s.at))
	for i, w := range s.at {
		if s.dtype == column.Int64 && !w.fitsInt64() || s.dtype == column.Uint64 && w.hi != 0 {
			return nil, errOverflow(s.dtype)
		}
		if column.As[uint64](out.Data)[i] = w.lo; w.n == 0 {
			out.Nulls.Set(i)
		}
	}
	return out, nil
}

func errOverflow(d column.DType) error {
	return fmt.Errorf("the result overflows %s; CAST the values to DOUBLE", d)
}

type product struct {
	magnitude                  uint64
	seen, negative, zero, over bool
}

func (p *product) multiply(o product) {
	switch {
	case !o.seen:
	case !p.seen:
		*p = o
	default:
		hi, lo := bits.Mul64(p.magnitude, o.magnitude)
		*p = product{lo, true, p.negative != o.negative, p.zero || o.zero, p.over || o.over || hi != 0}
	}
}

// intProduct is PROD of integers. A zero anywhere makes up for an overflow, so the order of the rows does not matter.
type intProduct struct {
	cells[product]
	dtype column.DType
}

func (p *intProduct) Add(groups []int32, v *column.Vector) error {
	groups, v = present(groups, v)
	for i, g := range groups {
		n := v.Int(i)
		factor := product{magnitude: uint64(n), seen: true, zero: n == 0}
		if n < 0 && v.DType.IsSigned() {
			factor.magnitude, factor.negative = -factor.magnitude, true
		}
		p.at[g].multiply(factor)
	}
	return nil
}

func (p *intProduct) Merge(groups []int32, other State) error {
	for i, factor := range other.(*intProduct).at {
		p.at[groups[i]].multiply(factor)
	}
	return nil
}

func (p *intProduct) Result() (*column.Vector, error) {
	values := make([]uint64, len(p.at))
	out := column.Of(p.dtype, values)
	for i, c := range p.at {
		most := uint64(math.MaxInt64)
		if p.dtype == column.Uint64 {
			most = math.MaxUint64
		} else if c.negative {
			most++
		}
		switch {
		case !c.seen:
			out.Nulls.Set(i)
		case c.zero:
		case c.over || c.magnitude > most:
			return nil, errOverflow(p.dtype)
		case c.negative:
			values[i] = -c.magnitude
		default:
			values[i] = c.magnitude
		}
	}
	return out, nil
}
