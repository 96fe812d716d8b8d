// Package store puts the columns of a view into stored tensors, for edits and for making a dataset of a result.
//
// Nothing is lost on the way but the last digits of a float: any other value that a tensor cannot hold is an [Error].
package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// Error is a value that a tensor cannot hold.
type Error struct {
	Tensor string
	Column int   // of the view
	Row    int64 // of the view
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("tensor %q, row %d: %v", e.Tensor, e.Row, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Append adds the rows of v, which has a column for each of w's tensors, in their order.
// progress, if not nil, is told the number of rows in each step.
func Append(ctx context.Context, w *tensorstore.Writer, v *view.View, progress func(rows int)) error {
	tensors := make([]int, len(v.Fields))
	for i := range tensors {
		tensors[i] = i
	}
	return Stream(ctx, w, v, tensors, func(rows column.Rows, values []*column.Vector) error {
		err := w.Append(values)
		if err == nil && progress != nil {
			progress(rows.Len())
		}
		return err
	})
}

// Stream computes v on all cores and fits column i to tensors[i] of w, adding the class names that are new.
// It hands the values to consume in order, with their rows in v's source.
func Stream(ctx context.Context, w *tensorstore.Writer, v *view.View, tensors []int, consume func(column.Rows, []*column.Vector) error) error {
	fits, exprs := make([]*fit, len(tensors)), slices.Clone(v.Exprs)
	for i, index := range tensors {
		to := w.Field(index)
		var err error
		if fits[i], err = newFit(v.Fields[i].Type, to.Type); err != nil {
			return fmt.Errorf("tensor %q: %w", to.Name, err)
		}
		if fits[i].name = to.Name; fits[i].linked {
			exprs[i] = records(exprs[i], to.Type, w.Links())
		} else if !fits[i].from.Encoded {
			exprs[i] = expr.Decoded(exprs[i])
		}
	}
	blame := func(i int, first int64, err error) error {
		if at, ok := errors.AsType[*function.RowError](err); ok {
			first += int64(at.Row)
		}
		return &Error{Tensor: fits[i].name, Column: i, Row: first, Err: err}
	}
	type piece struct {
		view.Morsel
		values []*column.Vector
	}
	return view.Sweep(ctx, v, exprs, func(m view.Morsel) (piece, error) {
		p := piece{m, make([]*column.Vector, len(fits))}
		return p, m.Batches(func(first int64, b *expr.Batch) error {
			values, err := b.EvalAll(exprs)
			if err != nil {
				return err
			}
			for i, f := range fits {
				fitted, err := f.apply(values[i].Repeat(b.Rows.Len()))
				if err != nil {
					return blame(i, first, err)
				}
				if p.values[i] == nil {
					p.values[i] = fitted.Like()
				}
				p.values[i].Append(fitted, 0, fitted.Len)
			}
			return nil
		})
	}, func(p piece) (err error) {
		// Names get their ids here, in the order of the rows, so that threads make no difference.
		for i, f := range fits {
			if f.labels == nil {
				continue
			}
			classID := func(name string) (int, error) { return w.ClassID(tensors[i], name) }
			if p.values[i], err = f.labels.number(p.values[i], classID); err != nil {
				return blame(i, p.First, err)
			}
		}
		return consume(p.Rows, p.values)
	})
}
