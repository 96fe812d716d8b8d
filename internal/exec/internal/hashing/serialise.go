package hashing

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
)

// maxKeyBytes is the length past which a key is known by its SHA-256, so that DISTINCT over images does not hold them.
const maxKeyBytes = 128

type scratch struct {
	words []uint64
	bytes []byte
}

// serialise returns bytes that are equal exactly when the rows' keys are. They last until the next call.
func (s *scratch) serialise(keys []*column.Vector, row int) []byte {
	b := s.bytes[:0]
	for _, v := range keys {
		b = appendValue(b, v, row)
	}
	if len(b) > maxKeyBytes {
		sum := sha256.Sum256(b)
		b = append(append(b[:0], 2), sum[:]...) // no other key starts with 2
	}
	s.bytes = b
	return b
}

func appendValue(b []byte, v *column.Vector, row int) []byte {
	if v.Nulls.Get(row) {
		return append(b, 0)
	}
	b = append(b, 1)
	switch {
	case v.Elems != nil:
		return appendSample(b, v, row)
	case v.DType == column.JSON:
		return appendString(b, function.CanonicalJSON(v.Strs[row]))
	case v.Strs != nil:
		return appendString(b, v.Strs[row])
	case v.DType.IsFloat():
		return binary.LittleEndian.AppendUint64(b, column.FloatKey(v.Float(row)))
	}
	size := v.DType.Size()
	return append(b, v.Data[row*size:(row+1)*size]...)
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func appendSample(b []byte, v *column.Vector, row int) []byte {
	for _, n := range v.Shape(row) {
		b = binary.AppendUvarint(b, uint64(n))
	}
	from, to := v.Offset(row), v.Offset(row+1)
	if size := v.DType.Size(); size > 0 && !v.DType.IsFloat() && !v.Elems.Nulls.AnyIn(from, to) {
		return append(append(b, 0), v.Elems.Data[from*size:to*size]...)
	}
	b = append(b, 1)
	for i := from; i < to; i++ {
		b = appendValue(b, v.Elems, i)
	}
	return b
}
