package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sumRows needs rows of at least one vector: it reads each row's last 32 bytes and masks off those already counted.
func sumRows() {
	ramp := build.GLOBL("zerosThenOnes", build.RODATA|build.NOPTR)
	for i, word := range []uint64{0, 0, 0, 0, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1} {
		build.DATA(8*i, operand.U64(word))
	}

	function("sumRowsAVX2", "func(dst []uint64, v []uint8, width int)")
	dst, rows, v, width := base("dst"), length("dst"), base("v"), param("width")
	zero, keep, table, rest := zeros(1)[0], build.YMM(), build.GP64(), clone(width)
	build.ANDQ(operand.U8(vector-1), rest)
	build.LEAQ(ramp, table)
	build.VMOVDQU(indexed(table, rest), keep)

	repeat("row", rows, 1, func() {
		sum := build.YMM()
		build.VPAND(indexed(v, width).Offset(-vector), keep, sum)
		build.VPSADBW(zero, sum, sum)
		take := func(offset int) reg.VecVirtual {
			y := build.YMM()
			build.VPSADBW(at(v, offset), zero, y)
			return y
		}
		n := clone(width)
		repeat("four", n, 4*vector, func() {
			prefetch(v, 4*vector)
			for i := 0; i < 4; i += 2 {
				a, b := take(i*vector), take((i+1)*vector)
				build.VPADDQ(b, a, a)
				build.VPADDQ(a, sum, sum)
			}
			advance(v, 4*vector)
		})
		repeat("one", n, vector, func() {
			prefetch(v, vector)
			build.VPADDQ(take(0), sum, sum)
			advance(v, vector)
		})
		build.ADDQ(n, v)

		x := upper(sum)
		build.VPADDQ(sum.AsX(), x, x)
		build.VPSRLDQ(operand.U8(8), x, sum.AsX())
		build.VPADDQ(sum.AsX(), x, x)
		build.VMOVQ(x, at(dst, 0))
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

// fold adds the upper half of the lanes of four registers to the lower half until one lane is left.
func fold(sums []reg.VecVirtual, size int, add instruction) reg.VecVirtual {
	add(sums[2], sums[0], sums[0])
	add(sums[3], sums[1], sums[1])
	add(sums[1], sums[0], sums[0])
	x, shifted := upper(sums[0]), build.XMM()
	add(sums[0].AsX(), x, x)
	for bytes := 8; bytes >= size; bytes /= 2 {
		build.VPSRLDQ(operand.U8(bytes), x, shifted)
		add(shifted, x, x)
	}
	return x
}
