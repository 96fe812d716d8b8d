package querytest

import (
	"maps"
	"slices"
	"testing"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/loader"
)

// streamed returns how often a shuffled epoch delivers each id, having checked each row's pixels against what its id implies.
func streamed(t *testing.T, text string, pixelsOf func(id int64) []uint8) map[int64]int {
	v, err := tensorql.Query(t.Context(), text)
	check(t, err)
	l, err := loader.New(v, loader.Options{BatchSize: 5, Shuffle: true, Seed: 1})
	check(t, err)
	counts := map[int64]int{}
	for batch, err := range l.Epoch(t.Context(), 0) {
		check(t, err)
		ids, err := loader.Values[int64](batch, "id")
		check(t, err)
		got, err := loader.Values[uint8](batch, "image")
		check(t, err)
		var want []uint8
		for _, id := range ids {
			counts[id]++
			want = append(want, pixelsOf(id)...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s: ids %v have pixels %v, want %v", text, ids, got, want)
		}
	}
	return counts
}

func TestResultsStreamThroughTheLoader(t *testing.T) {
	filled := func(n int, values ...int64) (pixels []uint8) {
		for _, v := range values {
			pixels = append(pixels, slices.Repeat([]uint8{uint8(v)}, n)...)
		}
		return pixels
	}
	once := func(ids ...int64) map[int64]int {
		counts := map[int64]int{}
		for _, id := range ids {
			counts[id] = 1
		}
		return counts
	}
	for _, form := range []string{"image", "png"} {
		st := (&script{datasets: []dataset{pictures(t, "a", form, 3), pictures(t, "b", form, 2)}}).stage(t, layout{sizes: tensorstore.Options{SegmentRows: 5}})
		t.Chdir(st.dir)
		for _, c := range []struct {
			text   string
			pixels func(id int64) []uint8
			counts map[int64]int
		}{{
			"SELECT a.id, b.image FROM 'a' JOIN 'b' ON a.id + 4 = b.id",
			func(id int64) []uint8 { return filled(4, id+4) }, once(0, 1, 2, 3, 4, 5, 6, 7),
		}, {
			"SELECT * FROM 'a' WHERE id < 4 UNION SELECT * FROM 'b' WHERE id > 7",
			func(id int64) []uint8 { return filled(map[bool]int{true: 9, false: 4}[id < 4], id) }, once(0, 1, 2, 3, 8, 9, 10, 11),
		}, {
			"SELECT * FROM 'a' SAMPLE BY id = 7 LIMIT 23",
			func(id int64) []uint8 { return filled(9, id) }, map[int64]int{7: 23},
		}, {
			"SELECT MIN(id) AS id, image FROM 'a' GROUP BY id // 2",
			func(id int64) []uint8 { return filled(9, id, id+1) }, once(0, 2, 4, 6, 8, 10),
		}} {
			if got := streamed(t, c.text, c.pixels); !maps.Equal(got, c.counts) {
				t.Errorf("%s (%s) delivered ids %v, want %v", c.text, form, got, c.counts)
			}
		}
	}
}
