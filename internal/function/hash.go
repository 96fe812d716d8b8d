package function

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
)

func hashFunction() builtin {
	return builtin{
		name: "HASH", min: 1, max: 1, takesEncoded: true, bind: bindHash,
		signature: "HASH(x)",
		doc: "A non-negative int64 that never changes, for splits and for finding duplicates: the low 63 bits of XXH3-64, with seed 0, of the value's canonical bytes. " +
			"Text, bytes and image files are their own bytes. Any other scalar is 8 little-endian bytes: a boolean, a class id or a whole number from -2^63 to 2^64-1, " +
			"whatever its dtype, in two's complement; any other float as a float64, NaN being 0x7FF8000000000000; a timestamp as its nanoseconds since 1970, modulo 2^64. " +
			"JSON is the scalar that it holds, or else its text with sorted keys and no spaces. " +
			"A tensor is its rank, its lengths, its elements in row-major order, and then the positions of its NULL elements, which stand as 0 among the others; " +
			"each count is 8 such bytes, and an element that is text, bytes or JSON comes after its length. NULL gives NULL.",
		example: "HASH('')", result: "3244421341483603138",
	}
}

func bindHash(c *call) (Bound, error) {
	t := c.args[0].Type
	return Bound{Type: scalarOf(column.Int64), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		x := args[0]
		h := &hasher{flat: x.Flat(), tick: int64(unitOf(t))}
		out := newResult(column.Int64, n, x)
		hashes := column.As[uint64](out.Data)
		return fill(out, func(row int) error {
			switch {
			case x.Encoded():
				hashes[row] = xxh3.HashString(x.Strs[row])
			case x.Rank > 0:
				hashes[row] = h.tensor(x.Shape(row), x.Offset(row))
			case x.DType == column.JSON && heldAt(x, row).kind == heldNothing:
				out.Nulls.Set(row)
			default:
				hashes[row] = xxh3.Hash(h.element(row))
			}
			hashes[row] &= math.MaxInt64
			return nil
		})
	}}, nil
}

// hashBuffer is how many canonical bytes of a tensor are gathered before they are hashed.
const hashBuffer = 1 << 14

type hasher struct {
	flat    *column.Vector
	tick    int64
	word    [8]byte
	pending []byte
	stream  *xxh3.Hasher
}

// element returns canonical bytes, which last until the next call.
func (h *hasher) element(i int) []byte {
	var word uint64
	switch v := h.flat; {
	case v.DType == column.JSON:
		value := heldAt(v, i).canonical()
		if value.kind >= heldText {
			return column.StringBytes(value.text)
		}
		word = value.number.canonical()
	case v.DType.IsString():
		return column.StringBytes(v.Strs[i])
	case v.DType == column.Timestamp:
		word = uint64(v.Int(i) * h.tick)
	case v.DType.IsFloat():
		word = exact{near: v.Float(i)}.canonical()
	default:
		word = uint64(v.Int(i))
	}
	return binary.LittleEndian.AppendUint64(h.word[:0], word)
}

func (e exact) canonical() uint64 {
	switch {
	case math.IsNaN(e.near):
		return 0x7FF8 << 48
	case e.near == 1<<64 && e.rest < 0:
		return uint64(e.rest)
	case e.near != math.Trunc(e.near) || e.near < math.MinInt64 || e.near >= 1<<64:
		return math.Float64bits(e.near)
	}
	w, _ := wholeOfFloat(e.near)
	return uint64(w.bits() + e.rest)
}

func (h *hasher) tensor(shape []int, from int) uint64 {
	if h.stream == nil {
		h.stream = xxh3.New()
	}
	h.stream.Reset()
	h.count(len(shape))
	for _, length := range shape {
		h.count(length)
	}
	size := column.Volume(shape)
	for i := from; i < from+size; i++ {
		if h.flat.Nulls.Get(i) {
			h.count(0)
			continue
		}
		element := h.element(i)
		if h.flat.DType.IsString() {
			h.count(len(element))
		}
		h.pending = append(h.pending, element...)
		h.flushBeyond(hashBuffer)
	}
	for i := 0; i < size && len(h.flat.Nulls) > 0; i++ {
		if h.flat.Nulls.Get(from + i) {
			h.count(i)
		}
	}
	h.flushBeyond(0)
	return h.stream.Sum64()
}

func (h *hasher) count(n int) {
	h.pending = binary.LittleEndian.AppendUint64(h.pending, uint64(n))
	h.flushBeyond(hashBuffer)
}

func (h *hasher) flushBeyond(size int) {
	if len(h.pending) > size {
		_, _ = h.stream.Write(h.pending) // it cannot fail
		h.pending = h.pending[:0]
	}
}
