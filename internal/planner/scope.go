package planner

import (
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/suggest"
	"github.com/tensorql/tensorql/tql"
)

// scope is the columns that names can refer to. It is nil where there is no dataset.
type scope []*visible

type visible struct {
	table, name string
	value       expr.Expr
	// qualified hides the column from * and from names without a table, as USING does to the two that it merges.
	qualified bool
}

func scopeOf(table string, fields []column.Field) scope {
	s := make(scope, len(fields))
	for i, f := range fields {
		s[i] = &visible{table: table, name: f.Name, value: expr.NewColumn(i, f)}
	}
	return s
}

// of returns the columns of a table, or those of all tables if it is "".
func (s scope) of(table string) scope {
	return slices.DeleteFunc(slices.Clone(s), func(c *visible) bool {
		if table == "" {
			return c.qualified
		}
		return !strings.EqualFold(c.table, table)
	})
}

// find returns the columns that a name may mean.
func (s scope) find(n *lang.Name) scope {
	return matching(s.of(n.Table), n.Name, func(c *visible) string { return c.name })
}

// matching returns the items of exactly that name or, if there are none, of that name in any case.
func matching[T any](items []T, name string, nameOf func(T) string) []T {
	var exact, folded []T
	for _, item := range items {
		if nameOf(item) == name {
			exact = append(exact, item)
		} else if strings.EqualFold(nameOf(item), name) {
			folded = append(folded, item)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

func (s scope) names() []string {
	names := make([]string, len(s))
	for i, c := range s {
		names[i] = c.name
	}
	return names
}

func (s scope) tables() []string {
	var tables []string
	for _, c := range s {
		if c.table != "" && !slices.Contains(tables, c.table) {
			tables = append(tables, c.table)
		}
	}
	return tables
}

// resolve returns the one column that a name means. others are further names to suggest.
func (p *planner) resolve(s scope, n *lang.Name, others []string) (*visible, error) {
	found := s.find(n)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		var spellings []string
		for _, c := range found {
			spellings = append(spellings, lang.Format(&lang.Name{Table: c.table, Name: c.name}))
		}
		return nil, p.hinted(n, "write "+strings.Join(spellings, " or "), "column %q is ambiguous", n.Name)
	case s == nil:
		return nil, p.errNoDataset(n)
	case n.Table != "" && len(s.find(&lang.Name{Name: n.Table + "/" + n.Name})) > 0:
		return nil, p.hinted(n, "write "+tql.QuoteName(n.Table+"/"+n.Name), "no table %q with a column %q", n.Table, n.Name)
	case n.Table != "" && len(s.of(n.Table)) == 0:
		if c := s.find(&lang.Name{Name: n.Table}); len(c) == 1 && c[0].value.Type().DType == column.JSON {
			return nil, p.hinted(n, "read JSON with subscripts: "+tql.QuoteName(n.Table)+"["+tql.QuoteString(n.Name)+"]", "no table %q", n.Table)
		}
		return nil, p.errNoTable(s, n, n.Table)
	}
	names := append(s.of(n.Table).names(), others...)
	hint := suggest.Near(n.Name, names)
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, n.Name+"/") }); i >= 0 {
		hint = "a name with / needs double quotes: " + tql.QuoteName(names[i])
	}
	switch {
	case n.Quoted:
		hint = strings.TrimSpace(hint + " for text, use single quotes: " + tql.QuoteString(n.Name))
	case hint == "" && len(names) <= 12:
		hint = "the columns are " + quoteAll(names)
	}
	return nil, p.hinted(n, hint, "no column %q", n.Name)
}

func (p *planner) errNoTable(s scope, at lang.Node, table string) error {
	hint := "the tables here are " + quoteAll(s.tables())
	if s.tables() == nil {
		hint = "the rows here have no table name; AS gives one to a subquery in FROM"
	}
	if p.inSubquery > 0 {
		hint = "a subquery cannot use the tables around it; write a join instead"
	}
	return p.hinted(at, hint, "no table %q", table)
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = tql.QuoteName(name)
	}
	return strings.Join(quoted, ", ")
}
