package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// gather copies pieces until it meets one that is shorter than a cache line, longer than most, or too long for dst.
// With each line that it copies it prefetches the matching line of a later piece.
func gather() {
	const sliceHeader, piecesAhead = 24, 6

	function("gatherAVX2", "func(dst []byte, src [][]byte, most int) (pieces, bytes int)")
	dst, room, header, count, most := base("dst"), length("dst"), base("src"), length("src"), param("most")
	pieces, bytes := build.GP64(), build.GP64()
	build.XORQ(pieces, pieces)
	build.XORQ(bytes, bytes)
	done := operand.LabelRef("done")

	repeat("piece", count, 1, func() {
		from, last, later, x := build.GP64(), build.GP64(), build.GP64(), build.GP64()
		build.MOVQ(at(header, 0), from)
		build.MOVQ(at(header, 8), last)
		build.CMPQ(last, most)
		build.JG(done)
		build.SUBQ(last, room)
		build.JL(done)
		build.SUBQ(operand.U8(cacheLine), last)
		build.JL(done)

		build.LEAQ(at(header, piecesAhead*sliceHeader), later)
		build.CMPQ(count, operand.U8(piecesAhead)) // count is of the pieces after this one
		build.CMOVQLT(header, later)
		build.MOVQ(at(later, 0), later)

		copyLine := func(source, target operand.Mem) {
			for i := 0; i < cacheLine; i += vector {
				y := build.YMM()
				build.VMOVDQU(source.Offset(i), y)
				build.VMOVDQU(y, target.Offset(i))
			}
		}
		build.XORQ(x, x)
		build.Label("line")
		build.PREFETCHT0(indexed(later, x))
		copyLine(indexed(from, x), indexed(dst, x))
		advance(x, cacheLine)
		build.CMPQ(x, last)
		build.JL(operand.LabelRef("line"))
		build.PREFETCHT0(indexed(later, x))
		build.PREFETCHT0(indexed(later, last).Offset(cacheLine - 1))
		copyLine(indexed(from, last), indexed(dst, last))

		advance(last, cacheLine)
		build.ADDQ(last, dst)
		build.ADDQ(last, bytes)
		build.INCQ(pieces)
		advance(header, sliceHeader)
	})
	build.Label("done")
	build.Store(pieces, build.Return("pieces"))
	build.Store(bytes, build.Return("bytes"))
	leave()
}
