package sorter

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/parallel"
)

const benchBatch = 16 << 10

func generate[T column.Number](d column.DType, n int, value func(i int) T) *column.Vector {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return column.Of(d, values)
}

func benchColumns(names string, n int) (keys []Key, values []*column.Vector) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, name := range names {
		var v *column.Vector
		switch name {
		case 's':
			v = generate(column.Float32, n, func(int) float32 { return float32(rng.Float64()) })
		case 'l':
			v = generate(column.Int32, n, func(int) int32 { return rng.Int32N(1000) })
		case 'i':
			v = generate(column.Int64, n, func(i int) int64 { return int64(n - i) })
		default:
			v = column.New(column.Text, n)
			for i := range v.Strs {
				v.Strs[i] = fmt.Sprintf("images/train/%04d/%08x.jpg", rng.IntN(1000), rng.Uint32())
			}
		}
		keys, values = append(keys, Key{DType: v.DType}), append(values, v)
	}
	return keys, values
}

func eachBatch(b *testing.B, values []*column.Vector, do func(worker, batch int, values []*column.Vector, rows column.Rows)) {
	n := values[0].Len
	err := parallel.Ordered(b.Context(), runtime.GOMAXPROCS(0), (n+benchBatch-1)/benchBatch, func(worker, batch int) (struct{}, error) {
		from, to := batch*benchBatch, min((batch+1)*benchBatch, n)
		part := make([]*column.Vector, len(values))
		for i, v := range values {
			part[i] = v.Slice(from, to)
		}
		do(worker, batch, part, column.Range(int64(from), int64(to)))
		return struct{}{}, nil
	}, func(struct{}) error { return nil })
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkSort(b *testing.B) {
	for _, c := range []struct {
		name, columns string
		rows          int
		budget        int64
	}{
		{"score", "s", 10e6, 0}, {"label", "l", 10e6, 0}, {"id", "i", 10e6, 0}, {"label,score", "ls", 10e6, 0},
		{"path", "p", 2e6, 0}, {"score-spilled", "s", 10e6, 32 << 20},
	} {
		b.Run(c.name, func(b *testing.B) {
			keys, values := benchColumns(c.columns, c.rows)
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				debug.FreeOSMemory() // a query pays for fresh pages
				b.StartTimer()
				s := New(keys, Options{Budget: c.budget, TempDir: b.TempDir(), Rows: int64(c.rows)})
				batches := make([]*Batch, (c.rows+benchBatch-1)/benchBatch)
				eachBatch(b, values, func(_, i int, values []*column.Vector, rows column.Rows) { batches[i] = s.Encode(values, rows) })
				for _, batch := range batches {
					if err := s.Add(b.Context(), batch); err != nil {
						b.Fatal(err)
					}
				}
				if _, err := s.Finish(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkTopK(b *testing.B) {
	for _, c := range []struct {
		name, columns string
		k             int
	}{{"score", "s", 100}, {"score", "s", 100_000}, {"label", "l", 100}, {"label,score", "ls", 100}, {"falling-id", "i", 100}} {
		b.Run(fmt.Sprint(c.name, "/", c.k), func(b *testing.B) {
			keys, values := benchColumns(c.columns, 10e6)
			b.ReportAllocs()
			for b.Loop() {
				parts := make([]*TopK, runtime.GOMAXPROCS(0))
				for i := range parts {
					parts[i] = NewTopK(keys, c.k)
				}
				eachBatch(b, values, func(worker, _ int, values []*column.Vector, rows column.Rows) {
					parts[worker].Add(values, rows, rows.From)
				})
				Merge(parts)
			}
		})
	}
}
