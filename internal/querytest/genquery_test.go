package querytest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/querytest/naive"
)

// relation is a query or a source, as TQL and as the rows that it should give.
type relation struct {
	text   string
	fields []column.Field
	rows   naive.Table
	whole  bool // the rows are stored ones, told apart by the id in their first column
}

func (g *generator) scopeOf(r relation) scope {
	s := scope{generator: g, rows: r.rows}
	for i, f := range r.fields {
		s.columns = append(s.columns, term{f.Name, f.Type, func(row naive.Row) naive.Value { return row[i] }})
	}
	return s
}

func (g *generator) values(s scope, n int, accept func(column.Type) bool) []term {
	terms := make([]term, n)
	for i := range terms {
		terms[i] = s.value(accept)
	}
	return terms
}

func meanings(terms []term) []naive.Expr {
	exprs := make([]naive.Expr, len(terms))
	for i, t := range terms {
		exprs[i] = t.eval
	}
	return exprs
}

func listOf(terms []term) string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = t.text
	}
	return strings.Join(texts, ", ")
}

// items gives each term an alias that no other column has.
func (g *generator) items(terms []term) (string, []column.Field) {
	terms, fields := slices.Clone(terms), make([]column.Field, len(terms))
	for i, t := range terms {
		g.names++
		fields[i] = column.Field{Name: fmt.Sprint("c", g.names), Type: t.Type}
		terms[i].text += " AS " + fields[i].Name
	}
	return listOf(terms), fields
}

// query makes one over the open dataset, with sources nested to the given depth.
func (g *generator) query(open relation, depth int) relation {
	from := g.where(g.source(open, depth))
	switch g.upTo(59) % 6 {
	case 0, 1:
		return g.trailing(star(from))
	case 2:
		return g.trailing(g.group(from))
	case 3:
		r := g.project(from, g.values(g.scopeOf(from), 1+g.upTo(1), isAny))
		r.text, r.rows = strings.Replace(r.text, "SELECT", "SELECT DISTINCT", 1), r.rows.Distinct()
		return g.trailing(r)
	}
	// The trailing clauses of a plain SELECT may use columns that it leaves out.
	return g.project(g.trailing(from), g.values(g.scopeOf(from), 1+g.upTo(2), isAny))
}

func (g *generator) project(from relation, terms []term) relation {
	items, fields := g.items(terms)
	return relation{text: "SELECT " + items + " FROM " + from.text, fields: fields, rows: from.rows.Select(meanings(terms)...)}
}

func star(from relation) relation {
	from.text = "SELECT * FROM " + from.text
	return from
}

func nested(r relation) relation {
	r.text = "(" + r.text + ")"
	return r
}

func (g *generator) source(open relation, depth int) relation {
	switch choice := g.upTo(49) % 5; {
	case depth == 0 || choice < 2:
		open.text = "dataset"
		return open
	case choice == 2:
		return nested(g.query(open, depth-1))
	case choice == 3:
		return nested(g.setOp(open, depth-1))
	}
	return g.join(g.source(open, depth-1), g.where(g.source(open, depth-1)))
}

func (g *generator) where(from relation) relation {
	if !g.oneIn(4) {
		c := g.scopeOf(from).condition(2)
		from.text, from.rows = from.text+" WHERE "+c.text, from.rows.Where(c.eval)
	}
	return from
}

func (g *generator) trailing(r relation) relation {
	s := g.scopeOf(r)
	if g.oneIn(3) {
		r = g.orderBy(r)
	}
	if g.oneIn(10) {
		key := s.value(isAny)
		r.text, r.rows = r.text+" ARRANGE BY "+key.text, slices.Concat(r.rows.GroupBy(key.eval)...)
	}
	if g.oneIn(3) {
		r = limit(r, draw(g, 1, 3, 10, len(r.rows)/2, 0), draw(g, 0, 0, 1, len(r.rows)/3), g.values(s, draw(g, 0, 0, 0, 1, 2), isAny))
	}
	return r
}

func (g *generator) orderBy(r relation) relation {
	s := g.scopeOf(r)
	slices.Reverse(s.columns) // rapid leans to the first choice, and the first column is often sorted already
	terms := g.values(s, 1+g.upTo(1), isScalar)
	keys := make([]naive.SortKey, len(terms))
	for i, t := range terms {
		direction, nulls := draw(g, "", " DESC"), draw(g, "", "", " NULLS FIRST")
		keys[i] = naive.SortKey{Expr: t.eval, Desc: direction != "", NullsFirst: nulls != ""}
		terms[i].text += direction + nulls
	}
	r.text, r.rows = r.text+" ORDER BY "+listOf(terms), r.rows.OrderBy(keys...)
	return r
}

func limit(r relation, n, offset int, per []term) relation {
	r.text += fmt.Sprint(" LIMIT ", n)
	if len(per) > 0 {
		r.text += " PER " + listOf(per)
	}
	r.text, r.rows = fmt.Sprint(r.text, " OFFSET ", offset), r.rows.Limit(n, offset, meanings(per)...)
	return r
}

func (g *generator) group(from relation) relation {
	s := g.scopeOf(from)
	keys := g.values(s, draw(g, 1, 1, 2, 0), isAny)
	groups := from.rows.GroupBy(meanings(keys)...)
	// Here a row is a group, held as its one value.
	var terms []term
	for _, key := range keys {
		terms = append(terms, term{key.text, key.Type, func(row naive.Row) naive.Value { return key.eval(row[0].(naive.Table)[0]) }})
	}
	for range 1 + g.upTo(1) {
		terms = append(terms, g.aggregate(s))
	}
	from.rows = nil
	for _, members := range groups {
		from.rows = append(from.rows, naive.Row{members})
	}
	if len(keys) > 0 {
		from.text += " GROUP BY " + listOf(keys)
	}
	if g.oneIn(4) {
		least := g.upTo(3)
		from.text += fmt.Sprint(" HAVING COUNT(*) > ", least)
		from.rows = from.rows.Where(func(row naive.Row) naive.Value { return len(row[0].(naive.Table)) > least })
	}
	// The query is nested, since in trailing clauses of its own a reduction would run over the group.
	return star(nested(g.project(from, terms)))
}

func (g *generator) aggregate(s scope) term {
	name, distinct := draw(g, "COUNT", "SUM", "AVG", "MIN", "MAX"), draw(g, "", "", "DISTINCT ")
	x := s.value(func(t column.Type) bool {
		return name == "COUNT" || isScalar(t) && (isSmall(t) || name == "MIN" || name == "MAX")
	})
	return term{name + "(" + distinct + x.text + ")", foldType(name, x.Type), func(row naive.Row) naive.Value {
		members := row[0].(naive.Table).Select(x.eval).Where(func(row naive.Row) naive.Value { return row[0] != nil })
		if distinct != "" {
			members = members.Distinct()
		}
		return naive.Fold(name, slices.Concat(members...))
	}}
}

// join renames the right side, and keeps it short enough for every pair to be tried.
func (g *generator) join(left, right relation) relation {
	const maxPairs = 2000
	a := g.scopeOf(left).value(isScalar)
	key, ok := g.scopeOf(right).pick(comparableTo(a.Type))
	if !ok {
		return left
	}
	right = limit(right, 2+maxPairs/max(1, len(left.rows)), 0, nil)
	right = g.project(right, append(g.values(g.scopeOf(right), 1, isAny), key))

	both := relation{fields: slices.Concat(left.fields, right.fields)}
	s := g.scopeOf(both)
	b, op := s.columns[len(s.columns)-1], draw(g, "=", "=", "=", "=", "<", "!=")
	on := condition(func(row naive.Row) naive.Value { return naive.Compare(op, a.eval(row), b.eval(row)) }, "%s %s %s", b.text, mirror(op), a.text)
	if g.oneIn(3) {
		first, second := on, s.condition(1)
		on = condition(func(row naive.Row) naive.Value { return naive.And(first.eval(row), second.eval(row)) }, "%s AND %s", first.text, second.text)
	}
	kind := draw(g, "INNER", "LEFT", "RIGHT", "FULL")
	both.text = fmt.Sprintf("%s %s JOIN (%s) ON %s", left.text, kind, right.text, on.text)
	both.rows = naive.Join(kind, left.rows, right.rows, len(left.fields), len(right.fields), on.eval)
	return both
}

func mirror(op string) string { return strings.ReplaceAll(op, "<", ">") }

// setOp combines two selections of one source.
func (g *generator) setOp(open relation, depth int) relation {
	from := g.source(open, depth)
	left, right := g.trailing(g.where(from)), g.trailing(g.where(from))
	if g.oneIn(2) {
		left, right = star(left), star(right)
	} else {
		terms := g.values(g.scopeOf(from), 1+g.upTo(1), isAny)
		left, right = g.project(left, terms), g.project(right, terms)
	}
	op, all := draw(g, "UNION", "INTERSECT", "EXCEPT"), draw(g, "", " ALL")
	left.text, left.rows = fmt.Sprintf("(%s) %s%s (%s)", left.text, op, all, right.text), naive.Combine(op, all != "", left.rows, right.rows)
	if left.whole && all == "" {
		left.rows = left.rows.OrderBy(naive.SortKey{Expr: func(row naive.Row) naive.Value { return row[0] }})
	}
	return left
}
