// Package inspect turns a view into what people look at: pictures, what is drawn over them, and distributions.
// The shell, the web page and notebooks share it.
package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/suggest"
	"github.com/tensorql/tensorql/internal/view"
)

// maxSampleBytes bounds a decoded sample that is read only to be looked at.
const maxSampleBytes = 256 << 20

// At returns a version, by default the current one. It is the dataset itself, and not a query's result, so FROM can reach its other versions.
func At(ctx context.Context, d *tensorql.Dataset, ref string) (*tensorql.View, error) {
	v, err := d.Query(ctx, "SELECT * FROM dataset AT ?", cmp.Or(ref, d.Version()))
	if err != nil {
		return nil, err
	}
	return inside.With(v, view.OfVersion(inside.View(v).Versions[0])), nil
}

// sample is one row of a view.
type sample struct{ *view.View }

// locate returns a row, and the index of a column.
func locate(v *tensorql.View, name string, row int64) (sample, int, error) {
	core := inside.View(v)
	if row < 0 || row >= core.Len() {
		return sample{}, 0, fault.New(fault.ErrNotFound, "no row %d in a view of %d rows", row, core.Len())
	}
	var names []string
	for _, f := range core.Fields {
		names = append(names, f.Name)
	}
	index := slices.Index(names, name)
	if index < 0 {
		return sample{}, 0, fault.New(fault.ErrNotFound, "no column %q%s", name, strings.TrimSuffix("; "+suggest.Near(name, names), "; "))
	}
	return sample{core.WithRows(core.Rows.Slice(row, row+1))}, index, nil
}

// shape returns a tensor's shape without reading it, or nil for NULL.
func (s sample) shape(ctx context.Context, col int) (shape []int, err error) {
	err = s.Use(func() error {
		outline, err := s.Read(ctx, col, column.Range(0, 1), column.Shapes, nil)
		if err == nil && !outline.Nulls.Get(0) {
			shape = slices.Clone(outline.Shape(0))
		}
		return err
	})
	return shape, err
}

// value returns a column's decoded value as a vector of one row, or nil for NULL.
func (s sample) value(ctx context.Context, col int) (*column.Vector, error) {
	if f := s.Fields[col]; f.Rank() > 0 {
		shape, err := s.shape(ctx, col)
		if shape == nil {
			return nil, err
		}
		if column.Volume(shape) > maxSampleBytes/max(1, f.DType.Size()) {
			return nil, fault.New(fault.ErrLimit, "a sample of %q has the shape %s, which is past the %d MiB that can be shown; select a slice of it",
				f.Name, column.FormatShape(shape), maxSampleBytes>>20)
		}
	}
	vectors, err := s.Collect(ctx, []expr.Expr{expr.Decoded(s.Exprs[col])})
	if err != nil || vectors[0].Nulls.Get(0) {
		return nil, err
	}
	return vectors[0], nil
}

// maxLabel bounds a caption or a bin's label, in characters.
const maxLabel = 200

func shorten(text string) string {
	most := maxLabel
	for at := range text {
		if most--; most < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
