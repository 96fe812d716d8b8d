package kernel

// Between8 overwrites mask[:(len(v)+63)/64] with bit i = lo <= v[i] <= hi. It needs lo <= hi.
func Between8(mask []uint64, v []uint8, lo, hi uint8) { betweenUint(mask, v, lo, hi) }

// Between16 overwrites mask[:(len(v)+63)/64] with bit i = lo <= v[i] <= hi. It needs lo <= hi.
func Between16(mask []uint64, v []uint16, lo, hi uint16) { betweenUint(mask, v, lo, hi) }

// Between32 overwrites mask[:(len(v)+63)/64] with bit i = lo <= v[i] <= hi. It needs lo <= hi.
func Between32(mask []uint64, v []uint32, lo, hi uint32) { betweenUint(mask, v, lo, hi) }

// Between64 overwrites mask[:(len(v)+63)/64] with bit i = lo <= v[i] <= hi. It needs lo <= hi.
func Between64(mask []uint64, v []uint64, lo, hi uint64) { betweenUint(mask, v, lo, hi) }

// BetweenF32 overwrites mask[:(len(v)+63)/64] with bit i = lo <= v[i] <= hi. It needs lo <= hi.
func BetweenF32(mask []uint64, v []float32, lo, hi float32) { betweenFloat(mask, v, lo, hi) }

// BetweenF64 overwrites mask[:(len(v)+63)/64] with bit i = lo <= v[i] <= hi. It needs lo <= hi.
func BetweenF64(mask []uint64, v []float64, lo, hi float64) { betweenFloat(mask, v, lo, hi) }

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
