package tensorstore

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/wire"
)

func bitsAt(rows int, set ...int) column.Bits {
	bits := column.NewBits(rows)
	for _, row := range set {
		bits.Set(row)
	}
	return bits
}

func FuzzHoles(f *testing.F) {
	run, alternate := column.NewBits(5000), column.NewBits(70000)
	run.Fill(4000)
	for row := 0; row < 9000; row += 2 {
		alternate.Set(row)
	}
	for _, bits := range []column.Bits{bitsAt(128, 0, 63, 127), bitsAt(70000, 5, 66000), run, alternate} {
		f.Add(uint32(64*len(bits)), uint32(bits.Count()), get(encodeRowSet(bits)))
	}
	f.Fuzz(func(t *testing.T, stored, deleted uint32, data []byte) {
		if stored > maxSegmentRows || deleted == 0 || deleted >= stored {
			return
		}
		s := &Segment{End: int64(stored - deleted), node: &node{rows: int64(stored - deleted), stored: int64(stored)}}
		rows, err := decodeRowSet(data, int64(deleted), int64(stored))
		if err != nil {
			return
		}
		h := newHoles(rows)
		var position int64
		for row := range int64(stored) {
			if h.bits.Get(int(row)) {
				continue
			}
			if position == s.End || s.place(h, position) != row || s.position(h, row) != position {
				t.Fatalf("stored row %d is not at position %d", row, position)
			}
			position++
		}
		if position != s.End {
			t.Fatalf("%d rows are left, not %d", position, s.End)
		}
	})
}

var fuzzRuns = []rowIDRun{{writer: id{1}, first: 2, count: 3}, {writer: id{1}, first: 9, count: 1}, {writer: id{2}, count: 4}}

func encodedRuns(runs []rowIDRun) []byte {
	var w wire.Writer
	encodeRuns(&w, runs)
	return w.Data
}

func FuzzRowIDs(f *testing.F) {
	f.Add(uint16(7), encodedRuns(fuzzRuns))
	f.Fuzz(func(t *testing.T, last uint16, data []byte) {
		r, rows := wire.NewReader(data), int64(last)+1
		runs := decodeRuns(r, rows)
		if r.Finish() != nil {
			return
		}
		var at int64
		for _, run := range runs {
			if run.at != at || run.count < 1 || run.first < 0 {
				t.Fatalf("%+v follows row %d", run, at)
			}
			at += run.count
		}
		if again := decodeRuns(wire.NewReader(encodedRuns(runs)), rows); at != rows || !slices.Equal(again, runs) {
			t.Fatalf("%v was written and read as %v", runs, again)
		}
	})
}

// fuzzID is the same in every process, and has the given number.
func fuzzID(number byte) id { return id{10: number} }

// plantEntry returns a copy of a dataset with one more entry in its log.
func plantEntry(ctx context.Context, base *Dataset, change func(d *Dataset, next *entry)) *objstore.Memory {
	store := base.store.(*objstore.Memory).Crashed()
	d := get(Open(ctx, store, Options{}))
	must(d.publish(ctx, nil, func(next *entry) error {
		change(d, next)
		return nil
	}))
	return store
}

// refusalOrNil fails a test for any error but those that a hostile dataset may cause.
func refusalOrNil(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrConflict) && !isExpiry(err) {
		t.Fatal(err)
	}
	return err == nil
}

func exerciseUpkeep(t *testing.T, store *objstore.Memory) {
	ctx := t.Context()
	_, err := Verify(ctx, store, VerifyOptions{})
	refusalOrNil(t, err)
	d := get(Open(ctx, store, Options{}))
	_, err = d.CopyTo(ctx, objstore.NewMemory(), CopyOptions{})
	refusalOrNil(t, err)
	refusalOrNil(t, cleaningUp(ctx, d))
}

func FuzzCleanupRecord(f *testing.F) {
	base := fuzzDataset(f.Context())
	number := base.last().number + 1
	f.Add((&cleanup{intact: []int64{1, number - 1}, condemned: []id{{7}, {8}}}).encode())
	f.Add((&cleanup{previous: ref{object: fuzzID(1)}, condemned: []id{base.Head().ref.object}}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx := t.Context()
		store := plantEntry(ctx, base, func(d *Dataset, next *entry) { next.cleanup = plant(ctx, d, cleanupFolder, fuzzID(byte(number)), data) })
		d := get(Open(ctx, store, Options{}))
		c, err := d.readCleanup(ctx, d.last().cleanup)
		if !refusalOrNil(t, err) {
			return
		}
		var again cleanup
		if again.decode(wire.NewReader(c.encode()), number); !reflect.DeepEqual(&again, c) || !slices.IsSorted(c.intact) {
			t.Fatalf("%+v was written and read as %+v", c, again)
		}
		_, err = portray(ctx, store)
		refusalOrNil(t, err)
		exerciseUpkeep(t, store)
	})
}

func FuzzViewRecord(f *testing.F) {
	base := fuzzDataset(f.Context())
	f.Add((&viewRecord{versions: []ref{base.Head().ref}, definition: "SELECT *", selection: plant(f.Context(), base, viewFolder, id{4}, nil).extent}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx := t.Context()
		store := plantEntry(ctx, base, func(d *Dataset, next *entry) { next.refs[ViewName.key("v")] = plant(ctx, d, viewFolder, id{5}, data) })
		if view, err := get(Open(ctx, store, Options{})).LoadView(ctx, "v"); refusalOrNil(t, err) {
			_, err = view.Selection(ctx)
			refusalOrNil(t, err)
			for _, v := range view.Versions {
				exercise(t, v)
			}
			exerciseUpkeep(t, store)
		}
	})
}

// editedManifests are children of a dataset's head with each kind of edit. It plants the blocks that they need.
func editedManifests(ctx context.Context, d *Dataset) (manifests [][]byte) {
	head := d.Head()
	for _, edit := range []func(m *manifest, n *node){
		func(m *manifest, _ *node) { m.tensors[0].Name, m.notes = "renamed", map[string]string{"a": "b"} },
		func(m *manifest, _ *node) { slices.Reverse(m.nodes) },
		func(_ *manifest, n *node) { n.parts[1].patched = true },
		func(_ *manifest, n *node) {
			n.rows, n.deleted = n.stored-2, plant(ctx, d, chunkFolder, id{4}, get(encodeRowSet(bitsAt(int(n.stored), 0, 2))))
		},
		func(_ *manifest, n *node) {
			runs := []rowIDRun{{writer: id{1}, count: 1}, {writer: n.ids.runs[0].writer, first: 1, count: n.stored - 1}}
			n.ids = rowIDs{block: plant(ctx, d, chunkFolder, id{5}, encodedRuns(runs))}
		},
	} {
		for _, tensors := range []int{2, len(head.tensors)} {
			m := manifest{parents: []ref{head.ref}, tensors: slices.Clone(head.tensors[:tensors]), nodes: get(head.segmentNodes(ctx))}
			for i := range m.nodes {
				m.nodes[i].parts = m.nodes[i].parts[:tensors]
			}
			edit(&m, &m.nodes[0])
			manifests = append(manifests, m.encode())
		}
	}
	return manifests
}

// FuzzHistory makes a manifest the head of a branch, and does with it what reads more than its rows.
func FuzzHistory(f *testing.F) {
	base := fuzzDataset(f.Context())
	writes := []struct {
		branch string
		write  datasetWrite
	}{
		{"side", inOneCommit(compacting)},
		{"side", inOneCommit(withVersion(mainBranch, (*Writer).Revert))},
		{mainBranch, inOneCommit(deleting(1), setting(2, 77), mergingIn("side"), compacting)},
		{mainBranch, inOneCommit(deleting(0), setting(0, 77), withVersion("side", func(w *Writer, v *Version) error {
			_, err := w.Merge(v, Theirs)
			return err
		}))},
	}
	for _, data := range editedManifests(f.Context(), base) {
		for action := range len(writes) + 1 {
			f.Add(uint8(action), data)
		}
	}
	f.Fuzz(func(t *testing.T, action uint8, data []byte) {
		ctx := t.Context()
		store := plantEntry(ctx, base, func(d *Dataset, next *entry) {
			next.refs[BranchName.key("side")] = plant(ctx, d, versionFolder, fuzzID(byte(next.number)), data)
		})
		d, err := Open(ctx, store, Options{At: "side"})
		if !refusalOrNil(t, err) {
			return
		}
		for _, err := range d.Log(ctx, d.Head()) {
			refusalOrNil(t, err)
		}
		if diff, err := Diff(ctx, base.Head(), d.Head()); refusalOrNil(t, err) &&
			int64(diff.Added.GetCardinality()-diff.Removed.GetCardinality()) != d.Head().Rows()-base.Head().Rows() {
			t.Fatalf("%v were added and %v removed, to give %d rows", diff.Added, diff.Removed, d.Head().Rows())
		}
		if int(action) >= len(writes) {
			exerciseUpkeep(t, store)
			return
		}
		d = get(Open(ctx, store, Options{At: writes[action].branch}))
		if refusalOrNil(t, writes[action].write(ctx, d)) {
			// What a writer commits must open, whatever it was made of.
			exercise(t, get(Open(ctx, store, Options{At: d.Branch()})).Head())
		}
	})
}

func FuzzRefName(f *testing.F) {
	base := fuzzDataset(f.Context())
	for _, name := range []string{"v1.0", "main~1", "HEAD~", "../x", "tag/main", "é\x00", base.Head().ID(), base.Head().ID()[:5]} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		ctx, store := t.Context(), base.store.(*objstore.Memory).Crashed()
		d := get(Open(ctx, store, Options{}))
		if _, err := d.Resolve(ctx, name); err != nil && (!errors.Is(err, fault.ErrNotFound) || strings.ContainsAny(err.Error(), "\x1b\n")) {
			t.Fatalf("%q", err)
		}
		must(commitRows(ctx, d, mixedRows(1)))
		tagged := get(d.Resolve(ctx, "HEAD~1"))
		if err := d.CreateName(ctx, TagName, name, tagged); errors.Is(err, fault.ErrBadQuery) || name == mainBranch {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		if v := get(Open(ctx, store, Options{At: name})).Head(); v.ID() != tagged.ID() {
			t.Fatalf("tag %q leads to %s", name, v.ID())
		}
	})
}
