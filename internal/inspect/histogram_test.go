package inspect

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func viewOf(t testing.TB, schema []tensorql.Tensor, rows ...tensorql.Row) *tensorql.View {
	t.Helper()
	d := must(tensorql.Create(t.Context(), filepath.Join(t.TempDir(), "d"), schema))
	t.Cleanup(func() { _ = d.Close() })
	w := d.NewWriter(t.Context())
	for _, row := range rows {
		must(0, w.Append(row))
	}
	must(0, w.Commit("rows"))
	return must(d.Query(t.Context(), "SELECT *"))
}

func columnOf(t testing.TB, tensor tensorql.Tensor, values ...any) *tensorql.View {
	t.Helper()
	tensor.Name = "a b"
	var rows []tensorql.Row
	for _, value := range values {
		rows = append(rows, tensorql.Row{tensor.Name: value})
	}
	return viewOf(t, []tensorql.Tensor{tensor}, rows...)
}

// checkBins has the engine select each bin's rows, which must be as many as were counted, and together each row once.
func checkBins(t *testing.T, v *tensorql.View, expression string, most int, overlap bool) string {
	t.Helper()
	bins, err := Histogram(t.Context(), v, expression, Bins{most, most}, tensorql.QueryOptions{})
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	var summary []string
	var rows []tensorql.Position
	onAxis := 0
	for _, b := range bins {
		chosen, err := v.Query(t.Context(), "SELECT * WHERE "+b.Condition)
		if err != nil {
			t.Fatal(err)
		}
		if chosen.Len() != b.Count {
			t.Errorf("%s selects %d rows, and its bin has %d", b.Condition, chosen.Len(), b.Count)
		}
		if b.OnAxis {
			onAxis++
		}
		rows, summary = append(rows, must(chosen.Positions(t.Context()))...), append(summary, fmt.Sprintf("%s: %d", b.Label, b.Count))
	}
	if slices.Sort(rows); !overlap && !slices.Equal(rows, must(v.Positions(t.Context()))) || onAxis > max(most, 2) {
		t.Errorf("%s: %d ranges cover the rows %v", expression, onAxis, rows)
	}
	return strings.Join(summary, "; ")
}

func TestBins(t *testing.T) {
	day := func(y int, m time.Month, d int) time.Time { return time.Date(y, m, d, 0, 0, 0, 0, time.UTC) }
	classes := []string{"cat", "it's", "c*", "a\nb", "7"}
	long := strings.Repeat("é", 300)
	for _, test := range []struct {
		tensor tensorql.Tensor
		values []any
		want   string
	}{
		{tensorql.Tensor{DType: tensorql.Int8}, []any{1, 3, 3, nil}, "1: 1; 2: 0; 3: 2; NULL: 1"},
		{tensorql.Tensor{DType: tensorql.Int32}, []any{-3, 0, 10, 25}, "-3 to -1: 1; 0 to 9: 1; 10 to 19: 1; 20 to 25: 1"},
		{tensorql.Tensor{DType: tensorql.Int64}, []any{int64(1<<53 + 1), int64(1<<53 + 2)}, "9007199254740993: 1; 9007199254740994: 1"},
		{tensorql.Tensor{DType: tensorql.Int64}, []any{math.MinInt64, math.MaxInt64, 0}, ""},
		{tensorql.Tensor{DType: tensorql.Uint64}, []any{uint64(math.MaxUint64), uint64(1 << 63), 0}, ""},
		{tensorql.Tensor{DType: tensorql.Float32}, []any{0.1, 0.2, 0.3, 0.5}, "0.1 to 0.2: 1; 0.2 to 0.3: 1; 0.3 to 0.4: 1; 0.4 to 0.5: 1"},
		{tensorql.Tensor{DType: tensorql.Float64}, []any{math.NaN(), math.Inf(1), math.Inf(-1), 2.5, nil}, "2.5: 1; -Infinity: 1; Infinity: 1; NaN: 1; NULL: 1"},
		{tensorql.Tensor{DType: tensorql.Float64}, []any{-math.MaxFloat64, math.MaxFloat64, 0.0}, ""},
		{tensorql.Tensor{DType: tensorql.Float64}, []any{0.0, math.Copysign(0, -1), 5e-324}, ""},
		{tensorql.Tensor{DType: tensorql.Float32}, []any{float32(math.MaxFloat32), float32(-1), math.Inf(1)}, ""},
		{tensorql.Tensor{DType: tensorql.Float32}, []any{float32(1), math.Nextafter32(1, 2)}, ""},
		{tensorql.Tensor{DType: tensorql.Float64}, []any{nil}, "NULL: 1"},
		{tensorql.Tensor{DType: tensorql.Bool}, []any{true, false, true, nil}, "true: 2; false: 1; NULL: 1"},
		{tensorql.Tensor{DType: tensorql.Text}, []any{"x' OR 1 --", "", "", "a\r\n", "z", "zz", nil}, "'': 2; a\r\n: 1; x' OR 1 --: 1; z: 1; (1 more): 1; NULL: 1"},
		{tensorql.Tensor{DType: tensorql.Text}, []any{long, long + "!", long}, ""},
		{tensorql.Tensor{Kind: tensorql.ClassLabel, Classes: classes}, []any{1, 1, 0, 2, 3, 4, nil}, "it's: 2; cat: 1; c*: 1; a\nb: 1; (1 more): 1; NULL: 1"},
		{tensorql.Tensor{Kind: tensorql.ClassLabel}, []any{5, 5, 0}, "5: 2; 0: 1"},
		{
			tensorql.Tensor{Kind: tensorql.ClassLabel, Classes: classes, Shape: []int{tensorql.Varies}},
			[]any{[]int{0, 0, 0}, []int{2, 4}, []int{4}, []int{}, nil}, "7: 2; cat: 1; c*: 1; (empty): 1; NULL: 1",
		},
		{
			tensorql.Tensor{Kind: tensorql.ClassLabel, Classes: append(classes, "NULL"), Shape: []int{tensorql.Varies}},
			[]any{[]int{0, 1, 2, 5}, []int{0, 1, 2, 5}, []int{0, 3, 4}, []int{}, nil}, "cat: 3; it's: 2; c*: 2; 'NULL': 2; (2 more): 1; (empty): 1; NULL: 1",
		},
		{tensorql.Tensor{DType: tensorql.Text}, []any{"NULL", "  ", "a", "a ", nil}, "'  ': 1; 'NULL': 1; a: 1; 'a ': 1; NULL: 1"},
		{tensorql.Tensor{DType: tensorql.Timestamp}, []any{day(2024, 1, 15), day(2024, 2, 1), day(2024, 3, 31)}, "2024-01-15: 1; 2024-02-01: 1; 2024-03-01: 1"},
		{tensorql.Tensor{DType: tensorql.Timestamp, Unit: time.Nanosecond, Zone: "Asia/Tokyo"}, []any{time.Unix(9, 1), time.Unix(9, 4), time.Unix(9, 7)}, ""},
		{tensorql.Tensor{DType: tensorql.Timestamp, Unit: time.Second}, []any{day(-500, 1, 1), day(2000, 1, 1), day(50000, 1, 1)}, ""},
	} {
		if got := checkBins(t, columnOf(t, test.tensor, test.values...), `"a b"`, 4, test.tensor.Shape != nil); test.want != "" && got != test.want {
			t.Errorf("got  %q\nwant %q", got, test.want)
		}
	}
}

func TestBinsOfRandomNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var values []any
	for range 300 {
		values = append(values, float64(random.IntN(2001)-700)/100) // many lie on an edge
	}
	v := columnOf(t, tensorql.Tensor{DType: tensorql.Float64}, values...)
	for _, dtype := range []string{"FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64", "INT64"} {
		for _, scale := range []string{"* 1", "/ 70", "* 1000 + 3", "/ 1e6"} {
			checkBins(t, v, fmt.Sprintf(`CAST("a b" %s AS %s)`, scale, dtype), 1+random.IntN(25), false)
		}
	}
	checkBins(t, v, `CAST("a b" * 123456789 AS FLOAT32)`, 20, false)
	checkBins(t, v, `"a b" > 1 OR "a b" < -2 -- a comment`, 20, false)
	checkBins(t, must(v.Query(t.Context(), "SELECT * LIMIT 0")), `"a b"`, 20, false)
}

func TestHistogramRefusals(t *testing.T) {
	v := columnOf(t, tensorql.Tensor{DType: tensorql.Int8}, 1, 2)
	for expression, want := range map[string]string{
		"COUNT(*)": "aggregate", "[1, 2]": "SIZE or AVG", "1 FROM 'elsewhere'": "one column", "1, 2": "one column", "*": "one column",
		"(SELECT 1 LIMIT 1)": "subquery", "RANDOM()": "RANDOM", "nope": `no column "nope"`, "CAST('1' AS JSON)": "CAST", "1 +": "expected",
	} {
		if _, err := Histogram(t.Context(), v, expression, Bins{5, 5}, tensorql.QueryOptions{}); !errors.Is(err, tensorql.ErrBadQuery) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expression, err, want)
		}
	}
}
