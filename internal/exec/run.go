package exec

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// rowsPerCheck is how often a plain loop over rows looks at the context.
const rowsPerCheck = 1 << 20

// run is one execution of a plan. Each operator takes views and returns a view, using all cores while it works.
type run struct {
	Request
	session  *Session
	ctx      context.Context
	named    map[*plan.Named]*view.View
	held     int64 // bytes of the budget that finished operators keep
	decodes  bool  // an operator has computed on the pixels of image files
	analysis *analysis
}

func (r *run) node(n plan.Node) (*view.View, error) {
	named, _ := n.(*plan.Named)
	if v, ok := r.named[named]; ok {
		return v, nil
	}
	inputs := make([]*view.View, len(n.Inputs()))
	for i, input := range n.Inputs() {
		var err error
		if inputs[i], err = r.node(*input); err != nil {
			return nil, err
		}
	}
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	start := time.Now()
	if len(inputs) == 1 {
		if err := r.survey(inputs[0], n.Exprs()); err != nil {
			return nil, err
		}
	}
	r.decodes = r.decodes || slices.ContainsFunc(n.Exprs(), func(e *expr.Expr) bool { return expr.Has[*expr.Decode](*e) })
	v, err := r.operator(n, inputs)
	if err != nil {
		return nil, err
	}
	if named != nil {
		r.named[named] = v
	}
	r.analysis.record(n, v, time.Since(start))
	return v, nil
}

func (r *run) operator(n plan.Node, in []*view.View) (*view.View, error) {
	switch n := n.(type) {
	case *plan.Scan:
		v := *n.View
		v.Threads = r.Threads
		return &v, v.Use(func() error { return nil })
	case *plan.Named:
		return in[0], nil
	case *plan.Number:
		return r.number(in[0]), nil
	case *plan.Project:
		return in[0].WithColumns(n.Fields(), n.Values), nil
	case *plan.Filter:
		candidates, err := r.identified(n.Where, in[0])
		if err != nil {
			return nil, err
		}
		return r.filter(n, candidates)
	case *plan.Sort:
		return r.sort(n, in[0])
	case *plan.Limit:
		return r.limit(n, in[0])
	case *plan.Distinct:
		return r.distinct(in[0], in[0].Lower(n.Keys...))
	case *plan.Arrange:
		return r.arrange(n, in[0])
	case *plan.Group:
		return r.group(n, in[0])
	case *plan.Ungroup:
		return r.ungroup(n, in[0])
	case *plan.Expand:
		return r.expand(n, in[0])
	case *plan.Sample:
		return r.sample(n, in[0])
	case *plan.Summarize:
		return r.summarize(n, in[0])
	case *plan.Join:
		return r.join(n, in[0], in[1])
	case *plan.SetOp:
		return r.setOp(n, in[0], in[1])
	}
	return nil, fmt.Errorf("no operator runs a %T", n)
}

// over returns a view of all of a table that reads the given views.
func (r *run) over(t expr.Table, fields []column.Field, inputs ...*view.View) *view.View {
	var versions []*tensorstore.Version
	for _, v := range inputs {
		versions = append(versions, v.Versions...)
	}
	return view.Of(t, fields, r.Threads, versions...)
}

// number returns v with a source whose rows are just v's, so that a source row's index is its row number.
func (r *run) number(v *view.View) *view.View {
	numbered := *v
	if numbered.Numberings++; v.Rows == (view.Span{To: v.Source.Len()}) {
		return &numbered
	}
	out := r.over(&numbered, v.Fields, v)
	out.Numberings = numbered.Numberings
	return out
}

// values runs a subquery and returns its one column.
func (r *run) values(n plan.Node) (*column.Vector, error) {
	v, err := r.node(n)
	if err != nil {
		return nil, err
	}
	// What is stored says little of what a computed or decoded value takes, so each part is charged as it comes.
	e := expr.Decoded(v.Exprs[0])
	r.decodes = r.decodes || v.Fields[0].Encoded
	all := column.Empty(e.Type())
	return all, v.Stream(r.ctx, []expr.Expr{e}, func(_ column.Rows, values []*column.Vector) error {
		if err := r.keep("a subquery", float64(values[0].MemSize())); err != nil {
			return err
		}
		all.Append(values[0], 0, values[0].Len)
		return nil
	})
}

func (r *run) prunes() bool { return !slices.Contains(r.RulesOff, Pruning) }
