package tensorstore

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// checkAll reads back every version and name through a new handle.
func (w *world) checkAll() {
	d := w.open("")
	defer func() { must(d.Close()) }()
	for _, c := range w.commits {
		v, err := d.Resolve(w.ctx, c.id)
		if w.reach("expired version", c.expired); !c.expired {
			must(err)
			w.checkContents(v, c.naive)
		} else if !errors.Is(err, fault.ErrNotFound) || !strings.Contains(err.Error(), "version expired") {
			w.Fatalf("expired commit %d gave %v", c.number, err)
		}
	}
	for _, kind := range []NameKind{BranchName, TagName, ViewName} {
		names := get(d.Names(w.ctx, kind))
		if len(names) != len(w.names[kind]) {
			w.Fatalf("got the names %v, want %d", names, len(w.names[kind]))
		}
		for _, name := range names {
			c := w.names[kind][name.Name]
			if kind == ViewName {
				view := get(d.LoadView(w.ctx, name.Name))
				if name.Commit = view.Versions[0].ID(); string(view.Definition) != name.Name || string(get(view.Selection(w.ctx))) != c.id {
					w.Fatalf("%s has changed", name.Name)
				}
				w.checkContents(view.Versions[0], c.naive)
				w.reach("view of an old version", !slices.Contains(slices.Collect(maps.Values(w.names[BranchName])), c))
			}
			if name.Commit != c.id || c.expired {
				w.Fatalf("got %+v, want commit %s; expired: %v", name, c.id, c.expired)
			}
		}
	}
}

func (w *world) checkContents(v *Version, want naive) {
	if v.Rows() != int64(len(want.rows)) || len(v.Columns()) != len(want.tensors) {
		w.Fatalf("got %d rows of %v, want %d of %d tensors", v.Rows(), v.Schema(), len(want.rows), len(want.tensors))
	}
	for i, text := range get(v.RowIDs(w.ctx, column.Range(0, v.Rows()))).Strs {
		row := want.rows[i]
		if w.rowIDs[row] == "" && w.rowOf[text] == 0 {
			w.rowIDs[row], w.rowOf[text] = text, row
		}
		if w.rowIDs[row] != text {
			w.Fatalf("the row at %d has the id %s, and had %q", i, text, w.rowIDs[row])
		}
	}
	for i, c := range v.Columns() {
		t, declared := want.tensors[i], v.Schema()[i].Type
		if c.Name != t.name || c.DType != t.typ.DType || c.Kind != t.typ.Kind || !slices.Equal(declared.Shape, t.typ.Shape) {
			w.Fatalf("tensor %d is %s %s, want %s %s", i, c.Name, declared, t.name, t.typ)
		}
		samples := make([]sample, len(want.rows))
		for k, row := range want.rows {
			samples[k] = t.cells[row]
		}
		samples = mapLabels(declared, samples, func(name string) string { return number(c.DType, uint64(slices.Index(c.Classes, name))) })
		w.checkReads(c, samples)
		covered, stale := checkMirrors(w.ctx, c)
		w.reach("indexed rows", covered > 0)
		w.reach("stale rows", stale > 0)
		if v.StoredRows() == v.Rows() {
			checkSummary(w.T, c, samples)
		}
		if v.Rows() > 0 && !c.Encoded {
			w.checkPage(c, samples)
			alone := newVersion(v.dataset, v.ref, v.manifest)
			alone.columns = alone.columns[i : i+1]
			checkMatch(w.ctx, w.T, w.rng, alone, samples)
		}
		w.reach("tiles", c.Rank() == 2 && w.options.TiledFrom > 0 && slices.ContainsFunc(samples, func(s sample) bool {
			return len(s.elems)*c.DType.Size() > w.options.TiledFrom && !slices.Contains(s.elems, element{null: true})
		}))
	}
	w.reach("deleted rows", v.StoredRows() > v.Rows())
	w.reach("deep lists", len(v.nodes) > 0 && v.nodes[0].height > 0)
	w.reach("blocks of row ids", slices.ContainsFunc(v.nodes, func(n node) bool { return n.ids.block != ref{} }))
}

func (w *world) checkReads(c *Column, want []sample) {
	n := int64(len(want))
	from, list := w.rng.Int64N(n+1), make([]int64, w.rng.IntN(12))
	for i := range list {
		list[i] = w.rng.Int64N(n+1) - 1
	}
	for k, rows := range []column.Rows{column.Range(0, n), column.List(list), column.Range(from, min(n, from+w.rng.Int64N(12)))} {
		detail := column.Values
		if k > 0 {
			detail = pick(w.rng, column.Values, column.Shapes, column.Notes)
		}
		got := get(readRows(w.ctx, c, rows, detail, nil))
		if len(got) != rows.Len() {
			w.Fatalf("%s: got %d rows of %v", c.Name, len(got), rows)
		}
		for i, s := range got {
			var expected sample
			if row := rows.At(i); row >= 0 {
				expected = withDetail(want[row], c.Type, detail)
			}
			if !s.equal(expected) {
				w.Fatalf("%s %s, row %d, detail %d: got %#v, want %#v", c.Name, c.Type, rows.At(i), detail, s, expected)
			}
		}
	}
	for _, s := range want {
		if s.present && !shapeFits(s.shape, c.Shape) {
			w.Fatalf("%s: a sample of shape %v in a column of shape %v", c.Name, s.shape, c.Shape)
		}
	}
}

// checkPage checks what a scan is told about the page of some row.
func (w *world) checkPage(c *Column, want []sample) {
	from := w.rng.Int64N(int64(len(want)))
	end, stats, err := c.PageAt(w.ctx, from)
	if must(err); end <= from || end > int64(len(want)) || get(c.InPlaceEnd(w.ctx, column.Range(from, int64(len(want))))) < end {
		w.Fatalf("%s: the page of row %d ends at %d", c.Name, from, end)
	}
	for _, s := range want[from:end] {
		covered := s.present || stats.Nulls > 0
		if s.present && c.Rank() == 0 {
			key := keyOf(c.DType, s.elems[0])
			covered = stats.Keys.Lo <= key && key <= stats.Keys.Hi || stats.NaNs > 0
		}
		if !covered {
			w.Fatalf("%s: %+v does not cover %#v", c.Name, stats, s)
		}
	}
	if c.Rank() > 0 {
		return
	}
	codes, ok, err := c.Codes(w.ctx, column.Range(from, end))
	if must(err); !ok {
		return
	}
	var list []int
	for code := range slices.Chunk(codes.Data, codes.Width) {
		list = append(list, int(code[0])|int(code[len(code)-1])<<(8*(len(code)-1)))
	}
	if got := fromVector(codes.Values(list)); !slices.EqualFunc(got, want[from:end], sample.equal) {
		w.Fatalf("%s: the codes of rows %d to %d stand for %#v", c.Name, from, end, got)
	}
	w.reach("codes", c.version.stored > c.version.rows)
}

func (w *world) checkLog(v *Version, want *naiveCommit) {
	rest := slices.SortedFunc(maps.Keys(want.ancestors), func(a, b *naiveCommit) int { return b.number - a.number })
	for c, err := range v.dataset.Log(w.ctx, v) {
		must(err)
		sameParents := slices.EqualFunc(c.Parents, rest[0].parents, func(id string, p *naiveCommit) bool { return id == p.id })
		if c.ID != rest[0].id || c.Expired != rest[0].expired || c.Rows != int64(len(rest[0].rows)) || !sameParents {
			w.Fatalf("the log has %+v in place of commit %d", c, rest[0].number)
		}
		rest = rest[1:]
	}
	if len(rest) > 0 {
		w.Fatalf("the log lacks commit %d", rest[0].number)
	}
}

func (w *world) checkDiff(a, b *Version, before, after naive) {
	got, want := get(Diff(w.ctx, a, b)), diffNaively(before, after)
	// The model knows only the class names in use.
	got.Tensors = slices.DeleteFunc(got.Tensors, func(t TensorDifference) bool {
		return t.Before == t.After && t.Changed.IsEmpty() && len(t.AddedClasses)+len(t.RemovedClasses) > 0
	})
	same := func(x, y *roaring64.Bitmap) bool { return slices.Equal(x.ToArray(), y.ToArray()) }
	sameTensor := func(x, y TensorDifference) bool {
		return x.Before == y.Before && x.After == y.After && same(x.Changed, y.Changed)
	}
	if !same(got.Added, want.Added) || !same(got.Removed, want.Removed) || !same(got.Changed, want.Changed) ||
		!slices.EqualFunc(got.Tensors, want.Tensors, sameTensor) {
		w.Fatalf("got the difference %v, want %v", *got, want)
	}
}

// chunksOf returns the keys of the chunks that a version refers to.
func (w *world) chunksOf(v *Version) []string {
	used, segments := map[string]bool{}, get(v.Segments(w.ctx))
	for i := range segments {
		s := &segments[i]
		objects := []id{s.node.deleted.object, s.node.ids.block.object}
		for k, c := range v.Columns() {
			objects = append(objects, s.node.parts[k].table.object)
			for _, x := range s.node.parts[k].indexes {
				objects = append(objects, x.root.object, x.stale.object)
				for _, b := range get(c.Index(w.ctx, s, x.kind)).blocks {
					objects = append(objects, b.object)
				}
			}
			leaves := get(c.table(w.ctx, s)).leaves
			for l := range leaves {
				objects = append(append(objects, leaves[l].at.object), leaves[l].chunks...)
			}
		}
		for _, object := range objects {
			used[object.key(chunkFolder)] = true
		}
	}
	delete(used, id{}.key(chunkFolder))
	return slices.Sorted(maps.Keys(used))
}

// checkNoOrphans leaves main as the only name, whose head must then account for every object that a cleanup leaves.
func (w *world) checkNoOrphans() {
	for _, kind := range []NameKind{BranchName, TagName, ViewName} {
		for _, name := range slices.Sorted(maps.Keys(w.names[kind])) {
			if name != mainBranch {
				w.dropName(kind, name)
			}
		}
	}
	w.clean(0)
	d := w.open("")
	defer func() { must(d.Close()) }()
	want := w.chunksOf(d.Head())
	for c := range w.names[BranchName][mainBranch].ancestors {
		want = append(want, versionFolder+"/"+c.id)
	}
	var got []string
	for _, folder := range []string{chunkFolder, versionFolder, viewFolder} {
		for _, object := range get(d.store.List(w.ctx, folder)) {
			got = append(got, object.Key)
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		w.Fatalf("cleanup left %v, want %v", got, want)
	}
	if verified := get(Verify(w.ctx, d.store, VerifyOptions{})); len(verified.Damage) > 0 {
		w.Fatalf("verify found %+v", verified.Damage)
	}
}
