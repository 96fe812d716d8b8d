package lang

import (
	"slices"

	"github.com/tensorql/tensorql/internal/scanner"
	"github.com/tensorql/tensorql/tql"
)

// operand prints e, in parentheses if it binds less tightly than loosest.
func (p *printer) operand(e Expr, loosest precedence) { p.enclosedIf(precedenceOf(e) < loosest, e) }

func (p *printer) bracketed(opener string, items []Expr, closer string) {
	p.write(opener)
	clause(p, "", items...)
	p.write(closer)
}

func (p *printer) expr(e Expr) {
	level := precedenceOf(e)
	switch e := e.(type) {
	case *Literal:
		switch e.Kind {
		case Null:
			p.write("NULL")
		case String:
			p.write(tql.QuoteString(e.Text))
		default:
			p.write(e.Text)
		}
	case *Param:
		p.write("?")
	case *Name:
		p.name(e)
	case *Star:
		p.write(when(e.Table != "", tql.QuoteName(e.Table)+"."), "*")
		clause(p, " EXCLUDE (", e.Exclude...)
		p.write(when(e.Exclude != nil, ")"))
	case *Unary:
		p.unary(e)
	case *Binary:
		p.operand(e.X, level.left())
		p.write(" ", e.Op, " ")
		p.operand(e.Y, level+1)
	case *Logical:
		for i, term := range e.Terms {
			p.write(when(i > 0, " "+e.Op+" "))
			p.operand(term, level+1)
		}
	case *Is:
		p.operand(e.X, level.left())
		p.write(" IS ", when(e.Not, "NOT "), e.What)
	case *Between:
		p.match(e.X, e.Not, "BETWEEN", e.Low)
		p.write(" AND ")
		p.operand(e.High, level+1)
	case *In:
		p.match(e.X, e.Not, "IN", e.Set)
	case *Like:
		p.match(e.X, e.Not, e.Op, e.Pattern)
		if e.Escape != nil {
			p.write(" ESCAPE ")
			p.operand(e.Escape, level+1)
		}
	case *List:
		p.bracketed("(", e.Items, ")")
	case *Array:
		p.bracketed("[", e.Items, "]")
	case *Case:
		p.write("CASE")
		clause(p, " ", e.Operand)
		for _, branch := range e.Whens {
			clause(p, " ", branch)
		}
		clause(p, " ELSE ", e.Else)
		p.write(" END")
	case *Cast:
		clause(p, "CAST(", e.X)
		p.write(" AS ", e.Type, ")")
	case *Call:
		p.write(e.Name, "(", when(e.Distinct, "DISTINCT "))
		clause(p, "", e.Args...)
		clause(p, ") FILTER (WHERE ", e.Filter)
		p.write(")")
	case *Subscript:
		name, ok := e.X.(*Name)
		likeArray := ok && name.Table == "" && !name.Quoted && scanner.Upper(name.Name) == "ARRAY"
		p.enclosedIf(likeArray || precedenceOf(e.X) < level, e.X)
		p.bracketed("[", e.Indexes, "]")
	case *Slice:
		p.node(e.From)
		p.write(":")
		p.node(e.To)
		clause(p, ":", e.Step)
	case *Ellipsis:
		p.write("...")
	case *Subquery:
		p.enclosedIf(true, e.Query)
	}
}

func (p *printer) name(n *Name) {
	if n.Table != "" {
		p.write(tql.QuoteName(n.Table), ".")
	}
	switch {
	case n.Quoted:
		p.write(scanner.Quote(n.Name, `"`))
	case n.Table != "" && scanner.IsWord(n.Name): // nothing is reserved after a dot
		p.write(n.Name)
	default:
		p.write(tql.QuoteName(n.Name))
	}
}

func (p *printer) unary(u *Unary) {
	level := precedenceOf(u)
	// A space keeps two minus signs from starting a comment.
	p.write(u.Op, when(u.Op == "NOT" || precedenceOf(u.X) == precSign, " "))
	literal, ok := u.X.(*Literal)
	wouldMerge := ok && u.Op == "-" && literal.isUnsignedNumber()
	p.enclosedIf(wouldMerge || precedenceOf(u.X) < level, u.X)
}

func (p *printer) match(x Expr, not bool, op string, y Expr) {
	p.operand(x, precMatch.left())
	p.write(when(not, " NOT"), " ", op, " ")
	p.operand(y, precMatch+1)
}

func (p *printer) arg(a *Arg) {
	if a.Name != "" {
		clause(p, a.Name+"=", a.Value)
		return
	}
	first := a.Value
	if a.If != nil {
		first = a.If
	}
	start := len(p.text)
	p.node(first)
	// A comparison of a column called axis must not read as the named argument.
	const named = "AXIS = "
	if text := p.text[start:]; len(text) > len(named) && scanner.Upper(string(text[:len(named)])) == named {
		p.text = append(slices.Insert(p.text, start, '('), ')')
	}
	if a.If != nil {
		clause(p, ": ", a.Value)
	}
}
