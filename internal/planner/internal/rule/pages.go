package rule

import (
	"math"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// testPages gives each check of one column against constants a test that storage can run on statistics and raw pages.
func testPages(n plan.Node) plan.Node {
	if filter, ok := n.(*plan.Filter); ok && mayBeStored(filter.Input) {
		for _, check := range plan.Checks(filter.Where) {
			addTest(check)
		}
	}
	return n
}

// mayBeStored reports false if n's rows are sure not to be a dataset's, in its order.
func mayBeStored(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan, *plan.SetOp:
		return true
	case *plan.Named, *plan.Project, *plan.Filter, *plan.Limit, *plan.Number:
		return mayBeStored(*n.Inputs()[0])
	}
	return false
}

var (
	everyKey    = column.KeySet{{Hi: math.MaxUint64}}
	comparisons = []string{"=", "!=", "<", "<=", ">", ">="}
	mirrored    = map[string]string{"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
)

// maxTestedSet is the largest IN list that is worth sorting into ranges, which cannot be cancelled.
const maxTestedSet = 1 << 18

func addTest(c *plan.Check) {
	exact := func(col *expr.Column, keys column.KeySet, null bool) {
		if c.Negate {
			keys = keys.Complement()
		}
		c.Column, c.Test = col, &tensorstore.Test{Keys: keys, Null: null}
	}
	if col, ok := c.Expr.(*expr.Column); ok && col.DType == column.Bool {
		exact(col, column.KeySet{{Lo: 1, Hi: 1}}, false)
		return
	}
	if call, ok := callOf(c.Expr, "IS NULL"); ok {
		if col, ok := call.Args[0].(*expr.Column); ok && col.Rank() == 0 {
			exact(col, nil, !c.Negate)
		}
		return
	}
	if call, ok := callOf(c.Expr, "ANY"); ok && len(call.Args) == 1 && !c.Negate {
		switch t, ok := matchTerm(call.Args[0]); {
		case !ok || t.op == "CONTAINS":
		case t.column.Rank() > 0:
			addElementTest(c, t)
		default: // ANY of one value is that value
			if keys, ok := t.keys(); ok {
				exact(t.column, keys, false)
			}
		}
		return
	}
	t, ok := matchTerm(c.Expr)
	switch {
	case !ok || t.value.Value.Flat().Len > maxTestedSet:
	case t.column.Rank() > 0:
		if t.op == "CONTAINS" && !c.Negate {
			t.op = "="
			addElementTest(c, t)
		}
	case t.column.DType == column.Text && t.value.Result.DType == column.Text:
		addTextTest(c, t)
	default:
		// NOT IN is never true if the list holds NULL, and is true even of NULL if the list is empty.
		set := t.value.Value.Flat()
		if keys, ok := t.keys(); ok && (!c.Negate || set.Len > 0 && !set.Nulls.Any()) {
			exact(t.column, keys, false)
		}
	}
}

func addElementTest(c *plan.Check, t term) {
	if keys, ok := t.keys(); ok {
		c.Column, c.Test = t.column, &tensorstore.Test{Keys: keys, Loose: true}
	}
}

func addTextTest(c *plan.Check, t term) {
	texts := t.value.Value.Flat()
	if texts.Len == 0 {
		return
	}
	c.Column, c.OnStrings, c.Test = t.column, true, &tensorstore.Test{Keys: everyKey, Loose: true}
	if c.Negate {
		return
	}
	c.Test.Substring = t.call.Bound.Substring
	switch key := column.TextKey(texts.Strs[0]); t.op {
	case "=", "IN":
		ranges := make([]column.KeyRange, texts.Len)
		for i, text := range texts.Strs {
			ranges[i] = column.KeyRange{Lo: column.TextKey(text), Hi: column.TextKey(text)}
		}
		c.Test.Keys = column.NewKeySet(ranges...)
	case "<", "<=":
		c.Test.Keys = column.KeySet{{Hi: key}}
	case ">", ">=":
		c.Test.Keys = column.KeySet{{Lo: key, Hi: math.MaxUint64}}
	default:
		prefix := t.call.Bound.Prefix
		key = column.TextKey(prefix)
		c.Test.Keys = column.KeySet{{Lo: key, Hi: key | math.MaxUint64>>(8*min(len(prefix), 8))}}
	}
}

// term is "column op constant".
type term struct {
	call   *expr.Call
	column *expr.Column
	op     string
	value  *expr.Const
}

func matchTerm(e expr.Expr) (t term, ok bool) {
	if t.call, ok = callOf(e, append(comparisons, "IN", "CONTAINS", "LIKE", "ILIKE", "GLOB")...); !ok || len(t.call.Args) != 2 {
		return t, false
	}
	a, b := t.call.Args[0], t.call.Args[1]
	t.op = t.call.Def.Name
	if _, constant := a.(*expr.Const); constant && mirrored[t.op] != "" {
		a, b, t.op = b, a, mirrored[t.op]
	}
	t.column, _ = a.(*expr.Column)
	t.value, _ = b.(*expr.Const)
	return t, t.column != nil && t.value != nil && !t.value.Value.Nulls.Any() && (t.value.Value.Rank == 0 || t.op == "IN")
}
