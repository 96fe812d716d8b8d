package tensorstore

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/fault"
)

// rebase moves the draft on top of head, which others have committed since the writer's base.
func (w *Writer) rebase(head *Version) (err error) {
	for key, raced := range w.guards {
		if head.notes[key] != w.base.notes[key] {
			return raced
		}
	}
	switch {
	case w.restored != nil:
		return w.errRaced(errors.New("a revert would undo that commit unseen"))
	case w.current == w.base:
		err = w.rebaseAppend(head)
	case w.current == w.compacted && !w.aheadOfCurrent():
		err = w.rebaseCompaction(head)
	default:
		err = w.rebaseEdits(head)
	}
	if errors.Is(err, fault.ErrConflict) {
		return w.errRaced(err)
	}
	w.base = head
	return err
}

func (w *Writer) errRaced(cause error) error {
	return fault.Mark(fault.ErrConflict, fmt.Errorf("another writer committed to %q first, so nothing was changed; run it again: %w", w.dataset.store, cause))
}

// rebaseAppend reads nothing of head but its schema, so it costs the same at any size.
func (w *Writer) rebaseAppend(head *Version) error {
	if err := w.staging.wait(); err != nil {
		return err
	}
	ours := newVersion(w.dataset, ref{}, manifest{tensors: w.tensors, notes: w.notes, nodes: w.segments})
	w.standAt(head)
	w.mergeNotes(w.base, ours)
	sources := make([]source, len(w.tensors))
	for i, k := range matchTensors(w.tensors, ours.tensors) {
		if k < 0 {
			continue
		}
		sources[i].Column = ours.columns[k]
		if err := sources[i].shareClasses(w.tensors[i].Type, holdsValues(head.columns[i].Summary.Stats), &w.tensors[i].Classes); err != nil {
			return err
		}
	}
	all := roaring64.New()
	all.AddRange(0, uint64(ours.rows))
	var err error
	w.segments, err = w.borrowRows(ours, all, w.tensors, sources)
	return err
}

func (w *Writer) rebaseEdits(head *Version) error {
	ours, err := w.Version()
	if err != nil {
		return err
	}
	w.standAt(head)
	_, err = w.combine(w.base, ours, racing)
	return err
}

// rebaseCompaction applies the winner's changes to the compacted rows, as the other way round would leave nothing to apply.
func (w *Writer) rebaseCompaction(head *Version) error {
	if _, err := w.combine(w.base, head, racing); err != nil {
		return err
	}
	rows, err := align(w.ctx, w.current, head)
	if err != nil {
		return err
	}
	if !rows.identical() || !reflect.DeepEqual(w.current.Schema(), head.Schema()) {
		return fault.New(fault.ErrConflict, "it reordered the rows, tensors or classes being compacted")
	}
	w.compacted = w.current
	return nil
}
