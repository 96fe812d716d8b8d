package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// site is a dataset in memory, with what each of its commits held when it was made.
type site struct {
	ctx     context.Context
	store   *objstore.Memory
	options Options
	held    *sync.Map // commit id to contents
}

func newSite(ctx context.Context, schema []column.Field, options Options, rows contents) *site {
	s := &site{ctx, objstore.NewMemory(), options, new(sync.Map)}
	d := get(Prepare(ctx, s.store, schema, options))
	must(commitRows(ctx, d, rows))
	s.held.Store(d.Head().ID(), rows)
	return s
}

// on is the same dataset in another store.
func (s *site) on(store *objstore.Memory) *site { return &site{s.ctx, store, s.options, s.held} }

func (s *site) clone() *site { return s.on(s.store.Crashed()) }

func (s *site) open(at string) *Dataset {
	options := s.options
	options.At = at
	return get(Open(s.ctx, s.store, options))
}

func (s *site) edit(branch string, edits ...func(*Writer) error) *Version {
	return get(s.tryEdit(s.open(branch), edits...))
}

func (s *site) tryEdit(d *Dataset, edits ...func(*Writer) error) (*Version, error) {
	w := d.NewWriter(s.ctx)
	defer w.Abort()
	for _, edit := range edits {
		if err := edit(w); err != nil {
			return nil, err
		}
	}
	draft, err := w.Version()
	if err != nil {
		return nil, err
	}
	rows, err := readVersion(s.ctx, draft)
	if err != nil {
		return nil, err
	}
	v, err := w.Commit("")
	if err == nil {
		s.held.Store(v.ID(), rows)
	}
	return v, err
}

func appending(rows contents) func(*Writer) error {
	return func(w *Writer) error { return appendRows(w, rows) }
}

func deleting(rows ...uint64) func(*Writer) error {
	return func(w *Writer) error { return w.Delete(roaring64.BitmapOf(rows...)) }
}

func compacting(w *Writer) error {
	_, err := w.Compact()
	return err
}

// setting gives a row of the first tensor, an int64, a value.
func setting(row, value int) func(*Writer) error {
	return func(w *Writer) error {
		return w.Update([]int{0}, func(write func(column.Rows, []*column.Vector) error) error {
			return write(column.Range(int64(row), int64(row)+1), []*column.Vector{toVector(w.Field(0).Type, idRows(value, value+1)[0])})
		})
	}
}

func (s *site) saveView(d *Dataset, name string, v *Version) error {
	return d.SaveView(s.ctx, SavedView{Name: name, Versions: []*Version{v}, Definition: []byte("SELECT *")}, []byte("rows of "+name), false)
}

func (s *site) clean(options CleanOptions) *Cleaned { return get(s.open("").Clean(s.ctx, options)) }

func (s *site) keys() (keys []string) {
	for _, o := range slices.Concat(get(listOwnFolders(s.ctx, s.store)), get(s.store.List(s.ctx, ""))) {
		if !o.Folder {
			keys = append(keys, o.Key)
		}
	}
	return keys
}

// readAll reads everything that has a name, and all of its history that has not expired. It returns the commits read.
func (s *site) readAll() (map[string]bool, error) {
	d, err := Open(s.ctx, s.store, Options{})
	if err != nil {
		return nil, err
	}
	var named []*Version
	for _, kind := range []NameKind{BranchName, TagName} {
		for _, name := range get(d.Names(s.ctx, kind)) {
			v, err := d.Resolve(s.ctx, name.Name)
			if err != nil {
				return nil, err
			}
			named = append(named, v)
		}
	}
	for _, name := range get(d.Names(s.ctx, ViewName)) {
		view, err := d.LoadView(s.ctx, name.Name)
		if err != nil {
			return nil, err
		}
		if selection, err := view.Selection(s.ctx); err != nil || string(selection) != "rows of "+name.Name {
			return nil, fmt.Errorf("view %s selects %q: %w", name.Name, selection, err)
		}
		named = append(named, view.Versions...)
	}
	read := map[string]bool{}
	for _, v := range named {
		for commit, err := range d.Log(s.ctx, v) {
			if err == nil && !read[commit.ID] && (!commit.Expired || commit.ID == v.ID()) {
				read[commit.ID], err = true, s.readCommit(d, commit.ID)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return read, nil
}

func (s *site) readCommit(d *Dataset, commit string) error {
	v, err := d.Resolve(s.ctx, commit)
	if err != nil {
		return err
	}
	got, err := readVersion(s.ctx, v)
	if err == nil {
		_, err = v.RowIDs(s.ctx, column.Range(0, v.Rows()))
	}
	if want, known := s.held.Load(commit); err == nil && known && !got.equal(want.(contents)) {
		return fmt.Errorf("version %s has changed", commit)
	}
	return err
}

func (s *site) expectSound(t *testing.T, when string) {
	t.Helper()
	if _, err := s.readAll(); err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	if found, err := Verify(s.ctx, s.store, VerifyOptions{}); err != nil || len(found.Damage) > 0 {
		t.Fatalf("%s: Verify gave %+v, %v", when, found, err)
	}
}

// expectNoOrphans goes by what reading touches, not by what a cleanup thinks.
func (s *site) expectNoOrphans(t *testing.T, when string) {
	t.Helper()
	var touched sync.Map
	s.store.Before = func(_, key string) error {
		touched.Store(key, true)
		return nil
	}
	get(s.readAll())
	s.store.Before = nil
	d := s.open("")
	for n := int64(1); n <= get(d.committedEntry(s.ctx)).number; n++ {
		touched.Store(entryKey(n), true)
		touched.Store(get(d.oldEntry(s.ctx, n)).cleanup.object.key(cleanupFolder), true)
	}
	for _, key := range s.keys() {
		if _, ok := touched.Load(key); !ok {
			t.Fatalf("%s: nothing needs %s", when, key)
		}
	}
}

// atCall runs f ahead of the store's nth call from now, and returns a way to ask whether it came to that.
func atCall(store *objstore.Memory, n int, f func() error) (stop func() bool) {
	var calls atomic.Int64
	store.Before = func(string, string) error {
		if calls.Add(1) == int64(n) {
			return f()
		}
		return nil
	}
	return func() bool {
		store.Before = nil
		return calls.Load() >= int64(n)
	}
}

func isExpiry(err error) bool {
	return errors.Is(err, fault.ErrNotFound) && strings.Contains(err.Error(), "expired")
}

// richSite has every kind of object and block, expired versions, and a branch, a tag and a view that differ.
func richSite(ctx context.Context) *site {
	schema := append(slices.Clone(mixedSchema), column.Field{Name: "map", Type: column.Type{DType: column.Uint8, Shape: []int{varies, 20}}})
	rows := func(n int) contents {
		maps := make([]sample, n)
		maps[0] = sample{true, []int{20, 20}, slices.Repeat([]element{{bytes: "a"}, {bytes: "b"}}, 200)}
		return append(mixedRows(n), maps)
	}
	s := newSite(ctx, schema, Options{PageRows: 3, LeafBytes: 60, ChunkBytes: 128, TileBytes: 128, TiledFrom: 256}, rows(5))
	s.edit("", deleting(1), compacting)
	s.clean(CleanOptions{})
	d := s.open("")
	must(d.CreateName(ctx, TagName, "first", d.Head()))
	must(d.CreateName(ctx, BranchName, "side", d.Head()))
	must(s.saveView(d, "cats", s.edit("side", setting(2, 77))))
	s.edit("side", func(w *Writer) error { return w.DropTensor(1) })
	s.edit("", appending(rows(2)), deleting(0))
	must(s.store.PutIfAbsent(ctx, newID().key(chunkFolder), nil))
	s.clean(CleanOptions{})
	return s
}
