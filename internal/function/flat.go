package function

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// mask lets one loop serve columns and constants: row i of v is at i&mask(v).
func mask(v *column.Vector) int {
	if v.Len == 1 {
		return 0
	}
	return -1
}

func isNull(v *column.Vector, row int) bool { return v.Nulls.Get(row & mask(v)) }

func allConstant(args []*column.Vector) bool {
	return !slices.ContainsFunc(args, func(v *column.Vector) bool { return v.Len != 1 })
}

// nullsOf returns a new set of the rows, out of n, in which any of args is NULL.
func nullsOf(n int, args ...*column.Vector) column.Bits {
	var nulls column.Bits
	for _, v := range args {
		if !v.Nulls.Any() {
			continue
		}
		if nulls == nil {
			nulls = column.NewBits(n)
		}
		if v.Len == 1 {
			for i := range nulls {
				nulls[i] = ^uint64(0)
			}
			return nulls.Slice(0, n)
		}
		for i := range min(len(nulls), len(v.Nulls)) {
			nulls[i] |= v.Nulls[i]
		}
	}
	return nulls
}

// newResult returns n zero scalars, NULL wherever one of args is.
func newResult(d column.DType, n int, args ...*column.Vector) *column.Vector {
	out := column.New(d, n)
	out.Nulls = nullsOf(n, args...)
	return out
}

// fill calls set for each row of out that is not NULL, and blames that row for an error.
func fill(out *column.Vector, set func(i int) error) (*column.Vector, error) {
	for i := range out.Len {
		if out.Nulls.Get(i) {
			continue
		}
		if err := set(i); err != nil {
			return nil, &RowError{i, err}
		}
	}
	return out, nil
}

func rowError(row int, format string, args ...any) error {
	return &RowError{row, fmt.Errorf(format, args...)}
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// values returns numeric scalars as T by Go's conversion, without a copy if that is how they are held.
func values[T column.Number](v *column.Vector) []T {
	switch v.DType {
	case column.Int8:
		return recast[T](column.As[int8](v.Data))
	case column.Int16:
		return recast[T](column.As[int16](v.Data))
	case column.Int32:
		return recast[T](column.As[int32](v.Data))
	case column.Int64, column.Timestamp:
		return recast[T](column.As[int64](v.Data))
	case column.Uint16:
		return recast[T](column.As[uint16](v.Data))
	case column.Uint32:
		return recast[T](column.As[uint32](v.Data))
	case column.Uint64:
		return recast[T](column.As[uint64](v.Data))
	case column.Float16:
		return recast[T](mapped(column.As[uint16](v.Data), column.FromFloat16))
	case column.BFloat16:
		return recast[T](mapped(column.As[uint16](v.Data), column.FromBFloat16))
	case column.Float32:
		return recast[T](column.As[float32](v.Data))
	case column.Float64:
		return recast[T](column.As[float64](v.Data))
	}
	return recast[T](v.Data)
}

func recast[T, S column.Number](src []S) []T {
	if same, ok := any(src).([]T); ok {
		return same
	}
	out := make([]T, len(src))
	for i, x := range src {
		out[i] = T(x)
	}
	return out
}

func mapped[S, T any](src []S, f func(S) T) []T {
	out := make([]T, len(src))
	for i, x := range src {
		out[i] = f(x)
	}
	return out
}

// elements is numeric scalars in their own Go type, so that a loop over them widens nothing first.
// Half-width floats are held as float32.
type elements interface {
	compare(op comparator, other *column.Vector, out []uint8)
	nonzero(out []uint8)
	extreme(from, to int, greatest bool) int
	sumInts(from, to int) int64
	sumFloats(from, to int) float64
	sumSquares(from, to int, centre, scale float64) float64
	sumAbs(from, to int) float64
	maxAbs(from, to int) float64
	product(from, to int) float64
}

type typed[T column.Number] []T

func elementsOf(v *column.Vector) elements {
	switch v.DType {
	case column.Int8:
		return typed[int8](values[int8](v))
	case column.Int16:
		return typed[int16](values[int16](v))
	case column.Int32:
		return typed[int32](values[int32](v))
	case column.Int64, column.Timestamp:
		return typed[int64](values[int64](v))
	case column.Uint16:
		return typed[uint16](values[uint16](v))
	case column.Uint32:
		return typed[uint32](values[uint32](v))
	case column.Uint64:
		return typed[uint64](values[uint64](v))
	case column.Float16, column.BFloat16, column.Float32:
		return typed[float32](values[float32](v))
	case column.Float64:
		return typed[float64](values[float64](v))
	}
	return typed[uint8](v.Data)
}

func (x typed[T]) nonzero(out []uint8) {
	for i, value := range x {
		out[i] = bit(value != 0)
	}
}
