package tensorstore

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
)

const shownRowIDs = 5

// combination is a three-way merge: it applies to ours what theirs has changed since base.
type combination struct {
	ctx          context.Context
	policy       Policy
	ours, theirs side
	rows         *alignment // of ours with theirs
	conflicts    []Conflict
}

// side is one of the two versions that grew from the base.
type side struct {
	*Version
	rows   *alignment        // with the base
	edited *roaring64.Bitmap // rows of the base that have a new value
}

// lineage is one tensor through the three versions. A column is nil where the version lacks it.
type lineage struct {
	base, ours, theirs       *Column
	oursEdited, theirsEdited *roaring64.Bitmap // where the base has the tensor, in each side's positions

	name      string            // in the result, or "" if it is left out
	differing *roaring64.Bitmap // rows of ours in which the sides differ
	taken     *roaring64.Bitmap // those of them that get theirs' value
}

// baseIndexes are those that both sides began with.
func (l *lineage) baseIndexes(t column.Type) indexSet {
	if l.base == nil {
		return defaultIndexes(t)
	}
	return l.base.version.tensors[l.base.index].indexes
}

// combine merges theirs into the draft, and returns the conflicts that the policy settled.
func (w *Writer) combine(base, theirs *Version, policy Policy) ([]Conflict, error) {
	ours, err := w.Version()
	if err != nil {
		return nil, err
	}
	c := &combination{ctx: w.ctx, policy: policy, ours: side{Version: ours}, theirs: side{Version: theirs}}
	if c.rows, err = align(w.ctx, ours, theirs); err != nil {
		return nil, err
	}
	for _, s := range []*side{&c.ours, &c.theirs} {
		s.edited = roaring64.New()
		if s.rows, err = align(w.ctx, s.Version, base); err != nil {
			return nil, err
		}
	}
	lineages := traceTensors(base, ours, theirs)
	for _, l := range lineages {
		if err := c.findEdits(l); err != nil {
			return nil, err
		}
		c.nameTensor(l)
	}
	c.settleNames(lineages)
	lineages = slices.DeleteFunc(lineages, func(l *lineage) bool { return l.name == "" })
	for _, l := range lineages {
		if err := c.chooseValues(l); err != nil {
			return nil, err
		}
	}
	removed, added, err := c.chooseRows()
	switch {
	case err != nil:
		return nil, err
	case len(lineages) == 0:
		return nil, &ConflictError{[]Conflict{{Tensor: ours.tensors[0].Name, Reason: "between them the two sides drop every tensor"}}}
	case len(c.conflicts) > 0 && policy != Ours && policy != Theirs:
		return nil, &ConflictError{c.conflicts}
	}
	w.mergeNotes(base, theirs)
	return c.conflicts, c.apply(w, lineages, removed, added)
}

// conflict records one over some rows of a version, if there are any.
func (c *combination) conflict(tensor, reason string, v *Version, rows *roaring64.Bitmap) error {
	if rows.IsEmpty() {
		return nil
	}
	var first []int64
	for next := rows.Iterator(); next.HasNext() && len(first) < shownRowIDs; {
		first = append(first, int64(next.Next()))
	}
	ids, err := v.RowIDs(c.ctx, column.List(first))
	if err == nil {
		c.conflicts = append(c.conflicts, Conflict{tensor, reason, int64(rows.GetCardinality()), ids.Strs})
	}
	return err
}

func (c *combination) findEdits(l *lineage) (err error) {
	edits := func(s *side, own *Column) (*roaring64.Bitmap, error) {
		if l.base == nil || own == nil {
			return roaring64.New(), nil
		}
		rows, err := differing(c.ctx, own, l.base, s.rows.spans)
		if err == nil {
			s.edited.Or(rows)
		}
		return rows, err
	}
	if l.oursEdited, err = edits(&c.ours, l.ours); err == nil {
		l.theirsEdited, err = edits(&c.theirs, l.theirs)
	}
	return err
}

// chooseValues finds the rows that both sides have and whose value is to come from theirs.
func (c *combination) chooseValues(l *lineage) (err error) {
	switch {
	case l.theirs == nil:
		l.taken = roaring64.New()
		return nil
	case l.ours == nil:
		l.differing = complement(c.rows.onlyA, c.ours.Rows())
		l.taken = l.differing
		return nil
	}
	if l.differing, err = differing(c.ctx, l.ours, l.theirs, c.rows.spans); err != nil {
		return err
	}
	// A value that the base lacks is that side's own doing, though NULL in a new tensor is only the lack of one.
	byOurs, byTheirs := roaring64.Or(l.oursEdited, c.ours.rows.onlyA), roaring64.Or(l.theirsEdited, c.theirs.rows.onlyA)
	if l.base == nil {
		if byOurs, err = l.ours.filled(c.ctx); err == nil {
			byTheirs, err = l.theirs.filled(c.ctx)
		}
		if err != nil {
			return err
		}
	}
	both, reason := roaring64.And(byOurs, c.rows.inA(byTheirs)), "changed on both sides"
	if c.policy != racing {
		both.And(l.differing)
		reason = "changed differently on both sides"
	}
	if l.taken = roaring64.AndNot(l.differing, byOurs); c.policy == Theirs {
		l.taken.Or(both)
	}
	return c.conflict(l.name, reason, c.ours.Version, both)
}

// chooseRows returns the rows to remove from ours, and those to add from theirs.
func (c *combination) chooseRows() (removed, added *roaring64.Bitmap, err error) {
	removed = roaring64.AndNot(c.rows.onlyA, c.ours.rows.onlyA)
	contested := roaring64.And(removed, c.ours.edited)
	if c.policy == Ours {
		removed.AndNot(contested)
	}
	if err := c.conflict("", c.blame("changed", "deleted"), c.ours.Version, contested); err != nil {
		return nil, nil, err
	}
	added = roaring64.And(c.rows.onlyB, c.theirs.rows.onlyA)
	if contested = roaring64.And(c.rows.onlyB, c.theirs.edited); c.policy == Theirs {
		added.Or(contested)
	}
	return removed, added, c.conflict("", c.blame("deleted", "changed"), c.theirs.Version, contested)
}

// blame says what each side did. In a race, ours is the winner.
func (c *combination) blame(ours, theirs string) string {
	if c.policy == racing {
		return ours + " by the other writer and " + theirs + " by this one"
	}
	return ours + " in ours and " + theirs + " in theirs"
}

// apply makes the result the writer's draft.
func (c *combination) apply(w *Writer, lineages []*lineage, removed, added *roaring64.Bitmap) error {
	nodes, err := c.ours.segmentNodes(c.ctx)
	if err != nil {
		return err
	}
	for n := range nodes {
		nodes[n].parts = make([]part, len(lineages))
	}
	tensors, sources := make([]tensor, len(lineages)), make([]source, len(lineages))
	for i, l := range lineages {
		t := &tensors[i]
		if sources[i].Column = l.theirs; l.ours == nil {
			*t = c.theirs.tensors[l.theirs.index]
			if slices.ContainsFunc(c.ours.tensors, func(other tensor) bool { return other.id == t.id }) {
				t.id = rand.Uint64()
			}
		} else if *t = c.ours.tensors[l.ours.index]; l.theirs != nil {
			t.indexes = t.indexes.merged(l.baseIndexes(t.Type), c.theirs.tensors[l.theirs.index].indexes)
			if err := sources[i].shareClasses(t.Type, holdsValues(l.ours.Summary.Stats), &t.Classes); err != nil {
				return err
			}
		}
		t.Name = l.name
		parts, err := c.takeValues(w, *t, l, sources[i], removed)
		if err != nil {
			return err
		}
		for n := range nodes {
			nodes[n].parts[i] = parts[n]
		}
	}
	if err := w.adoptIndexes(nodes, c.theirs.Version); err != nil {
		return err
	}
	if nodes, err = w.without(c.ours.Version, nodes, removed); err != nil {
		return err
	}
	borrowed, err := w.borrowRows(c.theirs.Version, added, tensors, sources)
	if err != nil {
		return err
	}
	return w.become(tensors, append(nodes, borrowed...))
}

// takeValues returns a tensor's parts for ours' segments. Where theirs has a segment's rows in the same places,
// and the right value for each that stays, its part is taken whole and nothing is written.
func (c *combination) takeValues(w *Writer, t tensor, l *lineage, from source, removed *roaring64.Bitmap) ([]part, error) {
	p, err := w.newPatch(c.ours.Version, t, l.ours)
	if err != nil {
		return nil, err
	}
	taken := roaring64.AndNot(l.taken, removed)
	if !taken.IsEmpty() && from.ids == nil {
		segments, err := c.theirs.Segments(c.ctx)
		if err != nil {
			return nil, err
		}
		siblings := indexSegments(segments)
		kept := roaring64.Or(roaring64.AndNot(l.differing, l.taken), roaring64.AndNot(c.rows.onlyA, removed))
		for i := range p.segments {
			s := &p.segments[i]
			if countIn(taken, s.Start, s.End) == 0 || countIn(kept, s.Start, s.End) > 0 {
				continue
			}
			if sibling := siblings.find(s, func(other *Segment) bool { return c.rows.confines(s, other) }); sibling != nil {
				p.parts[i] = sibling.node.parts[from.index]
				taken.RemoveRange(uint64(s.Start), uint64(s.End))
			}
		}
	}
	if err := p.copyFrom(from, taken, c.rows.inB); err != nil {
		return nil, err
	}
	return p.finish()
}
