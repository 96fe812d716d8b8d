package tensorstore

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

func TestCopyIsFaithful(t *testing.T) {
	s := richSite(t.Context())
	want := s.keys()
	must(s.store.Put(s.ctx, newID().key(chunkFolder), []byte("an orphan")))
	target := s.on(objstore.NewMemory())
	copied := get(s.open("side").CopyTo(s.ctx, target.store, CopyOptions{}))
	var size int64
	for _, key := range want {
		data := get(target.store.Get(s.ctx, key))
		if !bytes.Equal(data, get(s.store.Get(s.ctx, key))) {
			t.Errorf("%s differs", key)
		}
		if key != hintKey {
			size += int64(len(data))
		}
	}
	if got := target.keys(); !slices.Equal(got, want) || copied != (Copied{len(want) - 1, size}) {
		t.Errorf("copied %+v: %q", copied, got)
	}
	target.clone().expectSound(t, "after a power cut")
}

func TestCopyLeavesOutUnusedBytes(t *testing.T) {
	s := newSite(t.Context(), []column.Field{mixedSchema[3], idSchema[0]}, Options{PageRows: 1},
		contents{{scalar("a secret that is long"), scalar("public")}, idRows(0, 2)[0]})
	s.edit("", func(w *Writer) error {
		return w.Update([]int{0}, func(write func(column.Rows, []*column.Vector) error) error {
			return write(column.Range(0, 1), []*column.Vector{toVector(w.Field(0).Type, []sample{scalar("redacted")})})
		})
	}, func(w *Writer) error { return w.DropTensor(1) }) // so that the first version expires, though the chunk stays
	s.clean(CleanOptions{})
	target := s.on(objstore.NewMemory())
	get(s.open("").CopyTo(s.ctx, target.store, CopyOptions{}))
	target.expectSound(t, "a copy")
	for _, key := range target.keys() {
		if bytes.Contains(get(target.store.Get(s.ctx, key)), []byte("that is long")) {
			t.Errorf("%s holds an expired value", key)
		}
	}
}

func TestCopyRefusesDamage(t *testing.T) {
	s := richSite(t.Context())
	d := s.open("")
	for _, key := range slices.DeleteFunc(s.keys(), func(key string) bool { return key == hintKey }) {
		sound, target := get(s.store.Get(s.ctx, key)), s.on(objstore.NewMemory())
		flipped := slices.Clone(sound)
		flipped[0]++
		must(s.store.Put(s.ctx, key, flipped))
		if _, err := d.CopyTo(s.ctx, target.store, CopyOptions{}); !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), key) || len(target.keys()) > 0 {
			t.Errorf("%s: got %v, and %q", key, err, target.keys())
		}
		must(s.store.Put(s.ctx, key, sound))
	}
}

func TestCopyFailsOrCrashesAtAnyCall(t *testing.T) {
	s, _, _ := untidySite(t.Context())
	d, want := s.open(""), get(s.readAll())
	for n := 1; ; n++ {
		target, crashed := s.on(objstore.NewMemory()), s
		reached := atCall(target.store, n, func() error {
			crashed = target.clone()
			return errors.New("injected")
		})
		_, err := d.CopyTo(s.ctx, target.store, CopyOptions{})
		if !reached() {
			must(err)
			return
		}
		if Exists(s.ctx, target.store) != (err == nil) {
			t.Fatalf("call %d: the outcome is not what the error %v says", n, err)
		}
		for _, target := range []*site{target, crashed} {
			if _, err := Open(s.ctx, target.store, Options{}); err != nil {
				_, prepareErr := Prepare(s.ctx, target.store, idSchema, Options{})
				if !errors.Is(err, fault.ErrNotFound) || len(target.keys()) > 0 && (prepareErr == nil || !strings.Contains(err.Error(), "copy")) {
					t.Fatalf("call %d: opening gave %v, and creating %v", n, err, prepareErr)
				}
			}
			if !Exists(s.ctx, target.store) || slices.ContainsFunc(target.keys(), isClaim) {
				get(d.CopyTo(s.ctx, target.store, CopyOptions{}))
			}
			if target.expectSound(t, fmt.Sprint("call ", n)); !maps.Equal(get(target.readAll()), want) {
				t.Fatalf("call %d: the copy has other versions", n)
			}
		}
	}
}

func TestCopyBesideAWriter(t *testing.T) {
	start, _, _ := untidySite(t.Context())
	for n := 1; ; n++ {
		s, target := start.clone(), start.on(objstore.NewMemory())
		d := s.open("")
		reached := atCall(s.store, n, func() error {
			s.edit("", deleting(0), compacting)
			s.clean(CleanOptions{})
			return nil
		})
		if get(d.CopyTo(s.ctx, target.store, CopyOptions{})); !reached() {
			return
		}
		target.expectSound(t, fmt.Sprint("call ", n))
	}
}

func TestCopyNeedsAVacantTarget(t *testing.T) {
	s := newSite(t.Context(), idSchema, Options{}, idRows(0, 4))
	for _, key := range []string{"notes.txt", "views/notes.txt", entryKey(1), entryKey(2), hintKey, newID().key(chunkFolder)} {
		target := s.on(objstore.NewMemory())
		must(target.store.Put(s.ctx, key, nil))
		if _, err := s.open("").CopyTo(s.ctx, target.store, CopyOptions{}); !errors.Is(err, fault.ErrConflict) || !slices.Equal(target.keys(), []string{key}) {
			t.Errorf("beside %s: got %v, and %q", key, err, target.keys())
		}
	}
	dir := t.TempDir()
	disk := get(objstore.NewDisk(dir))
	get(s.open("").CopyTo(s.ctx, disk, CopyOptions{}))
	d := get(Open(s.ctx, disk, Options{}))
	defer func() { must(d.Close()) }()
	if _, err := d.CopyTo(s.ctx, get(objstore.NewDisk(filepath.Join(dir, "backup"))), CopyOptions{}); !strings.Contains(fmt.Sprint(err), "inside") {
		t.Errorf("a target inside the source gave %v", err)
	}
}
