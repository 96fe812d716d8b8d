package view

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Visit is told of rows of a stored tensor.
type Visit = func(*tensorstore.Column, column.Rows) error

// Traceable is a table that can tell which stored samples lie behind its rows, without reading them.
type Traceable interface {
	TraceColumn(ctx context.Context, col int, rows column.Rows, visit Visit) error
}

// Remote reports whether any of the view's datasets is a round trip away.
func (v *View) Remote() bool {
	return slices.ContainsFunc(v.Versions, func(version *tensorstore.Version) bool { return version.Dataset().Remote() })
}

// sureKey marks the context of a trace that leaves out what only some of the rows read, such as the branches of a CASE.
type sureKey struct{}

// Trace visits the remote samples that expressions read whole for some rows of the source, as far as those can be foreseen.
func (v *View) Trace(ctx context.Context, exprs []expr.Expr, rows column.Rows, visit Visit) error {
	source, ok := v.Source.(Traceable)
	if !ok || rows.Len() == 0 {
		return nil
	}
	columns := expr.WholeColumns
	if ctx.Value(sureKey{}) != nil {
		columns = expr.SureColumns
	}
	for _, c := range columns(v.Source, exprs...) {
		if err := source.TraceColumn(ctx, c.Index, rows, visit); err != nil {
			return err
		}
	}
	return nil
}

// TraceColumn implements [Traceable].
func (v *View) TraceColumn(ctx context.Context, col int, rows column.Rows, visit Visit) error {
	if rows.Len() == 0 {
		return nil
	}
	rows, err := v.Rows.Map(rows)
	if err != nil {
		return err
	}
	return v.Trace(ctx, v.Exprs[col:col+1], rows, visit)
}

// TraceColumn implements [Traceable].
func (s Stored) TraceColumn(_ context.Context, col int, rows column.Rows, visit Visit) error {
	if !s.Dataset().Remote() && !s.Columns()[col].Linked {
		return nil
	}
	return visit(s.Columns()[col], rows)
}

// LoadTables reads the page tables that all the view's columns need for some rows of the source, side by side and ahead of any reader.
func (v *View) LoadTables(ctx context.Context, rows column.Rows) error {
	ctx = tensorstore.Ahead(ctx)
	var loads errgroup.Group
	err := v.Trace(ctx, v.Exprs, rows, func(c *tensorstore.Column, rows column.Rows) error {
		loads.Go(func() error { return c.LoadTables(ctx, rows) })
		return nil
	})
	if failed := loads.Wait(); err == nil {
		return failed
	}
	return err
}
