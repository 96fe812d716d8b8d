package function

import (
	"math/rand/v2"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
)

func BenchmarkKernels(b *testing.B) {
	const n = 4096
	numbers := func(d column.DType, count int) *column.Vector {
		return recastTo(column.Of(column.Int64, mapped(make([]int64, count), func(int64) int64 { return rand.Int64N(256) })), d)
	}
	images, embeddings := stored(n, numbers(column.Uint8, n*28*28), 28, 28), stored(n, numbers(column.Float32, n*768), 768)
	query := constant(column.Type{DType: column.Float64, Shape: []int{768}}, stored(1, numbers(column.Float64, 768), 768).rows)
	four, twentyFour, bounded := mustEvaluate(b, "4"), mustEvaluate(b, "24"), Part{Kind: Slice, From: true, To: true}
	for _, c := range []struct {
		name     string
		def      *Def
		operands []operand
		fusedIn  string
	}{
		{"AVG(image)", lookup(b, "AVG"), []operand{images}, ""},
		{"AVG(slice)", Subscript([]Part{bounded, bounded}), []operand{images, four, twentyFour, four, twentyFour}, "AVG"},
		{"image>4", lookup(b, ">"), []operand{images, four}, ""},
		{"image+4", lookup(b, "+"), []operand{images, four}, ""},
		{"image divided", lookup(b, "/"), []operand{images, four}, ""},
		{"COSINE_SIMILARITY", lookup(b, "COSINE_SIMILARITY"), []operand{embeddings, query}, ""},
		{"L2_NORM(a-b)", lookup(b, "-"), []operand{embeddings, query}, "L2_NORM"},
		{"id+4", lookup(b, "+"), []operand{stored(n, numbers(column.Int64, n)), four}, ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			bound, _, vectors := mustBind(b, c.def, c.operands...)
			if c.fusedIn != "" {
				outer, _, _ := mustBind(b, lookup(b, c.fusedIn), operand{Arg: Arg{Type: bound.Type}})
				bound, _ = Fuse(outer, bound)
			}
			b.SetBytes(int64(len(vectors[0].Flat().Data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := bound.Eval(vectors, n); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkLongList(b *testing.B) {
	items := make([]operand, 100_000)
	for i := range items {
		items[i] = constant(scalarOf(column.Int64), column.Of(column.Int64, []int64{rand.Int64()}))
	}
	for b.Loop() {
		array, _, vectors := mustBind(b, lookup(b, "ARRAY"), items...)
		list, err := array.Eval(vectors, 1)
		if err != nil {
			b.Fatal(err)
		}
		mustBind(b, lookup(b, "IN"), stored(1, column.New(column.Int64, 1)), constant(array.Type, list))
	}
}

func BenchmarkNewRegistry(b *testing.B) {
	for b.Loop() {
		NewRegistry()
	}
}
