package function

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/tensorql/tensorql/internal/column"
)

// exact is the true value of a number of any dtype: the nearest float64, and what that leaves over.
// Rounding keeps order, so two of them compare field by field.
type exact struct {
	near float64
	rest int64
}

func exactAt(v *column.Vector, i int) exact {
	if v.DType.IsFloat() {
		return exact{near: v.Float(i)}
	}
	return wholeAt(v, i).exact()
}

// whole is an integer of either sign with a 64-bit magnitude, which covers both int64 and uint64.
type whole struct {
	negative  bool
	magnitude uint64
}

func wholeOf(n int64) whole {
	if n < 0 {
		return whole{true, -uint64(n)}
	}
	return whole{false, uint64(n)}
}

func wholeAt(v *column.Vector, i int) whole {
	if v.DType == column.Uint64 {
		return whole{false, uint64(v.Int(i))}
	}
	return wholeOf(v.Int(i))
}

// wholeOfFloat converts a float that has no fraction, unless it is too large or NaN.
func wholeOfFloat(f float64) (whole, bool) {
	return whole{f < 0, uint64(math.Abs(f))}, math.Abs(f) < 1<<64
}

func parseWhole(s string) (whole, bool) {
	negative := s != "" && s[0] == '-'
	if negative || s != "" && s[0] == '+' {
		s = s[1:]
	}
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return whole{}, false // spares ParseUint's error, which it would allocate
		}
	}
	magnitude, err := strconv.ParseUint(s, 10, 64)
	return whole{negative, magnitude}, err == nil
}

func (w whole) exact() exact {
	e := exact{float64(w.magnitude), int64(w.magnitude)}
	if e.near < 1<<64 {
		e.rest -= int64(uint64(e.near))
	}
	if w.negative {
		return exact{-e.near, -e.rest}
	}
	return e
}

func (w whole) String() string {
	if w.negative && w.magnitude != 0 {
		return "-" + strconv.FormatUint(w.magnitude, 10)
	}
	return strconv.FormatUint(w.magnitude, 10)
}

// bits is the value in two's complement.
func (w whole) bits() int64 {
	if w.negative {
		return int64(-w.magnitude)
	}
	return int64(w.magnitude)
}

// fits reports whether the integer type d holds the value.
func (w whole) fits(d column.DType) bool {
	most := uint64(math.MaxUint64) >> (64 - 8*d.Size())
	switch {
	case d.IsUnsigned():
		return w.magnitude <= most && (!w.negative || w.magnitude == 0)
	case w.negative:
		return w.magnitude <= most/2+1
	}
	return w.magnitude <= most/2
}

func (w whole) negated() whole { return whole{!w.negative, w.magnitude} }

func (w whole) plus(other whole) (sum whole, ok bool) {
	if w.negative == other.negative {
		magnitude, carry := bits.Add64(w.magnitude, other.magnitude, 0)
		return whole{w.negative, magnitude}, carry == 0
	}
	if w.magnitude < other.magnitude {
		w, other = other, w
	}
	return whole{w.negative, w.magnitude - other.magnitude}, true
}

func (w whole) times(other whole) (product whole, ok bool) {
	high, low := bits.Mul64(w.magnitude, other.magnitude)
	return whole{w.negative != other.negative, low}, high == 0
}

// farthest bounds positions and lengths, so that adding two of them cannot overflow.
const farthest = math.MaxInt / 4

// positionAt reads an integer argument that counts elements or characters.
func positionAt(v *column.Vector, row int) int {
	w := wholeAt(v, row&mask(v))
	w.magnitude = min(w.magnitude, farthest)
	return int(w.bits())
}

// holdsExactly returns the numbers of v as d, and whether none of them changed.
func holdsExactly(v *column.Vector, d column.DType) (*column.Vector, bool) {
	out := recastTo(v, d)
	for i := range v.Len {
		if !v.Nulls.Get(i) && exactAt(v, i) != exactAt(out, i) {
			return out, false
		}
	}
	return out, true
}
