package tensorstore

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

func drawRand(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
}

func TestRoundTrip(t *testing.T) {
	ctx, tempDir := t.Context(), t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		rng := drawRand(t)
		n, options := rapid.IntRange(0, 300).Draw(t, "rows"), randomOptions(rng)
		var schema []column.Field
		var want contents
		for i := range 6 {
			typ := randomType(rng, column.DType(1+rng.IntN(numDTypes)), pick(rng, 0, 0, 0, 1, 1, 2, 3, column.MaxRank))
			if rng.IntN(10) == 0 {
				typ = imageType
			}
			schema, want = append(schema, column.Field{Name: strconv.Itoa(i), Type: typ}), append(want, randomSamples(rng, typ, n))
		}
		t.Logf("%+v %v", options, schema)

		dir, where := tempDir(), rng.IntN(4)
		var store objstore.Store = objstore.NewMemory()
		if where == 0 && options.SegmentRows == 0 && options.ChunkBytes == 0 {
			store = get(objstore.NewDisk(dir))
		}
		d := get(Prepare(ctx, store, schema, options))
		w := d.NewWriter(ctx)
		for from := 0; from < n; {
			to := from + rng.IntN(n-from+1)
			must(appendRows(w, want.slice(from, to)))
			if from = to; rng.IntN(4) == 0 {
				checkVersion(ctx, t, rng, get(w.Commit("")), want.slice(0, to))
				w = d.NewWriter(ctx)
			}
		}
		get(w.Commit(""))
		must(d.Close())

		if where < 2 {
			store = copyToDisk(ctx, store, dir)
		}
		d = get(Open(ctx, store, options))
		defer func() { must(d.Close()) }()
		checkVersion(ctx, t, rng, d.Head(), want)
	})
}

func checkVersion(ctx context.Context, t *rapid.T, rng *rand.Rand, v *Version, want contents) {
	n := int64(len(want[0]))
	if v.Rows() != n {
		t.Fatalf("got %d rows, want %d", v.Rows(), n)
	}
	for i, c := range v.Columns() {
		checkSummary(t, c, want[i])
		from, list := rng.Int64N(n+1), make([]int64, rng.IntN(200))
		for k := range list {
			list[k] = rng.Int64N(n+1) - 1
		}
		spare := pick(rng, nil, column.Empty(c.Type))
		for _, rows := range []column.Rows{
			column.Range(0, n), column.List(list), column.Range(from, from+rng.Int64N(n-from+1)),
			column.List(slices.Sorted(slices.Values(list))), column.Range(from, min(from+2, n)),
		} {
			detail := pick(rng, column.Values, column.Values, column.Values, column.Shapes, column.Notes)
			got := get(readRows(ctx, c, rows, detail, spare))
			if len(got) != rows.Len() {
				t.Fatalf("%s: got %d rows of %v", c.Type, len(got), rows)
			}
			for k, row := range rows.Listed() {
				var s sample
				if row >= 0 {
					s = withDetail(want[i][row], c.Type, detail)
				}
				if !got[k].equal(s) {
					t.Fatalf("%s, row %d of %v, detail %d: got %#v, want %#v", c.Type, row, rows, detail, got[k], s)
				}
			}
		}
	}
}

func withDetail(s sample, t column.Type, detail column.Detail) sample {
	if detail == column.Values || t.Rank() == 0 || !s.present {
		return s
	}
	note := ""
	if detail == column.Notes && t.Encoded {
		note = " " + strconv.Itoa(len(s.elems[0].bytes))
		if strings.HasPrefix(s.elems[0].bytes, pngStart) {
			note = "png" + note
		}
	}
	return sample{true, s.shape, []element{{bytes: note}}}
}

func checkSummary(t *rapid.T, c *Column, samples []sample) {
	var nulls int64
	lengths := make([][]int, c.Rank())
	for _, s := range samples {
		if !s.present {
			nulls++
		}
		for axis, n := range s.shape {
			lengths[axis] = append(lengths[axis], n)
		}
	}
	if c.Summary.Nulls != nulls {
		t.Fatalf("%s: %d NULLs, want %d", c.Type, c.Summary.Nulls, nulls)
	}
	for axis, all := range lengths {
		if len(all) == 0 {
			continue
		}
		least, greatest := slices.Min(all), slices.Max(all)
		if c.Summary.MinShape[axis] != least || c.Summary.MaxShape[axis] != greatest || (c.Shape[axis] == least) != (least == greatest) {
			t.Fatalf("%s: axis %d runs from %d to %d, but the summary is %+v", c.Type, axis, least, greatest, c.Summary)
		}
	}
}

func TestFullSizePages(t *testing.T) {
	ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 1))
	words := make([]sample, maxPageRows+1)
	for i := range words {
		words[i] = scalar("word " + strconv.Itoa(rng.IntN(1000))) // codes of two bytes
	}
	words[len(words)-1] = scalar(strings.Repeat("long", directBytes/3)) // written around the buffer
	want := contents{idRows(0, len(words))[0], words}
	dir := t.TempDir()
	d := get(Prepare(ctx, get(objstore.NewDisk(dir)), []column.Field{mixedSchema[0], mixedSchema[3]}, Options{PageRows: 1 << 30, PageBytes: 1 << 20}))
	must(commitRows(ctx, d, want))
	if !get(readStore(ctx, get(objstore.NewDisk(dir)))).equal(want) {
		t.Error("the rows differ")
	}
}

func TestRowsOutsideTheVersion(t *testing.T) {
	ctx := t.Context()
	d := get(Prepare(ctx, objstore.NewMemory(), mixedSchema, Options{}))
	must(commitRows(ctx, d, mixedRows(5)))
	for _, rows := range []column.Rows{column.Range(3, 6), column.Range(0, 1<<50), column.List([]int64{0, 5})} {
		for _, c := range d.Head().Columns() {
			if _, err := readRows(ctx, c, rows, column.Values, nil); err == nil || !strings.Contains(err.Error(), "row 5 is outside") {
				t.Errorf("%s, %v: got %v", c.Name, rows, err)
			}
		}
	}
	if _, err := d.Head().RowIDs(ctx, column.Range(4, 6)); err == nil {
		t.Error("row 5 has an id")
	}
}

func TestMeterShowsWhatWasRead(t *testing.T) {
	d := get(Prepare(t.Context(), objstore.NewMemory(), mixedSchema, Options{PageRows: 10}))
	must(commitRows(t.Context(), d, mixedRows(30)))
	var meter Meter
	ctx, columns := WithMeter(t.Context(), &meter), d.Head().Columns()
	get(readRows(ctx, columns[6], column.Range(0, 30), column.Notes, nil))
	get(readRows(ctx, columns[2], column.Range(0, 30), column.Values, nil))
	must(columns[0].Match(ctx, &Test{Keys: column.KeySet{{Lo: column.IntKey(0), Hi: column.IntKey(0)}}}, 0, 30, column.Bits{1<<30 - 1}, true))
	u := meter.Usage()
	if u.TensorBytes["image"] != 0 || u.TensorBytes["score"] != 30*4 || u.TensorBytes["id"] != 10*2 || u.PagesPruned["id"] != 2 ||
		u.Requests != 3*2+1+1 || u.Bytes() != u.MetadataBytes+140 {
		t.Errorf("got %+v", u)
	}
}
