package tensorstore

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
)

func TestTilesSurviveEdits(t *testing.T) {
	ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 0))
	want := []sample{gridSample(0), gridSample(1), gridSample(2), gridSample(3), gridSample(4)}
	d := get(Open(ctx, gridStore(ctx, want...), gridOptions))
	edit := func(f func(*Writer) error) *Difference {
		t.Helper()
		before, w := d.Head(), d.NewWriter(ctx)
		must(f(w))
		after := get(w.Commit(""))
		x := after.Columns()[0]
		checkRegions(ctx, t, rng, x, want)
		if !get(readVersion(ctx, after)).equal(contents{want}) {
			t.Fatal("the samples are wrong")
		}
		for row := range after.Rows() {
			var meter Meter
			get(readRegions(WithMeter(ctx, &meter), x, column.Range(row, row+1), box(0, 1, 1, 0, 1, 1)))
			if n := meter.Usage().TensorBytes["x"]; n != 100 {
				t.Fatalf("an element of row %d took %d bytes, not one tile", row, n)
			}
		}
		return get(Diff(ctx, before, after))
	}
	expect := func(diff *Difference, removed, changed []uint64) {
		t.Helper()
		if !diff.Added.IsEmpty() || !slices.Equal(diff.Removed.ToArray(), removed) || !slices.Equal(diff.Changed.ToArray(), changed) {
			t.Errorf("got %+v, want %v removed and %v changed", diff, removed, changed)
		}
	}

	want = slices.Delete(want, 1, 2)
	expect(edit(func(w *Writer) error { return w.Delete(roaring64.BitmapOf(1)) }), []uint64{1}, nil)

	want[2].elems[6399].bytes = number(column.Uint8, uint64(want[2].elems[6399].bytes[0]+1))
	expect(edit(func(w *Writer) error { // row 1 is given the value that it has
		return w.Update([]int{0}, func(write func(column.Rows, []*column.Vector) error) error {
			return write(column.Range(1, 3), []*column.Vector{toVector(w.Field(0).Type, want[1:3])})
		})
	}), nil, []uint64{2})

	expect(edit(func(w *Writer) error {
		_, err := w.Compact()
		return err
	}), nil, nil)
	if v := d.Head(); v.StoredRows() != v.Rows() {
		t.Errorf("compaction left %d rows of %d", v.StoredRows(), v.Rows())
	}
}
