package tensorstore

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tensorql/tensorql/internal/fault"
)

// Commit makes the appended rows durable and visible, all or none, and ends the writer.
// If others have committed meanwhile, the rows go after theirs.
func (w *Writer) Commit(message string) (*Version, error) {
	defer w.Abort()
	if err := w.usable(); err != nil {
		return nil, err
	}
	if err := w.finishSegment(); err != nil {
		return nil, err
	}
	if w.base.ref == (ref{}) {
		w.dataset.founding.Lock()
		defer w.dataset.founding.Unlock()
	}
	for {
		last, head := w.dataset.state()
		if err := w.rebase(head); err != nil {
			return nil, err
		}
		next, err := w.stageVersion(message)
		if err != nil {
			return nil, err
		}
		e := entry{number: last.number + 1, id: newID(), refs: map[string]ref{}}
		maps.Copy(e.refs, last.refs)
		e.refs[mainBranch] = next.ref

		won, err := w.dataset.appendEntry(w.ctx, e)
		if won || errors.Is(err, errUnclear) {
			w.staging.keep()
		}
		if err != nil {
			return nil, err
		}
		if won {
			if e.number == 1 {
				w.dataset.founded = true
			}
			w.dataset.advance(e, next)
			return next, nil
		}
		_ = w.dataset.store.Delete(w.ctx, next.ref.object.key(versionFolder))
		if err := w.dataset.Refresh(w.ctx); err != nil {
			return nil, err
		}
	}
}

// stageVersion writes the manifest of base with the new segments, and returns once all that it needs is durable.
func (w *Writer) stageVersion(message string) (*Version, error) {
	m := manifest{
		time: time.Now().UTC().Truncate(time.Microsecond), message: message,
		nextTensor: w.base.nextTensor, tensors: slices.Clone(w.tensors), nodes: w.base.nodes,
	}
	if w.base.ref != (ref{}) {
		m.parents = []ref{w.base.ref}
	}
	object, err := w.staging.create(versionFolder)
	if err != nil {
		return nil, err
	}
	for _, segment := range w.segments {
		if m.nodes, err = appendSegment(m.nodes, segment, m.tensors, object.write); err != nil {
			return nil, err
		}
	}
	data := m.encode()
	if len(data) > maxMetadataBytes {
		return nil, fault.New(fault.ErrLimit, "the schema, class names and message take %d bytes, and the limit is %d", len(data), maxMetadataBytes)
	}
	at, err := object.write(data)
	if err == nil {
		err = object.close()
	}
	if err == nil {
		err = w.staging.wait()
	}
	if err != nil {
		return nil, err
	}
	return newVersion(w.dataset, at, m), nil
}
