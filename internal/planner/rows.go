package planner

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
)

// usesRowOrder reports whether n, apart from its sources and subqueries, calls a function that needs its rows numbered.
func usesRowOrder(n lang.Node) (found bool) {
	lang.Walk(n, func(n lang.Node) bool {
		switch n := n.(type) {
		case *lang.Subquery, *lang.Binding, *lang.SetOp, lang.Source:
			return false
		case *lang.Call:
			found = found || slices.Contains([]string{"ROW_NUMBER", "RANDOM", "DATA"}, n.Name)
		}
		return !found
	})
	return found
}

// rowFunction binds a function whose value comes from where a row stands, not from what it holds.
func (b *binder) rowFunction(c *lang.Call) (expr.Expr, error) {
	want, takes := 0, "no arguments"
	if c.Name == "DATA" {
		want, takes = 2, "a column and a row number"
	}
	if len(c.Args) != want || slices.ContainsFunc(c.Args, func(a *lang.Arg) bool { return a.Name != "" || a.If != nil }) {
		return nil, b.errorf(c, "%s takes %s", c.Name, takes)
	}
	switch {
	case b.group != nil && c.Name != "RANDOM":
		x, err := b.group.rows.bind(c)
		if err != nil {
			return nil, err
		}
		return b.perGroup(x, c)
	case c.Name == "ROW_ID":
		return expr.Hidden(expr.IDColumn), nil
	case b.group == nil && b.expand != nil:
		x, err := b.expand.before.bind(c)
		if err != nil {
			return nil, err
		}
		node := b.expand.node
		node.Carried = append(node.Carried, x)
		fields := node.Fields()
		return expr.NewColumn(len(fields)-1, fields[len(fields)-1]), nil
	case c.Name == "ROW_NUMBER":
		return &expr.RowNumber{Info: expr.Info{Result: column.Type{DType: column.Int64}, Syntax: c}}, nil
	case c.Name == "RANDOM":
		return &expr.Random{Info: expr.Info{Result: column.Type{DType: column.Float64}, Syntax: c}, Key: expr.Mix(b.Seed(), b.sites[c])}, nil
	}
	return b.lookup(c)
}

func (b *binder) lookup(c *lang.Call) (expr.Expr, error) {
	what := c.Args[0].Value
	if l, ok := what.(*lang.Literal); ok && l.Kind == lang.String { // as Deep Lake allows
		what = &lang.Name{Span: l.Span, Name: l.Text}
	}
	operands, err := b.operands([]lang.Expr{what, c.Args[1].Value})
	if err != nil {
		return nil, err
	}
	x, at := operands[0].value, operands[1].value
	if t := at.Type(); t.Rank() > 0 || !t.DType.IsInteger() && t.DType != column.Null {
		return nil, b.errorf(c.Args[1], "DATA needs a row number, not %s", t)
	}
	return &expr.Lookup{Info: expr.Info{Result: x.Type(), Syntax: c}, X: x, At: at}, nil
}
