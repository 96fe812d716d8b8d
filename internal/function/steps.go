package function

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
)

const stepRows = 64

// inSteps runs a kernel on a few rows at a time, and stops between them if cancelled.
func inSteps(t column.Type, eval Kernel) func(context.Context, []*column.Vector, int) (*column.Vector, error) {
	return func(ctx context.Context, args []*column.Vector, n int) (*column.Vector, error) {
		return appendParts(column.Empty(t), func(args []*column.Vector, n int) (*column.Vector, error) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			return eval(args, n)
		}, args, n, stepRows)
	}
}

// preparation is work that a kernel needs done, and that takes too long for Bind, which cannot be cancelled.
// It runs before every batch, and returns at once when nothing is left to do.
type preparation func(context.Context) error

func (prepare preparation) before(eval Kernel) func(context.Context, []*column.Vector, int) (*column.Vector, error) {
	return func(ctx context.Context, args []*column.Vector, n int) (*column.Vector, error) {
		if err := prepare(ctx); err != nil {
			return nil, err
		}
		return eval(args, n)
	}
}
