package tensorql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fill"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// AddColumn adds a tensor that is NULL in every row. To compute one, run ALTER ADD COLUMN with [Writer.Query].
func (w *Writer) AddColumn(t Tensor) error {
	f, err := t.field()
	if err != nil {
		return err
	}
	return w.edit(func() error { return w.store.AddTensor(f, nil) })
}

// SetResult says what became of the values given to [Writer.SetColumn] or [Writer.StreamColumn].
type SetResult struct {
	Set  int64 // went to a row, which a later one may then have overwritten
	Gone int64 // were dropped, because their row has been deleted since the view was made

	NewClasses []string // the class names that the tensor did not have before
}

// SetColumn writes a value for each row of a view to a tensor, and leaves the other rows as they are.
// The values are in the view's order: a slice with one for each row, or an [Array] whose first axis is the rows.
// A class name that is new is given the next id.
//
// Rows are found by identity, so the view may be filtered, shuffled, or of a version that has since been edited and compacted.
// Where a row is in the view more than once, as SAMPLE BY allows, its last value wins. A row that is gone is passed over and counted.
// A joined row stands for its left side, and a row of DISTINCT for the first of its kind alone.
// A computed row, such as a group, is an error. After an error nothing has changed.
func (w *Writer) SetColumn(v *View, tensor string, values any) (SetResult, error) {
	return w.StreamColumn(v, tensor, func(put Put) error { return put(nil, values) })
}

// Put takes a batch of values, in the forms that [Writer.SetColumn] does, and keeps none of their memory. They belong to the rows
// at some positions of the view's version, such as a loader's batch has. With nil positions they belong to the view's next rows.
type Put func(positions []Position, values any) error

// StreamColumn is [Writer.SetColumn] for values that come batch by batch, and may be more than memory holds.
// It calls produce, which hands each batch to put and must not use the writer. Batches without positions must add up to the whole view.
//
// Batches in storage order are written as they come. Others wait, past 64 MiB in a temporary folder, to be written in one pass.
func (w *Writer) StreamColumn(v *View, tensor string, produce func(put Put) error) (SetResult, error) {
	if v == nil || produce == nil {
		return SetResult{}, errors.New("the view, or the function that produces its values, is nil")
	}
	index, err := findField(w.fields, tensor)
	if err != nil {
		return SetResult{}, err
	}
	s := &columnStream{writer: w, index: index, rows: fill.Locator{View: v.core()}}
	known := len(w.fields[index].Classes)
	err = w.edit(func() (err error) {
		if s.rows.Target, err = w.store.Outline(); err != nil {
			return err
		}
		return fill.Tensor(w.ctx, w.store, index, fill.HoldBytes, func(write fill.Write) error { return s.run(produce, write) })
	})
	if err != nil {
		return SetResult{}, err
	}
	s.result.NewClasses = append(s.result.NewClasses, w.fields[index].Classes[known:]...)
	return s.result, nil
}

type columnStream struct {
	writer  *Writer
	index   int
	rows    fill.Locator
	next    int64 // the view's first row that has no value yet
	result  SetResult
	bareIDs bool  // labels have come as ids that have no names
	err     error // the first, in case produce passes over it
}

func (s *columnStream) run(produce func(Put) error, write fill.Write) error {
	defer func() { s.err = errors.New("put was called after StreamColumn had ended") }()
	name, v, placed := s.writer.fields[s.index].Name, s.rows.View, false
	err := produce(func(positions []Position, values any) error {
		if placed = placed || positions != nil; s.err == nil {
			if err := s.put(positions, values, write); err != nil {
				s.err = fmt.Errorf("tensor %q, %w", name, err)
			}
		}
		return s.err
	})
	foreign := func(version *tensorstore.Version) bool {
		return version.Dataset().Location() != s.writer.dataset.Location()
	}
	switch {
	case err != nil || s.err != nil:
		return cmp.Or(err, s.err)
	case s.next < v.Len() && (s.next > 0 || !placed):
		return fmt.Errorf("tensor %q was given %s for the view's %s", name, export.Count(s.next, "value"), export.Count(v.Len(), "row"))
	case s.result.Set == 0 && s.result.Gone > 0 && slices.ContainsFunc(v.Versions, foreign):
		return errors.New("the view's rows are those of another dataset")
	}
	return nil
}

func (s *columnStream) classID(name string) (int, error) {
	if s.bareIDs {
		return 0, errors.New("an earlier batch had class ids without names, so this one cannot have a name")
	}
	return s.writer.store.ClassID(s.index, name)
}

func (s *columnStream) put(positions []Position, values any, write fill.Write) error {
	w, given := s.writer, s.result.Set+s.result.Gone
	vector, err := converter{w.fields[s.index].Type, s.classID, w.makeLinks}.samples(values, given)
	if err != nil {
		return err
	}
	f := w.store.Field(s.index)
	if row, err := tensorstore.CheckRows(f.Type, vector); err != nil {
		return fmt.Errorf("row %d: %w", given+int64(row), err)
	}
	if flat := vector.Flat(); f.Kind == column.Label && len(f.Classes) == 0 && flat.Len > flat.Nulls.Count() {
		s.bareIDs = true
	}
	var rows []int64
	switch end := s.next + int64(vector.Len); {
	case positions != nil && len(positions) != vector.Len:
		err = fmt.Errorf("a batch has %d values for %d positions", vector.Len, len(positions))
	case vector.Len == 0:
	case positions != nil:
		rows, err = s.rows.Positions(w.ctx, column.As[int64](column.BytesOf(positions)))
	case end > s.rows.View.Len():
		err = fmt.Errorf("%d values are too many for the view's %d rows", end, s.rows.View.Len())
	default:
		rows, err = s.rows.Rows(w.ctx, s.next, end)
		s.next = end
	}
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row < 0 {
			s.result.Gone++
		} else {
			s.result.Set++
		}
	}
	return write(rows, vector)
}
