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
	sumTerms("dotAVX2", []string{"dot"}, ab)
	sumTerms("dotNormAVX2", []string{"dot", "aa"}, ab, aa)
	sumTerms("squaredL2AVX2", []string{"sum"}, gap)
}

// sumTerms covers the whole groups of 8 in a. Value i goes to lane i mod 32.
func sumTerms(name string, results []string, terms ...term) {
	function(name, "func(a, b []float32) ("+strings.Join(results, ", ")+" float32)")
	a, b, n := base("a"), base("b"), length("a")
	sums := make([][]reg.VecVirtual, len(terms))
	for t := range terms {
		sums[t] = zeros(4)
	}
	take := func(i int) {
		y := build.YMM()
		build.VMOVUPS(at(a, i*vector), y)
		for t, compute := range terms {
			out := build.YMM()
			compute(y, at(b, i*vector), out)
			build.VADDPS(out, sums[t][i], sums[t][i])
		}
	}
	repeat("four", n, 32, func() {
		prefetch(a, 4*vector)
		for i := range 4 {
			take(i)
		}
		advance(a, 4*vector)
		advance(b, 4*vector)
	})
	for i := range 3 {
		build.CMPQ(n, operand.U8(8*(i+1)))
		build.JL(operand.LabelRef("fold"))
		take(i)
	}
	build.Label("fold")
	for t, result := range results {
		build.Store(fold(sums[t], 4, build.VADDPS), build.Return(result))
	}
	leave()
}
