package store

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// step changes a batch of rows. It blames one of them with a function.RowError.
type step func(*column.Vector) (*column.Vector, error)

// fit turns values of one type into those of a tensor.
type fit struct {
	name   string
	from   column.Type // Encoded only if the files go in as they are
	linked bool        // the steps take link records
	steps  []step
	labels *labels // set if the steps leave class names, or another tensor's ids
}

// Check reports why no value of one type could go into a tensor of another, as a function.ArgError.
func Check(from, to column.Type) error {
	_, err := newFit(from, to)
	return err
}

func newFit(from, to column.Type) (*fit, error) {
	refuse := func(hint string) (*fit, error) {
		return nil, &function.ArgError{Message: fmt.Sprintf("%s does not go into %s", from, to), Hint: hint}
	}
	f := &fit{from: from}
	f.from.Encoded = from.Encoded && to.Encoded && from.DType == to.DType && from.Kind == to.Kind
	result := to
	switch {
	case from.DType == column.Null && from.Rank() == 0:
		f.steps = []step{func(v *column.Vector) (*column.Vector, error) { return column.AllNull(to, v.Len), nil }}
	case to.Linked:
		if hint := linkHint(from, to); hint != "" {
			return refuse(hint)
		}
		f.linked = true
	case from.DType == column.Null && slices.Equal(from.Shape, []int{0}) && to.Rank() > 0 && !to.Encoded:
		f.steps = []step{emptySamples(to)}
	case from.DType == column.Bytes && from.Rank() == 0 && to.Encoded:
		f.steps = []step{imageFiles(to)}
	case from.Rank() != to.Rank() && (!to.Encoded || from.Rank() != 2):
		return refuse("they have different numbers of axes")
	case from.Kind == column.Box && to.Kind == column.Box && boxFormat(from) != to.BoxFormat:
		return refuse(fmt.Sprintf("these boxes are %s, and the tensor holds %s", boxFormat(from), to.BoxFormat))
	case f.from.Encoded && from.Upright != to.Upright: // the same files have other shapes
		f.steps = []step{imageFiles(to)}
	case f.from.Encoded:
	case to.Kind == column.Label && (from.DType == column.Text || len(from.Classes) > 0 && !startsWith(to.Classes, from.Classes)):
		f.labels = newLabels(from, to.DType)
		result = column.Type{DType: from.DType, Shape: to.Shape}
	default:
		steps, hint := elementSteps(f.from, to)
		if hint != "" {
			return refuse(hint)
		}
		if f.steps = steps; to.Encoded {
			f.steps = append(f.steps, encodePNGs)
		}
	}
	f.steps = append(f.steps, func(v *column.Vector) (*column.Vector, error) {
		if row, err := tensorstore.CheckRows(result, v); err != nil {
			return nil, &function.RowError{Row: row, Err: err}
		}
		return v, nil
	})
	return f, nil
}

func startsWith(names, prefix []string) bool {
	return len(names) >= len(prefix) && slices.Equal(names[:len(prefix)], prefix)
}

func (f *fit) apply(v *column.Vector) (_ *column.Vector, err error) {
	for _, step := range f.steps {
		if v, err = step(v); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// emptySamples stands for [], which has no items to tell its other axes.
func emptySamples(to column.Type) step {
	shape := []int{0}
	for _, n := range to.Shape[1:] {
		shape = append(shape, max(n, 0))
	}
	return func(v *column.Vector) (*column.Vector, error) {
		out := column.Empty(to)
		one := column.Tensors(1, column.Uniform(shape...), column.New(to.DType, 0))
		for row := range v.Len {
			if v.Nulls.Get(row) {
				out.AppendNull()
			} else {
				out.Append(one, 0, 1)
			}
		}
		return out, nil
	}
}

// eachElement calls f for the elements of v that are not NULL, and blames the row of the first that fails.
func eachElement(v *column.Vector, f func(flat *column.Vector, i int) error) error {
	flat := v.Flat()
	for i := range flat.Len {
		if flat.Nulls.Get(i) {
			continue
		}
		if err := f(flat, i); err != nil {
			row := 0
			for v.Offset(row+1) <= i {
				row++
			}
			return &function.RowError{Row: row, Err: err}
		}
	}
	return nil
}
