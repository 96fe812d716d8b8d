package tensorql_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/tql"
)

// counting makes a dataset whose x is the row's position, in commits of 1,000 rows.
func counting(t *testing.T, rows int) *tensorql.Dataset {
	ds := newDataset(t, scalar(tensorql.Int64))
	for from := 0; from < rows; from += 1000 {
		var values []int
		for x := from; x < min(rows, from+1000); x++ {
			values = append(values, x)
		}
		w := ds.NewWriter(t.Context())
		succeed(t, w.AppendColumns(map[string]any{"x": values}))
		succeed(t, w.Commit(""))
	}
	return ds
}

func TestPositionsAndBitmap(t *testing.T) {
	ds := counting(t, 3000)
	for text, want := range map[string][]tensorql.Position{
		"SELECT * WHERE x % 1100 = 5":                                 {5, 1105, 2205},
		"SELECT * WHERE x < 0":                                        {},
		"SELECT * LIMIT 2 OFFSET 999":                                 {999, 1000},
		"SELECT x + 1 ORDER BY x DESC LIMIT 2":                        {2999, 2998},
		"SELECT * FROM (SELECT * WHERE x > 9) WHERE ROW_NUMBER() = 1": {11},
	} {
		v := run(t, ds, text)
		positions, err := v.Positions(t.Context())
		succeed(t, err)
		bitmap, err := v.Bitmap(t.Context())
		succeed(t, err)
		if !slices.Equal(positions, want) || !slices.EqualFunc(bitmap.ToArray(), slices.Sorted(slices.Values(want)),
			func(a uint64, b tensorql.Position) bool { return a == uint64(b) }) {
			t.Errorf("%s: got positions %v and bitmap %v, want %v", text, positions, bitmap, want)
		}
		bitmap.Flip(0, 3000)
		if again, _ := v.Positions(t.Context()); !slices.Equal(again, want) {
			t.Errorf("%s: changing the bitmap changed the view", text)
		}
	}
	_, err := run(t, ds, "SELECT COUNT(*)").Bitmap(t.Context())
	failWith(t, err, "computed rows")
}

func TestReadErrors(t *testing.T) {
	ctx := t.Context()
	v := run(t, counting(t, 300), "SELECT x, NULLIF(x, 1) AS gap, [1, 2, 3][:x] AS ragged")
	_, err := tensorql.Column[int8](ctx, v, "x")
	failWith(t, err, "128 does not fit int8")
	_, err = tensorql.Column[int64](ctx, v, "gap")
	failWith(t, err, "has NULLs")
	_, err = tensorql.Column[int64](ctx, v, "ragged")
	failWith(t, err, "shape varies")
	_, noColumn := tensorql.Column[int64](ctx, v, "y")
	_, noRow := v.Row(ctx, 300)
	if !errors.Is(noColumn, tensorql.ErrNotFound) || !errors.Is(noRow, tensorql.ErrNotFound) {
		t.Errorf("a missing column gave %v, and a missing row %v", noColumn, noRow)
	}
}

func TestQueryErrorKinds(t *testing.T) {
	ds := counting(t, 3000)
	_, err := ds.Query(t.Context(), "SELECT y")
	if bad := new(tql.Error); !errors.As(err, &bad) || bad.Span != (tql.Span{Start: 7, End: 8}) {
		t.Errorf("an unknown column gave %#v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, cancelErr := ds.Query(cancelled, "SELECT * WHERE x = 1")
	_, deep := ds.Query(t.Context(), "SELECT "+strings.Repeat("(", 300))
	_, param := ds.Query(t.Context(), "SELECT ?", make(chan int))
	_, budget := ds.Query(t.Context(), "SELECT DISTINCT x", tensorql.QueryOptions{MemoryBudget: 1000})
	for _, c := range [][2]error{{cancelErr, context.Canceled}, {deep, tensorql.ErrLimit}, {param, tensorql.ErrBadQuery}, {budget, tensorql.ErrLimit}} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}

func TestParametersAreCopied(t *testing.T) {
	list := []int64{1, 2}
	v := run(t, counting(t, 1), "SELECT ? AS list", list)
	list[0] = 9
	if got := valueIn(t, v, 0, "list").(tensorql.Array).Data; !reflect.DeepEqual(got, []int64{1, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestRecordedSeedRepeatsAView(t *testing.T) {
	ds := counting(t, 1000)
	const text = "SELECT * WHERE RANDOM() < 0.5"
	twice := func(args ...any) ([]tensorql.Position, uint64) {
		v, err := run(t, ds, text, args...).Query(t.Context(), text)
		succeed(t, err)
		positions, err := v.Positions(t.Context())
		succeed(t, err)
		seed, used := v.Seed()
		if !used || len(positions) < 150 || len(positions) > 350 {
			t.Errorf("halving twice left %d rows, and the seed's use is %v", len(positions), used)
		}
		return positions, seed
	}
	first, seed := twice()
	same, _ := twice(tensorql.QueryOptions{Seed: &seed, Threads: 1})
	other, _ := twice()
	if !slices.Equal(first, same) || slices.Equal(first, other) {
		t.Error("the rows do not follow the seed")
	}
}

func TestConcurrentQueriesBesideCommits(t *testing.T) {
	ds := counting(t, 2000)
	v := run(t, ds, "SELECT * WHERE x % 2 = 0")
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 10 {
				w := ds.NewWriter(t.Context())
				if err := errors.Join(w.Append(tensorql.Row{"x": 0}), w.Commit("")); err != nil {
					t.Error(err)
				}
				if again, err := v.Query(t.Context(), "SELECT * WHERE x < 100 ORDER BY -x"); err != nil || again.Len() != 50 {
					t.Error("a view changed under a commit:", err)
				}
			}
		})
	}
	wg.Wait()
	if ds.Len() != 2040 {
		t.Errorf("got %d rows after 40 commits of one", ds.Len())
	}
}

func TestRegisteredFunctions(t *testing.T) {
	ds, errSeven := counting(t, 10), errors.New("not seven")
	pair := tensorql.Function{Name: "pair", Args: 1, Result: shaped(tensorql.Int8, 2), Call: func(_ context.Context, args []any) (any, error) {
		switch x := args[0].(int64); x {
		case 7:
			return nil, errSeven
		case 8:
			return []int64{x}, nil
		case 9:
			panic("nine")
		default:
			return []int64{x, -x}, nil
		}
	}}
	succeed(t, ds.Register(pair))
	sums, err := tensorql.Column[int64](t.Context(), run(t, ds, "SELECT SUM(ABS(Pair(x))) AS s WHERE x < 3"), "s")
	if err != nil || !slices.Equal(sums, []int64{0, 2, 4}) {
		t.Errorf("got %v, %v", sums, err)
	}
	lazy := run(t, ds, "SELECT PAIR(x)")
	for index, want := range map[int64]string{7: `tensor "x", row 7: PAIR(x): not seven`, 8: "shape [1] does not fit [2]", 9: "panicked: nine"} {
		_, err := lazy.Row(t.Context(), index)
		if failWith(t, err, want); errors.Is(err, errSeven) != (index == 7) {
			t.Errorf("row %d: the function's own error is lost or made up in %v", index, err)
		}
	}
	_, err = ds.Query(t.Context(), "SELECT PAIR(x, x)")
	failWith(t, err, "number of arguments")
	_, err = counting(t, 1).Query(t.Context(), "SELECT PAIR(x)")
	failWith(t, err, "no function PAIR")
	for name, want := range map[string]string{"pair": "already", "count": "already", "select": "needs no quotes", "a b": "needs no quotes"} {
		pair.Name = name
		failWith(t, ds.Register(pair), want)
	}
}
