package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// mirror is an index of any kind that has a block for each row, with that row's sample in it.
type mirror struct{ builds *int }

func (m mirror) Build(ctx context.Context, kind IndexKind, c *Column, out *IndexWriter) ([]byte, error) {
	if m.builds != nil {
		*m.builds++
	}
	samples, err := readRows(ctx, c, column.Range(0, c.version.rows), column.Values, nil)
	for i := 0; err == nil && i < len(samples); i++ {
		_, err = out.Add(fmt.Append(nil, samples[i]))
	}
	return []byte(kind.String()), err
}

// checkMirrors compares every index of a column with its rows, and counts those that are covered and those that are stale.
func checkMirrors(ctx context.Context, c *Column) (covered, stale int) {
	samples, segments := get(readRows(ctx, c, column.Range(0, c.version.rows), column.Values, nil)), get(c.version.Segments(ctx))
	for _, kind := range c.Indexes() {
		for i := range segments {
			s := &segments[i]
			x := get(c.Index(ctx, s, kind))
			if x == nil {
				continue
			}
			stored := roaring.New()
			stored.AddRange(0, uint64(x.Rows()))
			live, uncovered := x.Positions(stored), x.Uncovered()
			if string(x.head) != kind.String() || live.Intersects(uncovered) || int64(live.OrCardinality(uncovered)) != s.End-s.Start {
				panic(fmt.Sprintf("the %s index on %s covers %v and not %v of %d rows", kind, c.Name, live, uncovered, s.End-s.Start))
			}
			must(Use([]*Dataset{c.version.dataset}, func() error {
				for _, position := range live.ToArray() {
					if block := get(x.Blocks(ctx, int(x.Stored(position))))[0]; string(block) != fmt.Sprint(samples[s.Start+int64(position)]) {
						return fmt.Errorf("the %s index on %s has %s for row %d", kind, c.Name, block, s.Start+int64(position))
					}
				}
				return nil
			}))
			covered, stale = covered+int(live.GetCardinality()), stale+int(uncovered.GetCardinality())
		}
	}
	return covered, stale
}

func indexing(kind IndexKind) func(*Writer) error {
	return func(w *Writer) error { return w.CreateIndex(0, kind, nil) }
}

func unindexing(index int, kind IndexKind) func(*Writer) error {
	return func(w *Writer) error { return w.DropIndex(index, kind) }
}

func addingRows(rows int) func(*Writer) error {
	return func(w *Writer) error {
		samples := make([]sample, rows)
		for i := range samples {
			samples[i] = scalar(fmt.Sprint("row ", i))
		}
		return appendRows(w, contents{samples})
	}
}

// indexedSite has one text tensor of 64 rows with a text index.
type indexedSite struct {
	*testing.T
	store  *objstore.Memory
	builds int
}

func newIndexedSite(t *testing.T) *indexedSite {
	s := &indexedSite{T: t, store: objstore.NewMemory()}
	d := get(Prepare(t.Context(), s.store, labelSchema[:1], Options{Indexer: mirror{}}))
	must(inOneCommit(addingRows(64), indexing(TextIndex))(t.Context(), d))
	return s
}

func (s *indexedSite) open(at string) *Dataset {
	return get(Open(s.Context(), s.store, Options{Indexer: mirror{&s.builds}, At: at}))
}

func (s *indexedSite) commit(edits ...func(*Writer) error) {
	must(inOneCommit(edits...)(s.Context(), s.open("")))
}

// expect checks the rows that indexes cover, the stale ones, and how many indexes were built since the last call.
func (s *indexedSite) expect(covered, stale, builds int) {
	s.Helper()
	if c, u := checkMirrors(s.Context(), s.open("").Head().columns[0]); c != covered || u != stale || s.builds != builds {
		s.Errorf("%d rows are covered and %d stale after %d builds, want %d, %d and %d", c, u, s.builds, covered, stale, builds)
	}
	s.builds = 0
}

func TestIndexUpkeep(t *testing.T) {
	s := newIndexedSite(t)
	s.commit(settingText(3, "a"), settingText(9, "b"), deleting(0))
	s.expect(61, 2, 0)
	s.commit(settingText(20, "c"), settingText(21, "d"), settingText(22, "e"))
	s.expect(63, 0, 1) // too much had changed
	s.commit(addingRows(leastIndexedRows - 1))
	s.expect(63, 0, 0)
	s.commit(addingRows(leastIndexedRows))
	s.expect(63+leastIndexedRows, 0, 1)
	s.commit(indexing(TextIndex))
	s.expect(62+2*leastIndexedRows, 0, 1)
	s.commit(addingRows(1), compacting)
	s.expect(63+2*leastIndexedRows, 0, 1)
	s.commit(unindexing(0, TextIndex), addingRows(leastIndexedRows))
	s.expect(0, 0, 0)
}

func TestIndexesInRaces(t *testing.T) {
	type edit = func(*Writer) error
	create, drop, large := indexing(ValueIndex), unindexing(0, TextIndex), addingRows(leastIndexedRows)
	for name, c := range map[string]struct {
		a, b           edit
		covered, stale int
	}{
		"create and append":  {create, large, 2 * (64 + leastIndexedRows), 0},
		"create and delete":  {create, deleting(5), 2 * 63, 0},
		"create and create":  {create, create, 2 * 64, 0},
		"create and drop":    {create, drop, 64, 0},
		"create and compact": {create, func(w *Writer) error { return errors.Join(deleting(5)(w), compacting(w)) }, 2 * 63, 0},
		"drop and append":    {drop, large, 0, 0},
		"drop and update":    {drop, settingText(1, "a"), 0, 0},
		"two updates":        {settingText(2, "b"), settingText(1, "a"), 62, 2},
	} {
		for _, order := range [][2]edit{{c.a, c.b}, {c.b, c.a}} {
			t.Run(name, func(t *testing.T) {
				s := newIndexedSite(t)
				loser := s.open("").NewWriter(t.Context())
				must(order[1](loser))
				s.commit(order[0])
				get(loser.Commit(""))
				s.expect(c.covered, c.stale, s.builds)
			})
		}
	}
}

func TestMergeBringsAnIndexWithoutBuildingIt(t *testing.T) {
	s := newIndexedSite(t)
	must(namingHead(BranchName, "side")(t.Context(), s.open("")))
	must(inOneCommit(indexing(ValueIndex), unindexing(0, TextIndex))(t.Context(), s.open("side")))
	s.builds = 0
	s.commit(deleting(7), mergingIn("side"))
	s.expect(63, 0, 0)
	if got := s.open("").Head().columns[0].Indexes(); !slices.Equal(got, []IndexKind{ValueIndex}) {
		t.Errorf("got the indexes %v", got)
	}
}

func TestUpkeepKnowsIndexes(t *testing.T) {
	ctx, s := t.Context(), newIndexedSite(t)
	s.commit(settingText(3, "a"))
	must(cleaningUp(ctx, s.open("")))
	s.expect(63, 1, 0)

	x, _ := s.open("").Head().nodes[0].parts[0].index(TextIndex)
	keys := []string{x.root.object.key(chunkFolder), x.stale.object.key(chunkFolder)}
	for _, key := range keys {
		damaged := &indexedSite{T: t, store: s.store.Crashed()}
		data := get(damaged.store.Get(ctx, key))
		data[0] ^= 1
		must(damaged.store.Put(ctx, key, data))
		found := get(Verify(ctx, damaged.store, VerifyOptions{})).Damage
		if len(found) != 1 || found[0].Object != key || len(found[0].Affects) != 1 || found[0].Affects[0].Index != "text" || found[0].Affects[0].Rows != nil {
			t.Errorf("damage to %s gave %+v", key, found)
		}
		head := damaged.open("").Head()
		index, err := head.columns[0].Index(ctx, &get(head.Segments(ctx))[0], TextIndex)
		if err == nil {
			_, err = index.Blocks(ctx, 0)
		}
		if !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), key) || !strings.Contains(err.Error(), "DROP INDEX") {
			t.Errorf("reading the damaged %s gave %v", key, err)
		}
		damaged.commit(unindexing(0, TextIndex), indexing(TextIndex))
		damaged.expect(64, 0, 1)
	}

	s.commit(unindexing(0, TextIndex))
	must(cleaningUp(ctx, s.open("")))
	if left := objectKeys(ctx, s.store); slices.Contains(left, keys[0]) || slices.Contains(left, keys[1]) {
		t.Errorf("a dropped index is still among %v", left)
	}
}
