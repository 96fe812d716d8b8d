package tensorql

import (
	"context"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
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
	// Message is that of an edit's commit. The default is the statement's text.
	Message string
	// ReadOnly refuses edits, CREATE VIEW and DROP VIEW.
	ReadOnly bool
	// Views are given names for FROM, which hide saved views of the same names.
	Views map[string]*View
	// Datasets are given names for FROM: name is the newest version of its branch, name AT 'ref' another, and name.view one of its saved views.
	Datasets map[string]*Dataset
	// Confined refuses paths and URLs in FROM. With ReadOnly it suits queries from other people.
	Confined bool
	// Progress is told how many rows CREATE INDEX has done. Calls do not overlap.
	Progress func(done, total int64)
}

func (o QueryOptions) applyTo(r *exec.Request) error {
	r.Seed, r.Threads, r.MemoryBudget, r.TempDir = o.Seed, o.Threads, o.MemoryBudget, o.TempDir
	r.Message, r.ReadOnly, r.Progress, r.Confined = o.Message, o.ReadOnly, o.Progress, o.Confined
	r.Views, r.Datasets = map[string]*view.View{}, map[string]exec.Engine{}
	for name, v := range o.Views {
		if v == nil || name == "" {
			return fault.New(ErrBadQuery, "the option Views has a nil view or an empty name, at %q", name)
		}
		r.Views[name] = v.core()
	}
	for name, d := range o.Datasets {
		if d == nil || name == "" {
			return fault.New(ErrBadQuery, "the option Datasets has a nil dataset or an empty name, at %q", name)
		}
		r.Datasets[name] = d.engine()
	}
	return nil
}

// Query runs a statement that needs no open dataset, because it names its datasets in FROM or uses none.
// They are closed when the view is no longer reachable. An [OpenOptions] among args says how to reach them.
func Query(ctx context.Context, text string, args ...any) (*View, error) {
	options, args := take[OpenOptions](args)
	if options.At != "" {
		return nil, fault.New(ErrBadQuery, "there is no open dataset for the option At; write AT after the dataset in FROM")
	}
	d, err := options.unopened()
	if err != nil {
		return nil, err
	}
	return d.query(ctx, exec.Request{Text: text}, args)
}

// query also serves a Dataset that has only a session.
func (d *Dataset) query(ctx context.Context, request exec.Request, args []any) (*View, error) {
	request, err := d.request(request, args)
	if err != nil {
		return nil, err
	}
	return d.wrap(d.session.Query(ctx, request))
}

// request adds the dataset, and the parameters and options among args.
func (d *Dataset) request(request exec.Request, args []any) (exec.Request, error) {
	request.Dataset = d.store
	options, args := take[QueryOptions](args)
	if err := options.applyTo(&request); err != nil {
		return request, err
	}
	for _, arg := range args {
		if _, ok := arg.(inside.PlanOnly); ok {
			request.PlanOnly, request.ReadOnly = true, true
			continue
		}
		value, t, err := paramOf(arg)
		if err != nil {
			return request, fault.New(ErrBadQuery, "parameter %d: %w", len(request.Params)+1, err)
		}
		request.Params = append(request.Params, expr.Const{Info: expr.Info{Result: t}, Value: value})
	}
	return request, nil
}

func (d *Dataset) wrap(v *view.View, err error) (*View, error) {
	if err != nil {
		return nil, withConflicts(err)
	}
	return inside.New[View](v, d.engine(), d), nil
}

func (d *Dataset) engine() exec.Engine { return exec.Engine{Session: d.session, Dataset: d.store} }
