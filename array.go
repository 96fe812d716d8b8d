package tensorql

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

// Array is a sample with one or more axes.
type Array struct {
	Shape []int
	// Data is a slice of the elements in row-major order, such as a []uint8, []float32 or []string.
	Data any
	// Nulls is nil, or says for each element whether it is NULL.
	Nulls []bool
}

// valueAt returns a row of a decoded vector as a Go value, which shares the vector's memory.
func valueAt(v *column.Vector, row int, t column.Type) any {
	if v.Nulls.Get(row) {
		return nil
	}
	flat := v.Slice(row, row+1).Flat()
	data := sliceOf(flat, t)
	if v.Rank == 0 {
		return first(data)
	}
	a := Array{Shape: append([]int(nil), v.Shape(row)...), Data: data}
	for i := range flat.Nulls.All {
		if a.Nulls == nil {
			a.Nulls = make([]bool, flat.Len)
		}
		a.Nulls[i] = true
	}
	return a
}

// sliceOf returns scalars as a Go slice.
func sliceOf(v *column.Vector, t column.Type) any {
	switch v.DType {
	case column.Null, column.Bool:
		return mapped(v.Len, func(i int) bool { return v.Data[i] != 0 })
	case column.Int8:
		return column.As[int8](v.Data)
	case column.Int16:
		return column.As[int16](v.Data)
	case column.Int32:
		return column.As[int32](v.Data)
	case column.Int64:
		return column.As[int64](v.Data)
	case column.Uint8:
		return v.Data
	case column.Uint16:
		return column.As[uint16](v.Data)
	case column.Uint32:
		return column.As[uint32](v.Data)
	case column.Uint64:
		return column.As[uint64](v.Data)
	case column.Float16, column.BFloat16:
		return mapped(v.Len, func(i int) float32 { return float32(v.Float(i)) })
	case column.Float32:
		return column.As[float32](v.Data)
	case column.Float64:
		return column.As[float64](v.Data)
	case column.Timestamp:
		return mapped(v.Len, func(i int) time.Time { return column.TickTime(v.Int(i), t.Unit) })
	case column.Bytes:
		return mapped(v.Len, func(i int) []byte { return []byte(v.Strs[i]) })
	case column.JSON:
		return mapped(v.Len, func(i int) json.RawMessage { return json.RawMessage(v.Strs[i]) })
	}
	return v.Strs
}

func mapped[T any](n int, at func(i int) T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = at(i)
	}
	return out
}

func first(slice any) any { return reflect.ValueOf(slice).Index(0).Interface() }
