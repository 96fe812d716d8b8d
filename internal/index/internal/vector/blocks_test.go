package vector_test

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index/internal/vector"
	"github.com/tensorql/tensorql/internal/kernel"
)

// loose is an index outside storage, so that it can be compared, forged and watched.
type loose struct {
	rows         int
	head         []byte
	blocks       [][]byte
	progress     []float64
	trips, bytes int
}

func (x *loose) Add(block []byte) (int, error) {
	x.blocks = append(x.blocks, slices.Clone(block))
	return len(x.blocks) - 1, nil
}

func (x *loose) Progress(share float64)                            { x.progress = append(x.progress, share) }
func (x *loose) Rows() int                                         { return x.rows }
func (x *loose) Head(parse func([]byte) (any, error)) (any, error) { return parse(x.head) }
func (x *loose) Malformed(cause error) error                       { return cause }

func (x *loose) Blocks(_ context.Context, numbers ...int) (blocks [][]byte, err error) {
	x.trips++
	for _, number := range numbers {
		if number >= len(x.blocks) {
			return nil, errors.New("no such block")
		}
		blocks, x.bytes = append(blocks, x.blocks[number]), x.bytes+len(x.blocks[number])
	}
	return blocks, nil
}

func (t *table) build() *loose {
	x := &loose{rows: int(t.rows)}
	var err error
	x.head, err = vector.Build(t.Context(), t.dataset.Head().Columns()[1], x)
	check(t, err)
	return x
}

func (x *loose) search(ctx context.Context, metric vector.Metric, q []float64, remote bool) ([][]uint32, error) {
	s := vector.Search{Query: vector.NewQuery(metric, vectorsOf(column.Float32, q), false), K: 10, Effort: 1, Remote: remote}
	return s.Shortlist(ctx, []vector.Segment{{Index: x, Count: x.rows}})
}

func TestBuildsAreTheSame(t *testing.T) {
	vectors := mixture(2501, 130)
	tb := inMemory(t, vectors[:2500])
	want := tb.build()
	found, err := want.search(t.Context(), vector.Cosine, vectors[2500], false)
	check(t, err)
	defer kernel.Disable()()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	got := tb.build()
	again, err := got.search(t.Context(), vector.Cosine, vectors[2500], false)
	check(t, err)
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(again, found) {
		t.Error("the index depends on SIMD or threads")
	}
	if last := got.progress[len(got.progress)-1]; !slices.IsSorted(got.progress) || last < 0.99 || last > 1 {
		t.Errorf("progress was %v", got.progress)
	}
}

// quitter gives up at the first sign of progress.
type quitter struct {
	loose
	cancel func()
}

func (q *quitter) Progress(float64) { q.cancel() }

func TestBuildStops(t *testing.T) {
	tb := inMemory(t, mixture(2000, 8))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out := &quitter{cancel: cancel}
	if _, err := vector.Build(ctx, tb.dataset.Head().Columns()[1], out); !errors.Is(err, context.Canceled) || out.blocks != nil {
		t.Errorf("%d blocks, and %v", len(out.blocks), err)
	}
}

func TestRemoteSearchReadsLittleInFewTrips(t *testing.T) {
	const n = 20000
	vectors := mixture(n+queries, 16)
	x := inMemory(t, vectors[:n]).build()
	trips, bytes := 0, 0
	for _, q := range vectors[n:] {
		want, err := x.search(t.Context(), vector.Cosine, q, false)
		check(t, err)
		x.trips, x.bytes = 0, 0
		got, err := x.search(t.Context(), vector.Cosine, q, true)
		check(t, err)
		if trips, bytes = trips+x.trips, bytes+x.bytes; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v from afar, and %v here", got, want)
		}
	}
	if size := len(slices.Concat(x.blocks...)); trips > 3*queries || bytes > queries*size/4 {
		t.Errorf("%d queries took %d trips and %d bytes of an index of %d", queries, trips, bytes, size)
	}
}

func FuzzSearch(f *testing.F) {
	vectors := mixture(601, 5)
	vectors[3], vectors[4] = make([]float64, 5), []float64{1}
	sound := inMemory(f, vectors[:600]).build()
	for block := range uint8(len(sound.blocks)) {
		for _, at := range []uint16{0, 256, 290, 325, 340, 352, 900} {
			f.Add(sound.head, block, at, []byte{0xFF, 0xFF, 0xFF, 0x7F}, uint8(0))
		}
		f.Add(sound.head, block, uint16(0), []byte{}, uint8(4))
	}
	f.Fuzz(func(t *testing.T, head []byte, block uint8, at uint16, patch []byte, cut uint8) {
		x := &loose{rows: sound.rows, head: head, blocks: slices.Clone(sound.blocks)}
		forged := &x.blocks[int(block)%len(x.blocks)]
		*forged = slices.Clone((*forged)[cut:])
		copy((*forged)[int(at)%len(*forged):], patch)
		for metric := range vector.Euclidean + 1 {
			found, err := x.search(t.Context(), metric, vectors[600], metric == vector.Dot)
			for i := 0; err == nil && i < len(found[0]); i++ {
				if rows := found[0]; int(rows[i]) >= x.rows || i > 0 && rows[i] <= rows[i-1] {
					t.Fatalf("found %v", rows)
				}
			}
		}
	})
}
