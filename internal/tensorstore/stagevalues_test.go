package tensorstore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

// farStore has a dataset take the paths that it does on S3.
type farStore struct{ objstore.Store }

func (farStore) String() string { return "s3://far/away" }

// labelled gives a sample the ids that a writer has for its elements, which are class names.
func labelled(w *Writer, index int, s sample) sample {
	if w.Field(index).Kind == column.Label {
		s.elems = slices.Clone(s.elems)
		for i, e := range s.elems {
			s.elems[i].bytes = number(column.Int32, uint64(get(w.ClassID(index, e.bytes))))
		}
	}
	return s
}

func storing(index int, rows []int64, values map[int64]sample) change {
	return func(w *Writer) error {
		return w.Update([]int{index}, func(write func(column.Rows, []*column.Vector) error) error {
			var samples []sample
			for _, row := range rows {
				samples = append(samples, labelled(w, index, values[row]))
			}
			return write(column.List(rows), []*column.Vector{toVector(w.Field(index).Type, samples)})
		})
	}
}

func drawValues(rng *rand.Rand, t column.Type, n int) map[int64]sample {
	values := map[int64]sample{}
	for i, s := range randomSamples(rng, t, n) {
		for k := 0; t.Kind == column.Label && k < len(s.elems); k++ {
			s.elems[k] = element{bytes: fmt.Sprint("class ", rng.IntN(6))}
		}
		values[int64(i)] = s
	}
	return values
}

// Workers share out some of the rows, in runs or interleaved, while others delete and compact. The model is a map from a row's id to its value.
func TestStagedValuesAgreeWithTheModel(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		rng := drawRand(t)
		n, options := 2+rng.IntN(120), randomOptions(rng)
		options.Indexer = mirror{}
		f := column.Field{Name: "new", Type: randomType(rng, pick(rng, column.Float32, column.Text, column.Int16), rng.IntN(3))}
		if rng.IntN(3) == 0 {
			f.Type = column.Type{DType: column.Int32, Kind: column.Label, Shape: pick(rng, nil, []int{varies})}
		}
		memory := newSite(ctx, idSchema, options, idRows(0, n)).store
		store := pick[objstore.Store](rng, memory, farStore{memory})
		open := func() *Dataset { return get(Open(ctx, store, options)) }
		var ids, all []int64 // by position
		var gone []uint64
		for i := range n {
			if i > 0 && rng.IntN(8) == 0 {
				gone = append(gone, uint64(i))
			} else {
				ids, all = append(ids, int64(i)), append(all, int64(len(all)))
			}
		}
		must(inOneCommit(deleting(gone...))(ctx, open()))
		adding, want := change(func(w *Writer) error { return w.AddTensor(f, nil) }), map[int64]sample{}
		existed := rng.IntN(2) == 0
		if existed {
			want = drawValues(rng, f.Type, n)
			must(inOneCommit(adding, storing(1, all, want))(ctx, open()))
			adding = func(*Writer) error { return nil }
		}

		shares, fresh := make([][]int64, 1+rng.IntN(5)), drawValues(rng, f.Type, n)
		interleaved, chance := rng.IntN(3) == 0, pick(rng, 0.1, 0.6, 1)
		for _, row := range all {
			if k := pickAt(map[bool]int{true: 1}[interleaved], int(row)*len(shares)/len(all), rng.IntN(len(shares))); rng.Float64() < chance {
				shares[k], want[row] = append(shares[k], row), fresh[row]
			}
		}
		var staged [][]byte
		for _, rows := range shares {
			half := len(rows) / 2
			staged = append(staged, stageOn(ctx, open(), adding, storing(1, rows[half:], fresh), storing(1, rows[:half], fresh)))
		}
		rng.Shuffle(len(staged), func(i, k int) { staged[i], staged[k] = staged[k], staged[i] })

		d, left := open(), all
		if victim := rng.IntN(len(all)); victim > 0 && rng.IntN(2) == 0 && (!existed || !slices.Contains(slices.Concat(shares...), int64(victim))) {
			must(inOneCommit(deleting(uint64(victim)))(ctx, open()))
			left = slices.Delete(slices.Clone(all), victim, victim+1)
		}
		if rng.IntN(3) == 0 {
			must(inOneCommit(compacting)(ctx, open()))
		}
		cut := pick(rng, len(staged), len(staged), rng.IntN(len(staged)))
		must(inOneCommit(including(staged[:cut]...), including(staged[cut:]...))(ctx, pick(rng, d, open())))

		get(open().Clean(ctx, CleanOptions{}))
		if found := get(Verify(ctx, store, VerifyOptions{})); len(found.Damage) > 0 {
			t.Fatalf("damage: %+v", found.Damage)
		}
		w, model := open().NewWriter(ctx), make(contents, 2)
		for _, row := range left {
			model[0], model[1] = append(model[0], idRows(int(ids[row]), int(ids[row])+1)[0]...), append(model[1], labelled(w, 1, want[row]))
		}
		if got := get(readStore(ctx, store)); !got.equal(model) {
			t.Fatalf("got %v, want %v", got, model)
		}
	})
}

func TestStagedValuesDoNotPassThroughTheDriver(t *testing.T) {
	const rows, width, workers = 8000, 256, 4
	ctx, options := t.Context(), Options{SegmentRows: 3000}
	f := column.Field{Name: "embedding", Type: column.Type{DType: column.Float32, Shape: []int{width}}}
	for _, step := range []int{1, 3} {
		s := newSite(ctx, idSchema, options, idRows(0, rows))
		var staged [][]byte
		for k := range workers {
			var own []int64
			for row := k * rows / workers; row < (k+1)*rows/workers; row += step {
				own = append(own, int64(row))
			}
			bill, size := &billed{Store: s.store}, int64(len(own)*width*4)
			staged = append(staged, stageOn(ctx, get(Open(ctx, bill, options)), func(w *Writer) error {
				return w.AddTensor(f, func(write func(column.Rows, []*column.Vector) error) error {
					return write(column.List(own), []*column.Vector{column.Tensors(len(own), column.Uniform(width), column.New(column.Float32, len(own)*width))})
				})
			}))
			if written := bill.written.Load(); written > size+5<<16 || len(staged[k]) > 512 {
				t.Errorf("a worker wrote %d bytes for %d of values, and sends %d", written, size, len(staged[k]))
			}
		}
		s.edit("", deleting(5, 4000))
		bill := costOf(ctx, s.store, options, including(staged...))
		if bill.read.Load() > 8<<10 || bill.written.Load() > 8<<10 {
			t.Errorf("for every %d rows the driver read %d bytes and wrote %d", step, bill.read.Load(), bill.written.Load())
		}
		s.expectSound(t, "afterwards")
	}
}

func TestAWorkerWritesNothingForTheSegmentsOfOthers(t *testing.T) {
	ctx := t.Context()
	cost := func(rows int) int64 {
		bill := &billed{Store: newSite(ctx, idSchema, Options{SegmentRows: 10}, idRows(0, rows)).store}
		stageIn(ctx, bill, func(w *Writer) error { return w.AddTensor(intField("z"), nil) }, setCell("z", 3, 1))
		return bill.written.Load()
	}
	if small, large := cost(10), cost(5000); large != small {
		t.Errorf("it wrote %d bytes in a dataset of one segment, and %d in one of 500", small, large)
	}
}
