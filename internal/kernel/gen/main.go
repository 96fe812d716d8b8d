// Command gen writes the AVX2 assembly of package kernel. Run it in this folder: go run .
//
// The routines check nothing: their Go callers check lengths and deal with short inputs.
package main

import (
	"flag"
	"log"
	"os"
	"regexp"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	output = "../avx2_amd64.s"

	vector    = 32 // bytes in a YMM register
	cacheLine = 64
	// ahead is how far a scan prefetches. On Zen 3 this gains 4%, and 2048 or more loses 8%.
	ahead = 512
	// streams is how many places in its input a long scan reads at once. One core fetches from memory
	// up to 1.6 times as fast from four as from one, because the hardware prefetches for each.
	streams = 4
)

func main() {
	for name, value := range map[string]string{"out": output, "stubs": "../avx2_amd64.go", "pkg": "kernel"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	betweens()
	sumRows()
	minMax()
	sumFloats()
	products()
	gather()
	blend()
	transpose()
	shuffle()
	luma()
	addScaled()
	for _, bits := range []int{16, 32} {
		scale(bits)
		scalePlane(bits)
	}
	feistel()
	candidate()
	and()
	setBits()
	hadamard()
	quantize()
	dotsInt8()
	planeDots()
	decodeBlocks()
	inverseDCT()
	upsample()
	toRGB()
	build.Generate()

	// When 16 registers are too few, avo silently takes those of AVX-512.
	text, err := os.ReadFile(output)
	if err != nil {
		log.Fatal(err)
	}
	if name := regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`).Find(text); name != nil {
		log.Fatalf("%s uses %s, which AVX2 lacks", output, name)
	}
}

func function(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func leave() {
	build.VZEROUPPER()
	build.RET()
}

func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func at(p reg.Register, offset int) operand.Mem { return operand.Mem{Base: p, Disp: offset} }

func indexed(p, i reg.Register) operand.Mem { return operand.Mem{Base: p, Index: i, Scale: 1} }

func advance(p reg.Register, n int) { build.ADDQ(operand.I32(n), p) }

func zeros(n int) []reg.VecVirtual {
	ys := make([]reg.VecVirtual, n)
	for i := range ys {
		ys[i] = build.YMM()
		build.VPXOR(ys[i], ys[i], ys[i])
	}
	return ys
}

// upper returns the high 128 bits of y.
func upper(y reg.VecVirtual) reg.VecVirtual {
	x := build.XMM()
	build.VEXTRACTI128(operand.U8(1), y, x)
	return x
}

// repeat runs body and takes step from n for as long as n is at least step.
func repeat(label string, n reg.Register, step int, body func()) {
	build.SUBQ(operand.I32(step), n)
	build.JL(operand.LabelRef(label + "_end"))
	build.Label(label)
	body()
	build.SUBQ(operand.I32(step), n)
	build.JGE(operand.LabelRef(label))
	build.Label(label + "_end")
	advance(n, step)
}

// prefetch asks for the n bytes that a scan now at p will soon reach. A prefetch never faults.
func prefetch(p reg.Register, n int) { askForLines(build.PREFETCHT0, ahead, n, at(p, 0)) }

func askForLines(ask func(operand.Op), distance, n int, from ...operand.Mem) {
	for _, stream := range from {
		for i := 0; i < n; i += cacheLine {
			ask(stream.Offset(distance + i))
		}
	}
}

// prefetchStreams asks for n bytes further on in each stream, in the way that the kernel package's bypassCaches chooses.
// A function may have one.
func prefetchStreams(from []operand.Mem, n int) {
	build.CMPB(operand.NewDataAddr(operand.Symbol{Name: "·bypassCaches"}, 0), operand.U8(0))
	build.JNE(operand.LabelRef("bypass"))
	askForLines(build.PREFETCHT0, 2*ahead, n, from...) // on a Xeon this gains up to 15%, twice what ahead does
	build.JMP(operand.LabelRef("fetched"))
	build.Label("bypass")
	askForLines(build.PREFETCHNTA, ahead, n, from...)
	build.Label("fetched")
}

// split returns where each stream is when the first is at p, if each covers count items of the given size.
func split(p, count reg.Register, size int) [streams]operand.Mem {
	gap, three := build.GP64(), build.GP64()
	build.IMUL3Q(operand.U32(size), count, gap)
	build.LEAQ(operand.Mem{Base: gap, Index: gap, Scale: 2}, three)
	return [streams]operand.Mem{at(p, 0), indexed(p, gap), {Base: p, Index: gap, Scale: 2}, indexed(p, three)}
}
