package sorter

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
)

func sortInput(ctx context.Context, in *input, o Options) (rows []int64, spilled int64, err error) {
	s := New(in.keys, o)
	defer s.Close()
	for i, rows := range in.batches {
		if err := s.Add(ctx, s.Encode(in.batch(i), rows)); err != nil {
			return nil, 0, err
		}
	}
	list, err := s.Finish(ctx)
	if err != nil {
		return nil, 0, err
	}
	s.Close()
	rows, err = list.Read(column.Range(0, list.Len()))
	return rows, s.Spilled(), err
}

func TestSortAgreesWithNaiveSort(t *testing.T) {
	dir, spills := t.TempDir(), 0
	for seed := range uint64(900) {
		rng := rand.New(rand.NewPCG(seed, 1))
		n := rng.IntN(pick(rng, 4, 100, 100, 3000))
		o := Options{Threads: 1 + rng.IntN(3), Budget: pick[int64](rng, 0, 0, 1, 2000, 40_000), TempDir: dir}
		if seed%150 == 0 { // enough for several stripes, and for partitions that leave the cache
			n, o.Budget = cachedRows+20_000, pick[int64](rng, 0, 0, 2<<20)
		}
		o.Rows = pick(rng, 0, int64(n))
		in := randomInput(rng, n)
		got, spilled, err := sortInput(t.Context(), in, o)
		if err != nil || !slices.Equal(got, in.sorted()) {
			t.Fatalf("seed %d: %d rows by %+v with %+v are out of order (error: %v)", seed, n, in.keys, o, err)
		}
		if spilled > 0 {
			spills++
			if o.Budget == 0 {
				t.Fatalf("seed %d: spilled with no budget", seed)
			}
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 || spills < 100 {
		t.Errorf("%d sorts spilled, and left %v", spills, left)
	}
}

// One NULL puts all other rows in one partition, whose ties are then shared among threads.
func TestSkewedPartition(t *testing.T) {
	const n = 2 * cachedRows
	rng := rand.New(rand.NewPCG(1, 2))
	groups, scores := make([]int64, n), make([]float32, n)
	for i := range n {
		groups[i], scores[i] = rng.Int64N(3)<<20, rng.Float32()
	}
	in := &input{
		keys:    []Key{{DType: column.Int64}, {DType: column.Float32, Desc: true}},
		values:  []*column.Vector{column.Of(column.Int64, groups), column.Of(column.Float32, scores)},
		payload: column.Range(0, n).Listed(), batches: []column.Rows{column.Range(0, n)}, starts: []int{0},
	}
	in.values[0].Nulls.Set(5)
	if got, _, err := sortInput(t.Context(), in, Options{Threads: 3}); err != nil || !slices.Equal(got, in.sorted()) {
		t.Errorf("rows are out of order (error: %v)", err)
	}
}

func TestEncodeCopiesAndExpandsConstants(t *testing.T) {
	s := New([]Key{{DType: column.Text}, {DType: column.Int8}, {DType: column.Int32}}, Options{})
	values, rows := []int32{3, 1, 2}, []int64{30, 10, 20}
	b := s.Encode([]*column.Vector{column.New(column.Null, 1), column.New(column.Int8, 1), column.Of(column.Int32, values)}, column.List(rows))
	clear(values)
	clear(rows)
	if err := s.Add(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	list, err := s.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := list.Read(column.Range(0, 3)); !slices.Equal(got, []int64{10, 20, 30}) {
		t.Errorf("got %v", got)
	}
}

// countdown is a context that ends after being looked at a number of times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPoint(t *testing.T) {
	for seed, budget := range []int64{0, 100_000, 0, 400_000} {
		in := randomInput(rand.New(rand.NewPCG(uint64(seed), 3)), 40_000)
		want := in.sorted()
		for looks := int64(0); ; looks += 1 + looks/3 {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(looks)
			got, _, err := sortInput(ctx, in, Options{Threads: 2, Budget: budget, TempDir: t.TempDir()})
			if err == nil && looks > 0 && slices.Equal(got, want) {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("budget %d, cancelled at look %d: got %d rows and error %v", budget, looks, len(got), err)
			}
		}
	}
}

func TestSpillErrorNamesTheFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	s := New([]Key{{DType: column.Int8}}, Options{Budget: 1, TempDir: dir})
	defer s.Close()
	b := s.Encode([]*column.Vector{column.New(column.Int8, 4)}, column.Range(0, 4))
	if err := errors.Join(s.Add(t.Context(), b), s.Add(t.Context(), b)); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v", err)
	}
}
