package kernel

import "encoding/binary"

// SumU8 adds up v.
func SumU8(v []uint8) uint64 {
	if useAVX2 && len(v) >= vectorBytes {
		var sum [1]uint64
		sumRowsAVX2(sum[:], v, len(v))
		return sum[0]
	}
	return sumBytes(v)
}

// SumRowsU8 writes to dst the sum of each row of width bytes in v. A width of 0 clears all of dst.
func SumRowsU8(dst []uint64, v []uint8, width int) {
	if width == 0 {
		clear(dst)
		return
	}
	dst = dst[:len(v)/width]
	if useAVX2 && width >= vectorBytes {
		sumRowStreamsAVX2(dst, v, width)
		done := len(dst) - len(dst)%streams
		sumRowsAVX2(dst[done:], v[done*width:], width)
		return
	}
	for i := range dst {
		dst[i] = sumBytes(v[i*width:][:width])
	}
}

// sumBytes adds eight bytes at a time: neighbours first, then the four 16-bit sums by one multiplication.
func sumBytes(v []uint8) (sum uint64) {
	const even, everyWord = 0x00ff00ff00ff00ff, 0x0001000100010001
	for ; len(v) >= 8; v = v[8:] {
		x := binary.LittleEndian.Uint64(v)
		sum += (x&even + x>>8&even) * everyWord >> 48
	}
	for _, x := range v {
		sum += uint64(x)
	}
	return sum
}

// MinMaxU8 returns the extremes of v, which must not be empty.
func MinMaxU8(v []uint8) (lo, hi uint8) {
	if useAVX2 && len(v) >= vectorBytes {
		return minMaxAVX2(v)
	}
	least, most := uint32(v[0]), uint32(v[0]) // x86 has no conditional move of a byte
	for _, x := range v {
		least, most = min(least, uint32(x)), max(most, uint32(x))
	}
	return uint8(least), uint8(most)
}

// SumF32 adds up v in float64.
func SumF32(v []float32) (sum float64) {
	const group = 16
	whole := len(v) &^ (group - 1)
	switch {
	case whole == 0:
	case useAVX2:
		sum = sumF32AVX2(v)
	default:
		var lanes [group]float64
		for i, x := range v[:whole] {
			lanes[i%group] += float64(x)
		}
		sum = fold(lanes[:])
	}
	for _, x := range v[whole:] {
		sum += float64(x)
	}
	return sum
}

// fold totals lanes as the assembly does, adding the upper half to the lower until one is left.
func fold[T float32 | float64](lanes []T) T {
	for half := len(lanes) / 2; half > 0; half /= 2 {
		for i, x := range lanes[half : 2*half] {
			lanes[i] += x
		}
	}
	return lanes[0]
}
