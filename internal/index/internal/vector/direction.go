package vector

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

const (
	rounds = 4
	// Beyond these norms, products leave the range of float32.
	leastNorm, mostNorm = 1e-15, 1e15
)

// rotation spreads a vector evenly over its values, whatever it was like. It depends on the width alone, so one query serves all segments.
type rotation [rounds][]float32

func newRotation(width int) *rotation {
	span := 1 << (bits.Len(uint(width)) - 1)
	size := float32(1 / math.Sqrt(float64(span)))
	factors, counter := make([]float32, rounds*span), make([]byte, 8)
	for word := range len(factors) / 64 {
		binary.LittleEndian.PutUint64(counter, uint64(word))
		for i, signs := 0, xxh3.Hash(counter); i < 64; i++ {
			factors[64*word+i] = size * float32(1-2*int(signs>>i&1))
		}
	}
	var r rotation
	for i := range r {
		r[i] = factors[i*span:][:span]
	}
	return &r
}

// turn transforms the first and the last values by turns, as many as make a power of two.
func (r *rotation) turn(v []float32) {
	for i, factors := range r {
		kernel.Hadamard(v[i%2*(len(v)-len(factors)):][:len(factors)], factors)
	}
}

// nature is what an index can make of a row.
type nature uint8

const (
	plain nature = iota
	null
	zero
	odd
)

// direction writes to dst the rotated unit vector of a plain row.
func (r *rotation) direction(dst []float32, v *column.Vector, row, length int) (norm float32, is nature) {
	from, to := v.Offset(row), v.Offset(row+1)
	switch {
	case v.Nulls.Get(row):
		return 0, null
	case to-from != length:
		return 0, odd
	case v.Elems.Nulls.AnyIn(from, to):
		return 0, null
	case v.DType == column.Float32:
		copy(dst, column.As[float32](v.Elems.Data)[from:to])
	default:
		for i := range length {
			dst[i] = float32(v.Elems.Float(from + i))
		}
	}
	clear(dst[length:])
	if norm = root(kernel.DotF32(dst, dst)); norm > leastNorm && norm < mostNorm {
		inverse := 1 / norm
		for i := range dst {
			dst[i] *= inverse
		}
		r.turn(dst)
		return norm, plain
	}
	for i := from; i < to; i++ {
		if v.Elems.Float(i) != 0 {
			return 0, odd
		}
	}
	return 0, zero
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
