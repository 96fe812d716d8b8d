package exec

import (
	"github.com/tensorql/tensorql/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/view"
)

// survey shows each function that needs it, such as BM25_SIMILARITY, its argument in every row of the version, whatever v selects.
func (r *run) survey(v *view.View, exprs []*expr.Expr) (err error) {
	for _, e := range exprs {
		expr.Walk(*e, func(e expr.Expr) bool {
			if call, ok := e.(*expr.Call); ok && call.Surveyed != nil && err == nil {
				call.Surveyed.Do(func() {
					if err = r.survey(v, []*expr.Expr{&call.Args[0]}); err == nil {
						err = r.surveyCall(v, call)
					}
				})
			}
			return err == nil
		})
	}
	return err
}

func (r *run) surveyCall(v *view.View, call *expr.Call) error {
	v, arg := origin(v, call.Args[0])
	all := v.WithRows(view.Span{To: v.Source.Len()})
	return view.Sweep(r.ctx, all, []expr.Expr{arg}, func(m view.Morsel) (struct{}, error) {
		return struct{}{}, m.Batches(func(_ int64, b *expr.Batch) error {
			texts, err := b.Eval(arg)
			if err == nil {
				call.Bound.Survey(texts)
			}
			return err
		})
	}, func(struct{}) error { return nil })
}

// origin follows an expression over v's columns down through renumbering and joins, and returns it over the lowest source that it can.
func origin(v *view.View, e expr.Expr) (*view.View, expr.Expr) {
	e = v.Lower(e)[0]
	if expr.UsesRowOrder(e) {
		return v, e
	}
	switch source := v.Source.(type) {
	case *view.View:
		return origin(source, e)
	case *table.Beside:
		columns := expr.Columns(false, e)
		if len(columns) == 0 {
			break
		}
		side, col := source.Origin(columns[0].Index)
		for _, c := range columns {
			if other, at := source.Origin(c.Index); other != side || at-c.Index != col-columns[0].Index {
				return v, e
			}
		}
		return origin(side, expr.Shift(e, col-columns[0].Index))
	}
	return v, e
}
