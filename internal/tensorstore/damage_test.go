package tensorstore

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// watchedStore notes which bytes are read.
type watchedStore struct {
	objstore.Store
	mu   sync.Mutex
	read map[string]*roaring64.Bitmap
}

func (s *watchedStore) note(key string, offset int64, length int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read[key] = cmp.Or(s.read[key], roaring64.New())
	s.read[key].AddRange(uint64(offset), uint64(offset)+uint64(length))
}

func (s *watchedStore) Get(ctx context.Context, key string) ([]byte, error) {
	data, err := s.Store.Get(ctx, key)
	s.note(key, 0, len(data))
	return data, err
}

func (s *watchedStore) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	s.note(key, offset, len(p))
	return s.Store.ReadAt(ctx, key, p, offset)
}

// editedStore has what richSite lacks: a list of segments, a block of row ids, and a merge.
func editedStore(ctx context.Context) *objstore.Memory {
	store := objstore.NewMemory()
	d := get(Prepare(ctx, store, idSchema, Options{}))
	must(commitRows(ctx, d, idRows(0, 20)))
	must(inOneCommit(deleting(1, 3, 5, 7, 9, 11, 13, 15, 17), compacting)(ctx, d))
	must(d.CreateName(ctx, BranchName, "side", d.Head()))
	must(commitRows(ctx, get(Open(ctx, store, Options{At: "side", SegmentRows: 1})), idRows(20, 20+listLength)))
	must(inOneCommit(deleting(2), setting(0, 77), mergingIn("side"))(ctx, d))
	must(d.DeleteName(ctx, BranchName, "side"))
	must(cleaningUp(ctx, d))
	head := d.Head()
	if first := get(head.Segments(ctx))[0].node; head.nodes[0].height == 0 || first.ids.block == (ref{}) || first.deleted == (ref{}) || !first.parts[0].patched {
		panic("the dataset lacks a kind of block")
	}
	return store
}

func TestDamageToAnyByteIsReported(t *testing.T) {
	ctx := t.Context()
	oneCommit := func(options Options) *objstore.Memory { return newSite(ctx, mixedSchema, options, mixedRows(8)).store }
	for name, c := range map[string]damageTrial{
		"one commit":         {memory: oneCommit(Options{PageRows: 6, PageBytes: 300, LeafBytes: 1, ChunkBytes: 64}), step: 7, allRead: true},
		"one commit on disk": {memory: oneCommit(Options{PageRows: 6, PageBytes: 300}), step: 29, allRead: true, onDisk: true},
		"edited":             {memory: editedStore(ctx), step: 13},
		"rich":               {memory: richSite(ctx).store, step: blockAlign - 3},
		"rich on disk":       {memory: richSite(ctx).store, step: 211, onDisk: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if *everyByte {
				c.step = 1
			}
			c.run(t)
		})
	}
}

// damageTrial damages each object in turn. A step under blockAlign hits every block.
type damageTrial struct {
	memory  *objstore.Memory
	step    int
	allRead bool // every byte is needed
	onDisk  bool
}

func (c damageTrial) run(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	watched := &watchedStore{Store: c.memory, read: map[string]*roaring64.Bitmap{}}
	want, keys := get(portray(ctx, watched)), (&site{ctx: ctx, store: c.memory}).keys()
	open := func() objstore.Store { return c.memory }
	if c.onDisk {
		open = func() objstore.Store { return get(objstore.NewDisk(dir)) }
	}
	store := open()
	for _, key := range keys {
		must(store.Put(ctx, key, get(c.memory.Get(ctx, key))))
	}
	for _, key := range keys {
		sound, read := get(c.memory.Get(ctx, key)), cmp.Or(watched.read[key], roaring64.New())
		if c.allRead && int(read.GetCardinality()) != len(sound) {
			t.Fatalf("%s: %d of its %d bytes were read", key, read.GetCardinality(), len(sound))
		}
		check := func(damage string, from, to int) {
			got, err := portray(ctx, open())
			if needed := key != hintKey && countIn(read, int64(from), int64(to)) > 0; !needed && (err != nil || got != want) ||
				needed && (!errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrNotFound) || !strings.Contains(err.Error(), key)) {
				t.Fatalf("%s, %s at byte %d: got %v", key, damage, from, err)
			}
		}
		for at := 0; at < len(sound); at += c.step {
			flipped := slices.Clone(sound)
			flipped[at] ^= 1 << (at % 8)
			must(store.Put(ctx, key, flipped))
			check("flipped", at, at+1)
		}
		for at := len(sound) - 1; at >= 0; at -= 5 * c.step {
			must(store.Put(ctx, key, sound[:at]))
			check("cut", at, len(sound))
		}
		must(store.Put(ctx, key, nil))
		check("emptied", 0, len(sound))
		must(store.Delete(ctx, key))
		check("removed", 0, len(sound))
		must(store.Put(ctx, key, sound))
	}
}

// A few lists that each name the one below many times would otherwise stand for billions of segments.
func TestListUsedTwiceIsRefused(t *testing.T) {
	ctx := t.Context()
	d := get(Prepare(ctx, objstore.NewMemory(), idSchema, Options{SegmentRows: 1}))
	must(commitRows(ctx, d, idRows(0, listLength)))
	m := d.Head().manifest
	m.nodes = slices.Repeat(m.nodes, 2)
	if _, err := newVersion(d, ref{}, m).Segments(ctx); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

// mappedDataset has rows of 1 KiB that fill many of the system's pages.
func mappedDataset(t *testing.T) (d *Dataset, chunk string, want []sample) {
	if runtime.GOOS == "windows" {
		t.Skip("files are not mapped")
	}
	typ := column.Type{DType: column.Uint64, Shape: []int{128}}
	for i := range 256 {
		want = append(want, sample{true, typ.Shape, slices.Repeat([]element{{bytes: number(typ.DType, uint64(i+1))}}, 128)})
	}
	dir := t.TempDir()
	d = get(Prepare(t.Context(), get(objstore.NewDisk(dir)), []column.Field{{Name: "x", Type: typ}}, Options{}))
	t.Cleanup(func() { must(d.Close()) })
	must(commitRows(t.Context(), d, contents{want}))
	return d, get(filepath.Glob(filepath.Join(dir, chunkFolder, "*")))[0], want
}

func TestMappedFileTruncatedInUse(t *testing.T) {
	ctx := t.Context()
	d, chunk, _ := mappedDataset(t)
	c := d.Head().Columns()[0]
	get(readRows(ctx, c, column.Range(0, 100), column.Values, nil)) // later pages stay unverified
	check := func(err error) {
		t.Helper()
		if !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), filepath.Base(chunk)) {
			t.Errorf("got %v", err)
		}
	}
	check(Use([]*Dataset{d}, func() error {
		inPlace := get(c.Read(ctx, column.Range(70, 72), column.Values, nil))
		must(os.Truncate(chunk, 0))
		fromVector(inPlace)
		return nil
	}))
	for _, rows := range []column.Rows{column.Range(0, 100), column.List([]int64{80, 3}), column.Range(200, 201)} {
		_, err := readRows(ctx, c, rows, column.Values, nil)
		check(err)
	}
}

func TestCloseDuringReads(t *testing.T) {
	ctx := t.Context()
	d, _, want := mappedDataset(t)
	c := d.Head().Columns()[0]
	var readers, started sync.WaitGroup
	for range 4 {
		started.Add(1)
		readers.Go(func() {
			for row, start := int64(0), sync.OnceFunc(started.Done); ; row = (row + 37) % 256 {
				got, err := readRows(ctx, c, column.Range(row, row+1), column.Values, nil)
				if start(); errors.Is(err, fault.ErrClosed) {
					return
				}
				if err != nil || !got[0].equal(want[row]) {
					t.Errorf("row %d differs (error: %v)", row, err)
					return
				}
			}
		})
	}
	var address uintptr
	must(Use([]*Dataset{d}, func() error {
		inPlace := get(c.Read(ctx, column.Range(0, 2), column.Values, nil))
		address = reflect.ValueOf(inPlace.Elems.Data).Pointer()
		started.Wait()
		must(d.Close())
		readers.Wait()
		if !slices.EqualFunc(fromVector(inPlace), want[:2], sample.equal) {
			t.Error("rows changed under a read in progress")
		}
		return nil
	}))
	if _, mapped := d.mapper.KeyAt(address); mapped {
		t.Error("the chunk is still mapped")
	}
	for _, err := range []error{d.Refresh(ctx), commitRows(ctx, d, contents{want[:1]})} {
		if !errors.Is(err, fault.ErrClosed) {
			t.Errorf("after Close got %v", err)
		}
	}
}
