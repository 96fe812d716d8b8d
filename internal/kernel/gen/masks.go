package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// and covers the whole groups of 8 words in src.
func and() {
	function("andAVX2", "func(dst, src []uint64)")
	dst, src, n := base("dst"), base("src"), length("src")
	repeat("group", n, 8, func() {
		for offset := 0; offset < cacheLine; offset += vector {
			y := build.YMM()
			build.VMOVDQU(at(src, offset), y)
			build.VPAND(at(dst, offset), y, y)
			build.VMOVDQU(y, at(dst, offset))
		}
		advance(dst, cacheLine)
		advance(src, cacheLine)
	})
	leave()
}

// setBits visits the words of mask that occupied names. It writes four places for each without asking how many it has,
// as that branch could not be predicted, and then steps back over those that were not real.
func setBits() {
	function("setBitsAVX2", "func(dst []uint16, mask, occupied []uint64, first, most int) int")
	start, mask, occupied, groups := base("dst"), base("mask"), base("occupied"), length("occupied")
	first, limit := param("first"), param("most")
	out := clone(start)
	build.LEAQ(operand.Mem{Base: start, Index: limit, Scale: 2}, limit)

	repeat("group", groups, 1, func() {
		words, word, place, end, x := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()
		build.MOVQ(at(occupied, 0), words)
		build.TESTQ(words, words)
		build.JZ(operand.LabelRef("next"))
		build.Label("word")
		build.TZCNTQ(words, place)
		build.MOVQ(operand.Mem{Base: mask, Index: place, Scale: 8}, word)
		build.SHLQ(operand.U8(6), place)
		build.ADDQ(first, place)
		build.POPCNTQ(word, end)
		build.LEAQ(operand.Mem{Base: out, Index: end, Scale: 2}, end)
		build.Label("four")
		for i := range 4 {
			build.TZCNTQ(word, x)
			build.ADDQ(place, x)
			build.MOVW(x.As16(), at(out, 2*i))
			build.BLSRQ(word, word)
		}
		build.LEAQ(at(out, 8), out) // leaves the flags of BLSR
		build.JNZ(operand.LabelRef("four"))
		build.MOVQ(end, out)
		build.CMPQ(out, limit)
		build.JA(operand.LabelRef("done"))
		build.BLSRQ(words, words)
		build.JNZ(operand.LabelRef("word"))
		build.Label("next")
		advance(occupied, 8)
		advance(mask, 64*8)
		advance(first, 64*64)
	})
	build.Label("done")
	build.SUBQ(start, out)
	build.SHRQ(operand.U8(1), out)
	build.Store(out, build.ReturnIndex(0))
	build.RET()
}
