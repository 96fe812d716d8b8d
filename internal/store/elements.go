package store

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
)

// elementSteps changes the dtype as CAST does, but refuses what CAST would round or reinterpret.
// Where the types are too far apart it returns a hint instead.
func elementSteps(from, to column.Type) (steps []step, hint string) {
	f, t := from.DType, to.DType
	to = column.Type{DType: t, Shape: from.Shape, Unit: to.Unit, Zone: to.Zone}
	cast := convert(from, to)
	switch {
	case f == column.Null:
	case f == column.Timestamp && t == f:
		return []step{onTicks(from, to), cast}, ""
	case f == column.Text && t == column.Timestamp:
		return []step{parseTimes(from, to)}, ""
	case f == column.Text && t == column.JSON:
		return []step{asJSON}, ""
	case f == column.JSON && t.IsInteger():
		float := convert(from, column.Type{DType: column.Float64, Shape: from.Shape})
		return []step{func(v *column.Vector) (*column.Vector, error) {
			floats, err := float(v)
			if err == nil {
				_, err = wholeNumbers(t)(floats)
			}
			return v, err
		}, cast}, ""
	case f.IsFloat() && t.IsInteger():
		return []step{wholeNumbers(t), cast}, ""
	case f.IsInteger() && t.IsFloat():
		return []step{exactFloats(cast)}, ""
	case f.IsNumber() && t == column.Bool:
		return []step{zerosAndOnes, cast}, ""
	case f == t, (f.IsNumber() || f == column.Bool) && t.IsNumber():
	case len(from.Classes) > 0 && t == column.Text:
	case f == column.JSON && t != column.Timestamp, t == column.JSON && f != column.Bytes, f.IsString() && t.IsString():
	case f == column.Bytes || t == column.Bytes || t == column.Timestamp && f != column.JSON || f == column.Timestamp && t != column.Text:
		return nil, "no CAST converts between the two"
	default:
		return nil, "to convert it, write CAST(... AS " + strings.ToUpper(t.String()) + ")"
	}
	return []step{cast}, ""
}

func convert(from, to column.Type) step {
	return func(v *column.Vector) (*column.Vector, error) { return function.Convert(v, from, to) }
}

// asJSON takes text to be JSON, as CAST does. The check of the rows refuses any that is not.
func asJSON(v *column.Vector) (*column.Vector, error) {
	out := *v
	if out.DType = column.JSON; v.Elems != nil {
		out.Elems, _ = asJSON(v.Elems)
	}
	return &out, nil
}

func wholeNumbers(to column.DType) step {
	return func(v *column.Vector) (*column.Vector, error) {
		return v, eachElement(v, func(flat *column.Vector, i int) error {
			if x := flat.Float(i); x != math.Trunc(x) {
				return fmt.Errorf("%s is not a whole number, as %s needs; ROUND or CAST it", formatNumber(flat, i), to)
			}
			return nil
		})
	}
}

func zerosAndOnes(v *column.Vector) (*column.Vector, error) {
	return v, eachElement(v, func(flat *column.Vector, i int) error {
		if x := flat.Float(i); x != 0 && x != 1 {
			return fmt.Errorf("%s is neither 0 nor 1, as bool needs", formatNumber(flat, i))
		}
		return nil
	})
}

// exactFloats refuses to round integers, which are often identities.
func exactFloats(cast step) step {
	return func(v *column.Vector) (*column.Vector, error) {
		out, err := cast(v)
		if err != nil {
			return nil, err
		}
		floats := out.Flat()
		return out, eachElement(v, func(flat *column.Vector, i int) error {
			if IsExactly(floats.Float(i), flat, i) {
				return nil
			}
			return fmt.Errorf("%s cannot hold %s exactly; CAST it to round it", out.DType, formatNumber(flat, i))
		})
	}
}

// IsExactly reports whether x, which is integer i of v made a float, has lost nothing.
func IsExactly(x float64, v *column.Vector, i int) bool {
	if v.DType == column.Uint64 {
		return x < 1<<64 && uint64(x) == uint64(v.Int(i))
	}
	return x < 1<<63 && int64(x) == v.Int(i)
}

func formatNumber(v *column.Vector, i int) string {
	switch {
	case v.DType == column.Float64:
		return strconv.FormatFloat(v.Float(i), 'g', -1, 64)
	case v.DType.IsFloat():
		return strconv.FormatFloat(v.Float(i), 'g', -1, 32)
	case v.DType == column.Uint64:
		return strconv.FormatUint(uint64(v.Int(i)), 10)
	}
	return strconv.FormatInt(v.Int(i), 10)
}

func onTicks(from, to column.Type) step {
	unit := max(from.Unit, time.Nanosecond)
	return func(v *column.Vector) (*column.Vector, error) {
		if to.Unit <= unit {
			return v, nil
		}
		return v, eachElement(v, func(flat *column.Vector, i int) error {
			if ticks := flat.Int(i); ticks%int64(to.Unit/unit) != 0 {
				return fmt.Errorf("%s lies between the tensor's ticks of %s", column.TickTime(ticks, unit).Format(time.RFC3339Nano), to.Unit)
			}
			return nil
		})
	}
}

// parseTimes reads text in the finest ticks that span its years, to see whether the tensor's own would cut it short.
func parseTimes(from, to column.Type) step {
	return func(v *column.Vector) (*column.Vector, error) {
		for _, unit := range []time.Duration{time.Nanosecond, time.Microsecond} {
			fine := to
			fine.Unit = unit
			if ticks, err := convert(from, fine)(v); err == nil {
				if _, err := onTicks(fine, to)(ticks); err != nil {
					return nil, err
				}
				break
			}
		}
		return convert(from, to)(v)
	}
}
