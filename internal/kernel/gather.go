package kernel

const (
	gatherAhead = 4    // pieces between the one prefetched and the one copied
	gatherBytes = 1024 // past this much of a piece, the processor's own prefetcher has caught on
)

// Gather copies the pieces of src end to end into dst, which must have room for them.
func Gather(dst []byte, src [][]byte) {
	for i, piece := range src {
		if useAVX2 && i+gatherAhead < len(src) {
			next := src[i+gatherAhead]
			prefetchAVX2(next[:min(len(next), gatherBytes)])
		}
		copy(dst[:len(piece)], piece)
		dst = dst[len(piece):]
	}
}
