package querytest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// ascending returns a sample whose elements go up from next.
func ascending(next *int64, shape ...int) naive.Value {
	if len(shape) == 0 {
		*next++
		return *next
	}
	values := make([]naive.Value, shape[0])
	for i := range values {
		values[i] = ascending(next, shape[1:]...)
	}
	return values
}

func outcome(t tester, s setting, input *view.View, text string) (naive.Table, string) {
	v, err := s.query(t.Context(), newSession(t), exec.Request{Text: text, Input: input})
	var rows naive.Table
	if err == nil {
		rows, err = readAll(t.Context(), v)
	}
	if err != nil {
		return nil, err.Error()
	}
	return rows, ""
}

func randomSubscript(rng *rand.Rand) string {
	one := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	number := func() string { return strconv.Itoa(rng.IntN(16) - 8) }
	bound := func() string { return one("", "", "", number(), number(), "id", "-id", "gap") }
	parts := make([]string, 1+rng.IntN(2))
	for i := range parts {
		slice := bound() + ":" + bound() + one("", "", ":2", ":-1", ":-3", ":id - 9", ":4000000000000")
		parts[i] = one(slice, slice, slice, slice, slice, ":", number(), "id", "...", "[0, -1, 5]")
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Untiled samples are sliced in memory, which the random queries hold to the naive evaluator and the integration tests to NumPy.
func TestTilesChangeNoAnswer(t *testing.T) {
	rng, next := rand.New(rand.NewPCG(1, 0)), int64(0)
	d := generated(t, "id int64 | gap int64 | x int32[?,?,3]", 10, func(i int64) naive.Row {
		row := naive.Row{i, i % 4, ascending(&next, 1+rng.IntN(14), 1+rng.IntN(30), 3)}
		if i%4 == 3 {
			row[1+i/7] = nil
		}
		return row
	})
	plain, tiled := d.inMemory(t), d.store(t, objstore.NewMemory(), tensorstore.Options{TiledFrom: 300, TileBytes: 100})
	answered := 0
	for range 400 {
		forms := []string{
			"SELECT x%s, x%s", "SELECT x%s%s WHERE id < 9", "SELECT SUM(x%s%s) WHERE id < 9", "SELECT SHAPE(x%s%s)",
			"SELECT y%s, y FROM (SELECT *, x%s AS y ORDER BY id DESC) WHERE id < 9",
			"SELECT y%s FROM (SELECT id, gap FROM dataset) LEFT JOIN (SELECT id + 4 AS n, x%s AS y) ON id = n",
			"SELECT y%s FROM (SELECT id, gap, x%s AS y WHERE id < 9 UNION ALL SELECT id, gap, x[::2] + 1 WHERE id < 2)",
			"SELECT CASE WHEN id > 4 THEN MAX(x%s) ELSE MIN(DATA(x, gap * 4)%s) END WHERE id < 9",
			"SELECT DATA(x, 2)%s%s WHERE id < 9",
		}
		text := fmt.Sprintf(forms[rng.IntN(len(forms))], randomSubscript(rng), randomSubscript(rng))
		s := settings()[rng.IntN(2)]
		want, wantErr := outcome(t, s, plain, text)
		// The error may be met at another row, since tiles change the size of a batch.
		if got, err := outcome(t, s, tiled, text); (err == "") != (wantErr == "") || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%s (%s): got %v %s, want %v %s", text, s, got, err, want, wantErr)
		}
		if wantErr == "" {
			answered++
		}
	}
	if answered < 200 {
		t.Errorf("only %d queries had an answer", answered)
	}
}

// grids has two samples of 8 x 8 tiles, each 10 x 10 and 400 bytes.
func grids(t tester) (plain, tiled *view.View) {
	var next int64
	d := generated(t, "id int64 | x int32[80,80]", 2, func(i int64) naive.Row { return naive.Row{i, ascending(&next, 80, 80)} })
	return d.inMemory(t), d.store(t, objstore.NewMemory(), tensorstore.Options{TiledFrom: 1000, TileBytes: 400})
}

func TestSlicesReadOnlyTheirTiles(t *testing.T) {
	plain, tiled := grids(t)
	for text, tiles := range map[string]int64{
		"SELECT x[11:19, 21:29]":                                            2,
		"SELECT AVG(x[15:25, 15:25]) LIMIT 1":                               4,
		"SELECT id WHERE x[50, 50] > 7000":                                  2,
		"SELECT x[:, 7] LIMIT 1":                                            8,
		"SELECT x[..., -1] LIMIT 1":                                         8,
		"SELECT x[::-40, ::30] LIMIT 1":                                     6,
		"SELECT *[0:10] LIMIT 1":                                            8,
		"SELECT x[id * 10:id * 20 + 5, 0]":                                  3,
		"SELECT x[5:][::-1, 10:][3][:4]":                                    2,
		"SELECT x[[1, 2], :5] LIMIT 1":                                      8,
		"SELECT x[80], x[3:3], SHAPE(x[1:, ::2])":                           0,
		"SELECT y[:5, :5] FROM (SELECT x[20:] AS y)":                        2,
		"SELECT x[0, 0] FROM (SELECT * UNION ALL SELECT *)":                 4,
		"SELECT x[0, 0], ROW_NUMBER() FROM (SELECT * LIMIT 1)":              1,
		"SELECT DATA(x, 1)[0, 0] LIMIT 1":                                   1,
		"SELECT b.x[0, 0] FROM dataset a JOIN dataset b ON a.id = b.id + 1": 1,
		"SELECT SUM(x) LIMIT 1":                                             64,
	} {
		var meter tensorstore.Meter
		ctx := tensorstore.WithMeter(t.Context(), &meter)
		v, err := newSession(t).Query(ctx, exec.Request{Text: text, Input: tiled})
		check(t, err)
		_, err = v.Collect(ctx, v.Exprs)
		check(t, err)
		if got := meter.Usage().TensorBytes["x"]; got != 400*tiles {
			t.Errorf("%s read %d bytes, want %d tiles of 400", text, got, tiles)
		}
		if got, want := answer(t, tiled, text), answer(t, plain, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestBatchesAreSizedByTheSlice(t *testing.T) {
	_, tiled := grids(t)
	for text, want := range map[string]float64{"SELECT x[10:][:5, :3]": 60, "SELECT AVG(x[3, :])": 320, "SELECT x[id:, 0]": 320} {
		v, err := newSession(t).Query(t.Context(), exec.Request{Text: text, Input: tiled})
		check(t, err)
		if got := v.RowBytes(0); got < want || got > want+8 { // a bound may be a column of its own
			t.Errorf("%s: got %v bytes a row, want %v", text, got, want)
		}
	}
}
