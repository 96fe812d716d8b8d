package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/parallel"
)

// parallelRows is the size of an append from which its tensors are worth a core each.
const parallelRows = 1024

var errFinished = errors.New("the writer has been committed or aborted")

// Writer is a transaction: appends and edits that nobody sees before Commit. Its memory does not grow with the samples.
// Positions and tensor indexes are those of [Writer.Version]. An edit that fails changes nothing.
type Writer struct {
	ctx     context.Context
	dataset *Dataset
	base    *Version // the commit that it builds on
	since   ref      // the latest cleanup that it knew of at its start
	staging *staging
	id      id
	rows    int64 // appended; also the next row id
	draft

	classes    map[int]map[string]int // by tensor index, made on first use
	open       []*tableWriter         // of the segment being filled
	openRows   int
	guards     map[string]error // by the key of a note
	inclusions *inclusions      // made by the first Include
	err        error            // after a failure to write, nothing can be committed
}

// draft is what a writer would commit.
type draft struct {
	current  *Version // base, or what edits have made of it
	tensors  []tensor // current's, with the classes added since
	notes    map[string]string
	segments []node // appended since current

	merged    []*Version // further parents
	restored  *Version   // by Revert
	compacted *Version   // base after Compact; if it is current, nothing else was done

	included  []id       // the writers whose staged work it has
	foreign   []string   // the keys of their objects
	patchedOn []*Version // the bases of those that have values
}

// NewWriter starts a transaction on top of Head. The context covers the writer's whole life.
func (d *Dataset) NewWriter(ctx context.Context) *Writer {
	w := d.writerOn(ctx, d.Head())
	if d.branch == "" {
		w.err = fault.New(fault.ErrConflict, "%q is a tag or a commit, which cannot be changed; make a branch of it, and write to that", d.options.At)
	}
	return w
}

func (d *Dataset) writerOn(ctx context.Context, base *Version) *Writer {
	w := &Writer{ctx: ctx, dataset: d, base: base, since: d.last().cleanup, staging: newStaging(ctx, d.store, len(base.tensors)), id: newID()}
	w.standAt(base)
	return w
}

// standAt makes a version the whole of the draft's contents.
func (w *Writer) standAt(v *Version) {
	w.current, w.tensors, w.notes, w.segments, w.classes = v, slices.Clone(v.tensors), v.notes, nil, map[int]map[string]int{}
}

// become makes the draft's contents the given segments, once they can be read.
func (w *Writer) become(tensors []tensor, segments []node) error {
	if err := w.staging.wait(); err != nil {
		w.err = err
		return err
	}
	w.standAt(newVersion(w.dataset, ref{}, manifest{tensors: tensors, notes: w.notes, nodes: segments}))
	return nil
}

// Version returns what Commit would make, to be read until the writer ends.
func (w *Writer) Version() (*Version, error) {
	v, err := w.Outline()
	if err != nil || !slices.ContainsFunc(v.columns, (*Column).hasBlanks) {
		return v, err
	}
	segments, err := v.segmentNodes(w.ctx)
	if err == nil {
		err = w.fillBlanks(w.tensors, segments)
	}
	if err == nil {
		err = w.become(w.tensors, segments)
	}
	return w.current, err
}

// Outline is Version for a caller that needs its rows' positions and identities alone. Its columns must not be read.
func (w *Writer) Outline() (*Version, error) {
	if err := w.finishSegment(); err != nil {
		return nil, err
	}
	if !w.aheadOfCurrent() {
		return w.current, nil
	}
	segments, err := w.current.segmentNodes(w.ctx)
	if err == nil {
		err = w.become(w.tensors, append(segments, w.segments...))
	}
	return w.current, err
}

func (w *Writer) aheadOfCurrent() bool {
	sameClasses := func(a, b tensor) bool { return len(a.Classes) == len(b.Classes) }
	return len(w.segments) > 0 || w.open != nil || !maps.Equal(w.notes, w.current.notes) || !slices.EqualFunc(w.tensors, w.current.tensors, sameClasses)
}

// Changed reports whether there is anything to commit.
func (w *Writer) Changed() bool { return w.current != w.base || w.aheadOfCurrent() || w.merged != nil }

// Try runs f, and undoes all that it did to the writer if it fails.
func (w *Writer) Try(f func() error) error {
	if err := w.finishSegment(); err != nil {
		return err
	}
	saved := w.draft
	saved.tensors = slices.Clone(w.tensors)
	err := f()
	if err != nil {
		// The ids of the dropped rows are not used again, as a view of them may live on.
		w.draft, w.classes, w.open, w.openRows = saved, map[int]map[string]int{}, nil, 0
	}
	return err
}

// Schema returns the tensors as declared, with the classes added so far.
func (w *Writer) Schema() []column.Field { return fieldsOf(w.tensors) }

// SetNote records something about the dataset, which later versions carry on. An empty value removes the note.
func (w *Writer) SetNote(key, value string) {
	notes := map[string]string{}
	maps.Copy(notes, w.notes)
	if notes[key] = value; value == "" {
		delete(notes, key)
	}
	w.notes = notes
}

// Guard makes Commit fail with an error if another writer has changed a note meanwhile, where it would otherwise go on top.
func (w *Writer) Guard(key string, raced error) {
	if w.guards == nil {
		w.guards = map[string]error{}
	}
	w.guards[key] = raced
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
	if len(t.Classes) == 0 && (w.holdsIDs(index) || index < len(w.current.columns) && holdsValues(w.current.columns[index].Summary.Stats)) {
		return fmt.Errorf("tensor %q holds class ids without names, so it cannot take a name", t.Name)
	}
	return nil
}

func holdsValues(s Stats) bool { return s.Keys.Lo <= s.Keys.Hi }

// holdsIDs reports whether any row appended to a tensor has an element that is not NULL.
func (w *Writer) holdsIDs(index int) bool {
	if holdsValues(summarize(w.segments, index).Stats) {
		return true
	}
	if w.open == nil {
		return false
	}
	pending := w.open[index].pending.Flat()
	return holdsValues(w.open[index].summary().Stats) || pending.Len > pending.Nulls.Count()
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
	if err := w.usable(); err != nil || w.open == nil {
		return err
	}
	rows := int64(w.openRows)
	segment := node{rows: rows, stored: rows, ids: rowIDs{runs: []rowIDRun{{writer: w.id, first: w.rows - rows, count: rows}}}}
	for _, t := range w.open {
		p, err := t.finish()
		if err == nil {
			err = t.close()
		}
		if err != nil {
			w.err = err
			return err
		}
		segment.parts = append(segment.parts, p)
	}
	w.segments, w.open, w.openRows = append(w.segments, segment), nil, 0
	return nil
}

// Abort drops all that the writer did. After Commit it does nothing, so it can be deferred.
func (w *Writer) Abort() {
	w.staging.discard()
	w.err = errFinished
}
