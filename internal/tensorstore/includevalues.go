package tensorstore

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// includeValues gives the draft the staged values. Those for segments that are as they were are stitched in unread.
// Others are stitched into their own base, and merged from there by row identity, as the loser of a race is.
func (w *Writer) includeValues(arrivals []*arrival) error {
	arrivals = slices.DeleteFunc(slices.Clone(arrivals), func(a *arrival) bool { return len(a.patches) == 0 })
	if len(arrivals) == 0 {
		return nil
	}
	v, err := w.Outline()
	if err != nil {
		return err
	}
	segments, err := v.Segments(w.ctx)
	if err != nil {
		return err
	}
	siblings := indexSegments(segments)
	var bases []*Version
	byBase, overtaken := map[*Version][]*arrival{}, map[*Version]bool{}
	for _, a := range arrivals {
		// Rows that only the base has would pass for deleted, and lose their values.
		if !w.inclusions.known[a.base] {
			return a.blame(fault.New(fault.ErrConflict, "its values are for commit %s, which is newer than the transaction or on another branch; Refresh, and start again", a.on.ID()))
		}
		if byBase[a.on] == nil {
			bases = append(bases, a.on)
		}
		byBase[a.on], overtaken[a.on] = append(byBase[a.on], a), overtaken[a.on] || !a.appliesTo(v, siblings)
	}
	if err := w.stitch(slices.DeleteFunc(arrivals, func(a *arrival) bool { return overtaken[a.on] })); err != nil {
		return err
	}
	for _, base := range bases {
		if overtaken[base] {
			if err := w.mergeValues(base, byBase[base]); err != nil {
				return err
			}
		}
	}
	return nil
}

// appliesTo reports whether a version has each patched segment, with the values that the patch was made on.
func (a *arrival) appliesTo(v *Version, siblings segmentIndex) bool {
	targets, before := matchTensors(a.tensors, v.tensors), a.on.tree.Load().segments
	return !slices.ContainsFunc(a.patches, func(p stagedPatch) bool {
		k, then := targets[p.tensor], &before[p.segment]
		return siblings.find(then, func(now *Segment) bool {
			if a.inherited(p.tensor) {
				return k >= 0 && now.node.parts[k].table == then.node.parts[p.tensor].table
			}
			return k < 0 || now.node.parts[k].blank() || now.node.parts[k].Nulls == now.node.stored
		}) == nil
	})
}

func (w *Writer) mergeValues(base *Version, arrivals []*arrival) error {
	side := &Writer{ctx: w.ctx, dataset: w.dataset, base: base, staging: w.staging, inclusions: w.inclusions}
	side.standAt(base)
	if err := side.stitch(arrivals); err != nil {
		return err
	}
	theirs, err := side.Version()
	if err != nil {
		return err
	}
	if _, err = w.combine(base, theirs, racing); errors.Is(err, fault.ErrConflict) {
		return fault.New(fault.ErrConflict, "%q has changed since the values were staged; compute them again: %w", w.dataset.store, err)
	}
	return err
}

// placedPatch is a patch, and where it goes.
type placedPatch struct {
	stagedPatch
	ids     []int64  // the draft's for its classes, or nil
	segment *Segment // of the draft
	source  *Segment // itself, in a version made of all the tensor's patches in the order of inclusion
	written column.Bits
}

func (p *placedPatch) start() int64 { return p.segment.first + p.from }

func (p *placedPatch) writes(row int64) bool { return p.changed == p.rows || p.written.Get(int(row)) }

// stitch lists the pages of patches, which must apply to the draft, in its page tables.
func (w *Writer) stitch(arrivals []*arrival) error {
	if err := w.fitAll(arrivals); err != nil || len(arrivals) == 0 {
		return err
	}
	return w.editOutline(func(v *Version, nodes []node) error {
		siblings, byTensor := indexSegments(v.tree.Load().segments), make([][]*placedPatch, len(w.tensors))
		for _, a := range arrivals {
			for _, p := range a.patches {
				k, segment := a.targets[p.tensor], siblings.find(&a.on.tree.Load().segments[p.segment], func(*Segment) bool { return true })
				byTensor[k] = append(byTensor[k], &placedPatch{stagedPatch: p, ids: a.ids[p.tensor], segment: segment})
			}
		}
		for k, patches := range byTensor {
			if patches == nil {
				continue
			}
			parts, err := w.stitchTensor(v, k, patches)
			if err != nil {
				return err
			}
			for n := range nodes {
				nodes[n].parts[k] = parts[n]
			}
		}
		return w.become(w.tensors, nodes)
	})
}

func (w *Writer) stitchTensor(v *Version, index int, patches []*placedPatch) ([]part, error) {
	from, err := w.dataset.readPatches(w.ctx, w.tensors[index], patches)
	if err != nil {
		return nil, err
	}
	out, err := w.newPatch(v, w.tensors[index], v.columns[index])
	if err != nil {
		return nil, err
	}
	patches = slices.SortedStableFunc(slices.Values(patches), func(a, b *placedPatch) int { return cmp.Compare(a.start(), b.start()) })
	for len(patches) > 0 && err == nil {
		n, end := 1, patches[0].start()+patches[0].rows
		for ; n < len(patches) && patches[n].start() < end; n++ {
			end = max(end, patches[n].start()+patches[n].rows)
		}
		if n == 1 && patches[0].ids == nil {
			err = w.use(func() error { return out.keepPatch(patches[0]) })
		} else {
			err = out.copyPatches(from, patches[:n], end)
		}
		patches = patches[n:]
	}
	if err != nil {
		return nil, err
	}
	return out.finishWritten()
}

// readPatches reads the roots and bitmaps of a tensor's patches, and returns their values end to end.
func (d *Dataset) readPatches(ctx context.Context, t tensor, patches []*placedPatch) (source, error) {
	nodes := make([]node, len(patches))
	for i, p := range patches {
		nodes[i] = node{rows: p.rows, stored: p.rows, parts: []part{{Summary: p.Summary, table: p.table}}}
	}
	c := newVersion(d, ref{}, manifest{tensors: []tensor{t}, nodes: nodes}).columns[0]
	segments, err := c.version.Segments(ctx)
	if err != nil {
		return source{}, err
	}
	err = d.sideBySide(ctx, len(patches), func(i int) error {
		p := patches[i]
		p.source = &segments[i]
		_, err := c.table(ctx, p.source)
		if err == nil && p.changed < p.rows {
			p.written, err = d.readRowSet(ctx, p.which, "staged", p.changed, p.rows)
		}
		return err
	})
	from := source{Column: c}
	if slices.ContainsFunc(patches, func(p *placedPatch) bool { return p.ids != nil }) {
		from.idsAt = func(row int64) []int64 {
			i, _ := slices.BinarySearchFunc(segments, row+1, func(s Segment, end int64) int { return cmp.Compare(s.End, end) })
			return patches[i].ids
		}
	}
	return from, err
}

// keepPatch lists a patch's leaves where they lie.
func (p *patch) keepPatch(staged *placedPatch) error {
	if err := p.moveTo(staged.start()); err != nil {
		return err
	}
	leaves := staged.source.tables[0].Load().leaves
	for i := range leaves {
		if err := p.out.keepLeaf(leaves[i].leafEntry); err != nil {
			return err
		}
	}
	for row := int64(0); p.parts[p.at].indexes != nil && row < staged.rows; row++ {
		if staged.writes(row) {
			p.written.Set(int(staged.from + row))
		}
	}
	p.next += staged.rows
	return nil
}

// copyPatches copies the values of patches that interleave or number their classes otherwise, up to a stored row. The one included last wins a row.
func (p *patch) copyPatches(from source, patches []*placedPatch, end int64) error {
	s, first := patches[0].segment, patches[0].start()
	h, err := p.version.holes(p.w.ctx, s)
	if err != nil {
		return err
	}
	winners := slices.Repeat([]int64{-1}, int(end-first)) // rows of from
	for _, staged := range patches {
		for row := range staged.rows {
			if at := staged.start() - first + row; staged.writes(row) {
				winners[at] = max(winners[at], staged.source.Start+row)
			}
		}
	}
	var positions rowSet
	for row, to := range s.stretches(h, first, end) {
		for position := s.position(h, row); row < to; row, position = row+1, position+1 {
			if winners[row-first] >= 0 {
				positions.addRange(position, position+1)
			}
		}
	}
	return p.copyFrom(from, positions.bitmap(), func(position int64) int64 { return winners[s.place(h, position)-first] })
}
