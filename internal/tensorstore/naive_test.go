package tensorstore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
)

// naive is a version as the rules describe it, with nothing of how it is stored. No part of it is changed in place.
type naive struct {
	rows    []int // identities, in order
	tensors []naiveTensor
}

type naiveTensor struct {
	identity int
	name     string
	typ      *column.Type   // equal types are one pointer
	cells    map[int]sample // by row; a missing one is NULL. A label's elements are class names.
}

func (n naive) has() map[int]bool {
	set := make(map[int]bool, len(n.rows))
	for _, row := range n.rows {
		set[row] = true
	}
	return set
}

func (n naive) with(index int, t naiveTensor) naive {
	n.tensors = slices.Clone(n.tensors)
	n.tensors[index] = t
	return n
}

func (t naiveTensor) set(rows []int, samples []sample) naiveTensor {
	cells := map[int]sample{}
	maps.Copy(cells, t.cells)
	for i, row := range rows {
		cells[row] = samples[i]
	}
	t.cells = cells
	return t
}

// counterpart finds one of the tensors mine among others: by identity, or else by name and type if that one is nobody's.
func (t naiveTensor) counterpart(mine, others []naiveTensor) *naiveTensor {
	find := func(in []naiveTensor, identity int) int {
		return slices.IndexFunc(in, func(o naiveTensor) bool { return o.identity == identity })
	}
	if i := find(others, t.identity); i >= 0 {
		return &others[i]
	}
	for i, o := range others {
		if o.name == t.name && o.typ == t.typ && find(mine, o.identity) < 0 {
			return &others[i]
		}
	}
	return nil
}

func diffNaively(before, after naive) Difference {
	where := func(rows []int, f func(row int) bool) *roaring64.Bitmap {
		positions := roaring64.New()
		for i, row := range rows {
			if f(row) {
				positions.Add(uint64(i))
			}
		}
		return positions
	}
	had, has := before.has(), after.has()
	want := Difference{
		Added: where(after.rows, func(row int) bool { return !had[row] }), Removed: where(before.rows, func(row int) bool { return !has[row] }),
		Changed: roaring64.New(),
	}
	for _, t := range after.tensors {
		old := t.counterpart(after.tensors, before.tensors)
		changed := where(after.rows, func(row int) bool { return old != nil && had[row] && !old.cells[row].equal(t.cells[row]) })
		if want.Changed.Or(changed); old.nameOrNone() != t.name || !changed.IsEmpty() {
			want.Tensors = append(want.Tensors, TensorDifference{Before: old.nameOrNone(), After: t.name, Changed: changed})
		}
	}
	for _, t := range before.tensors {
		if t.counterpart(before.tensors, after.tensors) == nil {
			want.Tensors = append(want.Tensors, TensorDifference{Before: t.name, Changed: roaring64.New()})
		}
	}
	return want
}

// naiveMerge is one three-way merge, cell by cell.
type naiveMerge struct {
	base, ours, theirs       naive
	inBase, inOurs, inTheirs map[int]bool
	policy                   Policy

	cellConflicts, rowConflicts, tensorConflicts int
	hopeless                                     bool // no tensor is left
}

func (m *naiveMerge) conflicts() int { return m.cellConflicts + m.rowConflicts + m.tensorConflicts }

func (m *naiveMerge) refused() bool {
	return m.hopeless || m.conflicts() > 0 && m.policy != Ours && m.policy != Theirs
}

func winner[T any](p Policy, ours, theirs T) T {
	if p == Theirs {
		return theirs
	}
	return ours
}

// trio is one tensor in the three versions.
type trio struct {
	base, ours, theirs *naiveTensor
	name               string
}

func (t *naiveTensor) nameOrNone() string {
	if t == nil {
		return ""
	}
	return t.name
}

func mergeNaively(base, ours, theirs naive, policy Policy, fresh func() int) (naive, *naiveMerge) {
	m := &naiveMerge{base: base, ours: ours, theirs: theirs, inBase: base.has(), inOurs: ours.has(), inTheirs: theirs.has(), policy: policy}
	trios := m.trios()
	result := naive{rows: m.rows(trios)}
	m.name(trios)
	for _, t := range trios {
		if t.name == "" {
			continue
		}
		merged := *cmp.Or(t.ours, t.theirs)
		if t.ours == nil && slices.ContainsFunc(ours.tensors, func(o naiveTensor) bool { return o.identity == merged.identity }) {
			merged.identity = fresh()
		}
		merged.name, merged.cells = t.name, map[int]sample{}
		for _, row := range result.rows {
			merged.cells[row] = m.cell(t, row)
		}
		result.tensors = append(result.tensors, merged)
	}
	m.hopeless = len(result.tensors) == 0
	return result, m
}

func (m *naiveMerge) trios() (trios []*trio) {
	var newInOurs, newInTheirs []naiveTensor
	for i, t := range m.ours.tensors {
		trios = append(trios, &trio{ours: &m.ours.tensors[i], base: t.counterpart(m.ours.tensors, m.base.tensors)})
		if trios[i].base == nil {
			newInOurs = append(newInOurs, t)
		}
	}
	for _, t := range m.theirs.tensors {
		if t.counterpart(m.theirs.tensors, m.base.tensors) == nil {
			newInTheirs = append(newInTheirs, t)
		}
	}
	for i, t := range m.theirs.tensors {
		base, twin := t.counterpart(m.theirs.tensors, m.base.tensors), t.counterpart(newInTheirs, newInOurs)
		k := slices.IndexFunc(trios, func(o *trio) bool {
			return o.ours != nil && o.base == base && (base != nil || o.ours.name == twin.nameOrNone())
		})
		if k < 0 {
			k, trios = len(trios), append(trios, &trio{base: base})
		}
		trios[k].theirs = &m.theirs.tensors[i]
	}
	return trios
}

// edited reports whether a side, which has the row, gave it another value than the base's.
func (m *naiveMerge) edited(base, side *naiveTensor, row int) bool {
	return base != nil && side != nil && m.inBase[row] && !side.cells[row].equal(base.cells[row])
}

func (m *naiveMerge) rows(trios []*trio) (rows []int) {
	for _, row := range m.ours.rows {
		switch {
		case m.inTheirs[row] || !m.inBase[row]:
			rows = append(rows, row)
		case slices.ContainsFunc(trios, func(t *trio) bool { return m.edited(t.base, t.ours, row) }):
			if m.rowConflicts++; m.policy != Theirs {
				rows = append(rows, row)
			}
		}
	}
	for _, row := range m.theirs.rows {
		switch {
		case m.inOurs[row]:
		case !m.inBase[row]:
			rows = append(rows, row)
		case slices.ContainsFunc(trios, func(t *trio) bool { return m.edited(t.base, t.theirs, row) }):
			if m.rowConflicts++; m.policy == Theirs {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func (m *naiveMerge) name(trios []*trio) {
	for _, t := range trios {
		base, ours, theirs := t.base.nameOrNone(), t.ours.nameOrNone(), t.theirs.nameOrNone()
		lostEdits := t.theirs == nil && slices.ContainsFunc(m.ours.rows, func(row int) bool { return m.edited(t.base, t.ours, row) }) ||
			t.ours == nil && slices.ContainsFunc(m.theirs.rows, func(row int) bool { return m.edited(t.base, t.theirs, row) })
		switch {
		case lostEdits || ours != base && theirs != base && ours != theirs:
			m.tensorConflicts++
			t.name = winner(m.policy, ours, theirs)
		case ours != base:
			t.name = ours
		default:
			t.name = theirs
		}
	}
	// Of two tensors with one name, the one that has it from the losing side goes back to what the winning side says.
	for range trios {
		for _, t := range trios {
			wanted := winner(m.policy, t.ours, t.theirs).nameOrNone()
			if t.name != "" && t.name != wanted && slices.ContainsFunc(trios, func(o *trio) bool { return o != t && o.name == t.name }) {
				m.tensorConflicts++
				t.name = wanted
			}
		}
	}
}

func (m *naiveMerge) cell(t *trio, row int) sample {
	inOurs, inTheirs := t.ours != nil && m.inOurs[row], t.theirs != nil && m.inTheirs[row]
	switch {
	case !inOurs && !inTheirs:
		return sample{}
	case !inTheirs:
		return t.ours.cells[row]
	case !inOurs:
		return t.theirs.cells[row]
	}
	changed := func(side *naiveTensor) bool {
		if t.base == nil {
			return side.cells[row].present
		}
		return !m.inBase[row] || m.edited(t.base, side, row)
	}
	ours, theirs := t.ours.cells[row], t.theirs.cells[row]
	switch {
	case !changed(t.theirs):
		return ours
	case !changed(t.ours):
		return theirs
	case !ours.equal(theirs) || m.policy == racing:
		m.cellConflicts++
	}
	return winner(m.policy, ours, theirs)
}

// naiveCommit is a committed version.
type naiveCommit struct {
	naive
	id        string
	number    int
	parents   []*naiveCommit
	ancestors map[*naiveCommit]bool // and itself
	expired   bool
}

func ancestorsOf(commits ...*naiveCommit) map[*naiveCommit]bool {
	all := map[*naiveCommit]bool{}
	for _, c := range commits {
		maps.Copy(all, c.ancestors)
	}
	return all
}

// naiveBases returns the common ancestors that are not ancestors of another, newest first.
func naiveBases(ours []*naiveCommit, theirs *naiveCommit) (bases []*naiveCommit) {
	common := ancestorsOf(ours...)
	maps.DeleteFunc(common, func(c *naiveCommit, _ bool) bool { return !theirs.ancestors[c] })
	for _, c := range slices.SortedFunc(maps.Keys(common), func(a, b *naiveCommit) int { return b.number - a.number }) {
		if !ancestorsOf(bases...)[c] {
			bases = append(bases, c)
		}
	}
	return bases
}
