package function

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
)

// quote shows a user's text in a message, shortened and with control characters escaped.
func quote(s string) string {
	const most = 60
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return strconv.Quote(s)
}

func toText(format func(v *column.Vector, i int) string) converter {
	return func(v *column.Vector) (*column.Vector, error) {
		out := newResult(column.Text, v.Len, v)
		return fill(out, func(i int) error {
			out.Strs[i] = format(v, i)
			return nil
		})
	}
}

// formatNumber writes a number or boolean as DuckDB does.
func formatNumber(v *column.Vector, i int) string {
	if v.DType == column.Bool {
		return strconv.FormatBool(v.Data[i] != 0)
	}
	if !v.DType.IsFloat() {
		return wholeAt(v, i).String()
	}
	f, precision := v.Float(i), max(32, 8*v.DType.Size())
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, 64), "+"))
	}
	short := strconv.FormatFloat(f, 'e', -1, precision)
	if exponent, _ := strconv.Atoi(short[strings.IndexByte(short, 'e')+1:]); exponent < -4 || exponent >= 16 {
		return short
	}
	if f == math.Trunc(f) {
		return strconv.FormatFloat(f, 'f', -1, precision) + ".0"
	}
	return strconv.FormatFloat(f, 'f', -1, precision)
}

// relabelStrings converts between text and bytes.
func relabelStrings(d column.DType) converter {
	return func(v *column.Vector) (*column.Vector, error) {
		return fill(&column.Vector{DType: d, Len: v.Len, Nulls: v.Nulls, Strs: v.Strs}, func(i int) error {
			switch s := v.Strs[i]; {
			case d == column.Text && !utf8.ValidString(s):
				return fmt.Errorf("%s is not UTF-8 text", quote(s))
			case d == column.JSON && !json.Valid(column.StringBytes(s)):
				return fmt.Errorf("%s is not JSON", quote(s))
			}
			return nil
		})
	}
}

// toJSON wraps each value as JSON that holds it.
func toJSON(from column.Type) (converter, error) {
	if from.DType == column.Bytes {
		return nil, errors.New("cannot convert bytes to json")
	}
	text, err := conversion(from, scalarOf(column.Text))
	bare := isNumeric(from.DType) && !isNamed(from)
	return func(v *column.Vector) (*column.Vector, error) {
		texts, err := text(v)
		if err != nil {
			return nil, err
		}
		out := newResult(column.JSON, v.Len, texts)
		return fill(out, func(i int) error {
			switch s := texts.Strs[i]; {
			case !bare:
				out.Strs[i] = encodeJSON(s)
			case s == "nan" || strings.HasSuffix(s, "inf"):
				return fmt.Errorf("JSON has no number %s", s)
			default:
				out.Strs[i] = strings.TrimSuffix(s, ".0") // equal numbers then have equal text
			}
			return nil
		})
	}, err
}

// parseAs reads text as numbers or booleans.
func parseAs(d column.DType) converter {
	wide := column.Int64
	if d.IsFloat() {
		wide = column.Float64
	}
	return func(v *column.Vector) (*column.Vector, error) {
		out := newResult(wide, v.Len, v)
		ints, floats := column.As[int64](out.Data), column.As[float64](out.Data)
		if _, err := fill(out, func(i int) (err error) {
			switch s := strings.TrimSpace(v.Strs[i]); {
			case d == column.Bool:
				ints[i], err = parseBool(s)
			case d.IsFloat():
				floats[i], err = parseFloat(s, d)
			default:
				ints[i], err = parseInteger(s, d)
			}
			return err
		}); err != nil {
			return nil, err
		}
		if d.IsFloat() {
			return toNumber(d, nil)(out)
		}
		return recastTo(out, d), nil
	}
}

func parseBool(s string) (int64, error) {
	switch strings.ToLower(s) {
	case "true", "t", "yes", "y", "1":
		return 1, nil
	case "false", "f", "no", "n", "0":
		return 0, nil
	}
	return 0, fmt.Errorf("%s is not true or false", quote(s))
}

func parseFloat(s string, d column.DType) (float64, error) {
	precision := 64
	if d == column.Float32 {
		precision = 32
	}
	f, err := strconv.ParseFloat(s, precision)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%s is out of range for %s", quote(s), d)
	} else if err != nil {
		return 0, fmt.Errorf("%s is not a number", quote(s))
	}
	return f, nil
}

// parseInteger rounds a fraction half away from zero. Plain decimals are read digit by digit, so that long ones stay exact.
func parseInteger(s string, d column.DType) (int64, error) {
	digits, fraction, _ := strings.Cut(s, ".")
	w, ok := parseWhole(digits)
	if ok && strings.Trim(fraction, "0123456789") == "" {
		w, ok = w.plus(whole{w.negative, uint64(bit(fraction >= "5"))})
	} else {
		f, err := parseFloat(s, d)
		if err != nil {
			return 0, err
		}
		w, ok = wholeOfFloat(math.Round(f))
	}
	if !ok || !w.fits(d) {
		return 0, fmt.Errorf("%s is out of range for %s", quote(s), d)
	}
	return w.bits(), nil
}
