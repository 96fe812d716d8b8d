package store_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/store"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

const varies = column.Varies

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inMemory(from column.Type, v *column.Vector) *view.View {
	return view.Of(&view.Values{Rows: int64(v.Len), Vectors: []*column.Vector{v}}, []column.Field{{Name: "x", Type: from}}, 2)
}

// stored makes a dataset of one tensor from a view.
func stored(t *testing.T, v *view.View, to column.Type) (*view.View, error) {
	t.Helper()
	d, err := tensorstore.Prepare(t.Context(), objstore.NewMemory(), []column.Field{{Name: "x", Type: to}}, tensorstore.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, d.Close()) })
	w := d.NewWriter(t.Context())
	defer w.Abort()
	if err := store.Append(t.Context(), w, v, nil); err != nil {
		return nil, err
	}
	version, err := w.Commit("")
	check(t, err)
	return view.OfVersion(version), nil
}

func TestPixelsSurviveEncoding(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, d := range []column.DType{column.Uint8, column.Uint16} {
		for _, kind := range []column.Kind{column.Image, column.Mask} {
			for channels := 1; channels <= 4; channels++ {
				shape := []int{9, 31, channels}
				pixels := column.New(d, 2*column.Volume(shape))
				_, _ = random.Read(pixels.Data)
				for i := range len(pixels.Data) / 2 { // an opaque image is saved without its alpha
					pixels.Data[i] = 0xff
				}
				arrays := inMemory(column.Type{DType: d, Shape: shape}, column.Tensors(2, column.Uniform(shape...), pixels))
				files, err := stored(t, arrays, column.Type{DType: d, Shape: []int{varies, varies, varies}, Kind: kind, Encoded: true})
				check(t, err)
				got, err := files.ReadChunk(t.Context(), 0, true)
				check(t, err)
				if !slices.Equal(got[0].Shape(1), shape) || !slices.Equal(got[0].Elems.Data, pixels.Data) {
					t.Errorf("a %s %s of %d channels changed", d, kind, channels)
				}
			}
		}
	}
}

func TestNumbersGoInExactlyOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		values *column.Vector // the first fits, and the second does not
		to     column.DType
	}{
		{column.Of(column.Int64, []int64{1 << 53, 1<<53 + 1}), column.Float64},
		{column.Of(column.Int64, []int64{math.MinInt64, math.MaxInt64}), column.Float64},
		{column.Of(column.Uint64, []uint64{1 << 63, math.MaxUint64}), column.Float32},
		{column.Of(column.Int16, []int16{2048, 2049}), column.Float16},
		{column.Of(column.Uint64, []uint64{math.MaxInt64, 1 << 63}), column.Int64},
		{column.Of(column.Int8, []int8{0, -1}), column.Uint64},
		{column.Of(column.Float64, []float64{-1 << 63, 1 << 63}), column.Int64},
		{column.Of(column.Float64, []float64{255, math.Inf(1)}), column.Uint8},
		{column.Of(column.Float64, []float64{math.Inf(1), 70_000}), column.Float16},
	} {
		from, to := column.Type{DType: c.values.DType}, column.Type{DType: c.to}
		if _, err := stored(t, inMemory(from, c.values), to); err == nil || !strings.HasPrefix(err.Error(), `tensor "x", row 1: `) {
			t.Errorf("%v as %s: got error %v", c.values.Float(1), c.to, err)
		}
		v, err := stored(t, inMemory(from, c.values.Slice(0, 1)), to)
		check(t, err)
		got, err := v.Collect(t.Context(), v.Exprs)
		if check(t, err); got[0].Float(0) != c.values.Float(0) {
			t.Errorf("%v became %v as %s", c.values.Float(0), got[0].Float(0), c.to)
		}
	}
}

func TestBoxesOfAnotherConventionAreRefused(t *testing.T) {
	boxes := func(format string) column.Type {
		return column.Type{DType: column.Float32, Shape: []int{4}, Kind: column.Box, BoxFormat: format}
	}
	if store.Check(boxes("xyxy"), boxes("xywh")) == nil || store.Check(boxes("xyxy"), boxes("xyxy")) != nil {
		t.Error("the conventions were not compared")
	}
}

func TestDeclareFixesOnlyAxesThatWereDeclared(t *testing.T) {
	declared := column.Type{DType: column.Int16, Shape: []int{varies, 4}, Kind: column.Box, BoxFormat: "xyxy"}
	input, err := stored(t, inMemory(declared, column.Tensors(2, column.Uniform(3, 4), column.New(column.Int16, 24))), declared)
	check(t, err)
	session := exec.NewSession(exec.Access{})
	defer func() { check(t, session.Close()) }()
	for query, want := range map[string]string{
		"SELECT x":                "bbox xyxy int16[?,4]",
		"SELECT CAST(x AS FLOAT)": "bbox xyxy float32[?,4]",
		"SELECT x[:, 0]":          "generic  int16[?]",
		"SELECT [1, 2]":           "generic  int64[2]",
		"SELECT y FROM (SELECT x AS y LIMIT 1) WHERE RANDOM() < 1": "bbox xyxy int16[?,4]",
		"SELECT b.x FROM dataset a, dataset b":                     "bbox xyxy int16[?,4]",
	} {
		v, err := session.Query(t.Context(), exec.Request{Text: query, Input: input})
		check(t, err)
		f, err := store.Declare(v, 0)
		if check(t, err); f.Kind.String()+" "+f.BoxFormat+" "+f.String() != want {
			t.Errorf("%s is declared as %s %s %s, want %s", query, f.Kind, f.BoxFormat, f.Type, want)
		}
		_, err = stored(t, v, f.Type)
		check(t, err)
	}
}
