package tensorstore

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/wire"
)

func TestHundredsOfCommits(t *testing.T) {
	const commits = listLength*listLength + 3*listLength + 5
	ctx, store := t.Context(), objstore.NewMemory()
	d := get(Prepare(ctx, store, idSchema, Options{}))
	versions := []*Version{d.Head()}
	for n := 1; n <= commits; n++ {
		must(commitRows(ctx, d, idRows(2*n-2, 2*n)))
		versions = append(versions, d.Head())

		sound := get(store.Get(ctx, hintKey))
		for name, hint := range map[string][]byte{
			"sound": sound, "missing": nil, "stale": get(store.Get(ctx, entryKey(int64(1+n/3)))), "damaged": sound[:n%len(sound)],
		} {
			if must(store.Delete(ctx, hintKey)); hint != nil {
				must(store.Put(ctx, hintKey, hint))
			}
			calls, limit := 0, 3+2*bits.Len(uint(n))
			if name == "sound" {
				limit = 4
			}
			store.Before = func(string, string) error { calls++; return nil }
			head := get(Open(ctx, store, Options{})).Head()
			if store.Before = nil; head.ID() != d.Head().ID() || head.Rows() != int64(2*n) || calls > limit {
				t.Fatalf("commit %d, %s hint: opened %d rows in %d calls", n, name, head.Rows(), calls)
			}
		}
	}
	if got := len(d.Head().nodes); got != 1+3+5 {
		t.Errorf("the manifest lists %d nodes", got)
	}
	for _, n := range []int{0, 1, 15, 16, 17, 255, 256, 257} {
		if !get(readVersion(ctx, versions[n])).equal(idRows(0, 2*n)) || !slices.Equal(versions[n+1].parents, []ref{versions[n].ref}[:min(n, 1)]) {
			t.Errorf("version %d has changed, or is not the parent of the next", n)
		}
	}
	head := get(Open(ctx, store, Options{})).Head()
	if !get(readVersion(ctx, head)).equal(idRows(0, 2*commits)) {
		t.Error("the rows differ")
	}
	if got := head.Columns()[0].Summary.Keys; got != (column.KeyRange{Lo: column.IntKey(0), Hi: column.IntKey(2*commits - 1)}) {
		t.Errorf("the keys are %v", got)
	}
	ids := get(head.RowIDs(ctx, column.Range(0, head.Rows()))).Strs
	if early := get(versions[3].RowIDs(ctx, column.List([]int64{5, -1}))); early.Strs[0] != ids[5] || !early.Nulls.Get(1) {
		t.Errorf("row 5 was %v and is %s", early, ids[5])
	}
	if slices.Sort(ids); len(slices.Compact(ids)) != 2*commits {
		t.Error("row ids repeat")
	}
}

func TestLaterFormatsAreRefusedByName(t *testing.T) {
	ctx := t.Context()
	for _, c := range []struct {
		version  int
		features []string
		want     string
		corrupt  bool
	}{{2, nil, "format version 2", false}, {1, []string{"deletes"}, `the feature "deletes"`, false}, {0, nil, "format version 0", true}} {
		store := objstore.NewMemory()
		d := get(Prepare(ctx, store, idSchema, Options{}))
		must(commitRows(ctx, d, idRows(0, 1)))
		w := wire.Writer{Data: []byte(magic)}
		w.Int(c.version)
		w.Texts(c.features)
		w.Text("whatever follows")
		w.Fixed(xxh3.Hash(w.Data))
		must(store.PutIfAbsent(ctx, entryKey(2), w.Data))

		_, openErr := Open(ctx, store, Options{})
		for _, err := range []error{openErr, d.Refresh(ctx), commitRows(ctx, d, idRows(1, 2))} {
			if !strings.Contains(fmt.Sprint(err), c.want) || errors.Is(err, fault.ErrCorrupt) != c.corrupt || !c.corrupt && errors.Is(err, errUnclear) {
				t.Errorf("want %s, got %v", c.want, err)
			}
		}
	}
}

func TestWhyThereIsNoDataset(t *testing.T) {
	for file, want := range map[string]string{
		"other/x": "missing or empty", "d": "it is a file", "d/zarr.json": "Zarr", "d/_versions/1": "Lance",
		"d/dataset_meta.json": "Deep Lake", "d/chunks/1": "nothing was committed", "d/notes.txt": "other files",
	} {
		dir := t.TempDir()
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o777))
		must(os.WriteFile(filepath.Join(dir, file), nil, 0o666))
		store := get(objstore.NewDisk(filepath.Join(dir, "d")))
		if _, err := Open(t.Context(), store, Options{}); !errors.Is(err, fault.ErrNotFound) || !strings.Contains(err.Error(), want) || Exists(t.Context(), store) {
			t.Errorf("%s: got %v", file, err)
		}
		_, err := Prepare(t.Context(), store, idSchema, Options{})
		if vacant := file == "other/x" || file == "d/chunks/1"; vacant != (err == nil) {
			t.Errorf("%s: Prepare gave %v", file, err)
		}
	}
}

func TestEntryCannotListANameTwice(t *testing.T) {
	at := ref{object: id{1}}
	data := entry{number: 1, refs: map[string]ref{"branch/main": at, "tag/a": at, "tag/b": at}}.encode()
	w := wire.Writer{Data: bytes.Replace(data[:len(data)-8], []byte("tag/b"), []byte("tag/a"), 1)}
	w.Fixed(xxh3.Hash(w.Data))
	if _, err := decodeEntry(w.Data); err == nil || !strings.Contains(err.Error(), "listed twice") {
		t.Errorf("got %v", err)
	}
}
