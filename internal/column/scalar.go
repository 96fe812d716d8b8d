package column

import (
	"math"

	"github.com/x448/float16"
)

// Int returns scalar i of an integer, bool or timestamp vector. A uint64 comes back with its bits unchanged.
func (v *Vector) Int(i int) int64 {
	switch v.DType {
	case Int8:
		return int64(int8(v.Data[i]))
	case Int16:
		return int64(As[int16](v.Data)[i])
	case Int32:
		return int64(As[int32](v.Data)[i])
	case Uint16:
		return int64(As[uint16](v.Data)[i])
	case Uint32:
		return int64(As[uint32](v.Data)[i])
	case Int64, Uint64, Timestamp:
		return As[int64](v.Data)[i]
	default:
		return int64(v.Data[i])
	}
}

// Float returns scalar i of a numeric or bool vector.
func (v *Vector) Float(i int) float64 {
	switch v.DType {
	case Float16:
		return float64(FromFloat16(As[uint16](v.Data)[i]))
	case BFloat16:
		return float64(FromBFloat16(As[uint16](v.Data)[i]))
	case Float32:
		return float64(As[float32](v.Data)[i])
	case Float64:
		return As[float64](v.Data)[i]
	case Uint64:
		return float64(As[uint64](v.Data)[i])
	default:
		return float64(v.Int(i))
	}
}

// SetInt sets scalar i of an integer, bool or timestamp vector to the low bits of n.
func (v *Vector) SetInt(i int, n int64) {
	size := v.DType.Size()
	copy(v.Data[i*size:(i+1)*size], BytesOf([]int64{n}))
}

// SetFloat sets scalar i of a float vector, rounding.
func (v *Vector) SetFloat(i int, f float64) {
	switch v.DType {
	case Float16:
		As[uint16](v.Data)[i] = ToFloat16(float32(f))
	case BFloat16:
		As[uint16](v.Data)[i] = ToBFloat16(float32(f))
	case Float32:
		As[float32](v.Data)[i] = float32(f)
	default:
		As[float64](v.Data)[i] = f
	}
}

// FromFloat16 widens the bits of an IEEE 754 half.
func FromFloat16(bits uint16) float32 { return float16.Frombits(bits).Float32() }

// ToFloat16 rounds to the nearest half, ties to even.
func ToFloat16(f float32) uint16 { return float16.Fromfloat32(f).Bits() }

// FromBFloat16 widens the bits of a bfloat16.
func FromBFloat16(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }

// ToBFloat16 rounds to the nearest bfloat16, ties to even.
func ToBFloat16(f float32) uint16 {
	bits := math.Float32bits(f)
	if math.IsNaN(float64(f)) {
		return uint16(bits>>16) | 0x40
	}
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}
