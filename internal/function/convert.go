package function

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

// converter changes the type of scalars.
type converter func(*column.Vector) (*column.Vector, error)

// rows converts every element of v, which may hold tensors, to dtype d.
func (convert converter) rows(v *column.Vector, d column.DType) (*column.Vector, error) {
	if v.Rank == 0 {
		return convert(v)
	}
	if err := checkBatch(v.Elems.Len, width(d)); err != nil {
		return nil, err
	}
	flat := func(args []*column.Vector, _ int) (*column.Vector, error) { return convert(args[0]) }
	elems, err := inBlocks(flat, d, []*column.Vector{v.Elems}, v.Elems.Len)
	if err != nil {
		return nil, blameRow(err, v)
	}
	return withElements(v, elems), nil
}

func (convert converter) then(next converter) converter {
	return func(v *column.Vector) (*column.Vector, error) {
		v, err := convert(v)
		if err != nil {
			return nil, err
		}
		return next(v)
	}
}

// Convert gives the rows of v, which are of type from, as type to, usually one that [Unify] chose.
// A value that the new type cannot hold is a [RowError]. Image files stay as they are if both types are Encoded.
func Convert(v *column.Vector, from, to column.Type) (*column.Vector, error) {
	switch {
	case isBareNull(from):
		return column.AllNull(to, v.Len), nil
	case from.Rank() != to.Rank():
		return nil, fmt.Errorf("cannot convert %s to %s", from, to)
	case v.Encoded() != to.Encoded || v.Encoded() && from.DType != to.DType:
		return nil, fmt.Errorf("cannot convert %s to %s without decoding or encoding images", from, to)
	case sameElements(from, to):
		return v, nil
	}
	convert, err := conversion(from, to)
	if err != nil {
		return nil, err
	}
	return convert.rows(v, to.DType)
}

// sameElements reports whether elements of type from mean the same in type to.
func sameElements(from, to column.Type) bool {
	return from.DType == to.DType && !needsRenumbering(from, to) && (from.DType != column.Timestamp || unitOf(from) == unitOf(to))
}

func needsRenumbering(from, to column.Type) bool {
	return isNamed(from) && isNamed(to) && !slices.Equal(from.Classes, to.Classes)
}

func conversion(from, to column.Type) (converter, error) {
	f, t := from.DType, to.DType
	switch {
	case f == column.Null:
		return func(v *column.Vector) (*column.Vector, error) { return newResult(t, v.Len, v), nil }, nil
	case needsRenumbering(from, to):
		return renumber(from.Classes, to.Classes).then(toNumber(t, math.RoundToEven)), nil
	case isNamed(from) && t == column.Text:
		return classNames(from.Classes), nil
	case isNamed(to) && f == column.Text:
		return classIDs(to.Classes).then(toNumber(t, math.RoundToEven)), nil
	case t == column.Null:
	case isNumeric(f) && isNumeric(t):
		return toNumber(t, math.RoundToEven), nil
	case t == column.JSON:
		return toJSON(from)
	case f == column.JSON:
		convert, err := conversion(scalarOf(column.Text), to)
		return converter(jsonToText).then(convert), err
	case f.IsString() && t.IsString():
		return relabelStrings(t), nil
	case f == column.Text && isNumeric(t):
		return parseAs(t), nil
	case t == column.Timestamp && (f == column.Text || f == column.Timestamp):
		return toTimestamp(from, to, func(instant time.Time) time.Time { return instant })
	case f == column.Timestamp && t == column.Text:
		return timestampToText(from)
	case isNumeric(f) && t == column.Text:
		return toText(formatNumber), nil
	}
	return nil, fmt.Errorf("cannot convert %s to %s", f, t)
}

// toNumber converts between numeric types, and refuses what is out of range. round makes floats whole.
func toNumber(d column.DType, round func(float64) float64) converter {
	return func(v *column.Vector) (*column.Vector, error) {
		if v.DType == d || d == column.Bool || promote(v.DType, d) == d && v.DType != column.Uint64 {
			return recastTo(v, d), nil
		}
		outOfRange := func(i int) (*column.Vector, error) {
			return nil, rowError(i, "%s is out of range for %s", formatNumber(v, i), d)
		}
		if d.IsFloat() {
			out := recastTo(v, d)
			for i, f := range values[float32](out) {
				if math.IsInf(float64(f), 0) && !math.IsInf(v.Float(i), 0) && !v.Nulls.Get(i) {
					return outOfRange(i)
				}
			}
			return out, nil
		}
		wide := column.Of(column.Int64, make([]int64, v.Len))
		wide.Nulls = v.Nulls
		out, isFloat := column.As[int64](wide.Data), v.DType.IsFloat()
		for i := range out {
			var w whole
			ok := true
			if isFloat {
				w, ok = wholeOfFloat(round(v.Float(i)))
			} else {
				w = wholeAt(v, i)
			}
			if out[i] = w.bits(); (!ok || !w.fits(d)) && !v.Nulls.Get(i) {
				return outOfRange(i)
			}
		}
		return recastTo(wide, d), nil
	}
}

// recastTo converts numeric scalars without a check: floats round to the nearest, and integers wrap.
func recastTo(v *column.Vector, d column.DType) *column.Vector {
	if v.DType == d {
		return v
	}
	out := &column.Vector{DType: d, Len: v.Len, Nulls: v.Nulls}
	switch d {
	case column.Null, column.Bool:
		out.Data = make([]byte, v.Len)
		elementsOf(v).nonzero(out.Data)
	case column.Int8:
		out.Data = column.BytesOf(values[int8](v))
	case column.Int16:
		out.Data = column.BytesOf(values[int16](v))
	case column.Int32:
		out.Data = column.BytesOf(values[int32](v))
	case column.Uint8:
		out.Data = values[uint8](v)
	case column.Uint16:
		out.Data = column.BytesOf(values[uint16](v))
	case column.Uint32:
		out.Data = column.BytesOf(values[uint32](v))
	case column.Uint64:
		out.Data = column.BytesOf(values[uint64](v))
	case column.Float16:
		out.Data = column.BytesOf(mapped(mapped(values[float64](v), roundToOdd), column.ToFloat16))
	case column.BFloat16:
		out.Data = column.BytesOf(mapped(mapped(values[float64](v), roundToOdd), column.ToBFloat16))
	case column.Float32:
		out.Data = column.BytesOf(values[float32](v))
	case column.Float64:
		out.Data = column.BytesOf(values[float64](v))
	default:
		out.Data = column.BytesOf(values[int64](v))
	}
	return out
}

// roundToOdd narrows so that a second, coarser rounding gives what a single one would have.
func roundToOdd(f float64) float32 {
	near := float32(f)
	if float64(near) == f || math.Float32bits(near)&1 == 1 || math.IsNaN(f) {
		return near
	}
	if float64(near) < f {
		return math.Nextafter32(near, float32(math.Inf(1)))
	}
	return math.Nextafter32(near, float32(math.Inf(-1)))
}
