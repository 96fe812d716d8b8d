package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// feistel covers the whole groups of 4 in xs. VPMULUDQ reads only the low 32 bits of a lane, so the rest may hold anything.
func feistel() {
	function("feistelAVX2", "func(xs []int64, lowKey, highKey, lowBits, highs, mixA, mixB uint64)")
	xs, n := base("xs"), length("xs")
	quads := func(name string) reg.VecVirtual { return spread(name, build.VPBROADCASTQ) }
	lowKey, highKey, lowBits, highs := quads("lowKey"), quads("highKey"), quads("lowBits"), quads("highs")
	mixA, mixB, highMask := quads("mixA"), quads("mixB"), zeros(1)[0]
	build.VPCMPEQD(highMask, highMask, highMask)
	build.VPSLLVQ(lowBits, highMask, highMask)

	hash := func(x, key reg.VecVirtual) reg.VecVirtual {
		h, top := build.YMM(), build.YMM()
		build.VPXOR(key, x, h)
		build.VPMULUDQ(mixA, h, h)
		build.VPXOR(key, h, h)
		build.VPSRLQ(operand.U8(32), h, top)
		build.VPXOR(top, h, h)
		build.VPMULUDQ(mixB, h, h)
		build.VPSRLQ(operand.U8(32), h, top)
		build.VPXOR(top, h, h)
		return h
	}
	repeat("group", n, 4, func() {
		low, high := build.YMM(), build.YMM()
		build.VMOVDQU(at(xs, 0), low)
		build.VPSRLVQ(lowBits, low, high)
		build.VPADDQ(hash(high, lowKey), low, low)
		build.VPANDN(low, highMask, low)

		h := hash(low, highKey)
		build.VPMULUDQ(highs, h, h)
		build.VPSRLQ(operand.U8(32), h, h)
		build.VPADDD(h, high, high)
		build.VPSUBD(highs, high, h)
		build.VPMINUD(h, high, high)

		build.VPSLLVQ(lowBits, high, high)
		build.VPOR(low, high, high)
		build.VMOVDQU(high, at(xs, 0))
		advance(xs, vector)
	})
	leave()
}
