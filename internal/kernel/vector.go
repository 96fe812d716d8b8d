package kernel

// DotF32 returns a·b. The lengths must be equal.
func DotF32(a, b []float32) float32 {
	var sum float32
	for i, x := range a {
		sum += float32(x * b[i])
	}
	return sum
}

// DotNormF32 returns a·b and a·a. The lengths must be equal.
func DotNormF32(a, b []float32) (dot, aa float32) { return DotF32(a, b), DotF32(a, a) }

// SquaredL2F32 returns the squared distance between a and b. The lengths must be equal.
func SquaredL2F32(a, b []float32) float32 {
	var sum float32
	for i, x := range a {
		d := x - b[i]
		sum += float32(d * d)
	}
	return sum
}
