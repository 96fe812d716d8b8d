package lang

import (
	"github.com/tensorql/tensorql/internal/scanner"
	"github.com/tensorql/tensorql/tql"
)

// Format returns the canonical text of a node, on one line. Parsing it gives the same tree, apart from spans.
func Format(n Node) string {
	var p printer
	p.node(n)
	return string(p.text)
}

type printer struct{ text []byte }

func when(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

func (p *printer) write(parts ...string) {
	for _, s := range parts {
		p.text = append(p.text, s...)
	}
}

// clause prints a prefix and the nodes with commas between them, or nothing if they are left out.
func clause[N interface {
	Node
	comparable
}](p *printer, prefix string, nodes ...N) {
	each(func(n Node) {
		p.write(prefix)
		p.node(n)
		prefix = ", "
	}, nodes...)
}

func (p *printer) enclosedIf(condition bool, n Node) {
	p.write(when(condition, "("))
	p.node(n)
	p.write(when(condition, ")"))
}

func (p *printer) alias(name string) {
	if name != "" {
		p.write(" AS ", tql.QuoteName(name))
	}
}

func (p *printer) node(n Node) {
	switch n := n.(type) {
	case Expr:
		p.expr(n)
	case *Arg:
		p.arg(n)
	case *When:
		clause(p, "WHEN ", n.If)
		clause(p, " THEN ", n.Then)
	case *Explain:
		clause(p, "EXPLAIN "+when(n.Analyze, "ANALYZE "), n.Query)
	case *Describe:
		p.write("DESCRIBE")
		if n.Source != nil {
			p.write(" ")
			p.singleSource(n.Source)
		}
	case *Query:
		p.query(n)
	case *Binding:
		p.write(tql.QuoteName(n.Name), " AS ")
		p.enclosedIf(true, n.Query)
	case *Select:
		clause(p, "SELECT "+when(n.Distinct, "DISTINCT "), n.Items...)
		clause(p, " FROM ", n.From)
		clause(p, " WHERE ", n.Where)
		clause(p, " ", n.Expand)
		clause(p, " GROUP BY ", n.GroupBy...)
		p.write(when(n.GroupAll, " GROUP BY ALL"))
		clause(p, " HAVING ", n.Having)
		p.write(when(n.Ungroup, " UNGROUP BY SPLIT"))
	case *SetOp:
		p.enclosedIf(tightness(n.Left) < tightness(n), n.Left)
		p.write(" ", n.Op, when(n.All, " ALL"), " ")
		p.enclosedIf(tightness(n.Right) <= tightness(n), n.Right)
	case *Item:
		p.node(n.Expr)
		p.alias(n.Alias)
	case *Expand:
		p.write("EXPAND BY")
		each(p.rowCount, n.Before, n.After)
		p.write(when(!n.Overlap, " OVERLAP FALSE"))
		p.alias(n.Name)
	case *OrderKey:
		p.node(n.Expr)
		p.write(when(n.Desc, " DESC"), when(n.NullsFirst, " NULLS FIRST"))
	case *Limit:
		clause(p, "LIMIT ", n.Count)
		p.write(when(n.Percent, " PERCENT"))
		clause(p, " PER ", n.Per...)
	case *Sample:
		clause(p, "SAMPLE BY ", n.Weight)
		p.write(when(!n.Replace, " REPLACE FALSE"))
		clause(p, " ", n.Limit)
		clause(p, " SEED ", n.Seed)
	case *Summarize:
		clause(p, "SUMMARIZE BY ", n.Embedding)
		clause(p, " ", n.Limit)
	case *Table:
		if n.Dataset != "" {
			p.write(tql.QuoteName(n.Dataset), ".")
		}
		switch {
		case n.Path:
			p.write(tql.QuoteString(n.Name))
		case n.Quoted:
			p.write(scanner.Quote(n.Name, `"`))
		default:
			p.write(tql.QuoteName(n.Name))
		}
		clause(p, " AT ", n.At)
		p.alias(n.Alias)
	case *Derived:
		p.enclosedIf(true, n.Query)
		p.alias(n.Alias)
	case *Join:
		p.node(n.Left)
		p.write(when(n.Kind != "INNER", " "+n.Kind), " JOIN ")
		p.singleSource(n.Right)
		clause(p, " ON ", n.On)
		clause(p, " USING (", n.Using...)
		p.write(when(len(n.Using) > 0, ")"))
	default:
		p.command(n)
	}
}

func (p *printer) query(q *Query) {
	clause(p, "WITH ", q.With...)
	p.write(when(len(q.With) > 0, " "))
	_, nested := q.Body.(*Query)
	p.enclosedIf(nested, q.Body)
	clause(p, " ORDER BY ", q.OrderBy...)
	p.write(when(q.Approximate, " APPROXIMATE"))
	clause(p, " EFFORT ", q.Effort)
	clause(p, " ARRANGE BY ", q.ArrangeBy...)
	clause(p, " ", q.Limit)
	clause(p, " OFFSET ", q.Offset)
	clause(p, " ", q.Sample)
	clause(p, " ", q.Summarize)
}

// tightness is the precedence of a body among set operations.
func tightness(b Body) int {
	switch b := b.(type) {
	case *Query:
		return 0
	case *SetOp:
		if b.Op == "INTERSECT" {
			return 2
		}
		return 1
	}
	return 3
}

func (p *printer) singleSource(s Source) {
	_, join := s.(*Join)
	p.enclosedIf(join, s)
}

func (p *printer) rowCount(n Node) {
	bare := false
	switch n := n.(type) {
	case *Literal:
		bare = n.isNumber()
	case *Param, *Subquery:
		bare = true
	}
	p.write(" ")
	p.enclosedIf(!bare, n)
}
