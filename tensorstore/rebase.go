package tensorstore

import (
	"reflect"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// rebase moves the staged segments on top of head. Classes are matched by name, as both sides may have added some.
func (w *Writer) rebase(head *Version) error {
	if head.ref == w.base.ref {
		return nil
	}
	if w.base.ref == (ref{}) && !w.dataset.founded {
		return errExists(w.dataset.store)
	}
	if !slices.EqualFunc(w.tensors, head.tensors, sameButForClasses) {
		return fault.New(fault.ErrConflict, "the schema of %q changed while rows were being appended", w.dataset.store)
	}
	ours := w.tensors
	heldIDs := make([]bool, len(ours))
	for i := range ours {
		heldIDs[i] = w.holdsIDs(i)
	}
	segments := w.segments
	w.base, w.tensors, w.segments = head, slices.Clone(head.tensors), nil
	clear(w.classes)
	for i, t := range ours {
		if len(t.Classes) == 0 && len(w.tensors[i].Classes) > 0 && heldIDs[i] {
			return fault.New(fault.ErrConflict, "tensor %q was given class names while ids were being appended to it", t.Name)
		}
		ids, moved := make([]uint64, len(t.Classes)), false
		for old, name := range t.Classes {
			id, err := w.ClassID(i, name)
			if err != nil {
				return fault.Mark(fault.ErrConflict, err)
			}
			ids[old], moved = uint64(id), moved || id != old
		}
		for s := 0; moved && s < len(segments); s++ {
			if err := w.renumber(&segments[s], t, ids); err != nil {
				return err
			}
		}
	}
	w.segments = segments
	return nil
}

func sameButForClasses(a, b tensor) bool {
	sameShape := slices.Equal(a.Shape, b.Shape)
	a.Classes, a.Shape, b.Classes, b.Shape = nil, nil, nil, nil
	return sameShape && reflect.DeepEqual(a, b)
}

// renumber writes a staged segment's labels again with new ids.
func (w *Writer) renumber(segment *node, t tensor, ids []uint64) error {
	if err := w.staging.wait(); err != nil {
		return err
	}
	old := newVersion(w.dataset, ref{}, manifest{tensors: []tensor{t}, nodes: []node{*segment}}).columns[0]
	out := newTableWriter(t, &w.dataset.options, w.staging)
	err := Use([]*Dataset{w.dataset}, func() error {
		for row := int64(0); row < segment.rows; {
			end, _, err := old.PageAt(w.ctx, row)
			if err != nil {
				return err
			}
			labels, err := old.Read(w.ctx, column.Range(row, end), column.Values, nil)
			if err != nil {
				return err
			}
			labels = labels.Clone()
			flat := labels.Flat()
			for i := range flat.Len {
				if !flat.Nulls.Get(i) {
					flat.SetInt(i, int64(ids[flat.Int(i)]))
				}
			}
			if err := out.append(labels, 0, labels.Len); err != nil {
				return err
			}
			row = end
		}
		return nil
	})
	if err == nil {
		*segment.part(t.id), err = out.finish()
	}
	return err
}
