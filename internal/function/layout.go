package function

import (
	"errors"
	"math/bits"
	"slices"
	"sort"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// maxBatchBytes is the most that one call of a kernel allocates for its result.
const maxBatchBytes = 4 << 30

func checkRank(rank int) error {
	if rank > column.MaxRank {
		return fault.New(fault.ErrLimit, "a sample may have %d axes, and this one would have %d", column.MaxRank, rank)
	}
	return nil
}

// width is the memory that an element takes, not counting the characters of a string.
func width(d column.DType) int {
	if d.IsString() {
		return 16
	}
	return d.Size()
}

func checkSample(d column.DType, shape []int) error {
	if slices.Contains(shape, 0) {
		return nil
	}
	size := uint64(width(d))
	for _, length := range shape {
		high, low := bits.Mul64(size, uint64(length))
		if size = low; high != 0 || size > column.MaxSampleBytes {
			return fault.New(fault.ErrLimit, "a sample may take 4 GiB, and %s would take more", column.Type{DType: d, Shape: shape})
		}
	}
	return nil
}

func checkBatch(count, each int) error {
	if each > 0 && count > maxBatchBytes/each {
		return fault.New(fault.ErrLimit, "an expression may compute 4 GiB for one batch of rows, and this one needs more: slice or reduce its samples first")
	}
	return nil
}

// steady reports whether every row of each vector is like its first in shape, and in being NULL or not.
func steady(args ...*column.Vector) bool {
	return !slices.ContainsFunc(args, func(v *column.Vector) bool { return v.Len > 1 && (v.Ragged() || v.Nulls.Any()) })
}

func shapeAt(v *column.Vector, row int) []int { return v.Shape(row & mask(v)) }

// span says where a row lies in v.Flat().
func span(v *column.Vector, row int) (from, to int) {
	row &= mask(v)
	return v.Offset(row), v.Offset(row + 1)
}

// shaper gives the shape of one row of a result, which may be overwritten by the next call, or says that it is NULL.
type shaper func(row int) (shape []int, null bool, err error)

// layOut returns n rows of type t that have no elements yet, once it is sure that they are within the limits.
// If same is set, the first row speaks for all.
func layOut(t column.Type, n int, same bool, shapeOf shaper) (*column.Vector, error) {
	out := &column.Vector{DType: t.DType, Len: n, Layout: column.Layout{Rank: t.Rank()}}
	for row := range n {
		shape, null, err := shapeOf(row)
		if null {
			shape = nil
			out.Nulls.Set(row)
		} else if err == nil {
			err = checkSample(t.DType, shape)
		}
		if err != nil {
			return nil, &RowError{row, err}
		}
		if out.Rank > 0 {
			out.Push(row, shape)
		}
		if same && !null {
			break
		}
	}
	return out, checkBatch(out.Offset(n), width(t.DType))
}

// withElements completes rows from [layOut].
func withElements(rows, flat *column.Vector) *column.Vector {
	out := *rows
	out.DType = flat.DType
	if out.Rank > 0 {
		out.Elems = flat
	} else {
		out.Data, out.Strs, out.Nulls = flat.Data, flat.Strs, column.Union(out.Nulls, flat.Nulls)
	}
	return &out
}

// allocate is [layOut] with zeros for elements.
func allocate(t column.Type, n int, same bool, shapeOf shaper) (*column.Vector, error) {
	rows, err := layOut(t, n, same, shapeOf)
	if err != nil {
		return nil, err
	}
	return withElements(rows, column.New(t.DType, rows.Offset(n))), nil
}

// blameRow turns an error at an element of rows into one at the row that holds it.
func blameRow(err error, rows *column.Vector) error {
	return moveError(err, func(element int) int {
		return sort.Search(rows.Len-1, func(row int) bool { return rows.Offset(row+1) > element })
	})
}

func moveError(err error, move func(row int) int) error {
	if at, ok := errors.AsType[*RowError](err); ok {
		return &RowError{move(at.Row), at.Err}
	}
	return err
}

// repeat is [column.Vector.Repeat] within the limits.
func repeat(v *column.Vector, n int) (*column.Vector, error) {
	if v.Len == n {
		return v, nil
	}
	if err := checkBatch(n, v.Flat().Len*width(v.DType)); err != nil {
		return nil, err
	}
	return v.Repeat(n), nil
}

// without returns v as n rows of which the given ones are NULL, or v itself if none is given.
func without(v *column.Vector, n int, rows column.Bits) (*column.Vector, error) {
	if !rows.Any() {
		return v, nil
	}
	if v.Len == 1 {
		if err := checkBatch(n, v.Flat().Len*width(v.DType)); err != nil {
			return nil, err
		}
	}
	picks := make([]int, n)
	for i := range picks {
		picks[i] = i & mask(v)
		if rows.Get(i) {
			picks[i] = -1
		}
	}
	return v.Take(picks), nil
}

// holedRows returns a new set of the rows, out of n, in which one of args is NULL or has a NULL element.
func holedRows(n int, args ...*column.Vector) column.Bits {
	rows := nullsOf(n, args...)
	for _, v := range args {
		holes := v.Flat().Nulls
		if !holes.Any() {
			continue
		}
		for row := range n {
			if from, to := span(v, row); holes.AnyIn(from, to) {
				rows.Set(row)
			}
		}
	}
	return rows
}

func varying(rank int) []int { return slices.Repeat([]int{column.Varies}, rank) }

// staticVolume is the number of elements in a shape that may have unknown lengths.
func staticVolume(shape []int) int {
	if slices.Contains(shape, column.Varies) && !slices.Contains(shape, 0) {
		return column.Varies
	}
	return column.Volume(shape)
}

// differ reports whether two lengths are known to be unequal.
func differ(a, b int) bool { return a != b && a != column.Varies && b != column.Varies }

// mayEqual reports whether two shapes of one rank agree wherever both lengths are known.
func mayEqual(a, b []int) bool {
	return slices.EqualFunc(a, b, func(a, b int) bool { return !differ(a, b) })
}
