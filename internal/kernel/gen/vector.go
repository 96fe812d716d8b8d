package main

import (
	"math/bits"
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
	sumTermsInStreams("dotNormStreamsAVX2", []string{"dots", "norms"}, ab, aa)
	sumTerms("squaredL2AVX2", []string{"sum"}, gap)
}

// addTerms computes each term of eight values, and hands it to add.
func addTerms(a, b operand.Mem, terms []term, add func(t int, value reg.VecVirtual)) {
	y := build.YMM()
	build.VMOVUPS(a, y)
	for t, compute := range terms {
		out := build.YMM()
		compute(y, b, out)
		add(t, out)
	}
}

// eachGroup covers the whole groups of 8 among n values, and moves a and b past them.
// Value i goes to lane i mod 16, so take is for the low lanes or the high ones.
func eachGroup(a, b, n reg.Register, take func(half int), fetch func(bytes int)) {
	step := func(bytes int) {
		advance(a, bytes)
		advance(b, bytes)
	}
	repeat("two", n, 16, func() {
		take(0)
		take(1)
		fetch(2 * vector)
		step(2 * vector)
	})
	build.CMPQ(n, operand.U8(8))
	build.JL(operand.LabelRef("fold"))
	take(0)
	step(vector)
	build.Label("fold")
}

func sumTerms(name string, results []string, terms ...term) {
	function(name, "func(a, b []float32) ("+strings.Join(results, ", ")+" float32)")
	a, b := base("a"), base("b")
	sums := make([][]reg.VecVirtual, len(terms))
	for t := range sums {
		sums[t] = zeros(2)
	}
	take := func(half int) {
		addTerms(at(a, half*vector), at(b, half*vector), terms, func(t int, value reg.VecVirtual) {
			build.VADDPS(value, sums[t][half], sums[t][half])
		})
	}
	eachGroup(a, b, length("a"), take, func(bytes int) { prefetch(a, bytes) })
	for t, result := range results {
		build.Store(fold(sums[t], 4, build.VADDPS), build.Return(result))
	}
	leave()
}

// sumTermsInStreams does what sumTerms does for each of the rows in a. Their number is a multiple of streams, and their length of 8.
// There are too few registers for all the sums, so those of the high lanes lie on the stack.
func sumTermsInStreams(name string, results []string, terms ...term) {
	function(name, "func("+strings.Join(results, ", ")+", a, b []float32)")
	a, rows := base("a"), length(results[0])
	build.SHRQ(operand.U8(bits.TrailingZeros(streams)), rows)
	values := length("b")
	build.IMULQ(rows, values)
	from := split(a, values, 4)
	var to [][streams]operand.Mem
	for _, result := range results {
		to = append(to, split(base(result), rows, 4))
	}
	stack := build.AllocLocal(streams * len(terms) * vector)
	high := func(sum int) operand.Mem { return stack.Offset(sum * vector) }
	repeat("row", rows, 1, func() {
		b, low := base("b"), zeros(streams*len(terms))
		for sum, zero := range low {
			build.VMOVUPS(zero, high(sum))
		}
		take := func(half int) {
			for i, row := range from {
				addTerms(row.Offset(half*vector), at(b, half*vector), terms, func(t int, value reg.VecVirtual) {
					if sum := i*len(terms) + t; half == 0 {
						build.VADDPS(value, low[sum], low[sum])
					} else {
						build.VADDPS(high(sum), value, value)
						build.VMOVUPS(value, high(sum))
					}
				})
			}
		}
		eachGroup(a, b, length("b"), take, func(bytes int) { prefetchStreams(from[:], bytes) })
		for sum := range low {
			y := build.YMM()
			build.VMOVUPS(high(sum), y)
			build.VMOVSS(fold([]reg.VecVirtual{low[sum], y}, 4, build.VADDPS), to[sum%len(terms)][sum/len(terms)])
		}
		for _, places := range to {
			advance(places[0].Base, 4)
		}
	})
	leave()
}
