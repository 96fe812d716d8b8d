package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/parallel"
)

// parallelRows is the size of an append from which its tensors are worth a core each.
const parallelRows = 1024

var errFinished = errors.New("the writer has been committed or aborted")

// Writer appends rows, which nobody sees before Commit. Its memory does not grow with the samples.
type Writer struct {
	ctx     context.Context
	dataset *Dataset
	base    *Version
	tensors []tensor // base's, with the classes added since
	classes map[int]map[string]int
	staging *staging
	id      id

	rows     int64
	segments []node
	open     []*tableWriter // of the segment being filled
	openRows int
	err      error // after a failure to write, nothing can be committed
}

// NewWriter starts an append on top of Head. The context covers the writer's whole life.
func (d *Dataset) NewWriter(ctx context.Context) *Writer {
	base := d.Head()
	return &Writer{
		ctx: ctx, dataset: d, base: base, tensors: slices.Clone(base.tensors), classes: map[int]map[string]int{},
		staging: newStaging(ctx, d.store, len(base.tensors)), id: newID(),
	}
}

// Rows is the number of rows appended.
func (w *Writer) Rows() int64 { return w.rows }

// Field returns a tensor as declared, with the classes added so far.
func (w *Writer) Field(index int) column.Field { return w.tensors[index].Field }

// ClassID returns the id of a class of the tensor at index, adding the name if it is new.
func (w *Writer) ClassID(index int, name string) (int, error) {
	t := &w.tensors[index]
	ids := w.classes[index]
	if ids == nil {
		if err := w.checkNameable(index); err != nil {
			return 0, err
		}
		ids = map[string]int{}
		for id, class := range t.Classes {
			ids[class] = id
		}
		t.Classes, w.classes[index] = slices.Clip(t.Classes), ids
	}
	id, ok := ids[name]
	if !ok {
		id = len(t.Classes)
		if err := checkClass(t.DType, id, name); err != nil {
			return 0, fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		t.Classes, ids[name] = append(t.Classes, name), id
	}
	return id, nil
}

// checkNameable refuses a first class name where it would fall on rows that were stored by id.
func (w *Writer) checkNameable(index int) error {
	t := w.tensors[index]
	if t.Kind != column.Label {
		return fmt.Errorf("tensor %q is not a class label", t.Name)
	}
	if len(t.Classes) == 0 && (w.holdsIDs(index) || holdsValues(w.base.columns[index].Summary.Stats)) {
		return fmt.Errorf("tensor %q holds class ids without names, so it cannot take a name", t.Name)
	}
	return nil
}

func holdsValues(s Stats) bool { return s.Keys.Lo <= s.Keys.Hi }

// holdsIDs reports whether any row appended to a tensor has an element that is not NULL.
func (w *Writer) holdsIDs(index int) bool {
	if holdsValues(summarize(w.segments, w.tensors[index].id).Stats) {
		return true
	}
	if w.open == nil {
		return false
	}
	pending := w.open[index].pending.Flat()
	return holdsValues(w.open[index].summary.Stats) || pending.Len > pending.Nulls.Count()
}

// Append adds rows, given as one vector for each tensor, and keeps none of their memory.
// If it refuses a value it adds no row, and the writer can go on.
func (w *Writer) Append(vectors []*column.Vector) error {
	if err := w.usable(); err != nil {
		return err
	}
	if len(vectors) != len(w.tensors) {
		return fmt.Errorf("got %d tensors for a schema of %d", len(vectors), len(w.tensors))
	}
	n := vectors[0].Len
	for i, t := range w.tensors {
		if err := checkForm(t.Type, vectors[i], n); err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		if row, err := CheckRows(t.Type, vectors[i]); err != nil {
			return fmt.Errorf("tensor %q, row %d: %w", t.Name, w.rows+int64(row), err)
		}
	}
	for from := 0; from < n && w.err == nil; {
		to := min(n, from+w.dataset.options.SegmentRows-w.openRows)
		w.err = w.write(vectors, from, to)
		from = to
	}
	return w.err
}

func (w *Writer) usable() error {
	switch {
	case w.err != nil:
		return w.err
	case w.dataset.closed.Load():
		return fault.ErrClosed
	}
	return w.ctx.Err()
}

func (w *Writer) write(vectors []*column.Vector, from, to int) error {
	if w.open == nil {
		for _, t := range w.tensors {
			w.open = append(w.open, newTableWriter(t, &w.dataset.options, w.staging))
		}
	}
	workers := 1
	if to-from >= parallelRows {
		workers = runtime.GOMAXPROCS(0)
	}
	if err := parallel.Each(w.ctx, workers, len(w.open), func(i int) error { return w.open[i].append(vectors[i], from, to) }); err != nil {
		return err
	}
	w.rows += int64(to - from)
	if w.openRows += to - from; w.openRows == w.dataset.options.SegmentRows {
		return w.finishSegment()
	}
	return nil
}

func (w *Writer) finishSegment() error {
	if w.open == nil {
		return nil
	}
	rows := int64(w.openRows)
	segment := node{rows: rows, rowIDs: []rowIDRun{{w.id, w.rows - rows, rows}}}
	for _, t := range w.open {
		p, err := t.finish()
		if err != nil {
			return err
		}
		segment.parts = append(segment.parts, p)
	}
	w.segments, w.open, w.openRows = append(w.segments, segment), nil, 0
	return nil
}

// Abort drops the appended rows. After Commit it does nothing, so it can be deferred.
func (w *Writer) Abort() {
	w.staging.discard()
	w.err = errFinished
}
