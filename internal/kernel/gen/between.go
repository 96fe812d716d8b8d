package main

import (
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type instruction func(...operand.Op)

// Predicates of VCMPPS and VCMPPD that are false for NaN.
const (
	lessOrEqual    = operand.U8(0x12)
	greaterOrEqual = operand.U8(0x1d)
)

func betweens() {
	betweenUint(1, build.VPBROADCASTB, build.VPADDB, build.VPCMPGTB)
	betweenUint(2, build.VPBROADCASTW, build.VPADDW, build.VPCMPGTW)
	betweenUint(4, build.VPBROADCASTD, build.VPADDD, build.VPCMPGTD)
	betweenUint(8, build.VPBROADCASTQ, build.VPADDQ, build.VPCMPGTQ)
	betweenFloat(4, build.VPBROADCASTD, build.VCMPPS)
	betweenFloat(8, build.VPBROADCASTQ, build.VCMPPD)
}

// betweenUint finds the values outside the range, by the signed test x+shift > limit.
func betweenUint(size int, broadcast, add, greater instruction) {
	function(fmt.Sprintf("between%dAVX2", 8*size), fmt.Sprintf("func(mask []uint64, v []uint%d, shift, limit uint%[1]d)", 8*size))
	shift, limit := spread("shift", broadcast), spread("limit", broadcast)
	scanToMask(size, true, func(values operand.Mem) reg.VecVirtual {
		y := build.YMM()
		add(values, shift, y)
		greater(limit, y, y)
		return y
	})
}

func betweenFloat(size int, broadcast, compare instruction) {
	function(fmt.Sprintf("betweenF%dAVX2", 8*size), fmt.Sprintf("func(mask []uint64, v []float%d, lo, hi float%[1]d)", 8*size))
	lo, hi := spread("lo", broadcast), spread("hi", broadcast)
	scanToMask(size, false, func(values operand.Mem) reg.VecVirtual {
		y, above := build.YMM(), build.YMM()
		build.VMOVDQU(values, y)
		compare(greaterOrEqual, lo, y, above)
		compare(lessOrEqual, hi, y, y)
		build.VPAND(above, y, y)
		return y
	})
}

// spread fills a register with copies of a parameter.
func spread(name string, broadcast instruction) reg.VecVirtual {
	p, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	address, y := build.GP64(), build.YMM()
	build.LEAQ(p.Addr, address) // go vet misjudges the width of a broadcast from the frame
	broadcast(at(address, 0), y)
	return y
}

// scanToMask writes one word of mask for each whole 64 values of v.
func scanToMask(size int, invert bool, test func(operand.Mem) reg.VecVirtual) {
	mask, v, n := base("mask"), base("v"), length("v")

	// narrow tests some vectors and packs the results, in order, into one.
	var narrow func(from operand.Mem, vectors int) reg.VecVirtual
	narrow = func(from operand.Mem, vectors int) reg.VecVirtual {
		if vectors == 1 {
			return test(from)
		}
		a, b := narrow(from, vectors/2), narrow(from.Offset(vectors/2*vector), vectors/2)
		build.VPACKSSWB(b, a, a)
		build.VPERMQ(operand.U8(0xd8), a, a) // packing interleaves the 128-bit halves
		return a
	}
	scanWord := func(from, to operand.Mem) {
		word, high := build.GP64(), build.GP64()
		build.VPMOVMSKB(narrow(from, size), word.As32())
		build.VPMOVMSKB(narrow(from.Offset(size*vector), size), high.As32())
		build.SHLQ(operand.U8(32), high)
		build.ORQ(high, word)
		if invert {
			build.NOTQ(word)
		}
		build.MOVQ(word, to)
	}

	words := clone(n) // in each stream
	build.SHRQ(operand.U8(bits.TrailingZeros(64*streams)), words)
	from, to := split(v, words, 64*size), split(mask, words, 8)
	repeat("words", n, 64*streams, func() {
		prefetchStreams(from[:], 64*size)
		for i := range streams {
			scanWord(from[i], to[i])
		}
		advance(mask, 8)
		advance(v, 64*size)
	})
	build.LEAQ(from[streams-1], v)
	build.LEAQ(to[streams-1], mask)
	repeat("word", n, 64, func() {
		scanWord(at(v, 0), at(mask, 0))
		advance(mask, 8)
		advance(v, 64*size)
	})
	leave()
}
