package tensorstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// checkForm makes sure that v is n rows of the kind of vector that t stores.
func checkForm(t column.Type, v *column.Vector, n int) error {
	switch {
	case v.Len != n:
		return fmt.Errorf("it has %d rows where the first tensor has %d", v.Len, n)
	case v.DType != t.DType || v.Rank != t.Rank():
		return fmt.Errorf("it holds %s, not %s with %d axes", t, v.DType, v.Rank)
	case v.Encoded() != t.Encoded:
		return errors.New("image files and arrays cannot be mixed")
	}
	return nil
}

// CheckRows returns the first row of v that t cannot hold, and why.
func CheckRows(t column.Type, v *column.Vector) (int, error) {
	if v.Rank == 0 && !v.DType.IsString() && v.DType != column.Bool && len(t.Classes) == 0 {
		return 0, nil
	}
	for row := range v.Len {
		if v.Nulls.Get(row) {
			continue
		}
		if row == 0 || v.Ragged() || v.Nulls != nil {
			if err := checkShape(t, v.Shape(row)); err != nil {
				return row, err
			}
		}
		if (t.Encoded || t.DType.IsString()) && sampleBytes(v, row) > column.MaxSampleBytes {
			return row, fault.New(fault.ErrLimit, "the sample is over the limit of 4 GiB; cut it into several rows")
		}
		if t.Linked {
			if _, err := column.ParseLink(v.Strs[row]); err != nil {
				return row, err
			}
		}
		if err := checkElements(t, v.Flat(), v.Offset(row), v.Offset(row+1)); err != nil {
			return row, err
		}
	}
	return 0, nil
}

func checkShape(t column.Type, shape []int) error {
	if !shapeFits(shape, t.Shape) {
		return fmt.Errorf("shape %s does not fit %s", column.FormatShape(shape), column.FormatShape(t.Shape))
	}
	_, err := sampleVolume(shape, t.DType)
	return err
}

func checkElements(t column.Type, flat *column.Vector, from, to int) error {
	if t.DType == column.Bool && from < to && slices.Max(flat.Data[from:to]) > 1 {
		return errors.New("a bool is neither 0 nor 1")
	}
	if t.DType != column.Text && t.DType != column.JSON && len(t.Classes) == 0 {
		return nil
	}
	for i := from; i < to; i++ {
		switch {
		case flat.Nulls.Get(i):
		case len(t.Classes) > 0:
			if id := flat.Int(i); id < 0 || id >= int64(len(t.Classes)) {
				return fmt.Errorf("class id %d has no name; the %d names have ids 0 to %d", id, len(t.Classes), len(t.Classes)-1)
			}
		case !utf8.ValidString(flat.Strs[i]):
			return fmt.Errorf("%.40q is not UTF-8; use the dtype bytes for binary data", flat.Strs[i])
		case t.DType == column.JSON && !json.Valid(column.StringBytes(flat.Strs[i])):
			return fmt.Errorf("%.40q is not JSON", flat.Strs[i])
		}
	}
	return nil
}
