package export

import (
	"math"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/view"
)

type testColumn struct {
	name   string
	t      column.Type
	vector *column.Vector
}

func viewOf(columns ...testColumn) *view.View {
	table := &view.Values{Rows: int64(columns[0].vector.Len)}
	var fields []column.Field
	for _, c := range columns {
		c.t.DType = c.vector.DType
		fields, table.Vectors = append(fields, column.Field{Name: c.name, Type: c.t}), append(table.Vectors, c.vector)
	}
	return view.Of(table, fields, 2)
}

func texts(name string, values ...string) testColumn {
	return testColumn{name: name, vector: column.OfStrings(column.Text, values)}
}

func nullAt(v *column.Vector, i int) *column.Vector {
	v.Nulls.Set(i)
	return v
}

// samples cuts elements into rows of the given shapes. A nil shape is a NULL row.
func samples(elems *column.Vector, shapes ...[]int) *column.Vector {
	v := column.Tensors(len(shapes), column.Layout{Rank: len(shapes[0])}, elems)
	for row, shape := range shapes {
		if v.Push(row, shape); shape == nil {
			v.Nulls.Set(row)
		}
	}
	return v
}

// everyType has three rows, of which the second is NULL throughout.
func everyType() []testColumn {
	const varies = column.Varies
	scalar := func(name string, t column.Type, v *column.Vector) testColumn {
		return testColumn{name, t, nullAt(v, 1)}
	}
	var none column.Type
	shaped := func(shape ...int) column.Type { return column.Type{Shape: shape} }
	pets := []string{"cat", "dog"}
	return []testColumn{
		scalar("bool", none, column.Of(column.Bool, []uint8{1, 0, 0})),
		scalar("int", none, column.Of(column.Int64, []int64{math.MinInt64, 0, 7})),
		scalar("uint", none, column.Of(column.Uint64, []uint64{math.MaxUint64, 0, 0})),
		scalar("half", none, column.Of(column.Float16, []uint16{0x2e66, 0, 0xfc00})),
		scalar("brain", none, column.Of(column.BFloat16, []uint16{0x4049, 0, 0x8000})),
		scalar("float", none, column.Of(column.Float32, []float32{0.1, 0, 1e20})),
		scalar("time", column.Type{Unit: time.Millisecond, Zone: "UTC"}, column.Of(column.Timestamp, []int64{1500, 0, -1})),
		scalar("text", none, column.OfStrings(column.Text, []string{`a,"b"`, "", ""})),
		scalar("bytes", none, column.OfStrings(column.Bytes, []string{"\x00\xff", "", ""})),
		scalar("json", none, column.OfStrings(column.JSON, []string{"{\n \"a\": [1, \"b c\"]}", "", "-2"})),
		scalar("label", column.Type{Kind: column.Label, Classes: pets}, column.Of(column.Uint8, []uint8{1, 9, 0})),
		{"null", none, column.AllNull(none, 3)},
		{"fixed", shaped(2, 2), samples(nullAt(column.Of(column.Int16, []int16{1, 2, 3, 4, 5, 6, 7, 8}), 5), []int{2, 2}, nil, []int{2, 2})},
		{"labels", column.Type{Shape: []int{varies}, Kind: column.Label, Classes: pets}, samples(column.Of(column.Int64, []int64{1, 0}), []int{2}, nil, []int{0})},
		{"boxes", column.Type{Shape: []int{varies, 2}, Kind: column.Box, BoxFormat: "xywh"}, samples(column.Of(column.Uint8, []uint8{0, 10, 100, 255}), []int{2, 2}, nil, []int{0, 2})},
		{"words", shaped(varies), samples(nullAt(column.OfStrings(column.Text, []string{"a", "", "c"}), 1), []int{2}, nil, []int{1})},
		{"hollow", shaped(2, 0), samples(column.New(column.Bool, 0), []int{2, 0}, nil, []int{2, 0})},
	}
}
