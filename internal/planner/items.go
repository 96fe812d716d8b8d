package planner

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
)

// output is a column of a SELECT's result.
type output struct {
	name     string
	value    expr.Expr
	fallback lang.Node // if set, names the column when its name is taken
}

// starOf returns the * of an item that stands for several columns, and the subscripts on it from the innermost.
func starOf(e lang.Expr) (*lang.Star, []*lang.Subscript) {
	switch e := e.(type) {
	case *lang.Star:
		return e, nil
	case *lang.Subscript:
		if star, subscripts := starOf(e.X); star != nil {
			return star, append(subscripts, e)
		}
	}
	return nil, nil
}

// outputs binds a select list and gives its columns distinct names.
func (b *binder) outputs(items []*lang.Item) ([]output, error) {
	var outputs []output
	for _, item := range items {
		if star, _ := starOf(item.Expr); star != nil {
			columns, err := b.star(item)
			if err != nil {
				return nil, err
			}
			outputs = append(outputs, columns...)
			if err := b.checkWidth(item, len(outputs)); err != nil {
				return nil, err
			}
			continue
		}
		value, err := b.item(item)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, b.named(item, value))
	}
	makeDistinct(outputs)
	return outputs, nil
}

func (b *binder) star(item *lang.Item) ([]output, error) {
	star, subscripts := starOf(item.Expr)
	columns := b.scope.of(star.Table)
	switch {
	case b.scope == nil:
		return nil, b.errNoDataset(star)
	case len(columns) == 0:
		return nil, b.errNoTable(b.scope, star, star.Table)
	}
	for _, name := range star.Exclude {
		c, err := b.resolve(columns, &lang.Name{Span: name.Span, Table: star.Table, Name: name.Name}, nil)
		if err != nil {
			return nil, err
		}
		if columns = slices.DeleteFunc(columns, func(other *visible) bool { return other == c }); len(columns) == 0 {
			return nil, b.errorf(star, "EXCLUDE leaves no column")
		}
	}
	outputs := make([]output, len(columns))
	for i, c := range columns {
		value, name := c.value, &lang.Name{Span: star.Span, Name: c.name}
		var err error
		if b.group != nil {
			value, err = b.perGroup(value, name)
		}
		var syntax lang.Expr = name
		for _, s := range subscripts {
			if err == nil && value.Type().Rank() > 0 {
				sliced := &lang.Subscript{Span: s.Span, X: syntax, Indexes: s.Indexes}
				value, err = b.subscriptOf(value, sliced)
				syntax = sliced
			}
		}
		if err != nil {
			return nil, err
		}
		outputs[i] = output{name: c.name, value: value}
	}
	return outputs, nil
}

// named names an item: by its alias, or by the one column that it slices or does arithmetic on, or else by its text.
func (b *binder) named(item *lang.Item, value expr.Expr) output {
	if item.Alias != "" {
		return output{name: item.Alias, value: value}
	}
	var columns []*visible
	if b.overColumns(item.Expr, &columns) && len(columns) == 1 {
		if _, plain := item.Expr.(*lang.Name); plain {
			return output{name: columns[0].name, value: value}
		}
		if columns[0].value.Type().DType != column.JSON {
			return output{columns[0].name, value, item.Expr}
		}
	}
	return output{name: lang.Format(item.Expr), value: value}
}

// overColumns reports whether e is only slicing and arithmetic, and gathers the columns that it works on.
func (b *binder) overColumns(e lang.Expr, columns *[]*visible) bool {
	switch e := e.(type) {
	case *lang.Literal, *lang.Param, *lang.Array:
		return true
	case *lang.Name:
		found := b.scope.find(e)
		if len(found) == 1 && !slices.Contains(*columns, found[0]) {
			*columns = append(*columns, found[0])
		}
		return len(found) == 1
	case *lang.Subscript:
		return b.overColumns(e.X, columns)
	case *lang.Unary:
		return e.Op != "NOT" && b.overColumns(e.X, columns)
	case *lang.Binary:
		return slices.Contains([]string{"+", "-", "*", "/", "//", "%"}, e.Op) && b.overColumns(e.X, columns) && b.overColumns(e.Y, columns)
	}
	return false
}

// makeDistinct renames columns whose name is taken: by their text if they only borrowed the name, or else with _1, _2 and so on.
func makeDistinct(outputs []output) {
	wanted := map[string]int{}
	for _, o := range outputs {
		wanted[o.name]++
	}
	for i, o := range outputs {
		if o.fallback != nil && wanted[o.name] > 1 {
			outputs[i].name = lang.Format(o.fallback)
			wanted[outputs[i].name]++
		}
	}
	seen, suffix := map[string]bool{}, map[string]int{}
	for i, o := range outputs {
		name := o.name
		for seen[name] || name != o.name && wanted[name] > 0 {
			suffix[o.name]++
			name = fmt.Sprintf("%s_%d", o.name, suffix[o.name])
		}
		outputs[i].name, seen[name] = name, true
	}
}
