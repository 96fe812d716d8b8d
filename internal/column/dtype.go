package column

import "slices"

// DType is the type of one element. The numbers are stored in datasets.
type DType uint8

// The element types. Null is the type of a bare NULL, and is never stored.
const (
	Null DType = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Timestamp
	Text
	Bytes
	JSON
)

var dtypeNames = [...]string{
	"null", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
	"float16", "bfloat16", "float32", "float64", "timestamp", "text", "bytes", "json",
}

var dtypeSizes = [len(dtypeNames)]int{1, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8}

// ParseDType finds a storable element type by name.
func ParseDType(name string) (DType, bool) {
	i := slices.Index(dtypeNames[:], name)
	return DType(i), i > 0
}

func (d DType) String() string { return dtypeNames[d] }

// Size is the width of an element in bytes, or 0 where it varies.
func (d DType) Size() int { return dtypeSizes[d] }

// IsSigned reports whether d is a signed integer.
func (d DType) IsSigned() bool { return d >= Int8 && d <= Int64 }

// IsUnsigned reports whether d is an unsigned integer.
func (d DType) IsUnsigned() bool { return d >= Uint8 && d <= Uint64 }

// IsInteger reports whether d is an integer of either sign.
func (d DType) IsInteger() bool { return d >= Int8 && d <= Uint64 }

// IsFloat reports whether d is a floating-point number.
func (d DType) IsFloat() bool { return d >= Float16 && d <= Float64 }

// IsNumber reports whether d is an integer or a float.
func (d DType) IsNumber() bool { return d >= Int8 && d <= Float64 }

// IsString reports whether elements live in [Vector.Strs].
func (d DType) IsString() bool { return d >= Text }
