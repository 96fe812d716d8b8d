package tensorql

import (
	"fmt"
	"math"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/store"
)

// coerce converts scalars to a dtype where nothing is lost but the last digits of a float.
// Go values have types, so it takes fewer pairs of them than INSERT does: a float is never made an integer, nor text a time.
func coerce(v *column.Vector, to column.DType) (*column.Vector, error) {
	from := v.DType
	switch {
	case from == to:
		return v, nil
	case from == column.Null || v.Len == 0:
		return column.AllNull(column.Type{DType: to}, v.Len), nil
	case from.IsString() && to.IsString():
		out := *v
		out.DType = to
		return &out, nil
	case !from.IsNumber() || !to.IsNumber() || from.IsFloat() && to.IsInteger():
		return nil, fmt.Errorf("%s does not convert to %s", from, to)
	}
	out := column.New(to, v.Len)
	out.Nulls = v.Nulls
	for i := range v.Len {
		if to.IsFloat() {
			f := v.Float(i)
			out.SetFloat(i, f)
			if math.IsInf(out.Float(i), 0) && !math.IsInf(f, 0) && !v.Nulls.Get(i) {
				return nil, fmt.Errorf("%v does not fit %s", f, to)
			}
			if from.IsInteger() && !store.IsExactly(out.Float(i), v, i) && !v.Nulls.Get(i) {
				return nil, fmt.Errorf("%v does not fit %s exactly; to round it, make it a float first", valueAt(v, i, column.Type{}), to)
			}
			continue
		}
		n := v.Int(i)
		out.SetInt(i, n)
		if (out.Int(i) != n || n < 0 && from.IsSigned() != to.IsSigned()) && !v.Nulls.Get(i) {
			return nil, fmt.Errorf("%v does not fit %s", valueAt(v, i, column.Type{}), to)
		}
	}
	return out, nil
}
