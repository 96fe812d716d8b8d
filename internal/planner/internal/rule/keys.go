package rule

import (
	"math"

	"github.com/tensorql/tensorql/internal/column"
)

// keys returns the keys of the column's elements for which the term is true.
func (t term) keys() (column.KeySet, bool) {
	have, want := t.column.Field.Type, t.value.Result
	switch {
	case want.Classes != nil: // named labels compare by name
		return nil, false
	case have.DType.IsNumber() && want.DType.IsNumber():
	case have.DType != want.DType || have.DType.IsString() || have.Unit != want.Unit:
		return nil, false
	}
	values := t.value.Value.Flat()
	if t.op == "IN" || t.op == "=" || t.op == "!=" {
		var equal []column.KeyRange
		for i := range values.Len {
			if at := locate(have.DType, values, i); at.exact && !values.Nulls.Get(i) {
				equal = append(equal, column.KeyRange{Lo: at.floor, Hi: at.floor})
			}
		}
		if t.op == "!=" {
			return column.NewKeySet(equal...).Complement(), true
		}
		return column.NewKeySet(equal...), true
	}
	if mirrored[t.op] == "" {
		return nil, false
	}
	if values.DType.IsFloat() && math.IsNaN(values.Float(0)) {
		return nil, true
	}
	at := locate(have.DType, values, 0)
	var below column.KeySet // the keys under the value, or up to it
	if at.exact && (t.op == "<" || t.op == ">=") {
		below = column.KeySet{{Lo: at.floor, Hi: math.MaxUint64}}.Complement()
	} else if !at.least {
		below = column.KeySet{{Hi: at.floor}}
	}
	if t.op[0] == '<' {
		return below, true
	}
	if have.DType.IsFloat() {
		below = column.NewKeySet(append(below, column.KeyRange{Lo: column.NaNKey, Hi: column.NaNKey})...)
	}
	return below.Complement(), true
}

// place is where a number lies among the keys of a dtype.
type place struct {
	floor uint64 // the greatest key whose value is at most the number
	exact bool   // and its value is the number
	least bool   // there is no such key
}

func locate(d column.DType, v *column.Vector, i int) place {
	signed := d.KeyBias() != 0
	if v.DType.IsFloat() {
		f := v.Float(i)
		switch whole := math.Floor(f); {
		case math.IsNaN(f):
			return place{least: true}
		case d.IsFloat():
			return place{floor: column.FloatKey(f), exact: true}
		case whole < -(1<<63) || whole < 0 && !signed:
			return place{least: true}
		case whole >= 1<<64 || whole >= 1<<63 && signed:
			return place{floor: math.MaxUint64}
		case signed:
			return place{floor: column.IntKey(int64(whole)), exact: whole == f}
		default:
			return place{floor: uint64(whole), exact: whole == f}
		}
	}
	n := v.Int(i)
	huge, negative := n < 0 && v.DType == column.Uint64, n < 0 && v.DType != column.Uint64
	switch {
	case d.IsFloat():
		// The nearest float may lie on either side of a large integer.
		f := v.Float(i)
		back, own := locate(v.DType, column.Of(column.Float64, []float64{f}), 0), uint64(n)^v.DType.KeyBias()
		if back.exact && back.floor <= own {
			return place{floor: column.FloatKey(f), exact: back.floor == own}
		}
		return place{floor: column.FloatKey(math.Nextafter(f, math.Inf(-1)))}
	case huge && signed:
		return place{floor: math.MaxUint64}
	case negative && !signed:
		return place{least: true}
	}
	return place{floor: uint64(n) ^ d.KeyBias(), exact: true}
}
