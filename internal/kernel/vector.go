package kernel

// Both twins add term i to lane i mod 16 for the whole groups of 8, fold the lanes, and then add the
// last few terms. Each product is converted explicitly, which stops Go from fusing it with the addition.
//
// Only a is prefetched, so a should be the stored row and b the query.
const (
	floatLanes = 16
	floatGroup = 8
)

// DotF32 returns a·b. The lengths must be equal.
func DotF32(a, b []float32) (dot float32) {
	b = b[:len(a)]
	whole := len(a) &^ (floatGroup - 1)
	switch {
	case whole == 0:
	case useAVX2:
		dot = dotAVX2(a, b)
	default:
		var lanes [floatLanes]float32
		for i, x := range a[:whole] {
			lanes[i%floatLanes] += float32(x * b[i])
		}
		dot = fold(lanes[:])
	}
	for i := whole; i < len(a); i++ {
		dot += float32(a[i] * b[i])
	}
	return dot
}

// DotNormF32 returns DotF32(a, b) and DotF32(a, a), reading a from memory once.
func DotNormF32(a, b []float32) (dot, aa float32) {
	if !useAVX2 {
		return DotF32(a, b), DotF32(a, a)
	}
	b = b[:len(a)]
	dot, aa = dotNormAVX2(a, b)
	for i := len(a) &^ (floatGroup - 1); i < len(a); i++ {
		dot += float32(a[i] * b[i])
		aa += float32(a[i] * a[i])
	}
	return dot, aa
}

// DotNormRowsF32 writes what DotNormF32(row, b) returns for each of len(dots) rows that lie end to end.
func DotNormRowsF32(dots, norms, rows, b []float32) {
	done := 0
	if useAVX2 && len(b)%floatGroup == 0 {
		done = len(dots) &^ (streams - 1)
		dotNormStreamsAVX2(dots[:done], norms[:len(dots)], rows[:len(dots)*len(b)], b)
	}
	for i := done; i < len(dots); i++ {
		dots[i], norms[i] = DotNormF32(rows[i*len(b):][:len(b)], b)
	}
}

// SquaredL2F32 returns the squared distance between a and b. The lengths must be equal.
func SquaredL2F32(a, b []float32) (sum float32) {
	b = b[:len(a)]
	whole := len(a) &^ (floatGroup - 1)
	switch {
	case whole == 0:
	case useAVX2:
		sum = squaredL2AVX2(a, b)
	default:
		var lanes [floatLanes]float32
		for i, x := range a[:whole] {
			lanes[i%floatLanes] += square(x - b[i])
		}
		sum = fold(lanes[:])
	}
	for i := whole; i < len(a); i++ {
		sum += square(a[i] - b[i])
	}
	return sum
}

func square(x float32) float32 { return float32(x * x) }
