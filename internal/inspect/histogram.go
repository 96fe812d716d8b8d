package inspect

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/lang"
)

// Bin is one bar of a histogram.
type Bin struct {
	Label     string // not escaped
	Count     int64  // of rows
	Condition string // TQL that selects exactly those rows of the view
	OnAxis    bool   // it is one of the adjoining ranges of numbers or times, which come first and in order
}

// Countable reports whether [Histogram] takes a column.
func Countable(t tensorql.Tensor) bool {
	return len(t.Shape) == 0 && t.DType != tensorql.Bytes && t.DType != tensorql.JSON || len(t.Shape) > 0 && t.Kind == tensorql.ClassLabel
}

// Bins says how many ranges, or how many values, a histogram may have.
type Bins struct{ Ranges, Values int }

// Histogram counts a view's rows by an expression. Numbers and times fall into ranges with round edges. Labels,
// text and bools get a bin for each of the commonest values, and one for the rest. A list of labels counts once for each class in it.
// NULL, NaN and the infinities get further bins, where there are any. Options are for the queries that it runs.
func Histogram(ctx context.Context, v *tensorql.View, expression string, bins Bins, options tensorql.QueryOptions) ([]Bin, error) {
	h := histogram{most: Bins{max(bins.Ranges, 1), max(bins.Values, 1)}, options: options}
	var err error
	if h.x, err = operand(expression); err != nil {
		return nil, err
	}
	if h.values, err = v.Query(ctx, "SELECT "+h.x+" AS x", h.options); err != nil {
		return nil, err
	}
	h.Type = inside.View(h.values).Fields[0].Type
	var all []Bin
	switch {
	case h.values.Len() != v.Len():
		return nil, fault.New(fault.ErrBadQuery, "%s is an aggregate, and a histogram needs a value for each row", h.x)
	case h.Rank() > 0 && h.Kind != column.Label:
		return nil, fault.New(fault.ErrBadQuery, "%s is %s, and a histogram needs one value a row, such as its SIZE or AVG", h.x, h.Type)
	case h.DType == column.Bytes || h.DType == column.JSON:
		return nil, fault.New(fault.ErrBadQuery, "%s is %s; for a histogram, CAST it to a number or to text", h.x, h.Type)
	case h.DType == column.Null:
		h.nulls = v.Len()
	case h.Rank() > 0:
		all, err = h.ofLists(ctx)
	case h.Kind == column.Label || h.DType == column.Text || h.DType == column.Bool:
		all, err = h.ofValues(ctx)
	default:
		all, err = h.ofRanges(ctx)
	}
	if err != nil {
		return nil, err
	}
	all = append(all, Bin{Label: "NULL", Count: h.nulls, Condition: h.x + " IS NULL"})
	return slices.DeleteFunc(all, func(b Bin) bool { return b.Count == 0 && !b.OnAxis }), nil
}

type histogram struct {
	column.Type
	x       string         // the expression, fit to stand beside any operator
	values  *tensorql.View // of it alone, named x
	most    Bins
	options tensorql.QueryOptions
	nulls   int64 // found while counting
}

// operand checks that text is one expression, which means the same wherever it is put.
func operand(text string) (string, error) {
	statement, err := lang.Parse("SELECT " + text)
	if err != nil {
		return "", fault.Mark(fault.ErrBadQuery, err)
	}
	var e lang.Expr
	portable := true
	lang.Walk(statement, func(n lang.Node) bool {
		switch n := n.(type) {
		case *lang.Item:
			if e == nil {
				e = n.Expr
			}
		case *lang.Subquery:
			portable = false
		case *lang.Call:
			portable = portable && n.Name != "RANDOM"
		}
		return true
	})
	if _, star := e.(*lang.Star); e == nil || star || lang.Format(statement) != "SELECT "+lang.Format(e) {
		return "", fault.New(fault.ErrBadQuery, "a histogram needs one column or expression, and %q is not", shorten(text))
	}
	if !portable {
		return "", fault.New(fault.ErrBadQuery, "a histogram's expression cannot hold a subquery or RANDOM(); select it as a column first")
	}
	switch e.(type) {
	case *lang.Name, *lang.Call, *lang.Subscript, *lang.Cast:
		return lang.Format(e), nil
	}
	return "(" + lang.Format(e) + ")", nil
}

// each hands over all the values, a piece at a time.
func (h *histogram) each(ctx context.Context, f func(*column.Vector)) error {
	core := inside.View(h.values)
	h.nulls = 0
	return core.Stream(ctx, core.Exprs, func(_ column.Rows, values []*column.Vector) error {
		for range values[0].Nulls.All {
			h.nulls++
		}
		f(values[0])
		return nil
	})
}
