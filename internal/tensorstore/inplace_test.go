package tensorstore

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

func storeColumn(t *testing.T, typ column.Type, v *column.Vector, options Options) *Column {
	d := get(Prepare(t.Context(), get(objstore.NewDisk(t.TempDir())), []column.Field{{Name: "x", Type: typ}}, options))
	t.Cleanup(func() { must(d.Close()) })
	w := d.NewWriter(t.Context())
	must(w.Append([]*column.Vector{v}))
	return get(w.Commit("")).Columns()[0]
}

func TestRangesAreReadInPlaceAcrossPages(t *testing.T) {
	const rows, width = 3000, 24 // a page is unpadded at a multiple of 8 rows
	rng := rand.New(rand.NewPCG(1, 1))
	data := make([]byte, rows*width)
	for i := range data {
		data[i] = byte(rng.Uint32())
	}
	c := storeColumn(t, column.Type{DType: column.Uint8, Shape: []int{width}},
		column.Tensors(rows, column.Uniform(width), column.Of(column.Uint8, data)),
		Options{PageBytes: 1000, ChunkBytes: 10_000, SegmentRows: 1100, LeafBytes: 100})
	read := func(from, to int64) []byte {
		return get(c.Read(t.Context(), column.Range(from, to), column.Values, nil)).Elems.Data
	}
	spanned := 0
	for range 500 {
		from := rng.Int64N(rows)
		to := from + 1 + rng.Int64N(min(600, rows-from))
		end := get(c.InPlaceEnd(t.Context(), column.Range(from, to)))
		if !bytes.Equal(read(from, to), data[from*width:to*width]) || !bytes.Equal(read(from, end), data[from*width:end*width]) {
			t.Fatalf("rows %d to %d, in place to %d, are wrong", from, to, end)
		}
		if &read(from, end)[0] != &read(from, from+1)[0] {
			t.Fatalf("rows %d to %d were copied", from, end)
		}
		if pageEnd, _, _ := c.PageAt(t.Context(), from); end > pageEnd {
			spanned++
		}
	}
	if spanned < 250 {
		t.Errorf("only %d of 500 ranges went past their first page", spanned)
	}
}

func TestCodesStandForTheValues(t *testing.T) {
	const rows, page = 4000, 1000
	numbers, words := make([]int16, rows), make([]string, rows)
	for i := range rows {
		numbers[i], words[i] = int16(i*7%(100+i/page*100)-150), []string{"train", "test", "val", ""}[i*i%(2+i/page%3)]
	}
	for _, v := range []*column.Vector{column.Of(column.Int16, numbers), column.OfStrings(column.Text, words)} {
		c := storeColumn(t, column.Type{DType: v.DType}, v, Options{PageRows: page})
		for from := 10; from < rows; from += page {
			codes, ok, err := c.Codes(t.Context(), column.Range(int64(from), int64(from+500)))
			if !ok || err != nil {
				t.Fatalf("%s has no codes at row %d: %v", v.DType, from, err)
			}
			list := make([]int, 500)
			for i := range list {
				list[i] = int(codes.page.narrowAt(codes.Data, i))
			}
			got, want := codes.Values(list), v.Slice(from, from+500)
			if !bytes.Equal(got.Data, want.Data) || !slices.Equal(got.Strs, want.Strs) || slices.Max(list) >= codes.Count {
				t.Errorf("the codes of %s at row %d stand for other values", v.DType, from)
			}
		}
		if _, ok, _ := c.Codes(t.Context(), column.Range(page-1, page+1)); ok {
			t.Errorf("%s has codes across two pages", v.DType)
		}
	}
}
