package ui

import (
	"context"
	"net/http"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inspect"
	"github.com/tensorql/tensorql/internal/lang"
)

// How many bars a histogram has.
const (
	maxRanges = 24
	maxValues = 300
)

type bar struct {
	Label     string `json:"label"`
	Count     int64  `json:"count"`
	Condition string `json:"condition"`
	OnAxis    bool   `json:"onAxis,omitempty"`
}

func (s *Server) histogram(ctx context.Context, r *http.Request, held *result) (any, error) {
	bins, err := inspect.Histogram(ctx, held.View, r.FormValue("of"), inspect.Bins{Ranges: maxRanges, Values: maxValues},
		tensorql.QueryOptions{MemoryBudget: s.catalog.Options().Memory, Confined: true, ReadOnly: true})
	bars := make([]bar, len(bins))
	for i, b := range bins {
		bars[i] = bar(b)
	}
	return bars, err
}

type filtering struct{ Text, Condition string }

// filter returns a query for those rows of another's result that meet a condition on its columns.
func filter(_ *http.Request, f filtering) (any, error) {
	q, err := parseQuery(f.Text)
	if err != nil {
		return nil, err
	}
	condition, err := parseQuery("SELECT * WHERE " + f.Condition)
	if err != nil {
		return nil, err
	}
	outer, ok := condition.Body.(*lang.Select)
	if !ok {
		return nil, fault.New(fault.ErrBadQuery, "a filter must be one condition")
	}
	inner, ok := q.Body.(*lang.Select)
	if !ok || !takesCondition(q, inner) || dependsOnPlace(outer) {
		outer.From = &lang.Derived{Query: q}
		q = &lang.Query{Body: outer}
	} else {
		inner.Where = both(inner.Where, outer.Where)
	}
	return map[string]string{"text": lang.Format(q)}, nil
}

func parseQuery(text string) (*lang.Query, error) {
	statement, err := parse(text)
	q, ok := statement.(*lang.Query)
	if err == nil && !ok {
		err = fault.New(fault.ErrBadQuery, "only a SELECT can be narrowed down")
	}
	return q, err
}

// takesCondition reports whether adding to a query's own WHERE is the same as filtering its result. That reads better than nesting.
func takesCondition(q *lang.Query, s *lang.Select) bool {
	_, star := s.Items[0].Expr.(*lang.Star)
	_, joined := s.From.(*lang.Join)
	return star && len(s.Items) == 1 && !joined && !s.Distinct && s.Expand == nil && s.GroupBy == nil && !s.GroupAll && s.Having == nil && !s.Ungroup &&
		!q.Approximate && q.ArrangeBy == nil && q.Limit == nil && q.Offset == nil && q.Sample == nil && q.Summarize == nil
}

// dependsOnPlace reports whether a condition counts the rows of its input.
func dependsOnPlace(n lang.Node) (found bool) {
	lang.Walk(n, func(n lang.Node) bool {
		call, ok := n.(*lang.Call)
		found = found || ok && (call.Name == "ROW_NUMBER" || call.Name == "DATA")
		return true
	})
	return found
}

// both joins conditions with AND, leaving out a term that is there already.
func both(conditions ...lang.Expr) lang.Expr {
	all, seen := &lang.Logical{Op: "AND"}, map[string]bool{}
	for i, c := range conditions {
		terms := []lang.Expr{c}
		if chain, ok := c.(*lang.Logical); ok && chain.Op == "AND" {
			terms = chain.Terms
		}
		for _, term := range terms {
			if term != nil && (i == 0 || !seen[lang.Format(term)]) {
				all.Terms, seen[lang.Format(term)] = append(all.Terms, term), true
			}
		}
	}
	if len(all.Terms) == 1 {
		return all.Terms[0]
	}
	return all
}
