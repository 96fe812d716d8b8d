package kernel

// SumU8 adds up v.
func SumU8(v []uint8) uint64 {
	var sum uint64
	for _, x := range v {
		sum += uint64(x)
	}
	return sum
}

// SumRowsU8 writes to dst the sum of each row of width bytes in v.
func SumRowsU8(dst []uint64, v []uint8, width int) {
	if width == 0 {
		clear(dst)
		return
	}
	for i := range len(v) / width {
		dst[i] = SumU8(v[i*width:][:width])
	}
}

// MinMaxU8 returns the extremes of v, which must not be empty.
func MinMaxU8(v []uint8) (lo, hi uint8) {
	lo, hi = v[0], v[0]
	for _, x := range v {
		lo, hi = min(lo, x), max(hi, x)
	}
	return lo, hi
}

// SumF32 adds up v in float64.
func SumF32(v []float32) float64 {
	var sum float64
	for _, x := range v {
		sum += float64(x)
	}
	return sum
}
