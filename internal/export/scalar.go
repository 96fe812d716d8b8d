package export

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

// plain writes the elements that read the same in every format: bools, numbers and timestamps.
type plain struct {
	halves [2][]string // the texts of float16s and bfloat16s met so far, by their bits
}

func (p *plain) append(dst []byte, t *column.Type, v *column.Vector, i int) []byte {
	switch v.DType {
	case column.Bool:
		return strconv.AppendBool(dst, v.Data[i] != 0)
	case column.Uint8:
		return appendByte(dst, v.Data[i])
	case column.Uint64:
		return strconv.AppendUint(dst, uint64(v.Int(i)), 10)
	case column.Float16:
		return append(dst, halfText(&p.halves[0], column.As[uint16](v.Data)[i], column.FromFloat16, column.ToFloat16)...)
	case column.BFloat16:
		return append(dst, halfText(&p.halves[1], column.As[uint16](v.Data)[i], column.FromBFloat16, column.ToBFloat16)...)
	case column.Float32:
		return appendFloat(dst, v.Float(i), 32)
	case column.Float64:
		return appendFloat(dst, v.Float(i), 64)
	case column.Timestamp:
		return column.TickTime(v.Int(i), t.Unit).AppendFormat(dst, time.RFC3339Nano)
	}
	return strconv.AppendInt(dst, v.Int(i), 10)
}

func appendByte(dst []byte, b byte) []byte {
	switch {
	case b < 10:
		return append(dst, '0'+b)
	case b < 100:
		return append(dst, '0'+b/10, '0'+b%10)
	}
	return append(dst, '0'+b/100, '0'+b/10%10, '0'+b%10)
}

// appendFloat writes the fewest digits that give f back. A whole number keeps ".0", so that readers infer a float.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, f, 'f', -1, bits); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// halfText is appendFloat for the 16-bit floats, which strconv does not know. The search is slow, so it is remembered.
func halfText(known *[]string, bits uint16, widen func(uint16) float32, narrow func(float32) uint16) string {
	if *known == nil {
		*known = make([]string, 1<<16)
	}
	if (*known)[bits] == "" {
		f := shortest(float64(widen(bits)), func(f float64) bool { return narrow(float32(f)) == bits })
		(*known)[bits] = string(appendFloat(nil, f, 64))
	}
	return (*known)[bits]
}

// shortest returns the number near f with the fewest digits that is still the same.
func shortest(f float64, same func(float64) bool) float64 {
	for digits := 0; digits < 5 && isFinite(f); digits++ {
		// At a power of two the gap is wider away from zero, so a number there may do where the nearest does not.
		away := math.Copysign(math.Pow10(int(math.Floor(math.Log10(math.Abs(f))))-digits)/2, f)
		for _, near := range [...]float64{f, f + away} {
			if short, _ := strconv.ParseFloat(strconv.FormatFloat(near, 'e', digits, 64), 64); same(short) {
				return short
			}
		}
	}
	return f
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func isNull(v *column.Vector, i int) bool {
	return v.Nulls.Get(i) || v.DType == column.Null && v.Rank == 0
}

// className returns the name of element i, if it is a label that has one.
func className(t *column.Type, v *column.Vector, i int) (string, bool) {
	if len(t.Classes) == 0 || !v.DType.IsInteger() {
		return "", false
	}
	if id := v.Int(i); id >= 0 && id < int64(len(t.Classes)) {
		return t.Classes[id], true
	}
	return "", false
}

// appendNested writes a sample as nested lists. Its elements start at the given one, and run writes some that are side by side.
func appendNested(dst []byte, shape []int, at int, comma string, run func(dst []byte, from, to int) []byte) []byte {
	dst = append(dst, '[')
	if len(shape) == 1 {
		return append(run(dst, at, at+shape[0]), ']')
	}
	step := column.Volume(shape[1:])
	for i := range shape[0] {
		if i > 0 {
			dst = append(dst, comma...)
		}
		dst = appendNested(dst, shape[1:], at+i*step, comma, run)
	}
	return append(dst, ']')
}
