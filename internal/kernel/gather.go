package kernel

// Gather copies the pieces of src end to end into dst, which must have room for them.
func Gather(dst []byte, src [][]byte) {
	for _, piece := range src {
		copy(dst[:len(piece)], piece)
		dst = dst[len(piece):]
	}
}
