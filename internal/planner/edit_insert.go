package planner

import (
	"errors"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tql"
)

// insert plans rows that have a column for every tensor, in the schema's order.
func (p *editor) insert(s *lang.Insert) error {
	for _, name := range s.Columns {
		if _, err := p.target(name); err != nil {
			return err
		}
	}
	if s.Query != nil {
		return p.insertQuery(s)
	}
	for i := 0; s.Columns == nil && i < len(p.schema); i++ {
		p.edit.Tensors = append(p.edit.Tensors, i)
	}
	for _, row := range s.Values {
		if err := p.insertRow(row); err != nil {
			return err
		}
	}
	return nil
}

func (p *editor) insertQuery(s *lang.Insert) error {
	node, err := p.query(s.Query)
	if err != nil {
		return err
	}
	fields := node.Fields()
	written := placesOf(s.Query, len(fields))
	for i := 0; s.Columns == nil && i < len(fields); i++ {
		_, err := p.target(&lang.Name{Span: written[i].Pos(), Name: fields[i].Name})
		if placed, ok := errors.AsType[*tql.Error](err); ok {
			placed.Message += ": INSERT matches a query's columns to the dataset's by name"
			return err
		}
	}
	return p.insertValues(s.Query, node, expr.Identity(fields), written)
}

// placesOf returns the item behind each column of a query, or the whole query where that is not plain to see.
func placesOf(q *lang.Query, columns int) []lang.Node {
	places := slices.Repeat([]lang.Node{q}, columns)
	if s, ok := q.Body.(*lang.Select); ok && !slices.ContainsFunc(s.Items, isStar) {
		for i, item := range s.Items {
			places[i] = item
		}
	}
	return places
}

func (p *editor) insertRow(row *lang.List) error {
	var values []expr.Expr
	var written []lang.Node
	b := p.binder(scope{}, "VALUES")
	for _, item := range row.Items {
		if name := firstName(item); name != nil {
			return p.hinted(name, "for text, use single quotes: "+tql.QuoteString(name.Name), "VALUES cannot use a column")
		}
		value, err := b.bind(item)
		if err != nil {
			return rewordAggregate(err)
		}
		values, written = append(values, value), append(written, item)
	}
	return p.insertValues(row, &plan.Scan{Name: "VALUES", View: view.Of(&view.Values{Rows: 1}, nil, 1)}, values, written)
}

// firstName returns a name in e that is outside its subqueries, if there is one.
func firstName(e lang.Expr) (found *lang.Name) {
	lang.Walk(e, func(n lang.Node) bool {
		if name, ok := n.(*lang.Name); ok && found == nil {
			found = name
		}
		_, subquery := n.(*lang.Subquery)
		return !subquery
	})
	return found
}

// insertValues pairs values with the edit's tensors, and makes the other tensors NULL.
func (p *editor) insertValues(at lang.Node, input plan.Node, values []expr.Expr, written []lang.Node) error {
	if len(values) != len(p.edit.Tensors) {
		var names []string
		for _, index := range p.edit.Tensors {
			names = append(names, p.schema[index].Name)
		}
		return p.hinted(at, "they go to "+quoteAll(names)+", in that order; to choose others, write INSERT INTO dataset (a, b) ...",
			"got %s for %s", plural(len(values), "value"), plural(len(names), "column"))
	}
	null := constant(column.AllNull(column.Type{}, 1), &lang.Literal{Span: at.Pos()})
	all, places := slices.Repeat([]expr.Expr{null}, len(p.schema)), slices.Repeat([]lang.Node{at}, len(p.schema))
	for i, index := range p.edit.Tensors {
		if err := p.checkFit(written[i], values[i].Type(), p.schema[index]); err != nil {
			return err
		}
		all[index], places[index] = values[i], written[i]
	}
	return p.addRows(at, input, all, places)
}
