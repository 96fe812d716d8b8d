package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

var (
	errInjected = errors.New("injected failure")
	labelSchema = []column.Field{
		{Name: "name", Type: column.Type{DType: column.Text}},
		{Name: "label", Type: column.Type{DType: column.Int8, Kind: column.Label}},
		{Name: "labels", Type: column.Type{DType: column.Uint32, Kind: column.Label, Shape: []int{varies}}},
	}
	smallObjects = Options{SegmentRows: 3, PageRows: 2, ChunkBytes: 64}
)

// appendNames adds rows of labelSchema whose labels are the class of their name. The name "" gives NULLs.
func appendNames(w *Writer, names ...string) error {
	for _, name := range names {
		row := contents{{scalar(name)}, {{}}, {{}}}
		if name != "" {
			row[1][0] = scalar(number(column.Int8, uint64(get(w.ClassID(1, name)))))
			row[2][0] = sample{true, []int{2}, []element{{null: true}, {bytes: number(column.Uint32, uint64(get(w.ClassID(2, name))))}}}
		}
		if err := appendRows(w, row); err != nil {
			return err
		}
	}
	return nil
}

func commitNames(ctx context.Context, d *Dataset, names ...string) error {
	w := d.NewWriter(ctx)
	defer w.Abort()
	if err := appendNames(w, names...); err != nil {
		return err
	}
	_, err := w.Commit("")
	return err
}

// storedNames reads the names back, having checked that each row's labels still stand for its name.
func storedNames(t *testing.T, store objstore.Store) (names []string) {
	t.Helper()
	head := get(Open(t.Context(), store, Options{})).Head()
	rows, columns := get(readVersion(t.Context(), head)), head.Columns()
	for i, s := range rows[0] {
		name := s.elems[0].bytes
		if name == "" && (rows[1][i].present || rows[2][i].present) ||
			name != "" && (columns[1].Classes[rows[1][i].elems[0].bytes[0]] != name || columns[2].Classes[rows[2][i].elems[1].bytes[0]] != name) {
			t.Fatalf("row %d, %q, has labels %v and %v of %q", i, name, rows[1][i], rows[2][i], columns[1].Classes)
		}
		names = append(names, name)
	}
	return names
}

func TestRacingWriters(t *testing.T) {
	const writers, commits = 4, 6
	ctx, dir, memory := t.Context(), t.TempDir(), objstore.NewMemory()
	for _, store := range []func() objstore.Store{
		func() objstore.Store { return memory }, func() objstore.Store { return get(objstore.NewDisk(dir)) },
	} {
		shared := get(Prepare(ctx, store(), labelSchema, Options{}))
		must(commitNames(ctx, shared))
		var group, ready sync.WaitGroup
		ready.Add(writers)
		for writer := range writers {
			d := shared
			if writer >= 2 {
				d = get(Open(ctx, store(), Options{}))
			}
			group.Go(func() {
				for commit := range commits {
					w := d.NewWriter(ctx)
					must(appendNames(w, fmt.Sprint(writer, "-", commit), "", fmt.Sprint("all-", commit)))
					if commit == 0 { // so that there is a race however goroutines are scheduled
						ready.Done()
						ready.Wait()
					}
					get(w.Commit(""))
				}
			})
		}
		group.Wait()
		names, next := storedNames(t, store()), map[byte]int{}
		for rows := range slices.Chunk(names, 3) {
			writer := rows[0][0]
			if want := []string{fmt.Sprintf("%c-%d", writer, next[writer]), "", fmt.Sprint("all-", next[writer])}; !slices.Equal(rows, want) {
				t.Fatalf("got rows %q, want %q", rows, want)
			}
			next[writer]++
		}
		if len(names) != 3*writers*commits {
			t.Errorf("got %d rows", len(names))
		}
	}
}

func TestTwoWritersBeforeTheFirstCommit(t *testing.T) {
	store := objstore.NewMemory()
	d := get(Prepare(t.Context(), store, labelSchema, Options{}))
	var group sync.WaitGroup
	for name, w := range map[string]*Writer{"a": d.NewWriter(t.Context()), "b": d.NewWriter(t.Context())} {
		group.Go(func() {
			must(appendNames(w, name))
			if _, err := w.Commit(""); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if names := storedNames(t, store); len(names) != 2 || names[0] == names[1] {
		t.Errorf("got %q", names)
	}
}

func TestConflicts(t *testing.T) {
	ctx := t.Context()
	byID := func(w *Writer) error {
		return appendRows(w, contents{{scalar("?")}, {scalar(number(column.Int8, 0))}, {{}}})
	}
	byName := func(prefix string, n int) func(*Writer) error {
		return func(w *Writer) (err error) {
			for i := range n {
				err = errors.Join(err, appendNames(w, fmt.Sprint(prefix, i)))
			}
			return err
		}
	}
	for _, c := range []struct {
		winner, loser func(*Writer) error
		exists        bool
		want          string
	}{
		{byID, byName("a", 1), true, "without names"},
		{byName("a", 1), byID, true, "without names"},
		{byName("a", 100), byName("b", 100), true, "more than 128 classes"},
		{byID, byID, false, "already a dataset"},
	} {
		store := objstore.NewMemory()
		ours, theirs := get(Prepare(ctx, store, labelSchema, Options{})), get(Prepare(ctx, store, labelSchema, Options{}))
		if c.exists {
			must(commitNames(ctx, theirs))
			must(ours.Refresh(ctx))
		}
		winner, loser := theirs.NewWriter(ctx), ours.NewWriter(ctx)
		must(c.winner(winner))
		get(winner.Commit(""))
		keys := objectKeys(ctx, store)
		must(c.loser(loser))
		if _, err := loser.Commit(""); !errors.Is(err, fault.ErrConflict) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want a conflict about %q, got %v", c.want, err)
		}
		if !slices.Equal(objectKeys(ctx, store), keys) {
			t.Errorf("%s: the loser left objects behind", c.want)
		}
	}
}

func TestUnclearReplies(t *testing.T) {
	ctx := t.Context()
	for reply, want := range map[error]error{fs.ErrExist: nil, objstore.ErrNotDurable: errUnclear} {
		store := objstore.NewMemory()
		store.After = func(op, _ string) error { return map[string]error{"put-if-absent": reply}[op] }
		err := commitNames(ctx, get(Prepare(ctx, store, labelSchema, Options{})), "a")
		if names := storedNames(t, store); !errors.Is(err, want) || !slices.Equal(names, []string{"a"}) {
			t.Errorf("after %q the commit gave %v, and the rows are %q", reply, err, names)
		}
	}
}

func TestAbortedFirstWriteLeavesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	d := get(Prepare(t.Context(), get(objstore.NewDisk(filepath.Join(dir, "d"))), labelSchema, smallObjects))
	w := d.NewWriter(t.Context())
	must(appendNames(w, "a", "b", "c", "d", "e"))
	w.Abort()
	if _, err := w.Commit(""); !errors.Is(err, errFinished) {
		t.Errorf("Commit after Abort gave %v", err)
	}
	must(d.Close())
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
}
