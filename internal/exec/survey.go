package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/tensorstore"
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
	origins := origins{seen: map[origin]bool{}}
	origins.follow(v, call.Args[0])
	for _, all := range origins.found {
		all, err := r.surveyIndexed(all, call.Bound.Corpus)
		if err != nil {
			return err
		}
		err = view.Sweep(r.ctx, all, all.Exprs, func(m view.Morsel) (struct{}, error) {
			return struct{}{}, m.Batches(func(_ int64, b *expr.Batch) error {
				texts, err := b.Eval(all.Exprs[0])
				if err == nil {
					call.Bound.Survey(texts)
				}
				return err
			})
		}, func(struct{}) error { return nil })
		if err != nil {
			return err
		}
	}
	return nil
}

// surveyIndexed adds to a corpus what text indexes know of a view's one column, and returns the rows that are left to read.
func (r *run) surveyIndexed(all *view.View, corpus *function.Corpus) (*view.View, error) {
	c := all.Stored(all.Exprs[0])
	if corpus == nil || c == nil || !c.HasIndex(tensorstore.TextIndex) || slices.Contains(r.RulesOff, planner.UseIndexes) {
		return all, nil
	}
	blocks, err := all.Blocks(r.ctx)
	if err != nil {
		return nil, err
	}
	indexes, err := r.openIndexes(c, tensorstore.TextIndex, blocks)
	if err != nil {
		return nil, err
	}
	left := make([]view.Part, len(blocks))
	err = parallel.Each(r.ctx, r.indexWorkers(all.Remote(), len(blocks)), len(blocks), func(i int) error {
		x := indexes[i]
		if x == nil {
			left[i] = view.Part{Start: blocks[i].Start, Bits: blocks[i].Bitmap()}
			return nil
		}
		left[i] = view.Part{Start: blocks[i].Start, Bits: x.Uncovered()}
		return all.Use(func() error { return index.Survey(r.ctx, x, corpus) })
	})
	return all.WithRows(view.NewBitmap(left)), err
}

// origins gathers where the values of an expression come from, each place once.
type origins struct {
	seen  map[origin]bool
	found []*view.View // each has all the rows of its source, and the expression as its one column
}

type origin struct {
	source any // a table, or the id of a version
	recipe string
}

// follow takes an expression over v's columns down through renumbering, joins, groups and unions, to the lowest sources that it can.
func (o *origins) follow(v *view.View, e expr.Expr) {
	e = v.Lower(e)[0]
	at := origin{v.Source, recipe(e)}
	if stored, ok := v.Source.(view.Stored); ok {
		at.source = view.CommitOf(stored.Version)
	}
	if o.seen[at] {
		return
	}
	o.seen[at] = true
	if expr.UsesRowOrder(e) || !o.descend(v.Source, e) {
		all := v.WithRows(view.Span{To: v.Source.Len()})
		all.Fields, all.Exprs = []column.Field{{Type: e.Type()}}, []expr.Expr{e}
		o.found = append(o.found, all)
	}
}

// descend follows e into the inputs of a table, and reports whether it could.
func (o *origins) descend(t expr.Table, e expr.Expr) bool {
	switch t := t.(type) {
	case *view.View:
		o.follow(t, e)
		return true
	case *table.Concat:
		for _, part := range t.Parts() {
			o.follow(part, e)
		}
		return true
	case table.Traceable:
		var inputs []*view.View
		e = expr.Rewrite(e, func(e expr.Expr) expr.Expr {
			if c, ok := e.(*expr.Column); ok && c.Index >= 0 {
				input, col := t.Origin(c.Index)
				inputs = append(inputs, input)
				return expr.NewColumn(col, c.Field)
			}
			return e
		})
		if inputs = slices.Compact(inputs); len(inputs) == 1 && inputs[0] != nil {
			o.follow(inputs[0], e)
			return true
		}
	}
	return false
}

// recipe tells apart expressions over one table.
func recipe(e expr.Expr) string {
	var b strings.Builder
	expr.Walk(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Column:
			fmt.Fprint(&b, "#", e.Index)
		case *expr.Call:
			b.WriteString(" " + e.Def.Name)
		case *expr.Const:
			b.WriteString(" " + e.String())
		}
		return true
	})
	return b.String()
}
