package function

import (
	"encoding/binary"
	"math"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

// compareBytes compares pixels with one value, as a test of a range or of its complement.
func compareBytes(op comparator, x []uint8, value uint8, out []uint8) {
	var flip uint64
	if op&equal == 0 {
		op, flip = ^op, math.MaxUint64
	}
	low, high := value*bit(op&less == 0), value|-bit(op&greater != 0)
	var marks [64]uint64
	for len(x) >= 64 {
		words := min(len(x)/64, len(marks))
		kernel.Between8(marks[:], x[:64*words], low, high)
		for _, word := range marks[:words] {
			word ^= flip
			for k, block := 0, (*[64]uint8)(out); k < 64; k += 8 {
				binary.LittleEndian.PutUint64(block[k:], bitsToBytes(uint8(word)))
				word >>= 8
			}
			out = out[64:]
		}
		x = x[64*words:]
	}
	for i, pixel := range x {
		out[i] = bit(pixel-low <= high-low) ^ uint8(flip&1)
	}
}

// bitsToBytes gives byte i the value of bit i.
func bitsToBytes(b uint8) uint64 {
	const ones = 0x0101010101010101
	return (uint64(b)*ones&0x8040201008040201 + 0x7f*ones) >> 7 & ones
}

// leastTabulated is how many elements repay a table.
const leastTabulated = 2048

// tabulated speeds up a kernel of two numbers where one is pixels and the other constant:
// it works out the 256 possible results, and looks each element up.
func tabulated(flat Kernel) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		side := int(bit(args[0].Len == 1))
		pixels := args[side]
		if n < leastTabulated || pixels.DType != column.Uint8 || pixels.Len != n || args[1-side].Len != 1 {
			return flat(args, n)
		}
		all := []*column.Vector{args[0], args[1]}
		all[side] = column.New(column.Uint8, 256)
		for i := range all[side].Data {
			all[side].Data[i] = uint8(i)
		}
		table, err := flat(all, 256)
		if err != nil || table.Nulls.Any() { // the value at fault may not occur
			return flat(args, n)
		}
		out := newResult(table.DType, n, pixels)
		if table.DType.Size() == 4 {
			lookUp[uint32](out, table, pixels)
		} else {
			lookUp[uint64](out, table, pixels)
		}
		return out, nil
	}
}

func lookUp[T uint32 | uint64](out, table, pixels *column.Vector) {
	results, entries := column.As[T](out.Data), (*[256]T)(column.As[T](table.Data))
	for i, pixel := range pixels.Data[:len(results)] {
		results[i] = entries[pixel]
	}
}
