package tensorql

import (
	"context"

	"github.com/tensorql/tensorql/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/view"
)

// QueryOptions tune one query. Pass the value among the query's arguments, where it does not count as a parameter.
type QueryOptions struct {
	// Seed fixes RANDOM() and SAMPLE BY. If it is nil one is drawn, which [View.Seed] tells.
	Seed *uint64
	// Threads is how many cores to use. The default is all; results never depend on it.
	Threads int
	// MemoryBudget bounds, in bytes, what the query's operators hold. The default is 2 GiB.
	// Past it a sort spills to TempDir, and any other operator fails with [ErrLimit].
	MemoryBudget int64
	// TempDir defaults to the system's.
	TempDir string
}

// Query runs a statement that needs no open dataset, because it names its datasets in FROM or uses none.
// They are closed when the view is no longer reachable.
func Query(ctx context.Context, text string, args ...any) (*View, error) {
	return query(ctx, exec.NewSession(), nil, text, args)
}

func query(ctx context.Context, session *exec.Session, input *view.View, text string, args []any) (*View, error) {
	request := exec.Request{Text: text, Input: input}
	for _, arg := range args {
		if o, ok := arg.(QueryOptions); ok {
			request.Seed, request.Threads, request.MemoryBudget, request.TempDir = o.Seed, o.Threads, o.MemoryBudget, o.TempDir
			continue
		}
		value, t, err := paramOf(arg)
		if err != nil {
			return nil, fault.New(ErrBadQuery, "parameter %d: %w", len(request.Params)+1, err)
		}
		request.Params = append(request.Params, expr.Const{Info: expr.Info{Result: t}, Value: value})
	}
	result, err := session.Query(ctx, request)
	if err != nil {
		return nil, err
	}
	return (*View)(view.NewHandle(result, session)), nil
}
