package tensorstore

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/fault"
)

// Commit makes the writer's work durable and visible, all or none, and ends the writer.
// If others have committed meanwhile it goes on top of theirs, unless the two conflict.
func (w *Writer) Commit(message string) (*Version, error) {
	defer w.Abort()
	if err := w.finishSegment(); err != nil {
		return nil, err
	}
	if w.current != w.base {
		if _, err := w.Version(); err != nil { // which leaves no part blank
			return nil, err
		}
	}
	// Building takes long, so it comes before the race. After a rebase only what the winner changed is left to do.
	if err := w.keepUpIndexes(); err != nil {
		return nil, err
	}
	d := w.dataset
	if !w.base.Committed() {
		d.founding.Lock()
		defer d.founding.Unlock()
	}
	var next *Version
	err := d.publish(w.ctx, w.staging, func(e *entry) (err error) {
		if next != nil { // of an attempt that lost
			w.staging.remove(next.ref.object.key(versionFolder))
		}
		if err := w.catchUp(e); err != nil {
			return err
		}
		if next, err = w.stageVersion(e.number, message); err == nil {
			e.refs[BranchName.key(d.branch)] = next.ref
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if !w.base.Committed() {
		d.founded = true
	}
	d.advance(next.ref.object.number(), next)
	return next, nil
}

// catchUp readies the draft to follow the log as it stands before an entry.
func (w *Writer) catchUp(e *entry) error {
	if e.number == 1 {
		return nil
	}
	if !w.base.Committed() && !w.dataset.founded {
		return errExists(w.dataset.store)
	}
	head, err := w.dataset.branchHead(w.ctx, *e)
	if err != nil {
		return err
	}
	// Edits keep pages of the versions that they read, which only those versions may be keeping from cleanup.
	borrowed := slices.Concat(w.merged, w.patchedOn)
	if w.restored != nil {
		borrowed = append(borrowed, w.restored)
	}
	if w.current != w.base && w.base.Committed() {
		borrowed = append(borrowed, w.base)
	}
	if err := w.dataset.checkSpared(w.ctx, e, w.since, slices.Concat(w.staging.keys, w.foreign), borrowed...); err != nil {
		return err
	}
	w.since = e.cleanup
	if head.ref == w.base.ref {
		return nil
	}
	if err := w.checkIncluded(head); err != nil {
		return err
	}
	if err := w.rebase(head); err != nil {
		return err
	}
	return w.keepUpIndexes()
}

// stageVersion writes the draft's manifest for a log entry, and returns once all that it needs is durable.
func (w *Writer) stageVersion(number int64, message string) (*Version, error) {
	m := manifest{time: now(), message: message, notes: withIncluded(w.notes, w.included), tensors: slices.Clone(w.tensors), nodes: w.base.nodes}
	for _, parent := range append([]*Version{w.base}, w.merged...) {
		if parent.Committed() {
			m.parents = append(m.parents, parent.ref)
		}
	}
	// An append adds to the tree without reading it. After an edit it is built anew, from the lists that are still right.
	segments, lists := w.segments, map[extent]ref{}
	if w.current != w.base {
		edited, err := w.current.segmentNodes(w.ctx)
		if err == nil {
			_, err = w.base.Segments(w.ctx)
		}
		if err != nil {
			return nil, err
		}
		m.nodes, segments = nil, append(edited, segments...)
		for at := range w.base.tree.Load().lists {
			lists[extent{length: at.length, sum: at.sum}] = at
		}
	}
	object, err := w.staging.create(versionFolder, numberedID(number))
	if err != nil {
		return nil, err
	}
	store := func(list []byte) (ref, error) {
		if at, ok := lists[extent{length: len(list), sum: xxh3.Hash(list)}]; ok {
			return at, nil
		}
		return object.write(list)
	}
	for _, segment := range segments {
		if m.nodes, err = appendSegment(m.nodes, segment, store); err != nil {
			return nil, err
		}
	}
	data := m.encode()
	if len(data) > maxMetadataBytes {
		return nil, fault.New(fault.ErrLimit, "the schema, class names and message take %d bytes, and the limit is %d", len(data), maxMetadataBytes)
	}
	at, err := object.finish(data)
	if err != nil {
		return nil, err
	}
	return newVersion(w.dataset, at, m), nil
}
