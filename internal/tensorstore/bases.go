package tensorstore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/fault"
)

// basesOf returns the commits at which theirs parted from some others, newest first.
func (w *Writer) basesOf(ours []*Version, theirs *Version) ([]*Version, error) {
	var refs []ref
	for _, v := range ours {
		refs = append(refs, v.ref)
	}
	bases, err := w.dataset.mergeBases(w.ctx, refs, []ref{theirs.ref})
	if err == nil && len(bases) == 0 {
		err = fault.New(fault.ErrCorrupt, "commit %s shares no history with this branch", theirs.ID())
	}
	return bases, err
}

// combineOver merges theirs into the draft. Several bases stand for their own merge, which is never committed.
// If that has conflicts, it is settled each way, and whatever depends on the choice is a conflict too.
func (w *Writer) combineOver(bases []*Version, theirs *Version, policy Policy) ([]Conflict, error) {
	scratch := w.dataset.writerOn(w.ctx, bases[0])
	defer scratch.Abort()
	base, contested, err := scratch.common(bases, Ours)
	if err != nil {
		return nil, err
	}
	if !contested {
		return w.combine(base, theirs, policy)
	}
	otherBase, _, err := scratch.common(bases, Theirs)
	if err != nil {
		return nil, err
	}
	ours, err := w.Version()
	if err != nil {
		return nil, err
	}
	first, conflicts, err := w.combined(base, ours, theirs, policy)
	if err != nil {
		return nil, err
	}
	second, more, err := w.combined(otherBase, ours, theirs, policy)
	if err != nil {
		return nil, err
	}
	open, err := w.openQuestions(first, second)
	if err != nil {
		return nil, err
	}
	if policy == Report && len(open) > 0 {
		return nil, &ConflictError{open}
	}
	for _, c := range append(more, open...) {
		if !slices.ContainsFunc(conflicts, func(known Conflict) bool { return known.String() == c.String() }) {
			conflicts = append(conflicts, c)
		}
	}
	// Where the two results differ, each follows one side. Measured from the losing side, only the winner's is a change.
	loser := theirs
	if policy == Theirs {
		loser = ours
	}
	_, _, err = w.combined(loser, first, second, policy)
	return conflicts, err
}

// combined makes the draft a merge of the given versions, and returns it.
func (w *Writer) combined(base, ours, theirs *Version, policy Policy) (*Version, []Conflict, error) {
	w.standAt(ours)
	conflicts, err := w.combine(base, theirs, policy)
	return w.current, conflicts, err
}

// common returns the merge of some bases, and whether the policy had a say in it.
func (w *Writer) common(bases []*Version, policy Policy) (merged *Version, contested bool, err error) {
	expiry := w.dataset.expiryAt(w.dataset.last())
	for _, base := range bases {
		if err := expiry.check(w.ctx, base.ref.object); err != nil {
			return nil, false, fmt.Errorf("cannot compare with where the two sides parted: %w", err)
		}
	}
	merged = bases[0]
	for i, next := range bases[1:] {
		below, err := w.basesOf(bases[:i+1], next)
		if err != nil {
			return nil, false, err
		}
		base, contestedBelow, err := w.common(below, policy)
		if err != nil {
			return nil, false, err
		}
		var conflicts []Conflict
		if merged, conflicts, err = w.combined(base, merged, next, policy); err != nil {
			return nil, false, err
		}
		contested = contested || contestedBelow || len(conflicts) > 0
	}
	return merged, contested, nil
}

// openQuestions lists the differences between two results of one merge, as conflicts.
func (w *Writer) openQuestions(a, b *Version) ([]Conflict, error) {
	const reason = "settled differently by earlier merges"
	d, err := Diff(w.ctx, a, b)
	if err != nil {
		return nil, err
	}
	c := combination{ctx: w.ctx}
	for _, t := range d.Tensors {
		name := cmp.Or(t.After, t.Before)
		if t.Before != t.After {
			c.conflicts = append(c.conflicts, Conflict{Tensor: name, Reason: reason})
		}
		if err := c.conflict(name, reason, b, t.Changed); err != nil {
			return nil, err
		}
	}
	if err = c.conflict("", reason, a, d.Removed); err == nil {
		err = c.conflict("", reason, b, d.Added)
	}
	return c.conflicts, err
}
