package tensorstore

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

var everyByte = flag.Bool("every-byte", false, "damage every byte for Verify to find, not every thirteenth")

func (s *site) verify() *Verified { return get(Verify(s.ctx, s.store, VerifyOptions{})) }

func TestVerifyNamesAnyDamage(t *testing.T) {
	s := richSite(t.Context())
	var done, total, stored int64
	found := get(Verify(s.ctx, s.store, VerifyOptions{Progress: func(d, all int64) { done, total = d, all }}))
	for _, key := range s.keys() {
		sound := get(s.store.Get(s.ctx, key))
		check := func(damage string, at int) {
			got := s.verify().Damage
			if len(got) != 1 || got[0].Object != key || got[0].Cause == "" || got[0].Harmless != (key == hintKey) {
				t.Fatalf("%s, %s at byte %d: got %+v", key, damage, at, got)
			}
		}
		for at := range sound {
			if !*everyByte && at%13 != 0 && at != len(sound)-1 {
				continue
			}
			flipped := slices.Clone(sound)
			flipped[at] ^= 1 << (at % 8)
			must(s.store.Put(s.ctx, key, flipped))
			check("flipped", at)
			if *everyByte || at%52 == 0 || at == len(sound)-1 {
				must(s.store.Put(s.ctx, key, sound[:at]))
				check("cut", at)
			}
		}
		if must(s.store.Delete(s.ctx, key)); key != hintKey {
			check("removed", 0)
			stored += int64(len(sound))
		}
		must(s.store.Put(s.ctx, key, append(slices.Clone(sound), "more"...)))
		if got := s.verify().Damage; (len(got) > 0) != strings.HasPrefix(key, logFolder) {
			t.Fatalf("%s, lengthened: got %+v", key, got)
		}
		must(s.store.Put(s.ctx, key, sound))
	}
	if len(found.Damage) > 0 || found.Objects != len(s.keys()) || found.Versions != len(get(s.readAll())) || found.Bytes != stored || done != total || done == 0 {
		t.Errorf("got %+v and progress %d of %d, for %d bytes", found, done, total, stored)
	}
}

func cells(a Affected, schema []column.Field) (all []string) {
	for _, name := range a.Names {
		for _, f := range schema {
			for _, row := range a.Rows.ToArray() {
				if a.Tensor == "" || a.Tensor == f.Name {
					all = append(all, fmt.Sprint(name, a.Version, f.Name, row))
				}
			}
		}
	}
	return all
}

// The rows that Verify names must be just those that fail to read.
func TestVerifyNamesTheRowsHit(t *testing.T) {
	ctx := t.Context()
	s := richSite(ctx)
	names := map[string]string{"main": "branch main", "side": "branch side", "first": "tag first", "side~1": "view cats"}
	commits, schemas := map[string]string{}, map[string][]column.Field{}
	for at := range names {
		v := get(s.open("").Resolve(ctx, at))
		commits[at], schemas[v.ID()] = v.ID(), v.Schema()
	}
	hits := 0
	for _, key := range s.keys() {
		sound := get(s.store.Get(ctx, key))
		for at := 0; strings.HasPrefix(key, chunkFolder) && at < len(sound); at += blockAlign {
			flipped := slices.Clone(sound)
			flipped[at]++
			must(s.store.Put(ctx, key, flipped))
			var got, want []string
			for _, damage := range s.verify().Damage {
				for _, a := range damage.Affects {
					got = append(got, cells(a, schemas[a.Version])...)
				}
			}
			d := s.open("")
			for at, name := range names {
				v := get(d.Resolve(ctx, commits[at]))
				for _, c := range v.Columns() {
					for row := range v.Rows() {
						if _, err := readRows(ctx, c, column.Range(row, row+1), column.Values, nil); err != nil {
							want = append(want, fmt.Sprint(name, v.ID(), c.Name, row))
						}
					}
				}
			}
			slices.Sort(got)
			slices.Sort(want)
			if hits += len(want); !slices.Equal(got, want) {
				t.Fatalf("%s, byte %d:\ngot  %q\nwant %q", key, at, got, want)
			}
		}
		must(s.store.Put(ctx, key, sound))
	}
	if hits == 0 {
		t.Error("no row was ever hit")
	}
}

func TestVerifyGoesOnAfterDamage(t *testing.T) {
	ctx := t.Context()
	s := newSite(ctx, idSchema, Options{}, idRows(0, 4))
	chunk := get(s.store.List(ctx, chunkFolder))[0].Key
	last := s.edit("", deleting(1))
	head := s.edit("", deleting(0), compacting)
	lost := []string{chunk, entryKey(1), head.ref.object.key(versionFolder)}
	for _, key := range lost {
		must(s.store.Delete(ctx, key))
	}
	got := s.verify().Damage
	if !slices.EqualFunc(got, lost, func(d Damage, key string) bool { return d.Object == key && d.Cause == "the object is missing" }) {
		t.Fatalf("got %+v", got)
	}
	if want := []Affected{{Version: last.ID(), Tensor: "id", Rows: roaring64.BitmapOf(0, 1, 2)}}; fmt.Sprint(got[0].Affects) != fmt.Sprint(want) {
		t.Errorf("the chunk affects %v", got[0].Affects)
	}
	if want := []Affected{{Version: head.ID(), Names: []string{"branch main"}}}; fmt.Sprint(got[2].Affects) != fmt.Sprint(want) {
		t.Errorf("the manifest affects %v", got[2].Affects)
	}
}

func TestVerifyFailsWhereItCannotLook(t *testing.T) {
	if _, err := Verify(t.Context(), objstore.NewMemory(), VerifyOptions{}); !errors.Is(err, fault.ErrNotFound) {
		t.Errorf("an empty store gave %v", err)
	}
	s, denied := richSite(t.Context()), errors.New("denied")
	for _, key := range s.keys() {
		s.store.Before = func(_, asked string) error {
			if asked == key {
				return denied
			}
			return nil
		}
		if found, err := Verify(s.ctx, s.store, VerifyOptions{}); !errors.Is(err, denied) {
			t.Errorf("denied %s: got %+v, %v", key, found, err)
		}
	}
}

func TestVerifyChecksTheFormOfPages(t *testing.T) {
	schema := []column.Field{{Name: "x", Type: column.Type{DType: column.Uint8, Shape: []int{2}}}}
	for _, options := range []Options{{}, {TileBytes: 1, TiledFrom: 1}} {
		s := newSite(t.Context(), schema, options, contents{{{true, []int{2}, []element{{bytes: "\x01"}, {bytes: "\x02"}}}}})
		m, v := s.open("").Head().manifest, newVerifier(s.store)
		m.tensors[0].DType = column.Bool
		v.graph.addNodes(new(block), m.nodes, m.tensors)
		must(v.graph.read(s.ctx))
		must(v.dataset.scanAll(s.ctx, v.graph.holdings(), nil, v.checkObject))
		if !strings.Contains(fmt.Sprint(v.causes), "malformed") {
			t.Errorf("a bool of 2 gave %v", v.causes)
		}
	}
}

func TestVerifyTracesListsAndRowIDs(t *testing.T) {
	ctx := t.Context()
	s := newSite(ctx, idSchema, Options{SegmentRows: 2}, idRows(0, 4*listLength+2))
	expect := func(folder string, at ref, tensor string, rows *roaring64.Bitmap) {
		t.Helper()
		damaged := s.clone()
		data := get(s.store.Get(ctx, at.object.key(folder)))
		data[at.offset]++
		must(damaged.store.Put(ctx, at.object.key(folder), data))
		want := []Affected{{s.open("").Head().ID(), []string{"branch main"}, tensor, rows, ""}}
		if got := damaged.verify().Damage; len(got) != 1 || fmt.Sprint(got[0].Affects) != fmt.Sprint(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	head := s.open("").Head()
	second := roaring64.New()
	second.AddRange(2*listLength, 4*listLength)
	expect(versionFolder, head.nodes[1].list, "", second)
	expect(chunkFolder, get(head.Segments(ctx))[listLength+2].node.parts[0].table, "id", roaring64.BitmapOf(2*listLength+4, 2*listLength+5))

	s = newSite(ctx, idSchema, Options{}, idRows(0, 20))
	head = s.edit("", deleting(0, 2, 4, 6, 8, 10, 12, 14, 16, 18), compacting)
	s.clean(CleanOptions{})
	s.expectNoOrphans(t, "with a block of row ids")
	expect(chunkFolder, head.nodes[0].ids.block, "ROW_ID()", roaring64.BitmapOf(0, 1, 2, 3, 4, 5, 6, 7, 8, 9))
}
