package sorter

import (
	"math"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

// value is one scalar: NULL, or else a column key or a string, as its dtype says.
type value struct {
	null bool
	key  uint64
	text string
}

// nullBefore reports whether NULL sorts before bound, or level with it if ties count.
func (k Key) nullBefore(bound value, ties bool) bool {
	if bound.null {
		return ties
	}
	return k.NullsFirst
}

// keysBefore returns the column keys that sort before bound, or level with it if ties count.
func (k Key) keysBefore(bound value, ties bool) column.KeyRange {
	none := column.KeyRange{Lo: 1}
	r := column.KeyRange{Hi: math.MaxUint64}
	switch {
	case bound.null && k.NullsFirst:
		return none
	case bound.null:
	case !k.Desc || k.DType.IsFloat() && bound.key == column.NaNKey:
		if r.Hi = bound.key; !ties {
			if r.Hi--; bound.key == 0 {
				return none
			}
		}
	default:
		if k.DType.IsFloat() {
			r.Hi = column.NaNKey - 1
		}
		if r.Lo = bound.key; !ties {
			if r.Lo++; bound.key == math.MaxUint64 {
				return none
			}
		}
	}
	return r
}

// sieve finds the values that sort before a bound. It holds only scratch space.
type sieve struct {
	mask column.Bits
	keys []uint64
}

// pass marks the rows of v that sort before bound, or level with it if ties count. The result is valid until the next call.
func (s *sieve) pass(k Key, v *column.Vector, bound value, ties bool) column.Bits {
	words := (v.Len + 63) / 64
	s.mask = slices.Grow(s.mask[:0], words)[:words]
	if k.DType.IsString() {
		s.markStrings(k, v, bound, ties)
	} else {
		s.markKeys(v, k.keysBefore(bound, ties))
	}
	nullPasses := k.nullBefore(bound, ties)
	for i, nulls := range v.Nulls[:min(len(v.Nulls), words)] {
		if s.mask[i] &^= nulls; nullPasses {
			s.mask[i] |= nulls
		}
	}
	return s.mask
}

func (s *sieve) markStrings(k Key, v *column.Vector, bound value, ties bool) {
	clear(s.mask)
	if bound.null {
		if !k.NullsFirst {
			s.mask.Fill(v.Len)
		}
		return
	}
	for i, text := range v.Strs {
		if order := strings.Compare(text, bound.text); order == 0 && ties || order != 0 && order > 0 == k.Desc {
			s.mask.Set(i)
		}
	}
}

func (s *sieve) markKeys(v *column.Vector, r column.KeyRange) {
	d := v.DType
	switch {
	case r.Lo > r.Hi:
		clear(s.mask)
	case d == column.Float32 && r.Hi != column.NaNKey:
		lo, hi := floatBounds(r, math.Nextafter32)
		kernel.BetweenF32(s.mask, column.As[float32](v.Data), lo, hi)
	case d == column.Float64 && r.Hi != column.NaNKey:
		lo, hi := floatBounds(r, math.Nextafter)
		kernel.BetweenF64(s.mask, column.As[float64](v.Data), lo, hi)
	case d.IsFloat():
		s.keys = slices.Grow(s.keys[:0], v.Len)[:v.Len]
		v.Keys(s.keys)
		kernel.Between64(s.mask, s.keys, r.Lo, r.Hi)
	case d.Size() == 1:
		markIntegers(s.mask, v, r, kernel.Between8)
	case d.Size() == 2:
		markIntegers(s.mask, v, r, kernel.Between16)
	case d.Size() == 4:
		markIntegers(s.mask, v, r, kernel.Between32)
	default:
		markIntegers(s.mask, v, r, kernel.Between64)
	}
}

// floatBounds returns the least and the greatest T with a key in r. An end of r may lie just past an infinity,
// which is then let through.
func floatBounds[T float32 | float64](r column.KeyRange, nextAfter func(x, toward T) T) (lo, hi T) {
	least, greatest := column.FloatKey(math.Inf(-1)), column.FloatKey(math.Inf(1))
	lo, hi = T(column.KeyFloat(min(max(r.Lo, least), greatest))), T(column.KeyFloat(min(max(r.Hi, least), greatest)))
	if column.FloatKey(float64(lo)) < r.Lo {
		lo = nextAfter(lo, T(math.Inf(1)))
	}
	if column.FloatKey(float64(hi)) > r.Hi {
		hi = nextAfter(hi, T(math.Inf(-1)))
	}
	return lo, hi
}

func markIntegers[T uint8 | uint16 | uint32 | uint64](
	mask column.Bits, v *column.Vector, r column.KeyRange, between func(mask []uint64, v []T, lo, hi T),
) {
	bias, span := v.DType.KeyBias(), uint64(^T(0))
	var least uint64
	if bias != 0 {
		least = bias - span/2 - 1
	}
	r = column.KeyRange{Lo: max(r.Lo, least), Hi: min(r.Hi, least+span)}
	switch lo, hi := T(r.Lo^bias), T(r.Hi^bias); {
	case r.Lo > r.Hi:
		clear(mask)
	case r.Hi-r.Lo == span:
		mask.Fill(v.Len)
	case lo <= hi:
		between(mask, column.As[T](v.Data), lo, hi)
	default: // from a negative number to one that is not: as unsigned, it is the rest that form a range
		between(mask, column.As[T](v.Data), hi+1, lo-1)
		for i := range mask {
			mask[i] = ^mask[i]
		}
		mask[len(mask)-1] &= math.MaxUint64 >> (-v.Len & 63)
	}
}
