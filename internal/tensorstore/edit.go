package tensorstore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// Fill supplies new values by calling write, with one vector for each tensor. Its rows must increase over all the calls.
// Write keeps none of their memory. Fill may call ClassID, but nothing else of the writer.
type Fill = func(write func(rows column.Rows, values []*column.Vector) error) error

// edit runs change on the draft and a copy of its segments, and undoes it if it fails.
func (w *Writer) edit(change func(v *Version, segments []node) error) error {
	return w.Try(func() error {
		if _, err := w.Version(); err != nil {
			return err
		}
		return w.editOutline(change)
	})
}

// editOutline is edit for a change that can deal with blank parts.
func (w *Writer) editOutline(change func(v *Version, segments []node) error) error {
	return w.Try(func() error {
		v, err := w.Outline()
		if err != nil {
			return err
		}
		segments, err := v.segmentNodes(w.ctx)
		if err != nil {
			return err
		}
		return change(v, segments)
	})
}

// Delete removes rows. It writes one bitmap for each segment that it touches.
func (w *Writer) Delete(rows *roaring64.Bitmap) error {
	return w.edit(func(v *Version, segments []node) (err error) {
		if rows.IsEmpty() {
			return nil
		}
		if segments, err = w.without(v, segments, rows); err != nil {
			return err
		}
		return w.become(w.tensors, segments)
	})
}

// without deletes rows of v from nodes, which stand for its segments, and leaves out those that have none left.
func (w *Writer) without(v *Version, nodes []node, rows *roaring64.Bitmap) (_ []node, err error) {
	if !rows.IsEmpty() && rows.Maximum() >= uint64(v.rows) {
		return nil, v.errOutside(int64(rows.Maximum()))
	}
	segments, err := v.Segments(w.ctx)
	if err != nil {
		return nil, err
	}
	var object *objectWriter
	next := rows.Iterator()
	for i := range segments {
		s, n := &segments[i], &nodes[i]
		if n.rows -= countIn(rows, s.Start, s.End); n.rows == 0 || n.rows == s.node.rows {
			continue
		}
		h, err := v.holes(w.ctx, s)
		if err != nil {
			return nil, err
		}
		deleted := column.NewBits(int(n.stored))
		if h != nil {
			copy(deleted, h.bits)
		}
		for next.AdvanceIfNeeded(uint64(s.Start)); next.HasNext() && next.PeekNext() < uint64(s.End); {
			deleted.Set(int(s.place(h, int64(next.Next())) - s.first))
		}
		data, err := encodeRowSet(deleted)
		if err == nil && object == nil {
			object, err = w.staging.create(chunkFolder, newID())
		}
		if err == nil {
			n.deleted, err = object.write(data)
		}
		if err != nil {
			return nil, err
		}
	}
	if object != nil {
		err = object.close()
	}
	return slices.DeleteFunc(nodes, func(n node) bool { return n.rows == 0 }), err
}

// countIn is the number of rows in from..to, which is not empty.
func countIn(rows *roaring64.Bitmap, from, to int64) int64 {
	n := rows.Rank(uint64(to - 1))
	if from > 0 {
		n -= rows.Rank(uint64(from - 1))
	}
	return int64(n)
}

// Update gives rows new values in the tensors at indexes. It writes only the pages that hold them.
func (w *Writer) Update(indexes []int, fill Fill) error {
	return w.editOutline(func(v *Version, segments []node) error {
		for k, i := range indexes {
			if err := w.checkIndex(i); err != nil {
				return err
			}
			if slices.Contains(indexes[:k], i) {
				return fmt.Errorf("tensor %q is given values twice", w.tensors[i].Name)
			}
		}
		written, err := w.fillIn(v, segments, indexes, fill)
		if err != nil || !written {
			return err
		}
		return w.become(w.tensors, segments)
	})
}

// AddTensor adds a tensor after the others. The rows that fill, which may be nil, does not write are NULL.
func (w *Writer) AddTensor(f column.Field, fill Fill) error { return w.addTensor(newTensor(f), fill) }

func (w *Writer) addTensor(t tensor, fill Fill) error {
	return w.editOutline(func(v *Version, segments []node) error {
		if err := w.checkFree(t.Name); err != nil {
			return err
		}
		w.tensors = append(w.tensors, t)
		if err := checkSchema(w.tensors); err != nil {
			return err
		}
		for i := range segments {
			segments[i].parts = append(segments[i].parts, blankPart())
		}
		if _, err := w.fillIn(v, segments, []int{len(v.tensors)}, fill); err != nil {
			return err
		}
		return w.become(w.tensors, segments)
	})
}

// fillIn replaces parts of v's segments with ones that have the values of fill, and reports whether it gave any.
func (w *Writer) fillIn(v *Version, segments []node, indexes []int, fill Fill) (written bool, err error) {
	patches := make([]*patch, len(indexes))
	for k, i := range indexes {
		var old *Column
		if i < len(v.columns) {
			old = v.columns[i]
		}
		if patches[k], err = w.newPatch(v, w.tensors[i], old); err != nil {
			return false, err
		}
	}
	last := int64(-1)
	var failed error // a patch cannot go on after one, even if fill would
	write := func(rows column.Rows, values []*column.Vector) error {
		if failed == nil {
			last, failed = w.checkValues(v, last, rows, indexes, values)
		}
		for k := 0; failed == nil && k < len(patches); k++ {
			failed = patches[k].write(rows, values[k])
		}
		return failed
	}
	if fill != nil {
		if err := fill(write); err != nil {
			return false, err
		}
	}
	for k := 0; failed == nil && k < len(patches); k++ {
		var parts []part
		parts, failed = patches[k].finishWritten()
		for s := range segments {
			segments[s].parts[indexes[k]] = parts[s]
		}
	}
	return last >= 0, failed
}

// checkValues checks a batch of values whose rows must follow last, and returns its own last row.
func (w *Writer) checkValues(v *Version, last int64, rows column.Rows, indexes []int, values []*column.Vector) (int64, error) {
	if len(values) != len(indexes) {
		return 0, fmt.Errorf("got values for %d tensors, not %d", len(values), len(indexes))
	}
	for i := range rows.Len() {
		if rows.At(i) <= last {
			return 0, fmt.Errorf("row %d was given after row %d", rows.At(i), last)
		}
		last = rows.At(i)
	}
	if last >= v.rows {
		return 0, v.errOutside(last)
	}
	for k, i := range indexes {
		t := w.tensors[i]
		if err := checkForm(t.Type, values[k], rows.Len()); err != nil {
			return 0, fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		if row, err := CheckRows(t.Type, values[k]); err != nil {
			return 0, fmt.Errorf("tensor %q, row %d: %w", t.Name, rows.At(row), err)
		}
	}
	return last, nil
}

func (w *Writer) checkIndex(index int) error {
	if index < 0 || index >= len(w.tensors) {
		return fault.New(fault.ErrNotFound, "there is no tensor %d in a schema of %d", index, len(w.tensors))
	}
	return nil
}

func (w *Writer) checkFree(name string) error {
	if slices.ContainsFunc(w.tensors, func(t tensor) bool { return t.Name == name }) {
		return fault.New(fault.ErrConflict, "there is already a tensor %q", name)
	}
	return nil
}

// DropTensor removes a tensor. Older versions keep it.
func (w *Writer) DropTensor(index int) error {
	return w.edit(func(_ *Version, segments []node) error {
		if err := w.checkIndex(index); err != nil {
			return err
		}
		if len(w.tensors) == 1 {
			return fault.New(fault.ErrConflict, "tensor %q is the only one, and a dataset needs at least one", w.tensors[0].Name)
		}
		for i := range segments {
			segments[i].parts = slices.Delete(segments[i].parts, index, index+1)
		}
		return w.become(slices.Delete(w.tensors, index, index+1), segments)
	})
}

// RenameTensor gives a tensor another name.
func (w *Writer) RenameTensor(index int, name string) error {
	return w.edit(func(_ *Version, segments []node) error {
		if err := cmp.Or(w.checkIndex(index), w.checkFree(name)); err != nil {
			return err
		}
		w.tensors[index].Name = name
		if err := checkSchema(w.tensors); err != nil {
			return err
		}
		return w.become(w.tensors, segments)
	})
}

// Revert makes the contents those of another commit. It writes no samples.
func (w *Writer) Revert(to *Version) error {
	return w.edit(func(v *Version, _ []node) error {
		if err := w.dataset.checkOwn(w.ctx, to); err != nil || to.ref == v.ref {
			return err
		}
		segments, err := to.segmentNodes(w.ctx)
		if err != nil {
			return err
		}
		// Names added since stay, so that an id never comes to mean another class.
		tensors := slices.Clone(to.tensors)
		for i, k := range matchTensors(tensors, v.tensors) {
			if then := tensors[i].Classes; k >= 0 && len(then) > 0 && hasPrefix(v.tensors[k].Classes, then) {
				tensors[i].Classes = v.tensors[k].Classes
			}
		}
		w.restored, w.notes = to, to.notes
		return w.become(tensors, segments)
	})
}

func hasPrefix(names, prefix []string) bool {
	return len(names) >= len(prefix) && slices.Equal(names[:len(prefix)], prefix)
}
