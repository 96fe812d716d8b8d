package tensorql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// Writer is a transaction: the rows that it appends and the edits that it makes become one commit. Nobody else sees them
// before Commit, and a crash before then loses only them. A call that is refused changes nothing, and the writer can go on.
// Samples go to storage as they come, so a commit may be far larger than memory.
//
// Several writers, also in other processes, may work on one branch at once. A commit is merged with those that
// came first, and is an [ErrConflict] only if they changed the same things. Appends never conflict with each other.
type Writer struct {
	ctx     context.Context
	dataset *Dataset
	store   *tensorstore.Writer
	fields  []column.Field
	classes []classNames // for each of the fields
	busy    bool         // inside an edit, which may call back into the program
}

var errBusy = errors.New("the writer cannot be used from inside one of its own calls")

// NewWriter starts a transaction. The context covers the writer's whole life. End it with Commit or Abort.
func (d *Dataset) NewWriter(ctx context.Context) *Writer {
	w := &Writer{ctx: ctx, dataset: d, store: d.store.NewWriter(ctx)}
	w.loadSchema()
	return w
}

func (w *Writer) loadSchema() {
	w.fields, w.classes = w.store.Schema(), nil
	for _, f := range w.fields {
		w.classes = append(w.classes, classNames{dtype: f.DType, stored: slices.Clip(f.Classes)})
	}
}

// edit runs f, which may change the tensors and their classes, and undoes all of it if it fails.
func (w *Writer) edit(f func() error) error {
	if w.busy {
		return errBusy
	}
	w.busy = true
	defer func() {
		w.busy = false
		w.loadSchema()
	}()
	return w.store.Try(f)
}

// Schema returns the tensors as the transaction has them now.
func (w *Writer) Schema() []Tensor { return tensorsOf(w.store.Schema()) }

// Query is [Dataset.Query] on the transaction's own state: it sees what has been written so far, and its edits wait for Commit.
// The view can be read until the writer ends.
func (w *Writer) Query(text string, args ...any) (v *View, err error) {
	err = w.edit(func() error {
		version, err := w.store.Version()
		if err == nil {
			v, err = w.dataset.query(w.ctx, exec.Request{Text: text, Input: view.OfVersion(version), Writer: w.store}, args)
		}
		return err
	})
	return v, err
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

// Commit makes the changes durable and visible, all of them or none, and ends the writer.
func (w *Writer) Commit(message string) error {
	if w.busy {
		return errBusy
	}
	_, err := w.store.Commit(message)
	return withConflicts(err)
}

// Abort drops the changes and ends the writer. After Commit it does nothing, so it can be deferred.
func (w *Writer) Abort() { w.store.Abort() }

func (w *Writer) append(values map[string]any, convert func(converter, any) (*column.Vector, error)) error {
	if w.busy {
		return errBusy
	}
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
			return fmt.Errorf("tensor %q has no value; a row must name every tensor, also one that is NULL", f.Name)
		}
		var err error
		if vectors[i], err = convert(converter{f.Type, w.classes[i].id, w.makeLinks}, value); err != nil {
			return fmt.Errorf("tensor %q, %w", f.Name, err)
		}
	}
	if err := w.storeClasses(vectors); err != nil {
		return err
	}
	return w.store.Append(vectors)
}
