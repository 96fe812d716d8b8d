package column

import "math"

// A key is a uint64 that orders as the fixed-width element it stands for. Statistics, range tests,
// sorting and grouping all work on keys, so they need no case for each dtype.
// Both zeros of a float share a key, and so do all NaNs.

const signBit = 1 << 63

// NaNKey is the key of every NaN. It lies above that of any number.
const NaNKey = math.MaxUint64

// IntKey is the key of a signed integer or timestamp. An unsigned integer or bool is its own key.
func IntKey(n int64) uint64 { return uint64(n) ^ signBit }

// FloatKey is the key of a float of any width.
func FloatKey(f float64) uint64 {
	if math.IsNaN(f) {
		return NaNKey
	}
	bits := math.Float64bits(f)
	if f == 0 {
		bits = 0
	}
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

// KeyFloat undoes [FloatKey].
func KeyFloat(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | signBit))
}

// KeyBias is what to XOR with the key of an integer, bool or timestamp to get its 64-bit value.
func (d DType) KeyBias() uint64 {
	if d.IsSigned() || d == Timestamp {
		return signBit
	}
	return 0
}

// Keys writes the key of each fixed-width scalar to dst, NULL or not.
func (v *Vector) Keys(dst []uint64) {
	switch v.DType {
	case Int8:
		intKeys(dst, As[int8](v.Data), signBit)
	case Int16:
		intKeys(dst, As[int16](v.Data), signBit)
	case Int32:
		intKeys(dst, As[int32](v.Data), signBit)
	case Int64, Timestamp:
		intKeys(dst, As[int64](v.Data), signBit)
	case Null, Bool, Uint8:
		intKeys(dst, v.Data, 0)
	case Uint16:
		intKeys(dst, As[uint16](v.Data), 0)
	case Uint32:
		intKeys(dst, As[uint32](v.Data), 0)
	case Uint64:
		copy(dst, As[uint64](v.Data))
	case Float32:
		for i, f := range As[float32](v.Data) {
			dst[i] = FloatKey(float64(f))
		}
	default:
		for i := range v.Len {
			dst[i] = FloatKey(v.Float(i))
		}
	}
}

func intKeys[T Number](dst []uint64, src []T, bias uint64) {
	dst = dst[:len(src)]
	for i, n := range src {
		dst[i] = uint64(n) ^ bias
	}
}

// TextKey is the first eight bytes of a string as a number. It keeps the order of strings, but not their differences.
func TextKey(s string) uint64 {
	var key uint64
	for i := range min(len(s), 8) {
		key |= uint64(s[i]) << (56 - 8*i)
	}
	return key
}
