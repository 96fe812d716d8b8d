// Package view is the result of a query: a selection of a table's rows, and columns that are computed when read.
//
// Operators make views from views, and the loader, the exporters and the root API all read them through [View.Read].
package view

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// View is immutable and safe for concurrent use. It is itself an [expr.Table], so it can be the source of another.
type View struct {
	Source   expr.Table
	Rows     Selection
	Fields   []column.Field
	Exprs    []expr.Expr // one for each field, over Source
	Versions []*tensorstore.Version
	Threads  int

	// Numberings counts the times that rows were numbered, as for ROW_NUMBER, on their way from one version.
	Numberings int

	Chance
	Origin   *Origin  // nil for a whole version, and for the result of a statement that is not a query
	Warnings []string // for whoever reads the view
	IsPlan   bool     // the result of EXPLAIN: one column of lines
	Report   string   // what a statement that writes has done, as a sentence for people
}

// Chance is how a view depends on random numbers.
type Chance struct {
	Seed      uint64
	SeedUsed  bool  // the rows or values depend on Seed
	SeedDrawn bool  // and nobody chose it, so another process would get others
	SeedUses  int64 // how many of the queries that led to the view used it
}

// Of returns a view of all of a table that reads the given versions.
func Of(source expr.Table, fields []column.Field, threads int, versions ...*tensorstore.Version) *View {
	v := &View{Source: source, Rows: Span{0, source.Len()}, Fields: fields, Exprs: expr.Identity(fields), Threads: threads}
	for _, version := range versions {
		if !slices.Contains(v.Versions, version) {
			v.Versions = append(v.Versions, version)
		}
	}
	return v
}

// WithRows returns the same columns over another selection of the source.
func (v *View) WithRows(rows Selection) *View {
	out := *v
	out.Rows = rows
	return &out
}

// WithColumns returns the same rows with columns computed from v's.
func (v *View) WithColumns(fields []column.Field, exprs []expr.Expr) *View {
	out := *v
	out.Fields, out.Exprs = fields, v.Lower(exprs...)
	for i, e := range out.Exprs {
		out.Exprs[i] = expr.Share(e)
	}
	return &out
}

// Lower turns expressions over v's columns into ones over its source.
func (v *View) Lower(exprs ...expr.Expr) []expr.Expr {
	var out []expr.Expr
	for _, e := range exprs {
		out = append(out, expr.Substitute(e, v.Exprs))
	}
	return out
}

// Len is the number of rows.
func (v *View) Len() int64 { return v.Rows.Len() }

// Use runs f, on this goroutine, where it may call Read and touch what that returns. See [tensorstore.Use].
func (v *View) Use(f func() error) error {
	var room [4]*tensorstore.Dataset
	datasets := room[:0]
	for _, version := range v.Versions {
		datasets = append(datasets, version.Dataset())
	}
	return tensorstore.Use(datasets, f)
}

// Read implements [expr.Table], and must be called inside Use. Images that the query did not compute on stay encoded.
// The result is spare, if the rows could be copied straight there; or else it may lie in a mapped file.
func (v *View) Read(ctx context.Context, col int, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error) {
	rows, err := v.Rows.Map(rows)
	if err != nil {
		return nil, err
	}
	if col >= 0 {
		c, plain := v.Exprs[col].(*expr.Column)
		if !plain {
			return v.compute(ctx, v.Exprs[col], rows, detail)
		}
		col = c.Index
	}
	return v.Source.Read(ctx, col, rows, detail, spare)
}

// compute evaluates an expression for rows of the source. Whoever asks for shapes expects them to be cheap
// and may ask for many, so the samples behind them are computed a batch at a time.
func (v *View) compute(ctx context.Context, e expr.Expr, rows column.Rows, detail column.Detail) (*column.Vector, error) {
	step := rows.Len()
	if detail != column.Values {
		step = int(v.Pace([]expr.Expr{e}).BatchRows)
	}
	var all *column.Vector
	for at := 0; ; at += step {
		end := min(at+step, rows.Len())
		piece, err := (&expr.Batch{Context: ctx, Table: v.Source, Rows: rows.Slice(at, end)}).Read(e, detail)
		if err != nil || piece.Len == rows.Len() {
			return piece, err
		}
		if all == nil {
			all = piece.Like()
		}
		if all.Append(piece, 0, piece.Len); end == rows.Len() {
			return all, nil
		}
	}
}

// Positions returns the place of each row in its dataset version, or -1 for a row that stands for no one stored row.
func (v *View) Positions(ctx context.Context, rows column.Rows) ([]int64, error) {
	vector, err := v.Read(ctx, expr.PositionColumn, rows, column.Values, nil)
	if err != nil {
		return nil, err
	}
	positions := slices.Clone(column.As[int64](vector.Data))
	for i := range vector.Nulls.All {
		positions[i] = -1
	}
	return positions, nil
}

// RowBytes implements [expr.Table].
func (v *View) RowBytes(col int) float64 { return v.cost(v.Exprs[col : col+1]) }

// cost estimates the memory that evaluating expressions over the source takes for one row.
func (v *View) cost(exprs []expr.Expr) float64 { return expr.RowBytes(v.Source, exprs...) }

// StoredRowBytes is the mean stored size of a row of the versions read, whatever the view's columns.
func (v *View) StoredRowBytes() int64 {
	var bytes, rows int64
	for _, version := range v.Versions {
		rows += version.StoredRows()
		for _, c := range version.Columns() {
			bytes += c.Summary.Bytes
		}
	}
	return max(1, bytes/max(rows, 1))
}

// Stored returns the tensor that an expression over the source is, if it is no more than that.
// Linked bytes are more: their pages and statistics are not those of their values.
func (v *View) Stored(e expr.Expr) *tensorstore.Column {
	c, plain := e.(*expr.Column)
	if stored, ok := v.Source.(Stored); ok && plain && c.Index >= 0 && (!c.Linked || c.Encoded) {
		return stored.Columns()[c.Index]
	}
	return nil
}
