package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

func randomSample(rng *rand.Rand, d column.DType, shape ...int) sample {
	s := sample{present: true, shape: shape}
	for range column.Volume(shape) {
		bits := rng.Uint64()
		if d == column.Bool {
			bits &= 1
		}
		s.elems = append(s.elems, element{bytes: number(d, bits)})
	}
	return s
}

func randomRegion(rng *rand.Rand, shape []int) (r column.Region) {
	for _, n := range shape {
		s := column.Stride{Start: rng.IntN(max(n, 1)), Step: pick(rng, 1, 1, 1, -1, 2, -3, 7)}
		for at := s.Start; at >= 0 && at < n && rng.IntN(15) > 0; at += s.Step {
			s.Count++
		}
		r = append(r, s)
	}
	return r
}

// cut slices a sample element by element.
func (s sample) cut(r column.Region) sample {
	if !s.present || r == nil {
		return sample{}
	}
	out, places := sample{present: true}, []int{0}
	for axis, stride := range r {
		var inner []int
		for _, outer := range places {
			for i := range stride.Count {
				inner = append(inner, outer*s.shape[axis]+stride.Start+i*stride.Step)
			}
		}
		out.shape, places = append(out.shape, stride.Count), inner
	}
	for _, at := range places {
		out.elems = append(out.elems, s.elems[at])
	}
	return out
}

func readRegions(ctx context.Context, c *Column, rows column.Rows, regions ...column.Region) (samples []sample, err error) {
	err = Use([]*Dataset{c.version.dataset}, func() error {
		v, err := c.ReadRegions(ctx, rows, regions)
		if err == nil {
			samples = fromVector(v)
		}
		return err
	})
	return samples, err
}

func checkRegions(ctx context.Context, t interface{ Fatalf(string, ...any) }, rng *rand.Rand, c *Column, stored []sample) {
	var rows []int64
	var regions []column.Region
	var want []sample
	for range 8 {
		row := rng.IntN(len(stored))
		region := randomRegion(rng, stored[row].shape)
		rows, regions, want = append(rows, int64(row)), append(regions, region), append(want, stored[row].cut(region))
	}
	if got := get(readRegions(ctx, c, column.List(rows), regions...)); !slices.EqualFunc(got, want, sample.equal) {
		t.Fatalf("regions %v of rows %v: got %v, want %v", regions, rows, got, want)
	}
}

func tileSchema(d column.DType, rank int) []column.Field {
	return []column.Field{{Name: "x", Type: column.Type{DType: d, Shape: slices.Repeat([]int{varies}, rank)}}}
}

func TestRegionsMatchNaiveSlicing(t *testing.T) {
	ctx, tempDir, tiled := t.Context(), t.TempDir, 0
	rapid.Check(t, func(t *rapid.T) {
		rng := drawRand(t)
		dtype, rank, options := column.DType(1+rng.IntN(int(column.Float64))), 1+rng.IntN(4), randomOptions(rng)
		options.TiledFrom, options.TileBytes = pick(rng, 1, 1, 100), pick(rng, 1, 16, 64, 300, 5000)
		want := make([]sample, 1+rng.IntN(6))
		for row := range want {
			shape := make([]int, rank)
			for axis := range shape {
				shape[axis] = rng.IntN([]int{200, 40, 12, 7}[rank-1])
			}
			switch want[row] = randomSample(rng, dtype, shape...); rng.IntN(8) {
			case 0:
				want[row] = sample{}
			case 1:
				for i := 0; i < len(want[row].elems); i += 3 {
					want[row].elems[i] = element{null: true}
				}
			}
		}
		var store objstore.Store = objstore.NewMemory()
		must(commitRows(ctx, get(Prepare(ctx, store, tileSchema(dtype, rank), options)), contents{want}))
		if rng.IntN(3) == 0 {
			store = copyToDisk(ctx, store, tempDir())
		}
		d := get(Open(ctx, store, pick(rng, options, Options{})))
		defer func() { must(d.Close()) }()
		c := d.Head().Columns()[0]
		checkRegions(ctx, t, rng, c, want)
		checkVersion(ctx, t, rng, d.Head(), contents{want})
		if tiles := pageAt(ctx, c, 0).tiles; tiles != nil && tiles.count() > 1 {
			tiled++
		}
	})
	if tiled < 20 {
		t.Errorf("only %d first rows had several tiles", tiled)
	}
}

func pageAt(ctx context.Context, c *Column, row int64) *page {
	cur := get(c.open(ctx))
	must(cur.seek(row))
	return cur.page
}

func TestTileShapes(t *testing.T) {
	for _, c := range []struct {
		size         int
		sample, want []int
	}{
		{1, []int{20000, 20000}, []int{625, 625}},
		{4, []int{20000, 20000}, []int{313, 313}},
		{1, []int{8000, 6000, 3}, []int{250, 375, 3}},
		{2, []int{512, 512, 512}, []int{64, 64, 64}},
		{4, []int{3, 4096, 4096}, []int{3, 128, 256}},
		{1, append(slices.Repeat([]int{8}, 7), 16), []int{4, 4, 4, 4, 4, 4, 8, 16}},
		{4, []int{10_000_000}, []int{78125}},
	} {
		if got := newTiling(c.sample, c.size, Options{}.withDefaults().TileBytes).tile; !slices.Equal(got, c.want) {
			t.Errorf("%v of %d bytes each: got tiles of %v, want %v", c.sample, c.size, got, c.want)
		}
	}
}

// gridOptions cut gridSample into 8 x 8 tiles of 10 x 10, each padded.
var gridOptions = Options{TiledFrom: 1000, TileBytes: 100}

func gridSample(seed uint64) sample {
	return randomSample(rand.New(rand.NewPCG(seed, 0)), column.Uint8, 80, 80)
}

func gridStore(ctx context.Context, rows ...sample) *objstore.Memory {
	store := objstore.NewMemory()
	must(commitRows(ctx, get(Prepare(ctx, store, tileSchema(column.Uint8, 2), gridOptions)), contents{rows}))
	return store
}

func box(top, height, down, left, width, across int) column.Region {
	return column.Region{{Start: top, Count: height, Step: down}, {Start: left, Count: width, Step: across}}
}

func TestRegionsReadOnlyTheirTiles(t *testing.T) {
	ctx, want := t.Context(), gridSample(1)
	memory := gridStore(ctx, want)
	for _, c := range []struct {
		region          column.Region
		tiles, requests int64
	}{
		{box(12, 5, 1, 31, 9, 1), 1, 1},
		{box(18, 5, 1, 38, 5, 1), 4, 2},
		{box(0, 80, 1, 7, 1, 1), 8, 8},
		{box(7, 1, 1, 79, 80, -1), 8, 1},
		{box(79, 2, -40, 0, 3, 30), 6, 6},
		{box(5, 0, 1, 0, 80, 1), 0, 0},
		{box(0, 80, 1, 0, 80, 1), 64, 1},
	} {
		for _, store := range []objstore.Store{memory, copyToDisk(ctx, memory, t.TempDir())} {
			x := get(Open(ctx, store, gridOptions)).Head().Columns()[0]
			pageAt(ctx, x, 0) // the page table is not to be counted
			var meter Meter
			got := get(readRegions(WithMeter(ctx, &meter), x, column.Range(0, 1), c.region))
			if u := meter.Usage(); !got[0].equal(want.cut(c.region)) || u.Bytes() != 100*c.tiles || u.Requests != c.requests {
				t.Errorf("%v of %T: read %+v, want %d tiles in %d requests, and the right values", c.region, store, u, c.tiles, c.requests)
			}
		}
	}
}

func TestRegionOutsideItsSampleIsRefused(t *testing.T) {
	x := get(Open(t.Context(), gridStore(t.Context(), gridSample(1)), gridOptions)).Head().Columns()[0]
	for _, r := range []column.Region{box(0, 81, 1, 0, 1, 1), box(0, 2, -1, 0, 1, 1), box(0, 2, 0, 0, 1, 1), {{Count: 1, Step: 1}}} {
		if _, err := readRegions(t.Context(), x, column.Range(0, 1), r); err == nil || !strings.Contains(err.Error(), "not within") {
			t.Errorf("%v: got %v", r, err)
		}
	}
}

func TestDamagedTileFailsOnlyTheReadsThatTouchIt(t *testing.T) {
	ctx, want := t.Context(), gridSample(1)
	for _, at := range []int64{0, 99, 100} { // the last is padding
		memory := gridStore(ctx, want)
		x := get(Open(ctx, memory, gridOptions)).Head().Columns()[0]
		cur := get(x.open(ctx))
		must(cur.seek(0))
		key := cur.chunk().key(chunkFolder)
		chunk := slices.Clone(get(memory.Get(ctx, key)))
		chunk[cur.page.offset+(2*8+5)*128+at] ^= 4
		must(memory.Put(ctx, key, chunk))

		for _, store := range []objstore.Store{memory, copyToDisk(ctx, memory, t.TempDir())} {
			x := get(Open(ctx, store, gridOptions)).Head().Columns()[0]
			named := func(err error) bool {
				text := fmt.Sprint(err)
				return errors.Is(err, fault.ErrCorrupt) && strings.Contains(text, key) && strings.Contains(text, `"x", row 0: tile [20:30, 50:60]`)
			}
			for tile := range 2 * 64 { // twice, since a mapping remembers what it has verified
				region := box(tile/8%8*10, 10, 1, tile%8*10, 10, 1)
				got, err := readRegions(ctx, x, column.Range(0, 1), region)
				if damaged := tile%64 == 2*8+5; damaged && !named(err) || !damaged && (err != nil || !got[0].equal(want.cut(region))) {
					t.Fatalf("%v of %T: got %v", region, store, err)
				}
			}
			if _, err := readRows(ctx, x, column.Range(0, 1), column.Values, nil); !named(err) {
				t.Errorf("the whole sample of %T: got %v", store, err)
			}
		}
	}
}

func BenchmarkLargeSample(b *testing.B) {
	const side = 20000
	ctx, data := b.Context(), make([]byte, side*side)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	rows := []*column.Vector{column.Tensors(1, column.Uniform(side, side), column.Of(column.Uint8, data))}
	write := func(dir string, options Options) {
		d := get(Prepare(ctx, get(objstore.NewDisk(dir)), tileSchema(column.Uint8, 2), options))
		w := d.NewWriter(ctx)
		must(w.Append(rows))
		get(w.Commit(""))
		must(d.Close())
	}
	for _, options := range []Options{{}, {TiledFrom: len(data)}} {
		name, dir := map[bool]string{true: "tiled", false: "untiled"}[options.TiledFrom == 0], b.TempDir()
		write(dir, options)
		b.Run("write/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				write(b.TempDir(), options)
			}
		})
		// Each read opens the dataset anew, so it pays for the checksums.
		read := func(f func(*Column) (*column.Vector, error)) func(*testing.B) {
			return func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					d := get(Open(ctx, get(objstore.NewDisk(dir)), options))
					get(f(d.Head().Columns()[0]))
					must(d.Close())
				}
			}
		}
		b.Run("whole/"+name, read(func(c *Column) (*column.Vector, error) { return c.Read(ctx, column.Range(0, 1), column.Values, nil) }))
		b.Run("slice/"+name, read(func(c *Column) (*column.Vector, error) {
			return c.ReadRegions(ctx, column.Range(0, 1), []column.Region{box(100, 100, 1, 100, 100, 1)})
		}))
	}
}
