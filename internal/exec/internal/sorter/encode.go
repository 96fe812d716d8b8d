package sorter

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
)

// A row's normal key is a byte string that compares as the row sorts. It joins one part for each Key:
//
//	float    the bits made to order as unsigned, in 4 or 8 bytes; NaN and NULL take codes that no number has
//	integer  a byte that places NULL, then the value made unsigned, big-endian
//	string   a byte that places NULL, then the bytes with 00 written as 00 FF, then 00 00
//
// DESC inverts the value. No normal key is a prefix of another, so padding one with zeros changes no comparison.

const (
	wordBytes = 8
	blockRows = 1024 // encoded at a time, so that all parts of a row are written in cache
)

// normalKeys holds the normal keys of some rows.
type normalKeys struct {
	data    []byte // ends with a word of padding
	width   int    // of each key, or 0 if that varies
	offsets []int  // where it varies: the start of each key, and then the end of the last
}

func (k *normalKeys) bounds(i int) (from, to int) {
	if k.width > 0 {
		return i * k.width, (i + 1) * k.width
	}
	return k.offsets[i], k.offsets[i+1]
}

func (k *normalKeys) key(i int) []byte {
	from, to := k.bounds(i)
	return k.data[from:to]
}

// word returns the eight bytes of key i that follow the first depth, padded with zeros.
func (k *normalKeys) word(i, depth int) uint64 {
	from, to := k.bounds(i)
	from = min(from+depth, to)
	return binary.BigEndian.Uint64(k.data[from:]) & leadingBytes(to-from)
}

// words fills dst with the words of the keys from the i-th on.
func (k *normalKeys) words(dst []uint64, i, depth int) {
	if k.width <= depth {
		for j := range dst {
			dst[j] = k.word(i+j, depth)
		}
		return
	}
	data, width, mask := k.data, k.width, leadingBytes(k.width-depth)
	at := i*width + depth
	for j := range dst {
		dst[j] = binary.BigEndian.Uint64(data[at:at+wordBytes]) & mask
		at += width
	}
}

// leadingBytes masks the first n bytes of a word.
func leadingBytes(n int) uint64 { return ^(math.MaxUint64 >> (8 * uint(min(n, wordBytes)))) }

// width is the size of the key's part of a normal key, without the contents of a string.
func (k Key) width() int {
	switch {
	case k.DType.IsString():
		return 3
	case k.DType.IsFloat():
		return max(k.DType.Size(), 4)
	default:
		return 1 + k.DType.Size()
	}
}

// flip is what to XOR with a value to give it the key's direction.
func (k Key) flip() uint64 {
	if k.Desc {
		return math.MaxUint64
	}
	return 0
}

// nullCode sorts on the side of every value where NULL belongs.
func (k Key) nullCode() uint64 {
	if k.NullsFirst {
		return 0
	}
	return math.MaxUint64
}

// expand gives each key n values of its dtype, where it has a constant or a bare NULL.
func expand(keys []Key, values []*column.Vector, n int) []*column.Vector {
	out := make([]*column.Vector, len(keys))
	for i, v := range values {
		if v.DType == column.Null {
			v = column.AllNull(column.Type{DType: keys[i].DType}, 1)
		}
		out[i] = v.Repeat(n)
	}
	return out
}

// encoder makes normal keys. It holds only scratch space.
type encoder struct {
	at    [blockRows]int // where the next part of each row goes
	codes [blockRows]uint64
}

func (e *encoder) encode(keys []Key, values []*column.Vector, n int) normalKeys {
	out := allocate(keys, values, n)
	for from := 0; from < n; from += blockRows {
		at := e.at[:min(blockRows, n-from)]
		for i := range at {
			at[i], _ = out.bounds(from + i)
		}
		for i, key := range keys {
			v := values[i].Slice(from, from+len(at))
			switch codes := e.codes[:len(at)]; {
			case key.DType.IsString():
				key.putStrings(out.data, at, v)
			case key.DType.IsFloat():
				key.floatCodes(codes, v)
				put(out.data, at, codes, key.width())
			default:
				key.putIntegers(out.data, at, codes, v)
			}
		}
	}
	return out
}

func allocate(keys []Key, values []*column.Vector, n int) normalKeys {
	var offsets []int
	width := 0
	for k, key := range keys {
		width += key.width()
		if !key.DType.IsString() {
			continue
		}
		if offsets == nil {
			offsets = make([]int, n+1)
		}
		for i, s := range values[k].Strs[:n] {
			if !values[k].Nulls.Get(i) {
				offsets[i+1] += len(s) + strings.Count(s, "\x00")
			}
		}
	}
	if offsets == nil {
		width = max(width, 1)
		return normalKeys{data: make([]byte, n*width+wordBytes), width: width}
	}
	for i := range n {
		offsets[i+1] += offsets[i] + width
	}
	return normalKeys{data: make([]byte, offsets[n]+wordBytes), offsets: offsets}
}

// put writes the low size bytes of each code at its row's place, and moves that on.
func put(data []byte, at []int, codes []uint64, size int) {
	codes = codes[:len(at)]
	for i, p := range at {
		switch size {
		case 4:
			binary.BigEndian.PutUint32(data[p:p+4], uint32(codes[i]))
		case 8:
			binary.BigEndian.PutUint64(data[p:p+8], codes[i])
		case 2:
			binary.BigEndian.PutUint16(data[p:p+2], uint16(codes[i]))
		default:
			data[p] = byte(codes[i])
		}
		at[i] = p + size
	}
}

func (k Key) floatCodes(codes []uint64, v *column.Vector) {
	const nanCode = math.MaxUint64 - 1
	flip := k.flip()
	if k.DType == column.Float64 {
		v.Keys(codes)
		for i, key := range codes {
			codes[i] = key ^ flip
			if key == column.NaNKey {
				codes[i] = nanCode
			}
		}
	} else {
		const sign, infinity = 1 << 31, 0x7f800000
		for i, bits := range float32Bits(v) {
			if bits == sign {
				bits = 0
			}
			codes[i] = uint64(bits^(uint32(int32(bits)>>31)|sign)) ^ flip
			if bits&^sign > infinity {
				codes[i] = nanCode
			}
		}
	}
	for i := range v.Nulls.All {
		codes[i] = k.nullCode()
	}
}

func float32Bits(v *column.Vector) []uint32 {
	if v.DType == column.Float32 {
		return column.As[uint32](v.Data)
	}
	bits := make([]uint32, v.Len)
	for i := range bits {
		bits[i] = math.Float32bits(float32(v.Float(i)))
	}
	return bits
}

// present stands before a value that is not NULL.
const present = 1

func (k Key) putIntegers(data []byte, at []int, codes []uint64, v *column.Vector) {
	size, flip := k.DType.Size(), k.flip()
	if k.DType.IsSigned() && size < wordBytes {
		flip ^= 1 << (8*size - 1) // a column key has its sign in bit 63, which is not written
	}
	v.Keys(codes)
	for i, p := range at {
		data[p] = present
		codes[i] ^= flip
		at[i]++
	}
	for i := range v.Nulls.All {
		data[at[i]-1], codes[i] = byte(k.nullCode()), 0
	}
	put(data, at, codes, size)
}

func (k Key) putStrings(data []byte, at []int, v *column.Vector) {
	for i, start := range at {
		s := v.Strs[i]
		data[start] = present
		if v.Nulls.Get(i) {
			s, data[start] = "", byte(k.nullCode())
		}
		end := start + 1
		for zero := strings.IndexByte(s, 0); zero >= 0; zero = strings.IndexByte(s, 0) {
			end += copy(data[end:], s[:zero]) + 2
			data[end-1], s = 0xff, s[zero+1:]
		}
		end += copy(data[end:], s) + 2
		if k.Desc {
			for p := start + 1; p < end; p++ {
				data[p] = ^data[p]
			}
		}
		at[i] = end
	}
}
