package tensorstore

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

const (
	// A smaller append is scanned as fast as an index is read, so it is left for compaction to index.
	leastIndexedRows = 1024
	// An index is built again once more than one in so many of its rows has been updated.
	staleShare = 16
)

// CreateIndex gives a tensor an index, and builds it in each segment that lacks it. The caller sees that the kind suits the tensor.
func (w *Writer) CreateIndex(index int, kind IndexKind, progress func(done, total int64)) error {
	return w.edit(func(v *Version, segments []node) error {
		if err := w.checkIndex(index); err != nil {
			return err
		}
		w.tensors[index].indexes |= 1 << kind
		built, err := w.buildIndex(segments, index, kind, func(int) bool { return true }, progress)
		if err != nil || !built && v.tensors[index].indexes.has(kind) {
			return err
		}
		return w.become(w.tensors, segments)
	})
}

// DropIndex removes an index. Older versions keep it.
func (w *Writer) DropIndex(index int, kind IndexKind) error {
	return w.edit(func(_ *Version, segments []node) error {
		if err := w.checkIndex(index); err != nil || !w.tensors[index].indexes.has(kind) {
			return err
		}
		w.tensors[index].indexes &^= 1 << kind
		w.dropUndeclared(segments)
		return w.become(w.tensors, segments)
	})
}

// keepUpIndexes brings the indexes of the draft's segments in line with its schema. After a plain append it looks only at the new ones.
func (w *Writer) keepUpIndexes() error {
	appended := slices.Clone(w.segments)
	for i := range appended {
		appended[i].parts = slices.Clone(appended[i].parts)
	}
	if w.current == w.base {
		_, err := w.settleIndexes(appended, worthIndexing(appended, w.base.rows == 0))
		w.segments = appended
		return err
	}
	segments, err := w.current.segmentNodes(w.ctx)
	if err != nil {
		return err
	}
	segments = append(segments, appended...)
	if changed, err := w.settleIndexes(segments, worthIndexing(segments, true)); err != nil || !changed {
		return err
	}
	onlyCompacted := w.current == w.compacted && !w.aheadOfCurrent()
	if err = w.become(w.tensors, segments); onlyCompacted {
		w.compacted = w.current
	}
	return err
}

// worthIndexing passes over small segments, but for one that starts the dataset.
func worthIndexing(segments []node, start bool) func(int) bool {
	return func(i int) bool { return start && i == 0 || segments[i].stored >= leastIndexedRows }
}

// settleIndexes drops from segments the indexes that the schema does not declare, and builds those that it does.
func (w *Writer) settleIndexes(segments []node, worthIt func(int) bool) (changed bool, err error) {
	changed = w.dropUndeclared(segments)
	for index, t := range w.tensors {
		for _, kind := range t.indexes.kinds() {
			built, err := w.buildIndex(segments, index, kind, worthIt, nil)
			if err != nil {
				return false, err
			}
			changed = changed || built
		}
	}
	return changed, nil
}

func (w *Writer) dropUndeclared(segments []node) (dropped bool) {
	for _, n := range segments {
		for i, t := range w.tensors {
			undeclared := func(x partIndex) bool { return !t.indexes.has(x.kind) }
			if p := &n.parts[i]; slices.ContainsFunc(p.indexes, undeclared) {
				p.indexes, dropped = slices.DeleteFunc(slices.Clone(p.indexes), undeclared), true
			}
		}
	}
	return dropped
}

// buildIndex builds one index in the wanted segments that lack it.
func (w *Writer) buildIndex(segments []node, index int, kind IndexKind, wanted func(int) bool, progress func(done, total int64)) (built bool, err error) {
	out := &IndexWriter{w: w, progress: progress}
	var lacking []*node
	for i := range segments {
		if _, has := segments[i].parts[index].index(kind); !has && wanted(i) {
			lacking, out.total = append(lacking, &segments[i]), out.total+segments[i].stored
		}
	}
	if lacking == nil || w.dataset.options.Indexer == nil {
		return false, nil
	}
	if err := w.staging.wait(); err != nil {
		w.err = err
		return false, err
	}
	for _, n := range lacking {
		x, err := out.build(w.tensors[index], n, index, kind)
		if err != nil {
			return false, err
		}
		n.parts[index].indexes = n.parts[index].withIndex(x)
	}
	return true, out.close()
}

// adoptIndexes gives parts the indexes that another version has built over the very same pages.
func (w *Writer) adoptIndexes(segments []node, from *Version) error {
	others, err := from.Segments(w.ctx)
	if err != nil {
		return err
	}
	offered := map[ref][]partIndex{}
	for _, s := range others {
		for _, p := range s.node.parts {
			if p.indexes != nil {
				offered[p.table] = p.indexes
			}
		}
	}
	for _, n := range segments {
		for i := range n.parts {
			p := &n.parts[i]
			for _, x := range offered[p.table] {
				if _, has := p.index(x.kind); !has {
					p.indexes = p.withIndex(x)
				}
			}
		}
	}
	return nil
}

// keptIndexes returns the indexes of a part that has been given new values at some stored rows, with those rows marked.
func (p *patch) keptIndexes(old []partIndex, written column.Bits, stored int64) (kept []partIndex, err error) {
	for _, x := range old {
		stale, err := p.w.dataset.readStale(p.w.ctx, x, stored)
		if err != nil {
			return nil, err
		}
		stale = column.Union(stale, written)
		if x.staleRows = int64(stale.Count()); x.staleRows*staleShare > stored {
			continue
		}
		data, err := encodeRowSet(stale)
		if err == nil {
			x.stale, err = p.marks.write(data)
		}
		if err != nil {
			return nil, err
		}
		kept = append(kept, x)
	}
	return kept, nil
}
