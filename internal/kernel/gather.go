package kernel

// The assembly takes pieces from a cache line up to the size at which the processor's own prefetcher does as well.
const (
	minGatherBytes = 64
	maxGatherBytes = 16 << 10
)

// Gather copies the pieces of src end to end into dst, which must have room for them and overlap none.
func Gather(dst []byte, src [][]byte) {
	for len(src) > 0 {
		pieces, bytes := 1, len(src[0])
		if useAVX2 && bytes >= minGatherBytes && bytes <= min(maxGatherBytes, len(dst)) {
			pieces, bytes = gatherAVX2(dst, src, maxGatherBytes)
		} else {
			copy(dst, src[0])
		}
		dst, src = dst[bytes:], src[pieces:]
	}
}
