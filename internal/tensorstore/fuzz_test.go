package tensorstore

import (
	"context"
	"errors"
	"flag"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// These targets supply the checksums, as the maker of a hostile dataset would.
// Whatever the bytes, a read must give well-formed vectors or report corruption.

const (
	fuzzRows     = 20
	fuzzedFolder = "testdata/fuzzed"
)

var writeFuzzed = flag.Bool("write-fuzzed", false, "write "+fuzzedFolder+", which must not exist")

func TestFuzzingStartsFromSoundBlocks(t *testing.T) {
	ctx, want := t.Context(), mixedRows(fuzzRows)
	if *writeFuzzed {
		d := get(Prepare(ctx, get(objstore.NewDisk(fuzzedFolder)), mixedSchema, Options{PageRows: 6, PageBytes: 300, LeafBytes: 50}))
		must(commitRows(ctx, d, want.slice(0, 17)))
		must(commitRows(ctx, d, want.slice(17, fuzzRows)))
	}
	if !get(readStore(ctx, get(objstore.NewDisk(fuzzedFolder)))).equal(want) {
		t.Error("the rows differ")
	}
}

// fuzzDataset is the same in every process, since fuzzed blocks refer to its objects by name.
func fuzzDataset(ctx context.Context) *Dataset {
	disk, store := get(objstore.NewDisk(fuzzedFolder)), objstore.NewMemory()
	for _, key := range objectKeys(ctx, disk) {
		must(store.PutIfAbsent(ctx, key, get(disk.Get(ctx, key))))
	}
	return get(Open(ctx, store, Options{}))
}

func storedBlock(ctx context.Context, d *Dataset, at ref) []byte {
	return get(d.readBlock(ctx, at.object.key(chunkFolder), at.extent))
}

// plant stores data as the only block of an object.
func plant(ctx context.Context, d *Dataset, folder string, object id, data []byte) ref {
	e := extent{length: len(data), sum: xxh3.Hash(data)}
	must(d.store.Put(ctx, object.key(folder), append(slices.Clone(data), make([]byte, e.padded()-e.length)...)))
	return ref{object, e}
}

func exercise(t *testing.T, v *Version) {
	ctx, n := t.Context(), min(v.Rows(), fuzzRows)
	check := func(_ any, err error) {
		if err != nil && !errors.Is(err, fault.ErrCorrupt) {
			t.Fatal(err)
		}
	}
	check(v.RowIDs(ctx, column.Range(0, n)))
	for _, c := range v.Columns() {
		for _, rows := range []column.Rows{column.Range(0, n), column.List([]int64{n - 1, -1, n/2 - 1})} {
			check(readRows(ctx, c, rows, column.Notes, nil))
			samples, err := readRows(ctx, c, rows, column.Values, nil)
			check(nil, err)
			for _, s := range samples {
				if s.present && !shapeFits(s.shape, c.Shape) ||
					c.DType == column.Bool && slices.ContainsFunc(s.elems, func(e element) bool { return e.bytes > "\x01" }) {
					t.Fatalf("%s holds %v", c.Type, s)
				}
			}
		}
		test := &Test{Keys: column.KeySet{{Lo: 1, Hi: 1<<63 + 5}}, Loose: c.Rank() > 0}
		if c.Rank() == 0 && c.DType.IsString() {
			test = textTest(test.Keys, true, func(s string) bool { return len(s)%2 == 0 })
			test.Substring = "a"
		}
		if segments, err := v.Segments(ctx); err == nil && n > 0 {
			end := min(n, segments[0].End)
			check(nil, c.Match(ctx, test, 0, end, column.Bits{1<<end - 1}, false))
		}
	}
}

func FuzzLogEntry(f *testing.F) {
	for _, d := range []*Dataset{fuzzDataset(f.Context()), richSite(f.Context()).open("")} {
		data := d.last().encode()
		f.Add(data[:len(data)-8])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		w := wire.Writer{Data: slices.Clone(data)}
		w.Fixed(xxh3.Hash(data))
		if e, err := decodeEntry(w.Data); err == nil {
			if again, err := decodeEntry(e.encode()); err != nil || !slices.Equal(again.encode(), e.encode()) {
				t.Fatalf("%+v was written and read as %+v, %v", e, again, err)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	d := fuzzDataset(f.Context())
	f.Add(d.Head().encode())
	for i, t := range d.Head().tensors {
		m := manifest{tensors: []tensor{t}, nodes: slices.Clone(d.Head().nodes[:1])}
		m.nodes[0].parts = m.nodes[0].parts[i : i+1]
		f.Add(m.encode())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d := get(Open(t.Context(), d.store, Options{}))
		get(readVersion(t.Context(), d.Head())) // what a sound version has cached must not mislead another
		if v, err := d.loadVersion(t.Context(), plant(t.Context(), d, versionFolder, id{10: 0xff}, data)); err == nil {
			exercise(t, v)
		} else if !errors.Is(err, fault.ErrCorrupt) {
			t.Fatal(err)
		}
	})
}

// withTable is one tensor's first segment, with another root for its page table.
func withTable(ctx context.Context, d *Dataset, tensorIndex uint8, rows int64, root []byte) *Version {
	t := d.Head().tensors[int(tensorIndex)%len(mixedSchema)]
	d = newDataset(d.store, Options{})
	segment := node{rows: rows, stored: rows, ids: rowIDs{runs: []rowIDRun{{count: rows}}}, parts: []part{{table: plant(ctx, d, chunkFolder, id{1}, root)}}}
	return newVersion(d, ref{}, manifest{tensors: []tensor{t}, nodes: []node{segment}})
}

func FuzzPage(f *testing.F) {
	ctx := f.Context()
	d := fuzzDataset(ctx)
	for i, c := range d.Head().Columns() {
		cur := get(c.open(ctx))
		for row := int64(0); row < fuzzRows; row = cur.end {
			must(cur.seek(row))
			var w wire.Writer
			cur.page.encode(&w)
			r := wire.NewReader(w.Data) // the fields up to the extent are made anew below
			_, _, _ = r.Uint(), r.Uint(), decodeExtent(r, maxPageBytes)
			f.Add(uint8(i), uint8(cur.page.rows), w.Data[len(w.Data)-r.Left():], get(cur.data()))
		}
	}
	f.Fuzz(func(t *testing.T, tensor, rows uint8, entry, data []byte) {
		ctx := t.Context()
		var whole, leaf, root wire.Writer
		whole.Int(int(rows))
		whole.Int(0)
		plant(ctx, d, chunkFolder, id{2}, data).extent.encode(&whole)
		whole.Raw(entry)
		leaf.Int(1)
		leaf.Bytes(whole.Data)

		root.Int(1)
		slot := leafEntry{int(rows), plant(ctx, d, chunkFolder, id{3}, leaf.Data), Summary{Stats: Stats{Keys: allKeys}}, []id{{2}}}
		slot.encode(&root)
		exercise(t, withTable(ctx, d, tensor, int64(rows), root.Data))
	})
}

func FuzzPageTable(f *testing.F) {
	ctx := f.Context()
	d := fuzzDataset(ctx)
	segment := &get(d.Head().Segments(ctx))[0]
	rows := int(segment.End)
	for i, c := range d.Head().Columns() {
		f.Add(uint8(i), storedBlock(ctx, d, segment.node.parts[i].table), storedBlock(ctx, d, get(c.table(ctx, segment)).leaves[0].at))
	}
	f.Fuzz(func(t *testing.T, tensor uint8, root, entries []byte) {
		var table table
		typ := mixedSchema[int(tensor)%len(mixedSchema)].Type
		r := wire.NewReader(root)
		if table.decode(r, typ, rows); r.Finish() != nil {
			return
		}
		slot, l := table.slotOf(0), new(leaf)
		r = wire.NewReader(entries)
		if l.decode(r, typ, slot); r.Finish() != nil {
			return
		}
		pages, err := l.decodeAll(typ, slot)
		if err != nil {
			return
		}
		for row := range slot.rows {
			if p := &pages[l.find(row)]; row < p.first || row >= p.first+p.rows || int(p.object) >= len(slot.chunks) {
				t.Fatalf("row %d leads to %+v", row, p)
			}
		}
	})
}
