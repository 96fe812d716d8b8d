package fromarrow

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tensorql/tensorql/internal/column"
)

// converter makes scalars of an array, with the given NULLs, or returns the index of a value that it cannot hold.
type converter func(a arrow.Array, nulls column.Bits) (*column.Vector, int, error)

type scalar struct {
	column.Type
	convert converter
	note    string
}

var numbers = map[arrow.Type]column.DType{
	arrow.INT8: column.Int8, arrow.INT16: column.Int16, arrow.INT32: column.Int32, arrow.INT64: column.Int64,
	arrow.UINT8: column.Uint8, arrow.UINT16: column.Uint16, arrow.UINT32: column.Uint32, arrow.UINT64: column.Uint64,
	arrow.FLOAT16: column.Float16, arrow.FLOAT32: column.Float32, arrow.FLOAT64: column.Float64,
}

func scalarOf(t arrow.DataType, extension string) (s scalar, ok bool) {
	id := t.ID()
	switch t := t.(type) {
	case *arrow.DictionaryType:
		s, ok = scalarOf(t.ValueType, extension)
		s.convert = lookUp(s.convert)
		return s, ok
	case arrow.DecimalType:
		return decimalOf(t), max(t.GetScale(), -t.GetScale()) <= maxScale
	case *arrow.TimestampType:
		s = shared(column.Timestamp)
		s.Unit, s.Zone = t.Unit.Multiplier(), t.TimeZone
	case *arrow.Date32Type:
		s = mapped(column.Timestamp, func(a arrow.Array, i int) int64 { return int64(a.(*array.Date32).Value(i)) * 86400 })
		s.Unit = time.Second
	case *arrow.Date64Type:
		s = mapped(column.Timestamp, func(a arrow.Array, i int) int64 { return int64(a.(*array.Date64).Value(i)) / 1000 })
		s.Unit = time.Second
	case *arrow.Time32Type:
		s = shared(column.Int32)
		s.note = fmt.Sprintf("is a time of day, imported as %s since midnight", t.Unit)
	case *arrow.Time64Type:
		s = shared(column.Int64)
		s.note = fmt.Sprintf("is a time of day, imported as %s since midnight", t.Unit)
	case *arrow.DurationType:
		s = shared(column.Int64)
		s.note = fmt.Sprintf("is a duration, imported as a count of %s", t.Unit)
	case *arrow.BooleanType:
		s = mapped(column.Bool, func(a arrow.Array, i int) uint8 { return bit(a.(*array.Boolean).Value(i)) })
	case *arrow.NullType:
		s = stringsBy(column.Text, nil)
		s.note = "has no type and no values, and is imported as text"
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		s = stringsBy(column.Text, stringAt)
		if extension == "arrow.json" {
			s = stringsBy(column.JSON, stringAt)
		}
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType, *arrow.FixedSizeBinaryType:
		s = stringsBy(column.Bytes, stringAt)
		if extension == "arrow.uuid" {
			s = stringsBy(column.Text, uuidAt)
		}
	default:
		if id == arrow.INT8 && extension == "arrow.bool8" {
			return mapped(column.Bool, func(a arrow.Array, i int) uint8 { return bit(a.(*array.Int8).Value(i) != 0) }), true
		}
		d, ok := numbers[id]
		return shared(d), ok
	}
	return s, true
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// values returns the bytes of an array of fixed-width values.
func values(a arrow.Array, size int) []byte {
	if a.Len() == 0 {
		return nil
	}
	return a.Data().Buffers()[1].Bytes()[a.Data().Offset()*size:][:a.Len()*size]
}

// shared is for types that Arrow lays out as vectors do.
func shared(d column.DType) scalar {
	return scalar{Type: column.Type{DType: d}, convert: func(a arrow.Array, nulls column.Bits) (*column.Vector, int, error) {
		return &column.Vector{DType: d, Len: a.Len(), Nulls: nulls, Data: values(a, d.Size())}, 0, nil
	}}
}

func mapped[T column.Number](d column.DType, at func(arrow.Array, int) T) scalar {
	return scalar{Type: column.Type{DType: d}, convert: func(a arrow.Array, nulls column.Bits) (*column.Vector, int, error) {
		out := make([]T, a.Len())
		for i := range out {
			out[i] = at(a, i)
		}
		v := column.Of(d, out)
		v.Nulls = nulls
		return v, 0, nil
	}}
}

// stringsBy calls at for the values that are not NULL.
func stringsBy(d column.DType, at func(arrow.Array, int) string) scalar {
	return scalar{Type: column.Type{DType: d}, convert: func(a arrow.Array, nulls column.Bits) (*column.Vector, int, error) {
		v := column.New(d, a.Len())
		v.Nulls = nulls
		for i := range v.Strs {
			if !nulls.Get(i) {
				v.Strs[i] = at(a, i)
			}
		}
		return v, 0, nil
	}}
}

// stringAt takes binary arrays too, which is how Parquet's JSON and enums arrive.
func stringAt(a arrow.Array, i int) string {
	if text, ok := a.(interface{ Value(int) string }); ok {
		return text.Value(i)
	}
	return column.BytesString(a.(interface{ Value(int) []byte }).Value(i))
}

func uuidAt(a arrow.Array, i int) string {
	id := stringAt(a, i)
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func lookUp(convert converter) converter {
	return func(a arrow.Array, nulls column.Bits) (*column.Vector, int, error) {
		coded := a.(*array.Dictionary)
		entries, _, err := convert(coded.Dictionary(), nullsOf(coded.Dictionary()))
		if err != nil {
			return nil, 0, fmt.Errorf("in the dictionary: %w", err)
		}
		indexes := make([]int, a.Len())
		for i := range indexes {
			if indexes[i] = -1; !nulls.Get(i) {
				indexes[i] = coded.GetValueIndex(i)
			}
		}
		return entries.Take(indexes), 0, nil
	}
}
