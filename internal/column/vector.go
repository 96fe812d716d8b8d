package column

import "unsafe"

// Vector holds one column of a batch of rows, in one of three forms:
//
//   - scalars: Data or Strs has one element a row, of any value where the row is NULL;
//   - tensors: Layout cuts the scalars in Elems into samples, each in row-major order;
//   - encoded images: Strs has one file a row, Layout has the decoded shapes, and Elems is nil.
type Vector struct {
	DType DType
	Len   int
	Nulls Bits // the NULL rows; no bit at or past Len is set

	Data []byte   // fixed-width elements; a bool is one byte, 0 or 1. May lie in a mapped file
	Strs []string // text, bytes, JSON or image files. Never in a mapped file

	Layout
	Elems *Vector
}

// Number is a Go type that holds a numeric element.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// As views bytes as numbers. Bools are uint8, 16-bit floats uint16 and timestamps int64.
func As[T Number](data []byte) []T {
	var zero T
	if len(data) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/int(unsafe.Sizeof(zero)))
}

// BytesOf views numbers as bytes.
func BytesOf[T Number](values []T) []byte {
	if len(values) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

// StringBytes views a string as bytes, which must not be changed.
func StringBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// BytesString views bytes as a string. They must not be changed while it is in use.
func BytesString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// New returns n zero scalars.
func New(d DType, n int) *Vector {
	if d.IsString() {
		return OfStrings(d, make([]string, n))
	}
	return &Vector{DType: d, Len: n, Data: make([]byte, n*d.Size())}
}

// Of wraps numbers, whose Go type must be the one that holds d, as scalars.
func Of[T Number](d DType, values []T) *Vector {
	return &Vector{DType: d, Len: len(values), Data: BytesOf(values)}
}

// OfStrings wraps text, bytes or JSON as scalars.
func OfStrings(d DType, values []string) *Vector {
	return &Vector{DType: d, Len: len(values), Strs: values}
}

// Tensors returns n samples cut from elems.
func Tensors(n int, layout Layout, elems *Vector) *Vector {
	return &Vector{DType: elems.DType, Len: n, Layout: layout, Elems: elems}
}

// AllNull returns n NULL rows of type t.
func AllNull(t Type, n int) *Vector {
	v := Empty(t)
	for range n {
		v.AppendNull()
	}
	return v
}

// Empty returns a vector of type t with no rows, ready to be appended to.
func Empty(t Type) *Vector {
	v := &Vector{DType: t.DType, Layout: Layout{Rank: t.Rank()}}
	if t.Rank() > 0 && !t.Encoded {
		v.Elems = &Vector{DType: t.DType}
	}
	return v
}

// Encoded reports whether the rows are image files.
func (v *Vector) Encoded() bool { return v.Rank > 0 && v.Elems == nil }

// Flat returns the elements of all rows as scalars: Elems for tensors, and otherwise v itself.
func (v *Vector) Flat() *Vector {
	if v.Elems != nil {
		return v.Elems
	}
	return v
}

// Slice returns rows from..to, sharing their elements.
func (v *Vector) Slice(from, to int) *Vector {
	if from == 0 && to == v.Len {
		return v
	}
	out := &Vector{DType: v.DType, Len: to - from, Nulls: v.Nulls.Slice(from, to), Layout: v.Layout.Slice(from, to)}
	switch {
	case v.Elems != nil:
		out.Elems = v.Elems.Slice(v.Offset(from), v.Offset(to))
	case v.holdsStrings():
		out.Strs = v.Strs[from:to:to]
	default:
		size := v.DType.Size()
		out.Data = v.Data[from*size : to*size : to*size]
	}
	return out
}

// MemSize is about how many bytes the vector holds.
func (v *Vector) MemSize() int {
	n := len(v.Data) + 8*(len(v.Nulls)+len(v.Shapes)+len(v.Offsets))
	for _, s := range v.Strs {
		n += 16 + len(s)
	}
	if v.Elems != nil {
		n += v.Elems.MemSize()
	}
	return n
}

func (v *Vector) holdsStrings() bool { return v.DType.IsString() || v.Rank > 0 }
