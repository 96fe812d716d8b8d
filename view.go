package tensorql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/suggest"
	"github.com/tensorql/tensorql/internal/view"
)

// View is the result of a query: some rows of a version, in some order, with columns that are computed when read.
type View struct {
	hidden //nolint:unused // package inside reaches it
}

// hidden names the field so that programs cannot.
type hidden = inside.Handle //nolint:unused // see View

// Row is one row, by column name. The package comment lists the Go types of its values.
type Row map[string]any

// Position is a row's zero-based place in a dataset version, as opposed to its index in a view.
type Position int64

func (v *View) core() *view.View { return inside.View(v) }

func (v *View) dataset() *Dataset { return inside.Owner(v).(*Dataset) }

// Len is the number of rows.
func (v *View) Len() int64 { return v.core().Len() }

// Schema describes the columns. An axis on which all rows of the version agree has that length, however it was declared.
func (v *View) Schema() []Tensor { return tensorsOf(v.core().Fields) }

// Seed returns the seed that gives this view again, and whether the view depends on one.
func (v *View) Seed() (seed uint64, used bool) { return v.core().Seed, v.core().SeedUsed }

// Query runs a query over this view, which takes the place of the dataset. See [Dataset.Query].
func (v *View) Query(ctx context.Context, text string, args ...any) (*View, error) {
	return v.dataset().query(ctx, exec.Request{Text: text, Input: v.core()}, args)
}

// Row reads the row at an index of the view, with images decoded.
func (v *View) Row(ctx context.Context, index int64) (Row, error) {
	core := v.core()
	if index < 0 || index >= core.Len() {
		return nil, fault.New(ErrNotFound, "no row %d in a view of %d rows", index, core.Len())
	}
	source, err := core.Rows.Map(column.Range(index, index+1))
	if err != nil {
		return nil, err
	}
	vectors, err := core.WithRows(view.Span{From: source.At(0), To: source.At(0) + 1}).ReadChunk(ctx, 0, true)
	if err != nil {
		return nil, err
	}
	row := make(Row, len(vectors))
	for i, f := range core.Fields {
		row[f.Name] = valueAt(vectors[i], 0, f.Type)
	}
	return row, nil
}

// Positions returns where each of the view's rows stands in its dataset version, in the view's order.
// A joined row has the position of its left side; a row that stands for no one stored row, such as a group, has -1.
func (v *View) Positions(ctx context.Context) ([]Position, error) {
	positions := make([]Position, 0, v.Len())
	err := v.eachPosition(ctx, func(p int64) error {
		positions = append(positions, Position(p))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return positions, nil
}

// Bitmap returns the set of the view's [Position]s, in a bitmap that the caller owns.
// It is an error if the rows are not those of one dataset version.
func (v *View) Bitmap(ctx context.Context) (*roaring64.Bitmap, error) {
	core := v.core()
	if len(core.Versions) > 1 {
		return nil, fmt.Errorf("the view reads %d dataset versions, and a bitmap covers one", len(core.Versions))
	}
	if bitmap, ok := core.StoredBitmap(); ok {
		return bitmap, nil
	}
	bitmap := roaring64.New()
	err := v.eachPosition(ctx, func(p int64) error {
		if p < 0 {
			return errors.New("the view has computed rows, which have no position for a bitmap to hold")
		}
		bitmap.Add(uint64(p))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return bitmap, nil
}

func (v *View) eachPosition(ctx context.Context, f func(int64) error) error {
	return v.core().Stream(ctx, []expr.Expr{expr.Hidden(expr.PositionColumn)}, func(_ column.Rows, values []*column.Vector) error {
		for i, p := range column.As[int64](values[0].Data) {
			if values[0].Nulls.Get(i) {
				p = -1
			}
			if err := f(p); err != nil {
				return err
			}
		}
		return nil
	})
}

// Element is a Go type in which [Column], or the loader, returns elements.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64 | string
}

// Column reads one column of all of a view's rows: a value a row for scalars, and for tensors of fixed shape
// each sample's elements in turn. A NULL, or a value that T cannot hold, is an error.
func Column[T Element](ctx context.Context, v *View, name string) ([]T, error) {
	core := v.core()
	index, err := findField(core.Fields, name)
	if err != nil {
		return nil, err
	}
	e := expr.Decoded(core.Exprs[index])
	if !e.Type().Fixed() {
		return nil, fmt.Errorf("column %q is %s, whose shape varies; read it by row", name, e.Type())
	}
	if _, text := any(*new(T)).(string); text && e.Type().Kind == column.Label {
		return nil, fmt.Errorf("column %q holds class ids; for their names, select CLASS_NAME of it", name)
	}
	vectors, err := core.Collect(ctx, []expr.Expr{e})
	if err != nil {
		return nil, err
	}
	flat := vectors[0].Flat()
	if vectors[0].Nulls.Any() || flat.Nulls.Any() {
		return nil, fmt.Errorf("column %q has NULLs; filter them with IS NOT NULL, or replace them with COALESCE", name)
	}
	want, _ := flatOf([]T(nil), 0)
	if flat, err = coerce(flat, want.DType); err != nil {
		return nil, fmt.Errorf("column %q: %w", name, err)
	}
	return sliceOf(flat, column.Type{}).([]T), nil
}

func findField(fields []column.Field, name string) (int, error) {
	var names []string
	for i, f := range fields {
		if f.Name == name {
			return i, nil
		}
		names = append(names, f.Name)
	}
	return 0, fault.New(ErrNotFound, "%s", strings.TrimSuffix(fmt.Sprintf("no column %q; %s", name, suggest.Near(name, names)), "; "))
}
