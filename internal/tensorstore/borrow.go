package tensorstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// source is another version's column, from which a tensor takes values. A nil Column gives NULLs.
type source struct {
	*Column
	ids []int64 // the tensor's id for each of the column's classes; nil if they are the same

	idsAt func(row int64) []int64 // takes the place of ids where the rows come from several writers
}

// shareClasses adds the source's class names to those of a tensor, which may hold values already.
func (s *source) shareClasses(t column.Type, held bool, classes *[]string) error {
	ours, theirs := *classes, s.Classes
	if len(ours) == 0 && len(theirs) > 0 && held || len(theirs) == 0 && len(ours) > 0 && holdsValues(s.Summary.Stats) {
		return fault.New(fault.ErrConflict, "tensor %q has class names on one side, and ids without names on the other", s.Name)
	}
	if hasPrefix(ours, theirs) {
		return nil
	}
	ids, moved := classIDs(ours, theirs), false
	ours = slices.Clip(ours)
	for i, name := range theirs {
		if ids[i] < 0 {
			if err := checkClass(t.DType, len(ours), name); err != nil {
				return fault.Mark(fault.ErrConflict, fmt.Errorf("tensor %q: %w", s.Name, err))
			}
			ids[i], ours = int64(len(ours)), append(ours, name)
		}
		moved = moved || ids[i] != int64(i)
	}
	if *classes = ours; moved {
		s.ids = ids
	}
	return nil
}

// read returns values under the tensor's class ids. It must be called inside Use.
func (s source) read(ctx context.Context, rows []int64) (*column.Vector, error) {
	v, err := s.Read(ctx, column.List(rows), column.Values, nil)
	if err != nil || s.ids == nil && s.idsAt == nil {
		return v, err
	}
	flat, ids := v.Flat(), s.ids
	for k, row := range rows {
		if s.idsAt != nil {
			ids = s.idsAt(row)
		}
		for i, end := v.Offset(k), v.Offset(k+1); i < end && ids != nil && !v.Nulls.Get(k); i++ {
			if flat.Nulls.Get(i) {
				continue
			}
			if uint64(flat.Int(i)) >= uint64(len(ids)) {
				return nil, fault.New(fault.ErrCorrupt, "tensor %q holds the class id %d, which has no name", s.Name, flat.Int(i))
			}
			flat.SetInt(i, ids[flat.Int(i)])
		}
	}
	return v, nil
}

// copyFrom gives rows the values that their counterparts have in a source.
func (p *patch) copyFrom(s source, rows *roaring64.Bitmap, counterpart func(int64) int64) error {
	ctx := p.w.ctx
	var to, from []int64
	size := 0
	for next := rows.Iterator(); next.HasNext(); {
		row := int64(next.Next())
		to, from = append(to, row), append(from, counterpart(row))
		if s.Rank() > 0 || s.DType.IsString() {
			cur, err := s.openAt(ctx, from[len(from)-1])
			if err != nil {
				return err
			}
			size += cur.page.length / cur.page.rows
		}
		if len(to) < batchRows && size < batchBytes && next.HasNext() {
			continue
		}
		err := Use([]*Dataset{s.version.dataset}, func() error {
			values, err := s.read(ctx, from)
			if err != nil {
				return err
			}
			return p.write(column.List(to), values)
		})
		if err != nil {
			return err
		}
		to, from, size = to[:0], from[:0], 0
	}
	return nil
}

// borrowRows returns segments that hold some rows of another version, under the given tensors.
// They share its pages, except for labels whose ids have moved.
func (w *Writer) borrowRows(from *Version, rows *roaring64.Bitmap, tensors []tensor, sources []source) ([]node, error) {
	nodes, err := from.segmentNodes(w.ctx)
	if err == nil {
		nodes, err = w.without(from, nodes, complement(rows, from.rows))
	}
	if err == nil {
		err = w.staging.wait()
	}
	if err != nil || len(nodes) == 0 {
		return nil, err
	}
	kept := newVersion(w.dataset, ref{}, manifest{tensors: from.tensors, nodes: slices.Clone(nodes)})
	for n := range nodes {
		nodes[n].parts = make([]part, len(tensors))
	}
	for i, s := range sources {
		var old *Column
		if s.Column != nil {
			if s.Column = kept.columns[s.index]; s.ids == nil {
				old = s.Column
			}
		}
		p, err := w.newPatch(kept, tensors[i], old)
		if err == nil && s.ids != nil {
			err = p.copyFrom(s, complement(roaring64.New(), kept.rows), func(row int64) int64 { return row })
		}
		if err != nil {
			return nil, err
		}
		parts, err := p.finish()
		if err != nil {
			return nil, err
		}
		for n := range nodes {
			nodes[n].parts[i] = parts[n]
		}
	}
	return nodes, nil
}
