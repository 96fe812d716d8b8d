package tensorstore

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// With one commit, reading everything needs every byte of every object but the hint.
func TestDamageToAnyByteIsReported(t *testing.T) {
	ctx := t.Context()
	for _, c := range []struct {
		schema  []column.Field
		want    contents
		options Options
		folder  string
		onDisk  bool
	}{
		{mixedSchema, mixedRows(8), Options{PageRows: 6, PageBytes: 300, LeafBytes: 1, ChunkBytes: 64}, "", false},
		{mixedSchema, mixedRows(8), Options{PageRows: 6, PageBytes: 300}, "", true},
		{idSchema, idRows(0, listLength+1), Options{SegmentRows: 1}, versionFolder, false},
	} {
		memory, dir := objstore.NewMemory(), t.TempDir()
		must(commitRows(ctx, get(Prepare(ctx, memory, c.schema, c.options)), c.want))
		open, step := func() objstore.Store { return memory }, 1
		if c.onDisk {
			copyToDisk(ctx, memory, dir)
			open, step = func() objstore.Store { return get(objstore.NewDisk(dir)) }, 29
		}
		for _, key := range objectKeys(ctx, memory) {
			if !strings.HasPrefix(key, c.folder) {
				continue
			}
			check := func(damage string, at int) {
				got, err := readStore(ctx, open())
				if key == hintKey && (err != nil || !got.equal(c.want)) ||
					key != hintKey && (!errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), key)) {
					t.Fatalf("%s, %s at byte %d: got %v", key, damage, at, err)
				}
			}
			store, sound := open(), get(memory.Get(ctx, key))
			for at := 0; at < len(sound); at += step {
				flipped := slices.Clone(sound)
				flipped[at] ^= 1 << (at % 8)
				must(store.Put(ctx, key, flipped))
				check("flipped", at)
				if at%blockAlign == 0 || at%blockAlign == 29 || at == len(sound)-1 {
					must(store.Put(ctx, key, sound[:at]))
					check("cut", at)
				}
			}
			must(store.Delete(ctx, key))
			check("removed", 0)
			must(store.Put(ctx, key, sound))
		}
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
