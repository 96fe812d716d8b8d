package view

import (
	"context"
	"runtime"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Stored is a dataset version as a table.
type Stored struct{ *tensorstore.Version }

// OfVersion returns a view of a whole version.
func OfVersion(version *tensorstore.Version) *View {
	var fields []column.Field
	for _, c := range version.Columns() {
		fields = append(fields, c.Field)
	}
	return Of(Stored{version}, fields, runtime.GOMAXPROCS(0), version)
}

// Whole returns the version that v is all of, if no query made it.
func (v *View) Whole() *tensorstore.Version {
	if stored, ok := v.Source.(Stored); ok && v.Origin == nil && v.Rows == (Span{To: stored.Len()}) {
		return stored.Version
	}
	return nil
}

// InOrderOf reports whether v selects rows of a version, in that version's order.
func (v *View) InOrderOf(version *tensorstore.Version) bool {
	_, reordered := v.Rows.(List)
	stored, ok := v.Source.(Stored)
	return ok && stored.Version == version && !reordered
}

// CommitOf names the commit of a version, and is empty for a transaction's uncommitted state.
func CommitOf(v *tensorstore.Version) string {
	if !v.Committed() {
		return ""
	}
	return v.ID()
}

// CommitColumn is a hidden column of whole stored rows, beside [expr.IDColumn]: the [CommitOf] their version.
const CommitColumn = expr.IDColumn - 1

// Len implements [expr.Table].
func (s Stored) Len() int64 { return s.Rows() }

// Read implements [expr.Table].
func (s Stored) Read(ctx context.Context, col int, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	switch col {
	case expr.PositionColumn:
		return column.Of(column.Int64, rows.Listed()), nil
	case expr.IDColumn:
		return s.RowIDs(ctx, rows)
	case CommitColumn:
		return column.OfStrings(column.Text, slices.Repeat([]string{CommitOf(s.Version)}, rows.Len())), nil
	}
	if c := s.Columns()[col]; c.Linked {
		return readLinked(ctx, c, rows, detail)
	}
	return s.Columns()[col].Read(ctx, rows, detail, spare)
}

// RowBytes implements [expr.Table].
func (s Stored) RowBytes(col int) float64 {
	c := s.Columns()[col]
	bytes := float64(c.Summary.Bytes) / float64(max(s.StoredRows(), 1))
	if c.Linked {
		bytes += c.TargetBytes()
	}
	switch {
	case c.Encoded:
		pixels := float64(c.DType.Size())
		for axis, least := range c.Summary.MinShape {
			pixels *= float64(least+c.Summary.MaxShape[axis]) / 2
		}
		return max(bytes, pixels)
	case c.DType.IsString():
		return bytes + 16
	}
	return max(bytes, float64(c.DType.Size()))
}

// StoredBitmap returns a copy of the view's positions, if its selection is already a set of them.
func (v *View) StoredBitmap() (*roaring64.Bitmap, bool) {
	if _, stored := v.Source.(Stored); !stored || v.Source.Len() > roaring.MaxUint32 {
		return nil, false
	}
	all := roaring.New()
	switch rows := v.Rows.(type) {
	case Span:
		all.AddRange(uint64(rows.From), uint64(rows.To))
	case *Bitmap:
		for _, p := range rows.parts {
			all.Or(roaring.AddOffset(p.Bits, uint32(p.Start)))
		}
	default:
		return nil, false
	}
	if all.IsEmpty() {
		return roaring64.New(), true
	}
	return roaring64.Roaring32AsRoaring64(all), true
}

// Prefetcher returns a function that starts the disk on the large samples that the view's columns need for some rows of its source.
func (v *View) Prefetcher() func(context.Context, column.Rows) {
	var columns []*tensorstore.Column
	for _, c := range expr.WholeColumns(v.Source, v.Exprs...) {
		if stored := v.Stored(c); stored != nil {
			columns = append(columns, stored)
		}
	}
	return func(ctx context.Context, rows column.Rows) {
		for _, c := range columns {
			c.Prefetch(ctx, rows)
		}
	}
}
