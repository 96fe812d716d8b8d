package rowlist

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

func build(t testing.TB, rng *rand.Rand, budget int64, dir string, n int) (*List, []int64) {
	t.Helper()
	rows := make([]int64, n)
	for i := range rows {
		rows[i] = rng.Int64()
	}
	b := NewBuilder(budget, dir)
	defer b.Discard()
	for rest := rows; len(rest) > 0; {
		part := slices.Clone(rest[:rng.IntN(min(len(rest), 3000)+1)])
		if err := b.Append(part); err != nil {
			t.Fatal(err)
		}
		clear(part)
		rest = rest[len(part):]
	}
	list, err := b.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return list, rows
}

func TestListAgreesWithASlice(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(120) {
		rng := rand.New(rand.NewPCG(seed, 1))
		budget := []int64{0, 1, 800, 100_000}[seed%4]
		list, want := build(t, rng, budget, dir, rng.IntN([]int{3, 300, 30_000}[seed%3]))
		if spilled := budget > 0 && int64(8*len(want)) > budget; spilled != (list.file != nil) || budget > 0 && list.MemSize() > budget {
			t.Fatalf("seed %d: %d rows take %d bytes of a budget of %d", seed, len(want), list.MemSize(), budget)
		}
		if list.file != nil && rng.IntN(2) == 0 {
			unmap(list.file.mapped) // as on systems that cannot map
			list.file.mapped = nil
		}
		for range 3 {
			n := int64(len(want))
			indexes, picked := []int64{-7}, []int64{-1}
			for range min(n, 50) {
				at := rng.Int64N(n)
				indexes, picked = append(indexes, at), append(picked, want[at])
			}
			if got, err := list.Read(column.List(indexes)); err != nil || !slices.Equal(got, picked) {
				t.Fatalf("seed %d: got %v, %v; want %v", seed, got, err, picked)
			}
			for _, outside := range []column.Rows{column.Range(0, n+1), column.List([]int64{n})} {
				if _, err := list.Read(outside); err == nil {
					t.Fatalf("seed %d: read %v of %d rows", seed, outside, n)
				}
			}
			from := rng.Int64N(n + 1)
			to := from + rng.Int64N(n-from+1)
			if got, err := list.Read(column.Range(from, to)); err != nil || list.Len() != n || !slices.Equal(got, want[from:to]) {
				t.Fatalf("seed %d: rows %d..%d differ (error: %v)", seed, from, to, err)
			}
			list, want = list.Slice(from, to), want[from:to]
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 && runtime.GOOS != "windows" {
			t.Fatalf("the file has a name: %v", left)
		}
	}
}

func TestFileLivesAsLongAsASlice(t *testing.T) {
	list, want := build(t, rand.New(rand.NewPCG(1, 1)), 1, t.TempDir(), 100)
	file, slice := list.file.os, list.Slice(10, 20)
	runtime.GC()
	runtime.GC()
	if got, err := slice.Read(column.List([]int64{0})); err != nil || got[0] != want[10] {
		t.Fatalf("got %v, %v", got, err)
	}
	for range 1000 {
		runtime.GC()
		if _, err := file.Stat(); err != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	t.Error("the file of an unreachable list is still open")
}

func TestErrorsNameTheFolder(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	if err := NewBuilder(1, missing).Append([]int64{1}); err == nil || !strings.Contains(err.Error(), missing) {
		t.Errorf("got %v", err)
	}

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("no /dev/full to stand for a full disk")
	}
	b := NewBuilder(1, "")
	b.file = &File{handle: &handle{os: full}, dir: "scratch"}
	err = b.Append([]int64{1})
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "in scratch") {
		t.Errorf("got %v", err)
	}
	if _, again := b.Finish(); !errors.Is(again, err) {
		t.Errorf("Finish after a failed Append gave %v", again)
	}
}

func BenchmarkRandomRead(b *testing.B) {
	const n = 4 << 20
	for name, budget := range map[string]int64{"memory": 0, "disk": 1} {
		b.Run(name, func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 1))
			list, _ := build(b, rng, budget, b.TempDir(), n)
			indexes := make([]int64, 256)
			for b.Loop() {
				for i := range indexes {
					indexes[i] = rng.Int64N(n)
				}
				if _, err := list.Read(column.List(indexes)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
