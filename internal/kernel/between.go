package kernel

// The Between functions overwrite mask[:(len(v)+63)/64] with bit i = lo <= v[i] <= hi, and clear the
// bits past len(v). The assembly does the whole words, and the twin whatever is left.
//
// AVX2 compares only signed integers, so the unsigned test x-lo <= hi-lo is passed on with the top bit
// of each side flipped.

// Between8 marks in mask the values from lo to hi. It needs lo <= hi.
func Between8(mask []uint64, v []uint8, lo, hi uint8) {
	const top = 1 << 7
	words := simdWords(mask, len(v))
	if words > 0 {
		between8AVX2(mask, v, top-lo, (hi-lo)^top)
	}
	betweenUint(mask[words:], v[64*words:], lo, hi)
}

// Between16 marks in mask the values from lo to hi. It needs lo <= hi.
func Between16(mask []uint64, v []uint16, lo, hi uint16) {
	const top = 1 << 15
	words := simdWords(mask, len(v))
	if words > 0 {
		between16AVX2(mask, v, top-lo, (hi-lo)^top)
	}
	betweenUint(mask[words:], v[64*words:], lo, hi)
}

// Between32 marks in mask the values from lo to hi. It needs lo <= hi.
func Between32(mask []uint64, v []uint32, lo, hi uint32) {
	const top = 1 << 31
	words := simdWords(mask, len(v))
	if words > 0 {
		between32AVX2(mask, v, top-lo, (hi-lo)^top)
	}
	betweenUint(mask[words:], v[64*words:], lo, hi)
}

// Between64 marks in mask the values from lo to hi. It needs lo <= hi.
func Between64(mask []uint64, v []uint64, lo, hi uint64) {
	const top = 1 << 63
	words := simdWords(mask, len(v))
	if words > 0 {
		between64AVX2(mask, v, top-lo, (hi-lo)^top)
	}
	betweenUint(mask[words:], v[64*words:], lo, hi)
}

// BetweenF32 marks in mask the values from lo to hi. NaN is never inside, and -0 equals 0.
func BetweenF32(mask []uint64, v []float32, lo, hi float32) {
	words := simdWords(mask, len(v))
	if words > 0 {
		betweenF32AVX2(mask, v, lo, hi)
	}
	betweenFloat(mask[words:], v[64*words:], lo, hi)
}

// BetweenF64 marks in mask the values from lo to hi. NaN is never inside, and -0 equals 0.
func BetweenF64(mask []uint64, v []float64, lo, hi float64) {
	words := simdWords(mask, len(v))
	if words > 0 {
		betweenF64AVX2(mask, v, lo, hi)
	}
	betweenFloat(mask[words:], v[64*words:], lo, hi)
}

// simdWords returns how many words of mask the assembly fills from n values, having checked that they exist.
func simdWords(mask []uint64, n int) int {
	if !useAVX2 || n < 64 {
		return 0
	}
	_ = mask[n/64-1]
	return n / 64
}

func betweenUint[T uint8 | uint16 | uint32 | uint64](mask []uint64, v []T, lo, hi T) {
	span := hi - lo
	for w := 0; len(v) > 0; w++ {
		n := min(len(v), 64)
		var word uint64
		for i, x := range v[:n] {
			word |= bit(x-lo <= span) << (i & 63)
		}
		mask[w], v = word, v[n:]
	}
}

func betweenFloat[T float32 | float64](mask []uint64, v []T, lo, hi T) {
	for w := 0; len(v) > 0; w++ {
		n := min(len(v), 64)
		var word uint64
		for i, x := range v[:n] {
			word |= (bit(lo <= x) & bit(x <= hi)) << (i & 63)
		}
		mask[w], v = word, v[n:]
	}
}

// bit compiles to a flag read, not a branch.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
