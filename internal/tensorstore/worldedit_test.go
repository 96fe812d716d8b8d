package tensorstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

var (
	tensorNames   = []string{"a", "b", "c", "d", "e"}
	errChangeMind = errors.New("the step gives up")
)

// transaction is a writer with a handle of its own, and what the model says that it holds.
type transaction struct {
	*world
	dataset *Dataset
	writer  *Writer
	branch  string
	base    *naiveCommit
	exposed bool // to a cleanup without retention

	state                       naive
	merged                      []*naiveCommit
	edited, reverted, compacted bool
}

func (w *world) begin(branch string) *transaction {
	d, base := w.open(branch), w.names[BranchName][branch]
	w.Logf("begin on %s at commit %d", branch, base.number)
	return &transaction{world: w, dataset: d, writer: d.NewWriter(w.ctx), branch: branch, base: base, state: base.naive}
}

func (x *transaction) edit() *transaction {
	for range pick(x.rng, 1, 1, 1, 2, 4) {
		x.editOnce()
	}
	if x.rng.IntN(8) == 0 {
		x.checkContents(get(x.writer.Version()), x.state)
	}
	return x
}

func (x *transaction) editOnce() {
	switch n := x.rng.IntN(100); {
	case n < 18:
		x.appendRows(pick(x.rng, 1, 3, 10, 40))
	case n < 32:
		x.deleteRows()
	case n < 52:
		x.update()
	case n < 58:
		x.addTensor()
	case n < 61:
		x.dropTensor()
	case n < 65:
		x.renameTensor()
	case n < 81:
		x.merge(pick(x.rng, x.someCommit(), x.names[BranchName][x.someName(BranchName)], x.names[BranchName][x.someName(BranchName)]), pick(x.rng, Report, Ours, Theirs))
	case n < 85:
		x.revert()
	case n < 94:
		x.compact()
	default:
		x.giveUp()
	}
}

func (x *transaction) giveUp() {
	saved, before := *x, x.writer.Schema()
	err := x.writer.Try(func() error {
		x.edit()
		return errChangeMind
	})
	x.Log("undo")
	sameClasses := func(a, b column.Field) bool { return slices.Equal(a.Classes, b.Classes) }
	if *x = saved; !errors.Is(err, errChangeMind) || !slices.EqualFunc(before, x.writer.Schema(), sameClasses) {
		x.Fatalf("Try gave %v, and left %v of %v", err, x.writer.Schema(), before)
	}
	x.reach("undone edits", true)
}

// samples draws from few values half of the time, so that two writers often make the same change.
func (x *transaction) samples(t *column.Type, n int) []sample {
	samples := randomSamples(x.rng, *t, n)
	few, first := x.rng.IntN(2) == 0, x.rng.IntN(20)
	for _, s := range samples {
		for i, e := range s.elems {
			switch {
			case t.Kind == column.Label && (!e.null || i == maxSurveyedElems): // a long list of NULLs would pass for unnamed ids
				s.elems[i] = element{bytes: fmt.Sprint("class ", first+x.rng.IntN(3))}
			case e.null:
			case few && t.DType.IsInteger() && !t.Encoded:
				s.elems[i].bytes = number(t.DType, x.rng.Uint64N(3))
			}
		}
	}
	return samples
}

// mapLabels returns samples with each class name or id of a label tensor replaced.
func mapLabels(t column.Type, samples []sample, replace func(string) string) []sample {
	if t.Kind != column.Label {
		return samples
	}
	samples = slices.Clone(samples)
	for i := range samples {
		samples[i].elems = slices.Clone(samples[i].elems)
		for k, e := range samples[i].elems {
			if !e.null {
				samples[i].elems[k].bytes = replace(e.bytes)
			}
		}
	}
	return samples
}

func (x *transaction) numbered(index int, samples []sample) []sample {
	t := x.writer.Field(index).Type
	return mapLabels(t, samples, func(name string) string { return number(t.DType, uint64(get(x.writer.ClassID(index, name)))) })
}

func (x *transaction) appendRows(n int) {
	x.Logf("append %d", n)
	rows := make([]int, n)
	for i := range rows {
		rows[i] = x.fresh()
	}
	var values contents
	for i, t := range x.state.tensors {
		samples := x.samples(t.typ, n)
		x.state, values = x.state.with(i, t.set(rows, samples)), append(values, x.numbered(i, samples))
	}
	x.state.rows = slices.Concat(x.state.rows, rows)
	must(appendRows(x.writer, values))
}

// someRows returns the positions and identities of a scattering or a run of rows.
func (x *transaction) someRows() (positions []int64, rows []int) {
	from, to, share := 0, len(x.state.rows), pick(x.rng, 0.03, 0.03, 0.1, 0.3, 0.6, 1)
	if share == 1 && x.rng.IntN(10) > 0 {
		from = x.rng.IntN(to + 1)
		to = from + x.rng.IntN(to-from+1)
	}
	for i := from; i < to; i++ {
		if x.rng.Float64() < share {
			positions, rows = append(positions, int64(i)), append(rows, x.state.rows[i])
		}
	}
	return positions, rows
}

func (x *transaction) deleteRows() {
	positions, rows := x.someRows()
	x.Logf("delete %v", positions)
	set := roaring64.New()
	for _, position := range positions {
		set.Add(uint64(position))
	}
	must(x.writer.Delete(set))
	x.state.rows, x.edited = slices.DeleteFunc(slices.Clone(x.state.rows), func(row int) bool { return slices.Contains(rows, row) }), true
}

// fill writes random values for some rows in several batches, and now and then gives up after one.
func (x *transaction) fill(indexes []int, next naive, edit func(Fill) error) {
	positions, rows := x.someRows()
	var values contents
	for _, i := range indexes {
		samples := x.samples(next.tensors[i].typ, len(rows))
		next, values = next.with(i, next.tensors[i].set(rows, samples)), append(values, samples)
	}
	err := edit(func(write func(column.Rows, []*column.Vector) error) error {
		for from, to := 0, 0; from < len(rows); from = to {
			to = from + 1 + x.rng.IntN(len(rows)-from)
			batch := column.List(positions[from:to])
			if positions[to-1]-positions[from] == int64(to-1-from) {
				batch = pick(x.rng, batch, column.Range(positions[from], positions[to-1]+1))
			}
			var vectors []*column.Vector
			for k, i := range indexes {
				vectors = append(vectors, toVector(*next.tensors[i].typ, x.numbered(i, values[k][from:to])))
			}
			if must(write(batch, vectors)); x.rng.IntN(30) == 0 {
				return errChangeMind
			}
		}
		return nil
	})
	x.Logf("fill tensors %v at %v: %v", indexes, positions, err)
	if !errors.Is(err, errChangeMind) {
		must(err)
		x.state, x.edited = next, true
	}
}

func (x *transaction) update() {
	indexes := x.rng.Perm(len(x.state.tensors))[:min(len(x.state.tensors), pick(x.rng, 1, 1, 2))]
	x.fill(indexes, x.state, func(fill Fill) error { return x.writer.Update(indexes, fill) })
}

func (x *transaction) freeName() (string, bool) {
	name := pick(x.rng, tensorNames...)
	return name, !slices.ContainsFunc(x.state.tensors, func(t naiveTensor) bool { return t.name == name })
}

func (x *transaction) expectConflict(err error) {
	if !errors.Is(err, fault.ErrConflict) {
		x.Fatalf("got %v, want a conflict", err)
	}
}

func (x *transaction) addTensor() {
	name, free := x.freeName()
	t, next := naiveTensor{identity: x.fresh(), name: name, typ: pick(x.rng, x.types...)}, x.state
	field := column.Field{Name: name, Type: *t.typ}
	if x.Logf("add %s %s", name, t.typ); !free {
		x.expectConflict(x.writer.AddTensor(field, nil))
		return
	}
	next.tensors = append(slices.Clip(next.tensors), t)
	x.fill([]int{len(x.state.tensors)}, next, func(fill Fill) error { return x.writer.AddTensor(field, fill) })
}

func (x *transaction) dropTensor() {
	i := x.rng.IntN(len(x.state.tensors))
	if x.Logf("drop tensor %d", i); len(x.state.tensors) == 1 {
		x.expectConflict(x.writer.DropTensor(i))
		return
	}
	must(x.writer.DropTensor(i))
	x.state.tensors, x.edited = slices.Delete(slices.Clone(x.state.tensors), i, i+1), true
}

func (x *transaction) renameTensor() {
	name, free := x.freeName()
	i := x.rng.IntN(len(x.state.tensors))
	if x.Logf("rename tensor %d to %s", i, name); !free {
		x.expectConflict(x.writer.RenameTensor(i, name))
		return
	}
	must(x.writer.RenameTensor(i, name))
	t := x.state.tensors[i]
	t.name = name
	x.state, x.edited = x.state.with(i, t), true
}

func (x *transaction) revert() {
	if to := x.someCommit(); to != x.base {
		x.Logf("revert to commit %d", to.number)
		must(x.writer.Revert(get(x.dataset.Resolve(x.ctx, to.id))))
		x.state, x.edited, x.reverted = to.naive, true, true
	}
}

func (x *transaction) compact() {
	done := get(x.writer.Compact())
	x.Logf("compact: %+v", done)
	if v := get(x.writer.Version()); v.StoredRows() != v.Rows() {
		x.Fatalf("compaction left %d rows stored for %d", v.StoredRows(), v.Rows())
	}
	x.compacted = true
	x.reach("purged rows", done.RowsPurged > 0)
}

// commonState is what several bases stand for: their own merge. It adds each merge that this takes to all.
func (x *transaction) commonState(bases []*naiveCommit, policy Policy, all *[]*naiveMerge) (common naive, expired bool) {
	common, expired = bases[0].naive, slices.ContainsFunc(bases, func(c *naiveCommit) bool { return c.expired })
	for i, next := range bases[1:] {
		base, expiredBelow := x.commonState(naiveBases(bases[:i+1], next), policy, all)
		var m *naiveMerge
		common, m = mergeNaively(base, common, next.naive, policy, x.fresh)
		*all, expired = append(*all, m), expired || expiredBelow
	}
	return common, expired
}

// expectMerge returns the result of a merge, and its conflicts; those are nil if the bases have conflicts of their own.
func (x *transaction) expectMerge(bases []*naiveCommit, theirs naive, policy Policy) (want naive, m *naiveMerge, refused, expired bool) {
	var all []*naiveMerge
	base, expired := x.commonState(bases, Ours, &all)
	contested := slices.ContainsFunc(all, func(m *naiveMerge) bool { return m.conflicts() > 0 })
	want, m = mergeNaively(base, x.state, theirs, policy, x.fresh)
	if all = append(all, m); contested {
		base, _ = x.commonState(bases, Theirs, &all)
		other, second := mergeNaively(base, x.state, theirs, policy, x.fresh)
		d := diffNaively(want, other)
		refused = policy == Report && (len(d.Tensors) > 0 || !d.Added.IsEmpty() || !d.Removed.IsEmpty())
		want, m = mergeNaively(winner(policy, theirs, x.state), want, other, policy, x.fresh)
		all, m = append(all, second, m), nil
	}
	return want, m, refused || slices.ContainsFunc(all, (*naiveMerge).refused), expired
}

func (x *transaction) merge(theirs *naiveCommit, policy Policy) {
	bases, version := naiveBases(append([]*naiveCommit{x.base}, x.merged...), theirs), get(x.dataset.Resolve(x.ctx, theirs.id))
	got, err := x.writer.Merge(version, policy)
	x.Logf("merge commit %d with policy %d over %d bases: %+v, %v", theirs.number, policy, len(bases), got, err)
	if bases[0] == theirs {
		if must(err); !got.UpToDate {
			x.Fatal("there was nothing to merge")
		}
		x.reach("up to date", true)
		return
	}
	want, m, refused, expired := x.expectMerge(bases, theirs.naive, policy)
	switch {
	case expired && err != nil && strings.Contains(err.Error(), "version expired"):
		return
	case refused && errors.As(err, new(*ConflictError)):
		x.reach("refused merge", true)
		return
	case err != nil || refused || expired:
		x.Fatalf("merge gave %v; the model has refused %v, expired %v", err, refused, expired)
	}
	var cells, rows, tensors int
	for _, c := range got.Conflicts {
		switch {
		case c.Rows == 0:
			tensors++
		case c.Tensor == "":
			rows += int(c.Rows)
		default:
			cells += int(c.Rows)
		}
	}
	if got.UpToDate || got.Base != bases[0].id || m != nil && (cells != m.cellConflicts || rows != m.rowConflicts || tensors != m.tensorConflicts) {
		x.Fatalf("got %+v, want other conflicts, from commit %d", got, bases[0].number)
	}
	x.state, x.merged, x.edited = want, append(slices.Clip(x.merged), theirs), true
	x.reach("cell conflict", cells > 0)
	x.reach("row conflict", rows > 0)
	x.reach("tensor conflict", tensors > 0)
	x.reach(winner(policy, "settled for ours", "settled for theirs"), len(got.Conflicts) > 0)
	x.reach("contested bases", m == nil)
	x.reach("criss-cross", len(bases) > 1)
	for _, merged := range x.writer.Schema() {
		x.reach("renumbered classes", slices.ContainsFunc(version.Schema(), func(f column.Field) bool {
			return f.Name == merged.Name && len(merged.Classes) > len(f.Classes) && !hasPrefix(merged.Classes, f.Classes)
		}))
	}
}
