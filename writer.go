package tensorql

import (
	"context"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/tensorstore"
)

// Writer appends rows to a dataset. Nobody sees them before Commit, and a crash before then loses only them.
// Samples go to storage as they come, so a commit may be far larger than memory.
// Several writers, also in other processes, may append to one dataset at once.
type Writer struct {
	store   *tensorstore.Writer
	fields  []column.Field
	classes []classNames // for each of the fields
}

// NewWriter starts a commit. The context covers the writer's whole life. End it with Commit or Abort.
func (d *Dataset) NewWriter(ctx context.Context) *Writer {
	w := &Writer{store: d.store.NewWriter(ctx)}
	for i := range d.store.Head().Schema() {
		f := w.store.Field(i)
		w.fields, w.classes = append(w.fields, f), append(w.classes, classNames{dtype: f.DType, stored: slices.Clip(f.Classes)})
	}
	return w
}

// Append adds a row, which must have a value, or nil, for every tensor. A class name that is new is given the next id.
// If a value is refused, neither the row nor its new names are added, and the writer can go on.
func (w *Writer) Append(row Row) error {
	return w.append(row, func(c converter, value any) (*column.Vector, error) {
		v, err := c.sample(value)
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", w.store.Rows(), err)
		}
		return v, nil
	})
}

// AppendColumns adds many rows at once, which is much faster for small values. Each tensor has either
// a slice with a value for each row, or an [Array] whose first axis is the rows.
func (w *Writer) AppendColumns(columns map[string]any) error {
	return w.append(columns, func(c converter, values any) (*column.Vector, error) { return c.samples(values, w.store.Rows()) })
}

// Commit makes the rows durable and visible, all of them or none, and ends the writer.
func (w *Writer) Commit(message string) error {
	_, err := w.store.Commit(message)
	return err
}

// Abort drops the rows and ends the writer. After Commit it does nothing, so it can be deferred.
func (w *Writer) Abort() { w.store.Abort() }

func (w *Writer) append(values map[string]any, convert func(converter, any) (*column.Vector, error)) error {
	for name := range values {
		if _, err := findField(w.fields, name); err != nil {
			return err
		}
	}
	defer func() {
		for i := range w.classes {
			w.classes[i].dropFresh()
		}
	}()
	vectors := make([]*column.Vector, len(w.fields))
	for i, f := range w.fields {
		value, ok := values[f.Name]
		if !ok {
			return fmt.Errorf("tensor %q has no value; give nil for NULL", f.Name)
		}
		var err error
		if vectors[i], err = convert(converter{f.Type, w.classes[i].id}, value); err != nil {
			return fmt.Errorf("tensor %q, %w", f.Name, err)
		}
	}
	if err := w.storeClasses(vectors); err != nil {
		return err
	}
	return w.store.Append(vectors)
}
