package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// candidate returns the first place below n at which text has a, has b mid bytes on, and has c last bytes on.
// It looks at 64 places at a time, and returns the first that it did not look at if it finds none.
func candidate() {
	function("candidateAVX2", "func(text []byte, n, mid, last int, a, b, c uint8) int")
	wanted := []reg.VecVirtual{spread("a", build.VPBROADCASTB), spread("b", build.VPBROADCASTB), spread("c", build.VPBROADCASTB)}
	start, n, mid, last := base("text"), param("n"), param("mid"), param("last")
	p, hits := clone(start), build.GP64()

	match := func(offset int, to reg.GPVirtual) {
		all, one := build.YMM(), build.YMM()
		build.VPCMPEQB(at(p, offset), wanted[0], all)
		for i, distance := range []reg.Register{mid, last} {
			build.VPCMPEQB(indexed(p, distance).Offset(offset), wanted[i+1], one)
			build.VPAND(one, all, all)
		}
		build.VPMOVMSKB(all, to.As32())
	}
	repeat("block", n, 2*vector, func() {
		prefetch(p, 2*vector)
		high := build.GP64()
		match(0, hits)
		match(vector, high)
		build.SHLQ(operand.U8(32), high)
		build.ORQ(high, hits)
		build.JNZ(operand.LabelRef("found"))
		advance(p, 2*vector)
	})
	build.JMP(operand.LabelRef("done"))
	build.Label("found")
	build.BSFQ(hits, hits)
	build.ADDQ(hits, p)
	build.Label("done")
	build.SUBQ(start, p)
	build.Store(p, build.ReturnIndex(0))
	leave()
}
