package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// world is a dataset and its naive model, which random steps change together.
type world struct {
	*rapid.T
	ctx     context.Context
	rng     *rand.Rand
	store   func() objstore.Store
	options Options
	types   []*column.Type
	reached map[string]int

	commits []*naiveCommit
	names   map[NameKind]map[string]*naiveCommit
	pending []*transaction
	serial  int
	rowIDs  map[int]string
	rowOf   map[string]int
}

// TestHistoryAgreesWithTheModel runs longer with -rapid.checks, and differently with -rapid.seed.
func TestHistoryAgreesWithTheModel(t *testing.T) {
	ctx, tempDir, reached := t.Context(), t.TempDir, map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(ctx, t, tempDir, reached)
		for range rapid.IntRange(8, 14).Draw(t, "steps") {
			w.step()
		}
		for len(w.pending) > 0 {
			w.commitPending()
		}
		w.checkAll()
		w.checkNoOrphans()
	})
	t.Log(reached)
	for _, what := range []string{
		"disk", "undone edits", "renumbered classes", "deleted rows", "deep lists", "blocks of row ids", "tiles", "codes", "purged rows",
		"cell conflict", "row conflict", "tensor conflict", "refused merge", "settled for ours", "settled for theirs", "up to date",
		"criss-cross", "contested bases", "rebased append", "rebased edit", "rebased merge", "rebased compaction", "race conflict", "revert lost a race",
		"expired version", "view of an old version", "cleanup stopped a writer", "indexed rows", "stale rows",
	} {
		if reached[what] == 0 && !t.Failed() {
			t.Errorf("no history reached %q", what)
		}
	}
}

func newWorld(ctx context.Context, t *rapid.T, tempDir func() string, reached map[string]int) *world {
	rng, memory := drawRand(t), objstore.NewMemory()
	w := &world{
		T: t, ctx: ctx, rng: rng, store: func() objstore.Store { return memory }, options: randomOptions(rng), reached: reached,
		names: map[NameKind]map[string]*naiveCommit{BranchName: {}, TagName: {}, ViewName: {}}, rowIDs: map[int]string{}, rowOf: map[string]int{},
	}
	w.options.SegmentRows, w.options.TiledFrom, w.options.TileBytes = pick(rng, 0, 0, 3, 7, 20, 100), pick(rng, 0, 1, 16), pick(rng, 8, 16)
	w.options.ChunkBytes, w.options.Indexer = pick(rng, 0, 64, 300, 2000), pick[Indexer](rng, nil, mirror{})
	if rng.IntN(25) == 0 {
		dir := tempDir()
		w.store = func() objstore.Store { return get(objstore.NewDisk(dir)) }
		w.options.SegmentRows, w.options.ChunkBytes = 0, 0 // each object costs a sync
		w.reach("disk", true)
	}
	label := &column.Type{DType: column.Uint8, Kind: column.Label}
	w.types = []*column.Type{
		{DType: column.Int16}, {DType: column.Text}, label, label,
		{DType: column.Int32, Shape: []int{varies}, Kind: column.Label}, {DType: column.Uint16, Shape: []int{varies, varies}}, &imageType,
	}
	for _, rank := range []int{0, pick(rng, 1, 3)} {
		typ := randomType(rng, column.DType(1+rng.IntN(numDTypes)), rank)
		if rank > 0 || typ.DType != column.Int16 && typ.DType != column.Text {
			w.types = append(w.types, &typ)
		}
	}
	var start naive
	var schema []column.Field
	for _, name := range tensorNames[:2+rng.IntN(2)] {
		tensor := naiveTensor{identity: w.fresh(), name: name, typ: pick(rng, w.types...)}
		start.tensors, schema = append(start.tensors, tensor), append(schema, column.Field{Name: name, Type: *tensor.typ})
	}
	t.Logf("%+v %v", w.options, schema)
	d := get(Prepare(ctx, w.store(), schema, w.options))
	x := &transaction{world: w, dataset: d, writer: d.NewWriter(ctx), branch: mainBranch, state: start}
	x.appendRows(pick(rng, 5, 30, 60, 150))
	must(x.writer.CreateIndex(0, TextIndex, nil))
	x.commit()
	return w
}

func (w *world) fresh() int {
	w.serial++
	return w.serial
}

func (w *world) reach(what string, reached bool) {
	if reached {
		w.reached[what]++
	}
}

func (w *world) open(at string) *Dataset {
	options := w.options
	options.At = at
	return get(Open(w.ctx, w.store(), options))
}

func (w *world) someName(kind NameKind) string {
	return pick(w.rng, slices.Sorted(maps.Keys(w.names[kind]))...)
}

func (w *world) someCommit() *naiveCommit {
	return pick(w.rng, slices.DeleteFunc(slices.Clone(w.commits), func(c *naiveCommit) bool { return c.expired })...)
}

func (w *world) step() {
	switch n := w.rng.IntN(100); {
	case n < 14:
		w.createName(pick(w.rng, BranchName, TagName, ViewName), w.someCommit())
	case n < 19:
		w.deleteName()
	case n < 27:
		w.clean(pick(w.rng, 0, 0, time.Hour))
	case n < 40:
		w.diverge()
	case n < 55:
		w.race()
	case n < 65 && len(w.pending) > 0:
		w.commitPending()
	case n < 72:
		w.pending = append(w.pending, w.begin(w.someName(BranchName)).edit())
	default:
		w.begin(w.someName(BranchName)).edit().commit()
	}
}

func (w *world) commitPending() {
	i := w.rng.IntN(len(w.pending))
	x := w.pending[i]
	w.pending = slices.Delete(w.pending, i, i+1)
	x.commit()
}

// diverge has two branches edit the same tensors and then merge, half of the time after each has merged what the other was.
func (w *world) diverge() {
	ours := w.someName(BranchName)
	theirs := w.createName(BranchName, w.names[BranchName][ours])
	for _, branch := range []string{ours, theirs} {
		x := w.begin(branch)
		x.update()
		x.edit().commit()
	}
	for range pick(w.rng, 0, 0, 1, 2) {
		a, b := w.begin(ours), w.begin(theirs)
		a.merge(b.base, pick(w.rng, Ours, Theirs))
		b.merge(a.base, pick(w.rng, Ours, Theirs))
		a.commit()
		b.edit().commit()
	}
	x := w.begin(ours)
	x.merge(w.names[BranchName][theirs], pick(w.rng, Report, Ours, Theirs))
	x.commit()
}

// race has two writers start from one commit.
func (w *world) race() {
	branch := w.someName(BranchName)
	a, b := w.begin(branch), w.begin(branch)
	if w.rng.IntN(4) == 0 { // they agree
		seed := w.rng.Uint64()
		for _, x := range []*transaction{a, b} {
			w.rng = rand.New(rand.NewPCG(seed, 0))
			x.update()
		}
	} else {
		a.edit()
		b.edit()
	}
	a.commit()
	b.commit()
}

func (w *world) createName(kind NameKind, c *naiveCommit) string {
	name := fmt.Sprint(kind, w.fresh())
	w.Logf("%s at commit %d", name, c.number)
	d := w.open(c.id)
	defer func() { must(d.Close()) }()
	if w.names[kind][name] = c; kind == ViewName {
		must(d.SaveView(w.ctx, SavedView{Name: name, Versions: []*Version{d.Head()}, Definition: []byte(name)}, []byte(c.id), false))
	} else {
		must(d.CreateName(w.ctx, kind, name, d.Head()))
	}
	return name
}

func (w *world) deleteName() {
	kind := pick(w.rng, BranchName, TagName, ViewName)
	if len(w.names[kind]) == 0 {
		return
	}
	if name := w.someName(kind); name != mainBranch {
		w.dropName(kind, name)
	}
}

func (w *world) dropName(kind NameKind, name string) {
	w.Logf("delete %s", name)
	d := w.open("")
	defer func() { must(d.Close()) }()
	must(d.DeleteName(w.ctx, kind, name))
	delete(w.names[kind], name)
}

func (w *world) clean(retention time.Duration) {
	d := w.open("")
	defer func() { must(d.Close()) }()
	cleaned := get(d.Clean(w.ctx, CleanOptions{Retention: retention}))
	w.Logf("clean with retention %v: %d objects", retention, len(cleaned.Objects))
	if retention > 0 && len(cleaned.Objects)+len(cleaned.Expired) > 0 {
		w.Fatalf("within the retention period, cleanup did %+v", cleaned)
	}
	for _, c := range w.commits {
		c.expired = c.expired || slices.Contains(cleaned.Expired, c.id)
	}
	for _, x := range w.pending {
		x.exposed = x.exposed || len(cleaned.Objects) > 0
	}
	if len(cleaned.Objects) > 0 {
		w.checkAll()
	}
}

// classesMoved reports whether a revert has taken back class ids since the transaction began.
func (x *transaction) classesMoved() bool {
	d := x.open(x.branch)
	defer func() { must(d.Close()) }()
	before, after := x.dataset.Head().tensors, d.Head().tensors
	for i, k := range matchTensors(before, after) {
		if k >= 0 && !hasPrefix(after[k].Classes, before[i].Classes) {
			return true
		}
	}
	return false
}

// commit ends a transaction, and checks the outcome against the rules for a race.
func (x *transaction) commit() {
	defer func() { must(x.dataset.Close()) }()
	head, exists := x.names[BranchName][x.branch]
	raced := exists && head != x.base
	want, refused, reordered := x.state, !exists && x.base != nil, false
	if raced {
		var m *naiveMerge
		want, m = mergeNaively(x.base.naive, head.naive, x.state, racing, x.fresh)
		if refused = m.refused() || x.reverted; refused && !x.edited {
			x.Fatal("the model refuses an append or a compaction")
		}
		inPlace, _ := mergeNaively(x.base.naive, x.base.naive, head.naive, Report, x.fresh)
		reordered = !slices.Equal(inPlace.rows, head.rows) || x.classesMoved() ||
			!slices.EqualFunc(inPlace.tensors, head.tensors, func(a, b naiveTensor) bool { return a.name == b.name })
	}
	v, err := x.writer.Commit("")
	x.Logf("commit %d on %s, raced %v: %v", len(x.commits), x.branch, raced, err)
	switch {
	case err != nil && x.exposed && strings.Contains(err.Error(), "gc "):
		x.reach("cleanup stopped a writer", true)
		return
	case errors.Is(err, fault.ErrConflict) && (refused || x.compacted && reordered):
		x.reach("race conflict", raced && !x.reverted)
		x.reach("revert lost a race", raced && x.reverted)
		return
	case err != nil || refused:
		x.Fatalf("commit gave %v; the model refuses it: %v", err, refused)
	}
	x.reach("rebased append", raced && !x.edited && !x.compacted)
	x.reach("rebased compaction", raced && !x.edited && x.compacted)
	x.reach("rebased edit", raced && x.edited)
	x.reach("rebased merge", raced && len(x.merged) > 0)

	c := &naiveCommit{naive: want, id: v.ID(), number: len(x.commits)}
	if exists {
		c.parents = append([]*naiveCommit{head}, x.merged...)
	}
	c.ancestors = ancestorsOf(c.parents...)
	c.ancestors[c] = true
	x.commits, x.names[BranchName][x.branch] = append(x.commits, c), c

	d := x.open(x.branch)
	defer func() { must(d.Close()) }()
	x.checkContents(d.Head(), want)
	x.checkLog(d.Head(), c)
	other := x.someCommit()
	x.checkDiff(get(d.Resolve(x.ctx, other.id)), d.Head(), other.naive, want)
}
