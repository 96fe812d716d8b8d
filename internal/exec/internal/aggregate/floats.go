package aggregate

import (
	"math"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/plan"
)

type floatCell struct {
	value float64
	n     int64
}

// floatFold is SUM, AVG or PROD of floats.
type floatFold struct {
	cells[floatCell]
	fold plan.Fold
}

func (f *floatFold) Add(groups []int32, v *column.Vector) error {
	groups, v = present(groups, v)
	switch {
	case f.fold != plan.Prod && v.DType == column.Float32:
		addFloats(f.at, groups, column.As[float32](v.Data))
	case f.fold != plan.Prod && v.DType == column.Float64:
		addFloats(f.at, groups, column.As[float64](v.Data))
	default:
		for i, g := range groups {
			f.combine(&f.at[g], floatCell{v.Float(i), 1})
		}
	}
	return nil
}

func addFloats[T float32 | float64](cells []floatCell, groups []int32, values []T) {
	groups = groups[:len(values)]
	for i, value := range values {
		c := &cells[groups[i]]
		c.value += float64(value)
		c.n++
	}
}

func (f *floatFold) combine(c *floatCell, with floatCell) {
	switch {
	case with.n == 0:
	case f.fold != plan.Prod:
		c.value += with.value
	case c.n == 0:
		c.value = with.value
	default:
		c.value *= with.value
	}
	c.n += with.n
}

func (f *floatFold) Merge(groups []int32, other State) error {
	for i, c := range other.(*floatFold).at {
		f.combine(&f.at[groups[i]], c)
	}
	return nil
}

func (f *floatFold) Result() (*column.Vector, error) {
	return floatResults(f.at, func(c floatCell) (float64, bool) {
		if f.fold == plan.Avg {
			c.value /= float64(c.n)
		}
		return c.value, c.n > 0
	}), nil
}

func floatResults[T any](cells []T, value func(T) (float64, bool)) *column.Vector {
	values := make([]float64, len(cells))
	out := column.Of(column.Float64, values)
	for i, c := range cells {
		if f, ok := value(c); ok {
			values[i] = f
		} else {
			out.Nulls.Set(i)
		}
	}
	return out
}

type moments struct{ n, mean, squares float64 }

// add is the pairwise update of Chan, Golub and LeVeque, which does not cancel as a sum of squares would.
func (m *moments) add(o moments) {
	if o.n == 0 {
		return
	}
	n, delta := m.n+o.n, o.mean-m.mean
	m.squares += o.squares + delta*(delta*(m.n*o.n/n))
	m.mean += delta * (o.n / n)
	m.n = n
}

// deviation is the population standard deviation.
type deviation struct{ cells[moments] }

func (d *deviation) Add(groups []int32, v *column.Vector) error {
	groups, v = present(groups, v)
	for i, g := range groups {
		d.at[g].add(moments{n: 1, mean: v.Float(i)})
	}
	return nil
}

func (d *deviation) Merge(groups []int32, other State) error {
	for i, m := range other.(*deviation).at {
		d.at[groups[i]].add(m)
	}
	return nil
}

func (d *deviation) Result() (*column.Vector, error) {
	return floatResults(d.at, func(m moments) (float64, bool) { return math.Sqrt(m.squares / m.n), m.n > 0 }), nil
}
