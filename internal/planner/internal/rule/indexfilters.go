package rule

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/plan"
)

func valueFilter(c *plan.Check) index.Filter {
	if c.Test == nil {
		return lackingElement(c)
	}
	switch {
	case c.Column.Rank() > 0:
		return index.Elements(c.Test.Keys, false)
	case !c.Test.Loose:
		return index.Scalars(c.Column.DType, c.Test.Keys, c.Test.Null)
	}
	if t, ok := matchTerm(c.Expr); ok && !c.Negate && (t.op == "=" || t.op == "IN") {
		return index.Texts(presentTexts(t.value.Value.Flat()))
	}
	return index.TextsThat(c.Test.Keys, c.PassingTexts)
}

func presentTexts(v *column.Vector) (texts []string) {
	for i, text := range v.Strs[:v.Len] {
		if !v.Nulls.Get(i) {
			texts = append(texts, text)
		}
	}
	return texts
}

// lackingElement answers the likes of NOT CONTAINS(labels, 3), of which statistics can say nothing.
func lackingElement(c *plan.Check) index.Filter {
	having := plan.Check{Expr: c.Expr}
	if addTest(&having); !c.Negate || having.Test == nil || having.Column.Rank() == 0 {
		return nil
	}
	sure := true // a NULL among the values makes a miss unknown
	expr.Walk(c.Expr, func(e expr.Expr) bool {
		constant, ok := e.(*expr.Const)
		sure = sure && (!ok || !constant.Value.Flat().Nulls.Any())
		return sure
	})
	if !sure {
		return nil
	}
	return index.Elements(having.Test.Keys, true)
}

func wordFilter(c *plan.Check) index.Filter {
	call, ok := callOf(c.Expr, "MATCH")
	if !ok {
		return nil
	}
	_, plain := call.Args[0].(*expr.Column)
	query, constant := call.Args[1].(*expr.Const)
	if !plain || !constant || query.Result.DType != column.Text || query.Result.Rank() > 0 || query.Value.Nulls.Any() {
		return nil
	}
	words := slices.Compact(slices.Sorted(function.Words(query.Value.Strs[0])))
	if len(words) == 0 {
		return nil
	}
	return index.Words(words, c.Negate)
}
