package column

import "slices"

// Reset empties a vector that its caller built, keeping its memory for the next rows.
func (v *Vector) Reset() {
	v.Len, v.Nulls, v.Data, v.Strs = 0, nil, v.Data[:0], v.Strs[:0]
	v.Shapes, v.Offsets = v.Shapes[:0], nil
	if v.Elems != nil {
		v.Elems.Reset()
	}
}

// AppendNull adds a NULL row.
func (v *Vector) AppendNull() {
	if v.Rank > 0 {
		v.Push(v.Len, nil)
	}
	switch {
	case v.Elems != nil:
	case v.holdsStrings():
		v.Strs = append(v.Strs, "")
	default:
		v.Data = append(v.Data, make([]byte, v.DType.Size())...)
	}
	v.Nulls.Set(v.Len)
	v.Len++
}

// Append copies rows from..to of src, which has the same dtype and form, to the end of v.
func (v *Vector) Append(src *Vector, from, to int) {
	if from == to {
		return
	}
	if src.Nulls != nil {
		for i := range src.Nulls.Slice(from, to).All {
			v.Nulls.Set(v.Len + i)
		}
	}
	if v.Rank > 0 {
		for i := from; i < to; i++ {
			v.Push(v.Len+i-from, src.Shape(i))
		}
	}
	switch {
	case v.Elems != nil:
		v.Elems.Append(src.Elems, src.Offset(from), src.Offset(to))
	case v.holdsStrings():
		v.Strs = append(v.Strs, src.Strs[from:to]...)
	default:
		size := v.DType.Size()
		v.Data = append(v.Data, src.Data[from*size:to*size]...)
	}
	v.Len += to - from
}

// Like returns a vector of the same dtype and form as v, with no rows.
func (v *Vector) Like() *Vector {
	out := &Vector{DType: v.DType, Layout: Layout{Rank: v.Rank}}
	if v.Elems != nil {
		out.Elems = &Vector{DType: v.DType}
	}
	return out
}

// Clone returns a copy that shares no memory with a mapped file.
func (v *Vector) Clone() *Vector {
	out := v.Like()
	out.Append(v, 0, v.Len)
	return out
}

// Take copies the given rows. A negative row gives NULL.
func (v *Vector) Take(rows []int) *Vector {
	if v.Rank > 0 {
		return v.takeSamples(rows)
	}
	out := New(v.DType, len(rows))
	switch v.DType.Size() {
	case 0:
		take(out.Strs, v.Strs, rows)
	case 1:
		take(out.Data, v.Data, rows)
	case 2:
		take(As[uint16](out.Data), As[uint16](v.Data), rows)
	case 4:
		take(As[uint32](out.Data), As[uint32](v.Data), rows)
	default:
		take(As[uint64](out.Data), As[uint64](v.Data), rows)
	}
	for i, row := range rows {
		if row < 0 || v.Nulls.Get(row) {
			out.Nulls.Set(i)
		}
	}
	return out
}

func take[T any](dst, src []T, rows []int) {
	for i, row := range rows {
		if row >= 0 {
			dst[i] = src[row]
		}
	}
}

func (v *Vector) takeSamples(rows []int) *Vector {
	out := v.Like()
	if v.Elems != nil {
		elems := 0
		for _, row := range rows {
			if row >= 0 {
				elems += Volume(v.Shape(row))
			}
		}
		out.Elems.Data = slices.Grow(out.Elems.Data, elems*v.DType.Size())
	}
	for _, row := range rows {
		if row < 0 {
			out.AppendNull()
		} else {
			out.Append(v, row, row+1)
		}
	}
	return out
}

// Repeat expands a constant, which has one row, to n rows. A vector that has n rows is returned as it is.
func (v *Vector) Repeat(n int) *Vector {
	if v.Len == n {
		return v
	}
	return v.Take(make([]int, n))
}
