package saved

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// constant writes a parameter or the values of a subquery. Neither is ever an image file.
func (w *writer) constant(c *expr.Const) {
	t, v := c.Result, c.Value
	w.Int(int(t.DType))
	w.Int(int(t.Kind))
	w.Int(t.Rank())
	for _, length := range t.Shape {
		w.Int(length - column.Varies)
	}
	w.Texts(t.Classes)
	w.Text(t.BoxFormat)
	w.Uint(uint64(t.Unit))
	w.Text(t.Zone)

	w.Int(v.Len)
	w.nulls(v)
	if t.Rank() == 0 {
		w.elements(v)
		return
	}
	for row := range v.Len {
		for axis := 0; axis < v.Rank && !v.Nulls.Get(row); axis++ {
			w.Int(v.Shape(row)[axis])
		}
	}
	flat := column.Empty(column.Type{DType: v.DType})
	for row := range v.Len {
		if !v.Nulls.Get(row) {
			flat.Append(v.Elems, v.Offset(row), v.Offset(row+1))
		}
	}
	w.nulls(flat)
	w.elements(flat)
}

func (w *writer) nulls(v *column.Vector) {
	mask := make([]byte, (v.Len+7)/8)
	for i := range v.Nulls.All {
		mask[i/8] |= 1 << (i % 8)
	}
	w.Raw(mask)
}

func (w *writer) elements(v *column.Vector) {
	if !v.DType.IsString() {
		w.Raw(v.Data[:v.Len*v.DType.Size()])
		return
	}
	for _, s := range v.Strs[:v.Len] {
		w.Text(s)
	}
}

func (r *reader) constant() *expr.Const {
	t := r.dataType()
	rows := r.upTo(8*r.Left(), "a number of values")
	nulls := r.nulls(rows)
	var v *column.Vector
	if t.Rank() == 0 {
		v = r.elements(t.DType, rows, nulls)
	} else {
		v = r.tensors(t, rows, nulls)
	}
	if !r.Failed() {
		_, err := tensorstore.CheckRows(t, v)
		r.fail(err)
	}
	return &expr.Const{Info: expr.Info{Result: t}, Value: v}
}

func (r *reader) dataType() column.Type {
	t := column.Type{DType: column.DType(r.upTo(int(column.JSON), "a dtype")), Kind: column.Kind(r.upTo(int(column.Video), "a kind"))}
	for range r.upTo(column.MaxRank, "a rank") {
		t.Shape = append(t.Shape, r.upTo(math.MaxInt32, "a length")+column.Varies)
	}
	t.Classes, t.BoxFormat, t.Unit, t.Zone = r.Texts(), r.Text(), time.Duration(r.upTo(int(time.Second), "a unit")), r.Text()
	units := []time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second}
	if t.DType == column.Timestamp && !slices.Contains(units, t.Unit) {
		r.fail(fmt.Errorf("%v is not a unit of timestamps", t.Unit))
	}
	if len(t.Classes) > 0 && !t.DType.IsInteger() {
		r.fail(fmt.Errorf("%s values have class names", t.DType))
	}
	return t
}

func (r *reader) nulls(n int) (nulls column.Bits) {
	for i, b := range r.Take((n + 7) / 8) {
		for bit := 0; b>>bit != 0; bit++ {
			if b>>bit&1 == 1 && 8*i+bit < n {
				nulls.Set(8*i + bit)
			}
		}
	}
	return nulls
}

func (r *reader) elements(d column.DType, n int, nulls column.Bits) *column.Vector {
	switch {
	case d == column.Null && nulls.Count() < n:
		r.fail(errors.New("a value without a dtype is not NULL"))
	case n > r.Left()/max(1, d.Size()):
		r.fail(errShort)
	}
	if r.Failed() {
		return column.New(d, 0)
	}
	v := column.New(d, n)
	v.Nulls = nulls
	copy(v.Data, r.Take(n*d.Size()))
	for i := range v.Strs {
		v.Strs[i] = r.Text()
	}
	return v
}

func (r *reader) tensors(t column.Type, rows int, nulls column.Bits) *column.Vector {
	layout, total := column.Uniform(make([]int, t.Rank())...), 0
	for row := 0; row < rows && !r.Failed(); row++ {
		var shape []int
		if !nulls.Get(row) {
			volume := 1.0 // which an int could overflow
			for range t.Shape {
				shape = append(shape, r.upTo(math.MaxInt32, "a length"))
				volume *= float64(shape[len(shape)-1])
			}
			if float64(total)+volume > float64(r.Left()) {
				r.fail(errShort)
				break
			}
			total += int(volume)
		}
		layout.Push(row, shape)
	}
	v := column.Tensors(rows, layout, r.elements(t.DType, total, r.nulls(total)))
	v.Nulls = nulls
	return v
}
