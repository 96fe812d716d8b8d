package tensorstore

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/parallel"
)

// remoteRelabellings are under way at once, as each takes several round trips.
const remoteRelabellings = 16

// relabelling is a staged part whose class ids are not the draft's.
type relabelling struct {
	part *part
	rows int64
	t    tensor
	ids  []int64
}

// includeRows appends the staged segments. They keep their pages, except for labels whose ids have moved.
func (w *Writer) includeRows(arrivals []*arrival) error {
	var moved []relabelling
	var nodes []node
	arrivals = slices.DeleteFunc(slices.Clone(arrivals), func(a *arrival) bool { return len(a.patches) > 0 && len(a.segments) == 0 })
	if err := w.fitAll(arrivals); err != nil {
		return err
	}
	for _, a := range arrivals {
		for _, n := range a.segments {
			parts := slices.Repeat([]part{blankPart()}, len(w.tensors))
			for i, k := range a.targets {
				if k < 0 {
					continue
				}
				if parts[k] = n.parts[i]; a.ids[i] != nil {
					moved = append(moved, relabelling{&parts[k], n.stored, w.tensors[k], a.ids[i]})
				}
			}
			n.parts = parts
			nodes = append(nodes, n)
		}
	}
	workers := 1
	if w.dataset.Remote() {
		workers = remoteRelabellings
	}
	err := parallel.Each(w.ctx, workers, len(moved), func(i int) error { return w.relabel(moved[i]) })
	if err == nil {
		err = w.fillBlanks(w.tensors, nodes)
	}
	w.segments = append(w.segments, nodes...)
	return err
}

// relabel writes a part and its indexes again. It has a staging of its own, since it waits for its pages while others add theirs.
func (w *Writer) relabel(m relabelling) error {
	side := &Writer{ctx: w.ctx, dataset: w.dataset, staging: newStaging(w.ctx, w.dataset.store, 1), draft: draft{tensors: []tensor{m.t}}}
	defer w.staging.adopt(side.staging)
	from := source{Column: w.dataset.storedColumn(m.t, m.rows, *m.part), ids: m.ids}
	p, err := side.newPatch(from.version, m.t, nil)
	if err == nil {
		err = p.copyFrom(from, complement(roaring64.New(), m.rows), func(row int64) int64 { return row })
	}
	if err != nil {
		return err
	}
	alone := []node{{rows: m.rows, stored: m.rows}}
	if alone[0].parts, err = p.finish(); err != nil {
		return err
	}
	if _, err := side.settleIndexes(alone, worthIndexing(alone, false)); err != nil {
		return err
	}
	*m.part = alone[0].parts[0]
	return side.staging.wait()
}

// fitAll matches the tensors and classes of staged writes with the draft's, which gains those that it lacks.
func (w *Writer) fitAll(arrivals []*arrival) error {
	for _, a := range arrivals {
		if err := w.fit(a); err != nil {
			return a.blame(err)
		}
	}
	for _, a := range arrivals {
		for i, k := range a.targets {
			if k >= 0 && len(w.tensors[k].Classes) > 0 && len(a.inheritedClasses(i))+len(a.tensors[i].Classes) == 0 && a.holdsValues(i) {
				return a.blame(fault.New(fault.ErrConflict, "its tensor %q holds class ids without names, and other rows have names", a.tensors[i].Name))
			}
		}
	}
	return nil
}

func (w *Writer) fit(a *arrival) error {
	a.targets, a.ids = matchTensors(a.tensors, w.tensors), make([][]int64, len(a.tensors))
	for i, t := range a.tensors {
		namesake := slices.IndexFunc(w.tensors, func(own tensor) bool { return own.Name == t.Name })
		switch {
		case a.targets[i] >= 0:
		case a.inherited(i) && w.inclusions.known[a.base]: // dropped since
			continue
		case namesake >= 0:
			return fault.New(fault.ErrConflict, "its tensor %q is %s, and the transaction's is %s; give all writers one schema", t.Name, describe(t.Type), describe(w.tensors[namesake].Type))
		case a.on == nil:
			return fault.New(fault.ErrConflict, "it has a tensor %q, and the transaction has none; give all writers one schema", t.Name)
		default:
			if t.Classes = nil; slices.ContainsFunc(w.tensors, func(own tensor) bool { return own.id == t.id }) {
				t.id = newTensor(t.Field).id
			}
			if err := w.addTensor(t, nil); err != nil {
				return err
			}
			a.targets[i] = len(w.tensors) - 1
		}
		var err error
		if a.ids[i], err = w.fitClasses(a, i); err != nil {
			return err
		}
	}
	for k, t := range w.tensors {
		if a.on == nil && !slices.Contains(a.targets, k) {
			return fault.New(fault.ErrConflict, "it has no tensor %q; give all writers one schema", t.Name)
		}
	}
	return nil
}

// fitClasses returns the draft's id for each class of a staged tensor, or nil if they are the same.
func (w *Writer) fitClasses(a *arrival, index int) (ids []int64, err error) {
	t, target, inherited := a.tensors[index], a.targets[index], a.inheritedClasses(index)
	if len(t.Classes) == 0 && hasPrefix(w.tensors[target].Classes, inherited) {
		return nil, nil
	}
	moved := false
	for i, name := range slices.Concat(inherited, t.Classes) {
		id, err := w.ClassID(target, name)
		if err != nil {
			return nil, fault.Mark(fault.ErrConflict, err)
		}
		ids, moved = append(ids, int64(id)), moved || id != i
	}
	if !moved {
		return nil, nil
	}
	return ids, nil
}

func (a *arrival) inheritedClasses(index int) []string {
	if !a.inherited(index) {
		return nil
	}
	return a.on.tensors[index].Classes
}

func (s *staged) holdsValues(index int) bool {
	return holdsValues(summarize(s.segments, index).Stats) ||
		slices.ContainsFunc(s.patches, func(p stagedPatch) bool { return p.tensor == index && holdsValues(p.Stats) })
}

// describe gives all that tells one type from another.
func describe(t column.Type) string {
	text := t.String()
	for _, trait := range []struct {
		has  bool
		name string
	}{
		{t.Kind != column.Generic, t.Kind.String()}, {t.Encoded, "encoded"}, {t.Upright, "upright"}, {t.Linked, "linked"},
		{t.BoxFormat != "", t.BoxFormat}, {t.Unit != 0, t.Unit.String()}, {t.Zone != "", t.Zone},
	} {
		if trait.has {
			text += " " + trait.name
		}
	}
	return text
}
