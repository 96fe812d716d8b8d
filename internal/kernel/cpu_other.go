//go:build !amd64

package kernel

func hasAVX2() bool { return false }

// These let the callers compile. With useAVX2 false, none is reached.

const noAVX2 = "kernel: AVX2 routine called on another architecture"

func between8AVX2([]uint64, []uint8, uint8, uint8)           { panic(noAVX2) }
func between16AVX2([]uint64, []uint16, uint16, uint16)       { panic(noAVX2) }
func between32AVX2([]uint64, []uint32, uint32, uint32)       { panic(noAVX2) }
func between64AVX2([]uint64, []uint64, uint64, uint64)       { panic(noAVX2) }
func betweenF32AVX2([]uint64, []float32, float32, float32)   { panic(noAVX2) }
func betweenF64AVX2([]uint64, []float64, float64, float64)   { panic(noAVX2) }
func sumRowsAVX2([]uint64, []uint8, int)                     { panic(noAVX2) }
func minMaxAVX2([]uint8) (lo, hi uint8)                      { panic(noAVX2) }
func sumF32AVX2([]float32) float64                           { panic(noAVX2) }
func dotAVX2(_, _ []float32) float32                         { panic(noAVX2) }
func dotNormAVX2(_, _ []float32) (dot, aa float32)           { panic(noAVX2) }
func squaredL2AVX2(_, _ []float32) float32                   { panic(noAVX2) }
func gatherAVX2([]byte, [][]byte, int) (pieces, bytes int)   { panic(noAVX2) }
func blendAVX2(_, _ []uint8, _, _ int, _, _ []int32)         { panic(noAVX2) }
func transposeTileAVX2(_, _ *uint8, _, _ int)                { panic(noAVX2) }
func feistelAVX2(_ []int64, _, _, _, _, _, _ uint64)         { panic(noAVX2) }
func candidateAVX2(_ []byte, _, _, _ int, _, _, _ uint8) int { panic(noAVX2) }
func andAVX2(_, _ []uint64)                                  { panic(noAVX2) }
func setBitsAVX2(_ []uint16, _, _ []uint64, _, _ int) int    { panic(noAVX2) }
func sumRowStreamsAVX2([]uint64, []uint8, int)               { panic(noAVX2) }
func dotNormStreamsAVX2(_, _, _, _ []float32)                { panic(noAVX2) }

func shuffleAVX2(_, _ *uint8, _, _, _ int, _ *[16]uint8)                         { panic(noAVX2) }
func lumaAVX2(_, _ []uint8, _ int, _ *uint8)                                     { panic(noAVX2) }
func scale16AVX2(_ *uint8, _ []uint8, _, _ []float32)                            { panic(noAVX2) }
func scale32AVX2(_ *uint8, _ []uint8, _, _ []float32)                            { panic(noAVX2) }
func scalePlane16AVX2(_ *uint8, _ []uint8, _, _ int, _ *[32]uint8, _, _ float32) { panic(noAVX2) }
func scalePlane32AVX2(_ *uint8, _ []uint8, _, _ int, _ *[32]uint8, _, _ float32) { panic(noAVX2) }
func addScaledAVX2(_, _ []float32, _ float32)                                    { panic(noAVX2) }

func hadamardAVX2(_, _ []float32)                      { panic(noAVX2) }
func quantizeAVX2(_ []int8, _, _ []float32, _ float32) { panic(noAVX2) }
func dotsInt8AVX2(_ []int32, _, _ []int8)              { panic(noAVX2) }
func planeDotsAVX2(_ []int32, _ []byte, _ []int8)      { panic(noAVX2) }

func decodeBlocksAVX2(_ *int16, _ *byte, _ int, _ *byte, _ int, _ *[256]uint8) int { panic(noAVX2) }
func inverseDCTAVX2(_ *uint8, _ int, _, _ *int16)                                  { panic(noAVX2) }
func upsampleAVX2(_, _, _ *uint8, _ int, _, _ uint8)                               { panic(noAVX2) }
func toRGBAVX2(_, _, _, _ *uint8, _ int)                                           { panic(noAVX2) }
