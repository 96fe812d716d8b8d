package planner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
)

// After GROUP BY a key stays a scalar while anything else is stacked, so a key must be known however it is spelt.

// unaggregated returns the keys of GROUP BY ALL: the positions of the items that use the rows and reduce nothing.
func (b *binder) unaggregated(items []*lang.Item) (positions []lang.Expr) {
	reducing := map[*lang.Item]bool{}
	for i, item := range items {
		varies := false
		lang.Walk(item.Expr, func(n lang.Node) bool {
			switch n := n.(type) {
			case *lang.Subquery:
				return false
			case *lang.Call:
				reducing[item] = reducing[item] || b.mayAggregate(n)
				varies = varies || len(n.Args) == 0
			case *lang.Name:
				reducing[item] = reducing[item] || len(b.scope.find(n)) == 0 && reducing[b.aliases.find(n)]
				varies = true
			}
			return true
		})
		if varies && !reducing[item] {
			positions = append(positions, &lang.Literal{Span: item.Span, Kind: lang.Integer, Text: strconv.Itoa(i + 1)})
		}
	}
	return positions
}

// keyOf returns the key that is the given column or alias of the input, or nil.
func (g *grouping) keyOf(x expr.Expr) expr.Expr {
	if i := slices.Index(g.node.Keys, x); i >= 0 {
		return g.key(i)
	}
	return nil
}

// keyWritten returns the key that was written as e is, or nil.
func (g *grouping) keyWritten(e lang.Expr) expr.Expr {
	switch e.(type) {
	case *lang.Name, *lang.Literal, *lang.Param:
		return nil
	}
	if !slices.ContainsFunc(g.written, func(text string) bool { return text != "" }) {
		return nil
	}
	if i := slices.Index(g.written, g.rows.canonical(e)); i >= 0 {
		return g.key(i)
	}
	return nil
}

// canonical is the text of e with each column spelt in one way and the values of its parameters, or "" for a name.
func (b *binder) canonical(e lang.Expr) string {
	if _, plain := e.(*lang.Name); plain {
		return ""
	}
	var params strings.Builder
	written := map[*lang.Name]lang.Name{}
	lang.Walk(e, func(n lang.Node) bool {
		switch n := n.(type) {
		case *lang.Param:
			v := b.Params[n.Index].Value
			fmt.Fprintf(&params, "\x00%v %v %v %v %x %q", v.DType, v.Shapes, v.Nulls, v.Flat().Nulls, v.Flat().Data, v.Flat().Strs)
		case *lang.Name:
			if found := b.scope.find(n); len(found) == 1 {
				written[n] = *n
				*n = lang.Name{Table: found[0].table, Name: found[0].name}
			}
		}
		return true
	})
	text := lang.Format(e)
	for n, was := range written {
		*n = was
	}
	return text + params.String()
}

// junction binds AND or OR after grouping. The parser flattens them, so a key may be a run of the terms.
func (b *binder) junction(e *lang.Logical) (expr.Expr, error) {
	var operands []operand
	covered := 0 // the terms before this are in a key
	for i, term := range e.Terms {
		for _, n := range b.group.runs {
			if i+n > len(e.Terms) {
				continue
			}
			run := &lang.Logical{Span: e.Span, Op: e.Op, Terms: e.Terms[i : i+n]}
			if key := b.group.keyWritten(run); key != nil {
				operands, covered = append(operands, operand{value: key, syntax: run}), max(covered, i+n)
			}
		}
		if i >= covered {
			value, err := b.bind(term)
			if err != nil {
				return nil, err
			}
			operands = append(operands, operand{value: value, syntax: term})
		}
	}
	return b.operator(e.Op, e, operands...)
}
