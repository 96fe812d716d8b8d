package tensorstore

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

func TestRefusedValuesLeaveTheWriterUsable(t *testing.T) {
	ctx := t.Context()
	pair := sample{true, []int{2}, []element{{bytes: "a"}, {bytes: "b"}}}
	pixel := sample{true, []int{1, 1, 3}, []element{{bytes: "file"}}}
	label := column.Type{DType: column.Int8, Kind: column.Label, Classes: []string{"cat"}}
	for _, c := range []struct {
		typ       column.Type
		good, bad sample
		want      string
	}{
		{column.Type{DType: column.Bool}, scalar("\x01"), scalar("\x02"), "neither 0 nor 1"},
		{column.Type{DType: column.Text}, scalar("é"), scalar("\xff"), "not UTF-8"},
		{column.Type{DType: column.JSON}, scalar("{}"), scalar("{"), "not JSON"},
		{label, scalar("\x00"), scalar("\x01"), "class id 1 has no name"},
		{label, scalar("\x00"), scalar("\xff"), "class id -1 has no name"},
		{column.Type{DType: column.Uint8, Shape: []int{2}}, pair, sample{true, []int{1}, pair.elems[:1]}, "[1] does not fit [2]"},
		{column.Type{DType: column.Text, Shape: []int{varies}}, pair, sample{true, []int{1}, []element{{bytes: "\xc3"}}}, "not UTF-8"},
		{imageType, pixel, sample{true, []int{1 << 16, 1 << 16, 3}, pixel.elems}, "4 GiB"},
	} {
		store := objstore.NewMemory()
		w := get(Prepare(ctx, store, []column.Field{idSchema[0], {Name: "x", Type: c.typ}}, Options{PageRows: 1})).NewWriter(ctx)
		must(appendRows(w, contents{idRows(0, 1)[0], {c.good}}))
		err := appendRows(w, contents{idRows(7, 9)[0], {c.good, c.bad}})
		if !strings.Contains(fmt.Sprint(err), `tensor "x", row 2: `) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
		id := column.New(column.Int64, 1)
		for _, vectors := range [][]*column.Vector{
			nil, {id}, {id, column.New(column.Float64, 1)}, {id, column.Empty(c.typ)},
			{id, column.AllNull(column.Type{DType: c.typ.DType, Shape: []int{1, 1, 3}}, 1)},
		} {
			if w.Append(vectors) == nil {
				t.Errorf("%s took %v", c.typ, vectors)
			}
		}
		must(appendRows(w, contents{idRows(1, 2)[0], {c.good}}))
		get(w.Commit(""))
		if got := get(readStore(ctx, store)); !got.equal(contents{idRows(0, 2)[0], {c.good, c.good}}) {
			t.Errorf("%s: got %v", c.want, got)
		}
	}
}

func TestRefusedSchemas(t *testing.T) {
	one := func(typ column.Type) []column.Field { return []column.Field{{Name: "x", Type: typ}} }
	for want, schema := range map[string][]column.Field{
		"at least one":        nil,
		"not empty":           {{Type: column.Type{DType: column.Bool}}},
		"in the schema twice": slices.Repeat(idSchema, 2),
		"needs a dtype":       one(column.Type{}),
		"no dtype 99":         one(column.Type{DType: 99}),
		"no kind 99":          one(column.Type{DType: column.Bool, Kind: 99}),
		"33 axes":             one(column.Type{DType: column.Bool, Shape: make([]int, 33)}),
		"impossible length":   one(column.Type{DType: column.Bool, Shape: []int{-2}}),
		"4 GiB":               one(column.Type{DType: column.Int16, Shape: []int{1 << 16, 1 << 16}}),
		"can be upright":      one(column.Type{DType: column.Uint8, Kind: column.Image, Upright: true}),
		"three axes":          one(column.Type{DType: column.Uint8, Kind: column.Image, Encoded: true}),
		"is an integer":       one(column.Type{DType: column.Text, Kind: column.Label}),
		"only a class label":  one(column.Type{DType: column.Int8, Classes: []string{"a"}}),
		"given twice":         one(column.Type{DType: column.Int8, Kind: column.Label, Classes: []string{"a", "a"}}),
		"box format":          one(column.Type{DType: column.Int8, Kind: column.Box}),
		"last axis of 4":      one(column.Type{DType: column.Int8, Kind: column.Box, BoxFormat: "xyxy"}),
		"its unit":            one(column.Type{DType: column.Timestamp}),
		"only a timestamp":    one(column.Type{DType: column.Int64, Unit: time.Minute}),
	} {
		if _, err := Prepare(t.Context(), objstore.NewMemory(), schema, Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestSchemaAndMessageAreKept(t *testing.T) {
	ctx, store := t.Context(), objstore.NewMemory()
	schema := append(slices.Clone(mixedSchema),
		column.Field{Name: "a/é", Type: column.Type{DType: column.Timestamp, Unit: time.Second, Zone: "UTC"}},
		column.Field{Name: "label", Type: column.Type{DType: column.Uint8, Kind: column.Label, Classes: []string{"", "cat"}}})
	written := get(get(Prepare(ctx, store, schema, Options{})).NewWriter(ctx).Commit("no rows yet"))
	head := get(Open(ctx, store, Options{})).Head()
	if !reflect.DeepEqual(head.Schema(), schema) || head.Message() != "no rows yet" || !head.Time().Equal(written.Time()) || !Exists(ctx, store) {
		t.Errorf("got %+v", head.manifest)
	}
}
