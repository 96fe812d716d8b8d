package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sumRows needs rows of at least one vector: it reads each row's last 32 bytes and masks off those already counted.
// Each stream takes an equal share of dst, and the rows left over are not summed.
func sumRows() {
	ramp := build.GLOBL("zerosThenOnes", build.RODATA|build.NOPTR)
	for i, word := range []uint64{0, 0, 0, 0, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1} {
		build.DATA(8*i, operand.U64(word))
	}
	sumRowsIn("sumRowsAVX2", 1, ramp)
	sumRowsIn("sumRowStreamsAVX2", streams, ramp)
}

func sumRowsIn(name string, count int, ramp operand.Mem) {
	function(name, "func(dst []uint64, v []uint8, width int)")
	dst, rows, v, width := base("dst"), length("dst"), base("v"), param("width")
	zero, keep, table, rest := zeros(1)[0], build.YMM(), build.GP64(), clone(width)
	build.ANDQ(operand.U8(vector-1), rest)
	build.LEAQ(ramp, table)
	build.VMOVDQU(indexed(table, rest), keep)

	from, to := []operand.Mem{at(v, 0)}, []operand.Mem{at(dst, 0)}
	if count > 1 {
		build.SHRQ(operand.U8(bits.TrailingZeros(streams)), rows)
		bytes := clone(rows)
		build.IMULQ(width, bytes)
		sources, results := split(v, bytes, 1), split(dst, rows, 8)
		from, to = sources[:], results[:]
	}
	repeat("row", rows, 1, func() {
		sums := zeros(count)
		take := func(vectors int) func() {
			return func() {
				if count > 1 && vectors > 1 {
					prefetchStreams(from, vectors*vector)
				}
				for i, sum := range sums {
					for k := range vectors {
						y := build.YMM()
						build.VPSADBW(from[i].Offset(k*vector), zero, y)
						build.VPADDQ(y, sum, sum)
					}
				}
				advance(v, vectors*vector)
			}
		}
		n := clone(width)
		repeat("many", n, max(2, 4/count)*vector, take(max(2, 4/count)))
		repeat("one", n, vector, take(1))
		build.ADDQ(n, v)

		for i, sum := range sums {
			y := build.YMM()
			build.VPAND(from[i].Offset(-vector), keep, y)
			build.VPSADBW(zero, y, y)
			build.VPADDQ(y, sum, sum)
			x := upper(sum)
			build.VPADDQ(sum.AsX(), x, x)
			build.VPSRLDQ(operand.U8(8), x, sum.AsX())
			build.VPADDQ(sum.AsX(), x, x)
			build.VMOVQ(x, to[i])
		}
		advance(dst, 8)
	})
	leave()
}

// minMax needs at least one vector: it starts from the last 32 bytes, which covers the tail.
func minMax() {
	function("minMaxAVX2", "func(v []uint8) (lo, hi uint8)")
	v, n := base("v"), length("v")
	lo, hi := build.YMM(), build.YMM()
	build.VMOVDQU(indexed(v, n).Offset(-vector), lo)
	build.VMOVDQA(lo, hi)
	take := func(vectors int) func() {
		return func() {
			prefetch(v, vectors*vector)
			for i := range vectors {
				y := build.YMM()
				build.VMOVDQU(at(v, i*vector), y)
				build.VPMINUB(y, lo, lo)
				build.VPMAXUB(y, hi, hi)
			}
			advance(v, vectors*vector)
		}
	}
	repeat("four", n, 4*vector, take(4))
	repeat("one", n, vector, take(1))

	finish := func(y reg.VecVirtual, pick instruction, result string) {
		x, r := upper(y), build.GP32()
		pick(y.AsX(), x, x)
		for bytes := 8; bytes > 0; bytes /= 2 {
			build.VPSRLDQ(operand.U8(bytes), x, y.AsX())
			pick(y.AsX(), x, x)
		}
		build.VMOVD(x, r)
		build.Store(r.As8(), build.Return(result))
	}
	finish(lo, build.VPMINUB, "lo")
	finish(hi, build.VPMAXUB, "hi")
	leave()
}

// sumFloats adds up the whole groups of 16 in v.
func sumFloats() {
	function("sumF32AVX2", "func(v []float32) (sum float64)")
	v, n := base("v"), length("v")
	sums := zeros(4)
	repeat("group", n, 16, func() {
		prefetch(v, 64)
		for i, sum := range sums {
			y := build.YMM()
			build.VCVTPS2PD(at(v, 16*i), y)
			build.VADDPD(y, sum, sum)
		}
		advance(v, 64)
	})
	build.Store(fold(sums, 8, build.VADDPD), build.Return("sum"))
	leave()
}

// fold adds the upper half of the lanes of some registers to the lower half until one lane is left.
func fold(sums []reg.VecVirtual, size int, add instruction) reg.VecVirtual {
	for half := len(sums) / 2; half > 0; half /= 2 {
		for i := range half {
			add(sums[half+i], sums[i], sums[i])
		}
	}
	x, shifted := upper(sums[0]), build.XMM()
	add(sums[0].AsX(), x, x)
	for bytes := 8; bytes >= size; bytes /= 2 {
		build.VPSRLDQ(operand.U8(bytes), x, shifted)
		add(shifted, x, x)
	}
	return x
}
