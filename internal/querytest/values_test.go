package querytest

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/querytest/naive"
)

// vectorOf builds a column from plain values. Encoded images are given as grey pixels.
func vectorOf(t column.Type, values []naive.Value) *column.Vector {
	v := column.Empty(t)
	for _, value := range values {
		switch {
		case value == nil || t.Rank() == 0:
			appendScalar(v, t, value)
		case t.Encoded:
			shape := shapeOf(value, t.Shape)
			v.Push(v.Len, shape)
			v.Strs, v.Len = append(v.Strs, pngOf(shape, naive.Elements(value))), v.Len+1
		default:
			v.Push(v.Len, shapeOf(value, t.Shape))
			appendElements(v.Elems, t, value)
			v.Len++
		}
	}
	return v
}

// shapeOf measures nested lists. Below an empty one it goes by the declared shape.
func shapeOf(value naive.Value, declared []int) []int {
	shape := make([]int, len(declared))
	for axis := range shape {
		list, ok := value.([]naive.Value)
		if shape[axis] = len(list); !ok {
			shape[axis] = max(declared[axis], 0)
		}
		value = naive.Index(value, 0)
	}
	return shape
}

func appendElements(flat *column.Vector, t column.Type, value naive.Value) {
	list, ok := value.([]naive.Value)
	if !ok {
		appendScalar(flat, t, value)
	}
	for _, item := range list {
		appendElements(flat, t, item)
	}
}

func appendScalar(v *column.Vector, t column.Type, value naive.Value) {
	if value == nil {
		v.AppendNull()
		return
	}
	v.Data = append(v.Data, make([]byte, t.DType.Size())...)
	switch x := value.(type) {
	case string:
		v.Strs = append(v.Strs, x)
	case float64:
		v.SetFloat(v.Len, x)
	case int64:
		v.SetInt(v.Len, x)
	case uint64:
		v.SetInt(v.Len, int64(x))
	case naive.Label:
		v.SetInt(v.Len, x.ID)
	case naive.Time:
		v.SetInt(v.Len, int64(time.Duration(x)/t.Unit))
	case bool:
		if x {
			v.SetInt(v.Len, 1)
		}
	}
	v.Len++
}

func pngOf(shape []int, pixels []naive.Value) string {
	grey := image.NewGray(image.Rect(0, 0, shape[1], shape[0]))
	for i, p := range pixels {
		grey.Pix[i] = uint8(p.(int64))
	}
	var file bytes.Buffer
	if err := png.Encode(&file, grey); err != nil {
		panic(err)
	}
	return file.String()
}

// valueAt undoes vectorOf for one row of a vector that is not encoded.
func valueAt(t column.Type, v *column.Vector, row int) naive.Value {
	switch {
	case v.Nulls.Get(row):
		return nil
	case v.Rank > 0:
		return nest(t, v.Elems, v.Offset(row), v.Shape(row))
	case v.DType.IsString():
		return v.Strs[row]
	case v.DType.IsFloat():
		return v.Float(row)
	}
	switch n := v.Int(row); {
	case v.DType == column.Bool:
		return n != 0
	case v.DType == column.Timestamp:
		return naive.Time(time.Duration(n) * t.Unit)
	case len(t.Classes) > 0:
		return naive.Label{ID: n, Name: t.Classes[n]}
	case v.DType == column.Uint64:
		return uint64(n)
	default:
		return n
	}
}

func nest(t column.Type, flat *column.Vector, from int, shape []int) naive.Value {
	if len(shape) == 0 {
		return valueAt(t, flat, from)
	}
	list := make([]naive.Value, shape[0])
	for i := range list {
		list[i] = nest(t, flat, from+i*column.Volume(shape[1:]), shape[1:])
	}
	return list
}

// checkForm makes sure that a vector is n rows of what its column's type promises.
func checkForm(t column.Type, v *column.Vector, n int) error {
	if v.Len != n || v.DType != t.DType || v.Rank != t.Rank() {
		return fmt.Errorf("got %d rows of %s with %d axes, want %d of %s", v.Len, v.DType, v.Rank, n, t)
	}
	for row := 0; row < n && t.Rank() > 0; row++ {
		fits := slices.EqualFunc(t.Shape, v.Shape(row), func(want, got int) bool { return want == column.Varies || want == got })
		if !fits && !v.Nulls.Get(row) {
			return fmt.Errorf("row %d has shape %v in a column of %s", row, v.Shape(row), t)
		}
	}
	return nil
}
