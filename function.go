package tensorql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/tql"
)

// Function is a Go function that queries can call.
type Function struct {
	Name   string // in any case, and not a built-in function's; none of those will ever start with UDF_
	Args   int    // how many it takes
	Result Tensor // the type of what it returns; the name is not used

	// Call computes one row from Go values of the arguments, with images decoded and nil for NULL.
	// It runs on several goroutines at once, whenever a row is read, and must give the same result for the same arguments.
	Call func(ctx context.Context, args []any) (any, error)
}

// Register lets the queries of this handle, and of its views, call a function.
func (d *Dataset) Register(f Function) error {
	f.Name, f.Result.Name = strings.ToUpper(f.Name), f.Name
	if tql.QuoteName(f.Name) != f.Name || f.Call == nil || f.Args < 0 || f.Result.Encoded || f.Result.Upright || f.Result.Linked {
		return fmt.Errorf("function %q needs a name that needs no quotes, a Call, and a result that is not encoded", f.Result.Name)
	}
	result, err := f.Result.field()
	if err != nil {
		return err
	}
	return d.session.Functions.Register(&function.Def{Name: f.Name, Group: "Registered", Bind: func(args []function.Arg) (function.Bound, error) {
		if len(args) != f.Args || slices.ContainsFunc(args, func(a function.Arg) bool { return a.Name != "" }) {
			return function.Bound{}, fmt.Errorf("the number of arguments of %s is %d, none of them named", f.Name, f.Args)
		}
		return function.Bound{Type: result.Type, EvalContext: func(ctx context.Context, vectors []*column.Vector, n int) (*column.Vector, error) {
			out := column.Empty(result.Type)
			for row := range n {
				one, err := f.callRow(ctx, args, vectors, row, result.Type)
				if err != nil {
					return nil, &function.RowError{Row: row, Err: err}
				}
				out.Append(one, 0, 1)
			}
			return out, nil
		}}, nil
	}})
}

func (f Function) callRow(ctx context.Context, args []function.Arg, vectors []*column.Vector, row int, t column.Type) (*column.Vector, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	values := make([]any, len(vectors))
	for i, v := range vectors {
		at := min(row, v.Len-1)
		values[i] = valueAt(v.Slice(at, at+1).Clone(), 0, args[i].Type) // the function may keep or change its copy
	}
	value, err := f.call(ctx, values)
	if err != nil {
		return nil, err
	}
	v, err := converter{Type: t, classID: func(name string) (int, error) {
		if id := slices.Index(t.Classes, name); id >= 0 {
			return id, nil
		}
		return 0, fmt.Errorf("no class %q", name)
	}}.sample(value)
	if err == nil {
		_, err = tensorstore.CheckRows(t, v)
	}
	if err != nil {
		return nil, fmt.Errorf("its result: %w", err)
	}
	return v, nil
}

func (f Function) call(ctx context.Context, args []any) (value any, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("it panicked: %v", r)
		}
	}()
	return f.Call(ctx, args)
}
