package tensorql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/tensorstore"
)

// Writer appends rows to a dataset. Nobody sees them before Commit, and a crash before then loses only them.
// Samples go to storage as they come, so a commit may be far larger than memory.
// Several writers, also in other processes, may append to one dataset at once.
type Writer struct {
	store  *tensorstore.Writer
	fields []column.Field
}

// NewWriter starts a commit. The context covers the writer's whole life. End it with Commit or Abort.
func (d *Dataset) NewWriter(ctx context.Context) *Writer {
	return &Writer{d.store.NewWriter(ctx), d.store.Head().Schema()}
}

// Append adds a row, which must have a value, or nil, for every tensor. A class name that is new is given the next id.
// If a value is refused no row is added, and the writer can go on.
func (w *Writer) Append(row Row) error {
	return w.append(row, func(index int, value any) (*column.Vector, error) {
		v, err := w.sample(index, value)
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", w.store.Rows(), err)
		}
		return v, nil
	})
}

// AppendColumns adds many rows at once, which is much faster for small values. Each tensor has either
// a slice with a value for each row, or an [Array] whose first axis is the rows.
func (w *Writer) AppendColumns(columns map[string]any) error { return w.append(columns, w.samples) }

// Commit makes the rows durable and visible, all of them or none, and ends the writer.
func (w *Writer) Commit(message string) error {
	_, err := w.store.Commit(message)
	return err
}

// Abort drops the rows and ends the writer. After Commit it does nothing, so it can be deferred.
func (w *Writer) Abort() { w.store.Abort() }

func (w *Writer) append(values map[string]any, convert func(index int, value any) (*column.Vector, error)) error {
	for name := range values {
		if _, err := findField(w.fields, name); err != nil {
			return err
		}
	}
	vectors := make([]*column.Vector, len(w.fields))
	for i, f := range w.fields {
		value, ok := values[f.Name]
		if !ok {
			return fmt.Errorf("tensor %q has no value; give nil for NULL", f.Name)
		}
		var err error
		if vectors[i], err = convert(i, value); err != nil {
			return fmt.Errorf("tensor %q, %w", f.Name, err)
		}
	}
	return w.store.Append(vectors)
}

// sample converts a Go value to one row of a tensor.
func (w *Writer) sample(index int, value any) (*column.Vector, error) {
	t := w.fields[index].Type
	if value == nil {
		return column.AllNull(t, 1), nil
	}
	if t.Encoded {
		return encodedImage(t, value)
	}
	v, err := vectorOf(value, cmp.Or(t.Unit, time.Microsecond), t.DType.IsString())
	if err != nil {
		return nil, err
	}
	return w.fit(index, v)
}

// samples converts a Go value to many rows of a tensor.
func (w *Writer) samples(index int, values any) (*column.Vector, error) {
	t := w.fields[index].Type
	v, err := wholeColumn(t, values)
	if v != nil {
		v, err = w.fit(index, v)
	}
	if err != nil {
		return nil, fmt.Errorf("rows from %d: %w", w.store.Rows(), err)
	}
	if v != nil {
		return v, nil
	}
	v = column.Empty(t)
	for list := reflect.ValueOf(values); v.Len < list.Len(); {
		one, err := w.sample(index, list.Index(v.Len).Interface())
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", w.store.Rows()+int64(v.Len), err)
		}
		v.Append(one, 0, 1)
	}
	return v, nil
}

// wholeColumn wraps values that are laid out as a vector already. For other slices it returns nil.
func wholeColumn(t column.Type, values any) (*column.Vector, error) {
	unit := cmp.Or(t.Unit, time.Microsecond)
	if a, ok := values.(Array); ok && len(a.Shape) > 0 {
		v, err := a.vector(unit)
		switch {
		case err != nil:
			return nil, err
		case len(a.Shape) == 1:
			return v.Elems, nil
		}
		return column.Tensors(a.Shape[0], column.Uniform(a.Shape[1:]...), v.Elems), nil
	}
	if reflect.ValueOf(values).Kind() != reflect.Slice {
		return nil, fmt.Errorf("a column is a slice or an Array, not a Go %T", values)
	}
	if t.Rank() > 0 {
		return nil, nil
	}
	v, err := flatOf(values, unit)
	if errors.Is(err, errNotElements) {
		return nil, nil
	}
	return v, err
}

// fit converts the elements of v to a tensor's dtype, and class names to ids.
func (w *Writer) fit(index int, v *column.Vector) (*column.Vector, error) {
	t := w.fields[index].Type
	if v.Rank != t.Rank() {
		return nil, fmt.Errorf("a sample of shape %s does not fit %s", column.FormatShape(v.Shape(0)), t)
	}
	flat := v.Flat()
	if t.Kind == column.Label && flat.DType == column.Text {
		ids := make([]int64, flat.Len)
		for i, name := range flat.Strs {
			if flat.Nulls.Get(i) {
				continue
			}
			id, err := w.store.ClassID(index, name)
			if err != nil {
				return nil, err
			}
			ids[i] = int64(id)
		}
		flat = &column.Vector{DType: column.Int64, Len: flat.Len, Nulls: flat.Nulls, Data: column.BytesOf(ids)}
	}
	flat, err := coerce(flat, t.DType)
	if err != nil || v.Rank == 0 {
		return flat, err
	}
	return column.Tensors(v.Len, v.Layout, flat), nil
}

func encodedImage(t column.Type, value any) (*column.Vector, error) {
	file, ok := value.([]byte)
	if !ok {
		return nil, fmt.Errorf("an encoded tensor takes the []byte of an image file, not a Go %T", value)
	}
	info, err := imagecodec.Check(file)
	if err != nil {
		return nil, err
	}
	channels := info.Channels
	switch {
	case t.Shape[2] != column.Varies:
		channels = t.Shape[2] // the decoder converts
	case t.Kind == column.Mask && info.Palette:
		channels = 1
	}
	return &column.Vector{
		DType: t.DType, Len: 1, Strs: []string{column.BytesString(file)},
		Layout: column.Uniform(info.Height, info.Width, channels),
	}, nil
}
