package tensorstore

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
)

var errCannotStage = errors.New("only appended rows, added tensors and new values can be staged; make other edits in the transaction that includes them")

// Stage makes the writer's work durable without entering it in any version, and ends the writer. Another, in any process,
// takes the result with [Writer.Include]. If the work is of a kind that cannot be staged, the writer can go on.
func (w *Writer) Stage() ([]byte, error) {
	if err := w.finishSegment(); err != nil {
		return nil, err
	}
	kept, appended, err := w.divide()
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	s := &staged{writer: w.id, base: w.base.ref, tensors: slices.Clone(w.tensors), segments: appended}
	for i := 0; w.base.Committed() && i < len(w.base.tensors); i++ {
		s.tensors[i].Classes = s.tensors[i].Classes[len(w.base.tensors[i].Classes):]
	}
	if err := w.fillBlanks(w.tensors, appended); err != nil {
		return nil, err
	}
	if _, err := w.settleIndexes(appended, worthIndexing(appended, false)); err != nil {
		return nil, err
	}
	for i := 0; len(kept) > 0 && i < len(w.tensors); i++ {
		patches, err := w.cutPatches(i, kept)
		if err != nil {
			return nil, err
		}
		s.patches = append(s.patches, patches...)
	}
	if err := w.staging.wait(); err != nil {
		return nil, err
	}
	s.objects = w.staging.closed
	w.staging.keep()
	return s.encode(), nil
}

// divide parts the draft's segments into those that it has from the base, if it has edited any, and those that it appended.
func (w *Writer) divide() (kept, appended []node, err error) {
	base := w.base
	if w.merged != nil || w.restored != nil || len(w.included) > 0 || len(w.tensors) < len(base.tensors) {
		return nil, nil, errCannotStage
	}
	for i, t := range base.tensors {
		if own := w.tensors[i]; own.id != t.id || own.Name != t.Name || own.indexes != t.indexes {
			return nil, nil, errCannotStage
		}
	}
	if w.current == base {
		return nil, w.segments, nil
	}
	before, err := base.Segments(w.ctx)
	if err != nil {
		return nil, nil, err
	}
	nodes, err := w.current.segmentNodes(w.ctx)
	if err != nil {
		return nil, nil, err
	}
	sameRows := func(s Segment, n node) bool { return sameStoredRows(s.node, &n) && s.node.deleted == n.deleted }
	if len(nodes) < len(before) || !slices.EqualFunc(before, nodes[:len(before)], sameRows) {
		return nil, nil, errCannotStage
	}
	return nodes[:len(before)], append(nodes[len(before):], w.segments...), nil
}

// cutPatches gives the stretches in which a tensor of the kept segments is no longer the base's.
func (w *Writer) cutPatches(index int, kept []node) (patches []stagedPatch, err error) {
	t, bitmaps := w.tensors[index], &IndexWriter{w: w}
	out := newTableWriter(t, &w.dataset.options, w.staging)
	for i, s := range w.base.tree.Load().segments {
		own, old := kept[i].parts[index], index < len(w.base.tensors)
		if own.blank() || old && own.table == s.node.parts[index].table {
			continue
		}
		c := w.dataset.storedColumn(t, s.node.stored, own)
		var changed *roaring64.Bitmap
		if old {
			changed, err = differing(w.ctx, c, w.dataset.storedColumn(t, s.node.stored, s.node.parts[index]), []span{{n: s.node.stored}})
		} else {
			changed, err = c.filled(w.ctx)
		}
		if err != nil {
			return nil, err
		}
		if changed.IsEmpty() {
			continue
		}
		p, err := w.cutPatch(c, changed, out, bitmaps)
		if err != nil {
			return nil, err
		}
		p.tensor, p.segment = index, i
		patches = append(patches, p)
	}
	return patches, errors.Join(out.close(), bitmaps.close())
}

// cutPatch lists the pages from a column's first changed row to its last. Only those at the two ends may be written again.
func (w *Writer) cutPatch(c *Column, changed *roaring64.Bitmap, out *tableWriter, bitmaps *IndexWriter) (stagedPatch, error) {
	from, to := int64(changed.Minimum()), int64(changed.Maximum())+1
	cur, err := c.open(w.ctx)
	if err == nil {
		carrier := patch{w: w, out: out, old: &cur, next: from}
		err = w.use(func() error { return carrier.carry(to) })
	}
	if err != nil {
		return stagedPatch{}, err
	}
	cut, err := out.finish()
	p := stagedPatch{from: from, rows: to - from, Summary: cut.Summary, table: cut.table, changed: int64(changed.GetCardinality())}
	if err != nil || p.changed == p.rows {
		return p, err
	}
	which := column.NewBits(int(p.rows))
	for next := changed.Iterator(); next.HasNext(); {
		which.Set(int(int64(next.Next()) - from))
	}
	data, err := encodeRowSet(which)
	if err == nil {
		p.which, err = bitmaps.write(data)
	}
	return p, err
}

// storedColumn reads one part by itself, deleted rows included.
func (d *Dataset) storedColumn(t tensor, rows int64, p part) *Column {
	whole := node{rows: rows, stored: rows, parts: []part{p}}
	return newVersion(d, ref{}, manifest{tensors: []tensor{t}, nodes: []node{whole}}).columns[0]
}
