package querytest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/querytest/naive"
)

const (
	everyType = "id int64 | i8 int8 | i16 int16 | i32 int32 | i64 int64 | u8 uint8 | u16 uint16 | u32 uint32 | u64 uint64 | " +
		"f16 float16 | f32 float32 | f64 float64 | s text | flag bool | label int16 classes=owl,cat,dog,ant | t timestamp unit=1ms | " +
		"list int16[?] | tags uint8[?] classes=owl,cat,dog,ant | grid int32[?,2]"
	fewTypes = "id int64 | i16 int16 | u64 uint64 | f32 float32 | s text | label int16 classes=owl,cat,dog,ant"
)

// The values at which comparisons, and the keys of statistics, are likely to go wrong.
var (
	edgeInts = []int64{
		0, 1, -1, 2, 127, -128, 128, 255, 256, 32767, -32768, 65535, 65536, 1<<24 + 1, 1<<31 - 1, -1 << 31, 1<<32 - 1, 1 << 32,
		1 << 53, 1<<53 + 1, -1<<53 - 1, math.MaxInt64 - 1, math.MaxInt64, math.MinInt64,
	}
	edgeFloats = []float64{
		0, math.Copysign(0, -1), 0.1, 0.5, -0.5, 1, 2.5, 255.5, 1 << 24, 1 << 53, 1 << 63, -1 << 63, 1 << 64, 1e-45, -3e38,
		math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1),
	}
	edgeTexts = []string{"", "a", "ab", "b", "B", "it's", "prefix_", "prefix__", "prefix__a", "prefix__b", "prefix_`", "é", "\U0010ffff"}
)

func oneOf[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

// randomDataset has an id that counts up, and other columns that come in runs of about the given length.
func randomDataset(t tester, r *rand.Rand, declared string, rows, run int) dataset {
	d := generated(t, declared, rows, func(int64) naive.Row { return nil })
	for col, f := range d.fields {
		for from := 0; from < rows; {
			for _, value := range randomRun(r, f.Type, min(rows-from, 1+r.IntN(2*run))) {
				if col == 0 {
					value = int64(from)
				}
				d.rows[from] = append(d.rows[from], value)
				from++
			}
		}
	}
	return d
}

// randomRun is NULL, constant, sorted or in no order; of values that are close together or anywhere; and perhaps holed by NULLs.
func randomRun(r *rand.Rand, t column.Type, n int) []naive.Value {
	values := make([]naive.Value, n)
	form, base, spread := r.IntN(8), oneOf(r, edgeInts), oneOf(r, []int64{0, 0, 3, 3, 300, 70_000})
	if form == 0 {
		return values
	}
	for i := range values {
		switch {
		case form < 3 && i > 0:
			values[i] = values[0]
		case spread == 0:
			values[i] = randomSample(r, t.Shape, func() naive.Value { return edgeValue(r, t) })
		default:
			values[i] = randomSample(r, t.Shape, func() naive.Value { return nthValue(t, base+r.Int64N(spread)) })
		}
	}
	if form == 3 && t.Rank() == 0 {
		slices.SortFunc(values, naive.Order)
	}
	if r.IntN(3) == 0 {
		for range 1 + n/5 {
			values[r.IntN(n)] = nil
		}
	}
	return values
}

func randomSample(r *rand.Rand, shape []int, element func() naive.Value) naive.Value {
	if len(shape) == 0 {
		return element()
	}
	n := shape[0]
	if n == column.Varies {
		n = r.IntN(4)
	}
	list := make([]naive.Value, n)
	for i := range list {
		list[i] = randomSample(r, shape[1:], element)
	}
	return list
}

func edgeValue(r *rand.Rand, t column.Type) naive.Value {
	switch t.DType {
	case column.Float16:
		return oneOf(r, []float64{0, math.Copysign(0, -1), 0.5, -2.5, 65504, math.NaN(), math.Inf(1)})
	case column.Float32:
		return float64(float32(oneOf(r, edgeFloats)))
	case column.Float64:
		return oneOf(r, edgeFloats)
	}
	return nthValue(t, oneOf(r, edgeInts))
}

// nthValue maps integers to values of a type, neighbours to neighbours.
func nthValue(t column.Type, n int64) naive.Value {
	unused := 64 - 8*t.DType.Size()
	switch d := t.DType; {
	case t.Classes != nil:
		id := int64(uint64(n) % uint64(len(t.Classes)))
		return naive.Label{ID: id, Name: t.Classes[id]}
	case d == column.Bool:
		return n%2 == 0
	case d == column.Text:
		return edgeTexts[uint64(n)%uint64(len(edgeTexts))]
	case d == column.Timestamp:
		return naive.Time(n % (1 << 40) * int64(t.Unit))
	case d.IsFloat():
		return float64(n%1024) / 2
	case d == column.Uint64:
		return uint64(n)
	case d.IsUnsigned():
		return int64(uint64(n) << unused >> unused)
	}
	return n << unused >> unused
}
