package function

import (
	"context"
	"errors"

	"github.com/tensorql/tensorql/internal/column"
)

const stepRows = 64

// inSteps runs a kernel on a few rows at a time, and stops between them if cancelled.
func inSteps(t column.Type, eval Kernel) func(context.Context, []*column.Vector, int) (*column.Vector, error) {
	return func(ctx context.Context, args []*column.Vector, n int) (*column.Vector, error) {
		out, part := column.Empty(t), make([]*column.Vector, len(args))
		for from := 0; from < n; from += stepRows {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			to := min(from+stepRows, n)
			for i, arg := range args {
				if part[i] = arg; arg.Len > 1 {
					part[i] = arg.Slice(from, to)
				}
			}
			v, err := eval(part, to-from)
			if failed, ok := errors.AsType[*RowError](err); ok {
				failed.Row += from
			}
			if err != nil {
				return nil, err
			}
			out.Append(v, 0, v.Len)
		}
		return out, nil
	}
}
