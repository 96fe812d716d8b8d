package tensorql_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql"
)

func newDataset(t *testing.T, schema ...tensorql.Tensor) *tensorql.Dataset {
	t.Helper()
	ds, err := tensorql.Create(t.Context(), t.TempDir(), schema)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, ds.Close()) })
	return ds
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func run(t *testing.T, ds *tensorql.Dataset, text string, args ...any) *tensorql.View {
	t.Helper()
	v, err := ds.Query(t.Context(), text, args...)
	succeed(t, err)
	return v
}

func valueIn(t *testing.T, v *tensorql.View, index int64, name string) any {
	t.Helper()
	row, err := v.Row(t.Context(), index)
	succeed(t, err)
	return row[name]
}

func scalar(d tensorql.DType) tensorql.Tensor { return tensorql.Tensor{Name: "x", DType: d} }

func shaped(d tensorql.DType, shape ...int) tensorql.Tensor {
	return tensorql.Tensor{Name: "x", DType: d, Shape: shape}
}

func greyPNG(t *testing.T) []byte {
	var file bytes.Buffer
	succeed(t, png.Encode(&file, &image.Gray{Pix: []uint8{7, 9}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}))
	return file.Bytes()
}

func TestGoValuesComeBack(t *testing.T) {
	const varies = tensorql.Varies
	moment := time.Date(1969, 7, 20, 20, 17, 40, 5000, time.UTC)
	for _, c := range []struct {
		tensor    tensorql.Tensor
		put, want any
	}{
		{scalar(tensorql.Bool), true, true},
		{scalar(tensorql.Int8), -128, int8(-128)},
		{scalar(tensorql.Int16), uint8(200), int16(200)},
		{scalar(tensorql.Int32), int64(-5), int32(-5)},
		{scalar(tensorql.Int64), math.MinInt64, int64(math.MinInt64)},
		{scalar(tensorql.Uint16), 65535, uint16(65535)},
		{scalar(tensorql.Uint32), uint(7), uint32(7)},
		{scalar(tensorql.Uint64), uint64(math.MaxUint64), uint64(math.MaxUint64)},
		{scalar(tensorql.Float16), 0.1, float32(0.0999755859375)},
		{scalar(tensorql.BFloat16), 0.1, float32(0.10009765625)},
		{scalar(tensorql.Float32), 0.1, float32(0.1)},
		{scalar(tensorql.Float64), 3, 3.0},
		{scalar(tensorql.Timestamp), moment.In(time.FixedZone("", 3600)), moment},
		{scalar(tensorql.Text), "é", "é"},
		{scalar(tensorql.Bytes), []byte{0xff}, []byte{0xff}},
		{scalar(tensorql.JSON), `{"a": 1}`, json.RawMessage(`{"a": 1}`)},
		{shaped(tensorql.Uint8, varies), []byte{1, 2}, tensorql.Array{Shape: []int{2}, Data: []uint8{1, 2}}},
		{shaped(tensorql.Text, varies), []string{"a", ""}, tensorql.Array{Shape: []int{2}, Data: []string{"a", ""}}},
		{shaped(tensorql.Float32, varies, 2), [][]float64{{1, 2}}, tensorql.Array{Shape: []int{1, 2}, Data: []float32{1, 2}}},
		{shaped(tensorql.Float32, varies, 2), [][2]float32{{1, 2}}, tensorql.Array{Shape: []int{1, 2}, Data: []float32{1, 2}}},
		{shaped(tensorql.Float32, varies, 4), [][]float32{}, tensorql.Array{Shape: []int{0, 4}, Data: []float32(nil)}},
		{shaped(tensorql.Float64, 3), []any{1, nil, 0.5}, tensorql.Array{Shape: []int{3}, Data: []float64{1, 0, 0.5}, Nulls: []bool{false, true, false}}},
		{tensorql.Tensor{Name: "x", Kind: tensorql.ClassLabel, Shape: []int{varies}}, []string{"b", "a", "b"}, tensorql.Array{Shape: []int{3}, Data: []int64{0, 1, 0}}},
		{tensorql.Tensor{Name: "x", Encoded: true}, greyPNG(t), tensorql.Array{Shape: []int{1, 2, 1}, Data: []uint8{7, 9}}},
		{tensorql.Tensor{Name: "x", Encoded: true, Shape: []int{varies, varies, 3}}, greyPNG(t), tensorql.Array{Shape: []int{1, 2, 3}, Data: []uint8{7, 7, 7, 9, 9, 9}}},
	} {
		ds := newDataset(t, c.tensor)
		w := ds.NewWriter(t.Context())
		succeed(t, w.Append(tensorql.Row{"x": c.put}))
		succeed(t, w.AppendColumns(map[string]any{"x": []any{nil, c.put}}))
		succeed(t, w.Commit(""))
		v := run(t, ds, "SELECT *")
		for index, want := range []any{c.want, nil, c.want} {
			if got := valueIn(t, v, int64(index), "x"); !reflect.DeepEqual(got, want) {
				t.Errorf("%s%v, row %d: got %#v, want %#v", c.tensor.DType, c.tensor.Shape, index, got, want)
			}
		}
	}
}

func TestRefusedValuesLeaveTheWriterUsable(t *testing.T) {
	endless := []any{nil}
	endless[0] = endless
	for _, c := range []struct {
		tensor tensorql.Tensor
		put    any
		want   string
	}{
		{scalar(tensorql.Uint8), 256, "256 does not fit uint8"},
		{scalar(tensorql.Uint64), -1, "-1 does not fit uint64"},
		{scalar(tensorql.Int64), uint64(1 << 63), "9223372036854775808 does not fit int64"},
		{scalar(tensorql.Int64), 1.0, "float64 does not convert to int64"},
		{scalar(tensorql.Float32), 1<<24 + 1, "16777217 does not fit float32 exactly"},
		{scalar(tensorql.Float64), uint64(1<<64 - 1), "does not fit float64 exactly"},
		{scalar(tensorql.Float16), 1e6, "does not fit float16"},
		{scalar(tensorql.Int64), "3", "text does not convert to int64"},
		{scalar(tensorql.Int64), struct{}{}, "a Go struct {} is not"},
		{scalar(tensorql.Int64), []int{1}, "shape [1] does not fit int64"},
		{scalar(tensorql.Text), "\xff", "not UTF-8"},
		{scalar(tensorql.JSON), "{", "not JSON"},
		{tensorql.Tensor{Name: "x", DType: tensorql.Timestamp, Unit: time.Nanosecond}, time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC), "out of range"},
		{shaped(tensorql.Int8, 2, 2), [][]int{{1, 2}, {3}}, "must be rectangular"},
		{shaped(tensorql.Int8, 2), tensorql.Array{Shape: []int{2}, Data: []int8{1}}, "cannot have 1 elements"},
		{shaped(tensorql.Int8, 1), endless, "limit of 32 axes"},
		{tensorql.Tensor{Name: "x", Kind: tensorql.ClassLabel, Classes: []string{"a"}}, 1, "class id 1 has no name"},
		{tensorql.Tensor{Name: "x", Encoded: true}, greyPNG(t)[:40], `tensor "x", row 0`},
	} {
		ds := newDataset(t, tensorql.Tensor{Name: "id", DType: tensorql.Int64}, c.tensor)
		w := ds.NewWriter(t.Context())
		failWith(t, w.Append(tensorql.Row{"id": 1, "x": c.put}), c.want)
		succeed(t, w.Append(tensorql.Row{"id": 2, "x": nil}))
		succeed(t, w.Commit(""))
		if id := valueIn(t, run(t, ds, "SELECT *"), 0, "id"); ds.Len() != 1 || id != int64(2) {
			t.Errorf("after %q there are %d rows, starting with id %v", c.want, ds.Len(), id)
		}
	}
}

func TestRefusedRowsAddNoClass(t *testing.T) {
	ds := newDataset(t,
		tensorql.Tensor{Name: "label", Kind: tensorql.ClassLabel, DType: tensorql.Int8, Classes: []string{"cat"}},
		tensorql.Tensor{Name: "id", Kind: tensorql.ClassLabel}, shaped(tensorql.Int8, 1))
	w := ds.NewWriter(t.Context())
	succeed(t, w.Append(tensorql.Row{"label": "cat", "id": 7, "x": nil}))
	failWith(t, w.Append(tensorql.Row{"label": "a", "id": 7, "x": []int{300}}), "300 does not fit")
	failWith(t, w.Append(tensorql.Row{"label": "b", "id": 7, "x": []int{1, 2}}), `"x", row 1: shape [2] does not fit`)
	failWith(t, w.Append(tensorql.Row{"label": "c", "id": "seven", "x": nil}), "cannot take a name")
	failWith(t, w.Append(tensorql.Row{"label": "d", "id": 7}), "has no value")
	columns := func(labels ...string) map[string]any {
		return map[string]any{"label": labels, "id": make([]any, len(labels)), "x": make([]any, len(labels))}
	}
	failWith(t, w.AppendColumns(columns("e", "\xff")), "not UTF-8")
	failWith(t, w.AppendColumns(map[string]any{"label": []string{"f"}, "id": []int{}, "x": []any{}}), "it has 0 rows")
	many := make([]string, 128)
	for i := range many {
		many[i] = strconv.Itoa(i)
	}
	if err := w.AppendColumns(columns(many...)); !errors.Is(err, tensorql.ErrLimit) {
		t.Errorf("129 classes of int8 gave %v", err)
	}
	succeed(t, w.AppendColumns(columns("dog", "a", "dog")))
	succeed(t, w.AppendColumns(columns("bird", "a")))
	succeed(t, w.Commit(""))

	ids, err := tensorql.Column[int8](t.Context(), run(t, ds, "SELECT label"), "label")
	succeed(t, err)
	if names := ds.Schema()[0].Classes; !slices.Equal(names, []string{"cat", "dog", "a", "bird"}) || !slices.Equal(ids, []int8{0, 1, 2, 1, 3, 2}) {
		t.Errorf("got the ids %v of the classes %q", ids, names)
	}
}

func TestLikelySlipsAreExplained(t *testing.T) {
	_, err := tensorql.Create(t.Context(), t.TempDir(), []tensorql.Tensor{{Name: "x"}})
	failWith(t, err, `"x" needs a DType`)
	ds := newDataset(t, tensorql.Tensor{Name: "x", Kind: tensorql.ClassLabel, Classes: []string{"a"}})
	_, err = tensorql.Column[string](t.Context(), run(t, ds, "SELECT x"), "x")
	failWith(t, err, "CLASS_NAME")
}

func TestRowsMustMatchTheSchema(t *testing.T) {
	ds := newDataset(t, tensorql.Tensor{Name: "label", DType: tensorql.Int8}, scalar(tensorql.Text))
	w := ds.NewWriter(t.Context())
	defer w.Abort()
	failWith(t, w.Append(tensorql.Row{"lable": 1, "x": ""}), `did you mean "label"?`)
	failWith(t, w.Append(tensorql.Row{"label": 1}), `"x" has no value`)
	failWith(t, w.AppendColumns(map[string]any{"label": []int{1, 2}, "x": []string{""}}), "it has 1 rows where the first tensor has 2")
	failWith(t, w.AppendColumns(map[string]any{"label": 1, "x": []string{""}}), "a column is a slice")
}

func TestWriterKeepsNoneOfTheCallersMemory(t *testing.T) {
	ds := newDataset(t, shaped(tensorql.Uint8, tensorql.Varies))
	w := ds.NewWriter(t.Context())
	sizes := []int{3, 20_000, 1 << 20} // kept for a page, buffered, and written through
	for _, size := range sizes {
		buffer := bytes.Repeat([]byte{1}, size)
		succeed(t, w.Append(tensorql.Row{"x": buffer}))
		clear(buffer)
	}
	succeed(t, w.Commit(""))
	sums, err := tensorql.Column[int64](t.Context(), run(t, ds, "SELECT SUM(x) AS s"), "s")
	succeed(t, err)
	if !reflect.DeepEqual(sums, []int64{3, 20_000, 1 << 20}) {
		t.Errorf("got sums %v of samples of %v ones", sums, sizes)
	}
}

func TestCommitsAndHandles(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	schema := []tensorql.Tensor{scalar(tensorql.Int64)}
	ds, err := tensorql.Create(ctx, folder, schema)
	succeed(t, err)
	if _, err := tensorql.Create(ctx, folder, schema); !errors.Is(err, tensorql.ErrConflict) {
		t.Errorf("creating a dataset twice gave %v", err)
	}
	if _, err := tensorql.Open(ctx, t.TempDir()); !errors.Is(err, tensorql.ErrNotFound) {
		t.Errorf("opening an empty folder gave %v", err)
	}
	other, err := tensorql.Open(ctx, folder)
	succeed(t, err)
	before := run(t, ds, "SELECT *")

	aborted, w := ds.NewWriter(ctx), ds.NewWriter(ctx)
	succeed(t, aborted.Append(tensorql.Row{"x": 1}))
	aborted.Abort()
	failWith(t, aborted.Commit(""), "committed or aborted")
	succeed(t, w.Append(tensorql.Row{"x": 2}))
	succeed(t, w.Commit(""))
	if ds.Len() != 1 || before.Len() != 0 || other.Len() != 0 {
		t.Errorf("the writer's handle has %d rows, its earlier view %d and another handle %d", ds.Len(), before.Len(), other.Len())
	}
	succeed(t, other.Refresh(ctx))
	if other.Version() != ds.Version() {
		t.Errorf("after Refresh the versions are %s and %s", other.Version(), ds.Version())
	}

	after := run(t, ds, "SELECT *")
	succeed(t, errors.Join(ds.Close(), other.Close()))
	_, rowErr := after.Row(ctx, 0)
	_, queryErr := ds.Query(ctx, "SELECT *")
	for _, err := range []error{rowErr, queryErr, ds.Refresh(ctx), ds.NewWriter(ctx).Commit("")} {
		if !errors.Is(err, tensorql.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	}
}
