package sorter

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
)

// input is a table to sort, cut into batches.
type input struct {
	keys    []Key
	values  []*column.Vector
	payload []int64
	batches []column.Rows // the payload of each batch
	starts  []int
}

func (in *input) batch(i int) []*column.Vector {
	out := make([]*column.Vector, len(in.values))
	for k, v := range in.values {
		out[k] = v.Slice(in.starts[i], in.starts[i]+in.batches[i].Len())
	}
	return out
}

// order returns the indexes of the rows, sorted naively.
func (in *input) order() []int {
	order := make([]int, len(in.payload))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		for k, key := range in.keys {
			if c := compareNaively(key, in.values[k], a, b); c != 0 {
				return c
			}
		}
		return 0
	})
	return order
}

func (in *input) sorted() []int64 {
	return column.List(in.payload).Take(in.order()).List
}

func compareNaively(key Key, v *column.Vector, a, b int) int {
	class := func(i int) int {
		switch {
		case v.Nulls.Get(i) && key.NullsFirst:
			return -1
		case v.Nulls.Get(i):
			return 2
		case v.DType.IsFloat() && math.IsNaN(v.Float(i)):
			return 1
		}
		return 0
	}
	if x, y := class(a), class(b); x != 0 || y != 0 {
		return x - y
	}
	if key.Desc {
		a, b = b, a
	}
	switch {
	case v.DType.IsString():
		return strings.Compare(v.Strs[a], v.Strs[b])
	case v.DType.IsFloat():
		return cmp.Compare(v.Float(a), v.Float(b))
	case v.DType == column.Uint64:
		return cmp.Compare(uint64(v.Int(a)), uint64(v.Int(b)))
	}
	return cmp.Compare(v.Int(a), v.Int(b))
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func randomInput(rng *rand.Rand, n int) *input {
	in := &input{}
	for range pick(rng, 1, 1, 2, 3) {
		d := column.DType(rng.IntN(int(column.JSON) + 1))
		in.keys = append(in.keys, Key{DType: d, Desc: rng.IntN(2) == 0, NullsFirst: rng.IntN(2) == 0})
		in.values = append(in.values, randomVector(rng, d, n))
	}
	maxBatch, gaps, next := pick(rng, 3+n/500, 1+n/7, n+1), rng.IntN(2) == 0, pick[int64](rng, 0, 1<<40)
	for len(in.payload) < n {
		size := min(rng.IntN(maxBatch+1), n-len(in.payload))
		rows := column.Range(next, next+int64(size))
		next = rows.To
		if gaps && rng.IntN(2) == 0 {
			next += 5
		} else if gaps {
			rows = column.List(rows.Listed())
			for i := range rows.List {
				rows.List[i] = pick(rng, rng.Int64(), rng.Int64(), 7, -1)
			}
		}
		in.starts, in.batches = append(in.starts, len(in.payload)), append(in.batches, rows)
		in.payload = append(in.payload, rows.Listed()...)
	}
	return in
}

// randomVector draws from a pool, so that there are ties, and leaves any value under a NULL.
func randomVector(rng *rand.Rand, d column.DType, n int) *column.Vector {
	pool := column.New(d, pick(rng, 1, 3, 40, n+1))
	style, prefix := rng.IntN(4), strings.Repeat("p", pick(rng, 0, 0, 5, 19))
	for i := range pool.Len {
		if d.IsString() {
			pool.Strs[i] = prefix
			for range rng.IntN(4 + 4*style) {
				pool.Strs[i] += pick(rng, "\x00", "\x00", "\x01", "\xff", "a", "b", "common run")
			}
			continue
		}
		bits := randomBits(rng, d, style, i)
		for b := range d.Size() {
			pool.Data[i*d.Size()+b] = byte(bits >> (8 * b))
		}
	}
	rows, inOrder := make([]int, n), rng.IntN(4) == 0
	for i := range rows {
		if rows[i] = rng.IntN(pool.Len); inOrder {
			rows[i] = i % pool.Len
		}
	}
	v, nulls := pool.Take(rows), pick(rng, 0, 0, 0.01, 0.6)
	for i := range n {
		if d == column.Null || rng.Float64() < nulls {
			v.Nulls.Set(i)
		}
	}
	return v
}

func randomBits(rng *rand.Rand, d column.DType, style, i int) uint64 {
	top := uint64(1) << (8*d.Size() - 1)
	infinity := map[column.DType]uint64{
		column.Float16: 0x7c00, column.BFloat16: 0x7f80, column.Float32: 0x7f800000, column.Float64: 0x7ff << 52,
	}[d]
	switch {
	case d == column.Bool:
		return rng.Uint64N(2)
	case style == 0:
		return pick(rng, 0, top) | pick(rng, 0, 1, top-1, infinity, infinity+1, (infinity-1)%top)
	case style == 1:
		return uint64(rng.Int64N(600) - 300)
	case style == 2:
		return uint64(i)
	}
	return rng.Uint64()
}
