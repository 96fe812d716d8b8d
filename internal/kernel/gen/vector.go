package main

import (
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A term computes, from eight values of a and of b, what is added to one result.
type term func(a reg.VecVirtual, b operand.Mem, out reg.VecVirtual)

// products uses no fused multiply-add, which the Go twins could not match cheaply.
func products() {
	ab := func(a reg.VecVirtual, b operand.Mem, out reg.VecVirtual) { build.VMULPS(b, a, out) }
	aa := func(a reg.VecVirtual, _ operand.Mem, out reg.VecVirtual) { build.VMULPS(a, a, out) }
	gap := func(a reg.VecVirtual, b operand.Mem, out reg.VecVirtual) {
		build.VSUBPS(b, a, out)
		build.VMULPS(out, out, out)
	}
	sumTerms("dotAVX2", []string{"dot"}, 1, ab)
	sumTerms("dotNormAVX2", []string{"dot", "aa"}, 1, ab, aa)
	sumTerms("dotNormPairAVX2", []string{"dot", "aa", "otherDot", "otherAA"}, 2, ab, aa)
	sumTerms("squaredL2AVX2", []string{"sum"}, 1, gap)
}

// sumTerms covers the whole groups of 8 in a, and in other if there are two rows. Value i goes to lane i mod 16.
func sumTerms(name string, results []string, rows int, terms ...term) {
	inputs := []string{"a", "other"}[:rows]
	function(name, "func("+strings.Join(inputs, ", ")+", b []float32) ("+strings.Join(results, ", ")+" float32)")
	b, n := base("b"), length("a")
	var from []reg.Register
	for _, input := range inputs {
		from = append(from, base(input))
	}
	sums := make([][]reg.VecVirtual, len(results))
	for r := range sums {
		sums[r] = zeros(2)
	}
	take := func(i int) {
		for row, a := range from {
			y := build.YMM()
			build.VMOVUPS(at(a, i*vector), y)
			for t, compute := range terms {
				out, sum := build.YMM(), sums[row*len(terms)+t][i]
				compute(y, at(b, i*vector), out)
				build.VADDPS(out, sum, sum)
			}
		}
	}
	repeat("two", n, 16, func() {
		take(0)
		take(1)
		if rows > 1 {
			prefetchStreams([]operand.Mem{at(from[0], 0), at(from[1], 0)}, 2*vector)
		} else {
			prefetch(from[0], 2*vector)
		}
		for _, a := range from {
			advance(a, 2*vector)
		}
		advance(b, 2*vector)
	})
	build.CMPQ(n, operand.U8(8))
	build.JL(operand.LabelRef("fold"))
	take(0)
	build.Label("fold")
	for r, result := range results {
		build.Store(fold(sums[r], 4, build.VADDPS), build.Return(result))
	}
	leave()
}
