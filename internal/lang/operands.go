package lang

import (
	"strings"

	"github.com/alecthomas/participle/v2"

	"github.com/tensorql/tensorql/internal/scanner"
)

// rowCount parses a number of EXPAND BY. Two stand side by side, so neither takes operators.
func (p *exprParser) rowCount() (Expr, error) {
	switch {
	case p.Peek().Type == tokNumber || p.at("?") || p.at("("):
		return p.operand()
	case p.at("-") && p.ahead(1).Type == tokNumber:
		return p.prefixed()
	case p.behind(1).Value == "BY":
		return nil, p.expected("a number of rows")
	}
	return nil, participle.NextMatch
}

// suffixed parses an operand with its subscripts and casts.
func (p *exprParser) suffixed() (Expr, error) {
	start := p.offset()
	x, err := p.operand()
	for count := 0; err == nil; count++ {
		switch {
		case count > maxNesting:
			return nil, tooDeep(spanOf(p.behind(1)))
		case p.at("["):
			x, err = p.subscript(start, x)
		case p.at(":") && !p.inSubscript && p.ahead(1).Value == ":" && p.ahead(1).Pos.Offset == p.offset()+1:
			p.Next()
			p.Next()
			var name string
			name, err = p.castType(false)
			x = &Cast{Span: p.since(start), X: x, Type: name}
		default:
			return x, nil
		}
	}
	return nil, err
}

func (p *exprParser) operand() (Expr, error) {
	t := p.Peek()
	span := spanOf(t)
	switch {
	case t.Type == tokNumber:
		p.Next()
		return &Literal{Span: span, Kind: numberKind(t.Value), Text: t.Value}, nil
	case t.Type == tokString:
		return p.stringLiteral(), nil
	case t.Type == tokQueryParen:
		return p.subquery()
	case p.atArray():
		p.accept("ARRAY")
		p.Next()
		items, err := listUntil(p, "]", false, p.expr)
		return &Array{Span: p.since(span.Start), Items: items}, err
	case t.Type == tokWord || t.Type == tokQuoted:
		return p.named()
	case p.accept("?"):
		return &Param{Span: span}, nil
	case p.accept("NULL"):
		return &Literal{Span: span, Kind: Null}, nil
	case p.accept("TRUE") || p.accept("FALSE"):
		return &Literal{Span: span, Kind: Bool, Text: t.Value}, nil
	case p.accept("CASE"):
		return p.caseExpr(span)
	case p.accept("("):
		x, err := p.enclosed()
		if err != nil {
			return nil, err
		}
		if p.at(",") {
			return nil, p.expected(`")"`).orHint("a list of values goes in square brackets, as in: [1, 2]")
		}
		return x, p.expect(")")
	}
	return nil, p.expectedExpr()
}

func (p *exprParser) atArray() bool { return p.at("[") || p.at("ARRAY") && p.ahead(1).Value == "[" }

func (c cursor) stringLiteral() *Literal {
	t := c.Next()
	return &Literal{Span: spanOf(t), Kind: String, Text: scanner.Unquote(t.Value)}
}

// enclosed parses an expression inside parentheses, where "::" is a cast again.
func (p *exprParser) enclosed() (Expr, error) {
	outer := p.inSubscript
	p.inSubscript = false
	x, err := p.expr()
	p.inSubscript = outer
	return x, err
}

// listUntil parses items with commas between them, and the closing bracket.
func listUntil[T any](p *exprParser, closer string, inSubscript bool, parseItem func() (T, error)) ([]T, error) {
	if p.accept(closer) {
		return nil, nil
	}
	outer := p.inSubscript
	p.inSubscript = inSubscript
	var items []T
	for {
		item, err := parseItem()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		if p.accept(closer) {
			p.inSubscript = outer
			return items, nil
		}
		if !p.accept(",") {
			return nil, p.expected(`"," or "` + closer + `"`)
		}
	}
}

func (p *exprParser) subquery() (Expr, error) {
	start := p.Next().Pos.Offset
	q, err := p.query()
	if err != nil {
		return nil, err
	}
	if !p.accept(")") {
		return nil, p.leftover(`")"`)
	}
	return &Subquery{Span: p.since(start), Query: q}, nil
}

// named parses what starts with a name: a column, a call, CAST or a typed literal.
func (p *exprParser) named() (Expr, error) {
	t := p.Next()
	start := t.Pos.Offset
	switch {
	case t.Value == "CAST" && p.accept("("):
		return p.cast(start)
	case t.Type == tokWord && p.accept("("):
		return p.call(start, t.Value)
	case (t.Value == "DATE" || t.Value == "TIMESTAMP") && p.Peek().Type == tokString:
		x := p.stringLiteral()
		return &Cast{Span: p.since(start), X: x, Type: t.Value}, nil
	case p.accept("."):
		if kind := p.Peek().Type; kind != tokWord && kind != tokKeyword && kind != tokQuoted {
			return nil, p.expected("a column name")
		}
		column := nameOf(p.Next())
		column.Start, column.Table = start, nameOf(t).Name
		if p.at(".") {
			return nil, p.unexpected().orHint("a name has at most one dot; read JSON with subscripts, as in: meta['a']['b']")
		}
		return column, nil
	}
	return nameOf(t), nil
}

func (p *exprParser) cast(start int) (Expr, error) {
	x, err := p.enclosed()
	if err != nil {
		return nil, err
	}
	if err := p.expect("AS"); err != nil {
		return nil, err
	}
	name, err := p.castType(true)
	if err != nil {
		return nil, err
	}
	err = p.expect(")")
	return &Cast{Span: p.since(start), X: x, Type: name}, err
}

// castType refuses the brackets of DuckDB's x::FLOAT[3], which would otherwise pick element 3.
func (p *exprParser) castType(anySecondWord bool) (string, error) {
	name, err := p.typeName(anySecondWord)
	if err == nil && p.at("[") {
		return "", p.unexpected().orHint("a cast keeps the shape, so its type takes no brackets; to pick an element, write CAST(x AS " + name + ")[0]")
	}
	return name, err
}

// typeName parses a type. After "::" a second word is usually an alias, so only CAST takes any.
func (p *exprParser) typeName(anySecondWord bool) (string, error) {
	if p.Peek().Type != tokWord || p.at("ALL") {
		return "", p.expected("a type")
	}
	name := p.Next().Value
	if anySecondWord && p.Peek().Type == tokWord || p.at("PRECISION") || p.at("VARYING") {
		name += " " + p.Next().Value
	}
	if !p.accept("(") {
		return name, nil
	}
	var lengths []string
	for more := true; more; more = p.accept(",") {
		if p.Peek().Type != tokNumber {
			return "", p.expected("a length")
		}
		lengths = append(lengths, p.Next().Value)
	}
	return name + "(" + strings.Join(lengths, ", ") + ")", p.expect(")")
}

func (p *exprParser) call(start int, name string) (Expr, error) {
	call := &Call{Name: name}
	var err error
	if p.at("*") {
		span := spanOf(p.Next())
		call.Args, err = []*Arg{{Span: span, Value: &Star{Span: span}}}, p.expect(")")
	} else {
		call.Distinct = p.accept("DISTINCT")
		if call.Distinct && p.at(")") {
			return nil, p.expectedExpr()
		}
		call.Args, err = listUntil(p, ")", false, p.arg)
	}
	if err == nil && p.at("FILTER") && p.ahead(1).Value == "(" {
		call.Filter, err = p.filter()
	}
	if err == nil && p.at("OVER") && p.ahead(1).Value == "(" {
		return nil, p.blameDialect(p.unexpected())
	}
	call.Span = p.since(start)
	return call, err
}

// filter parses "FILTER (WHERE e)".
func (p *exprParser) filter() (Expr, error) {
	p.Next()
	p.Next()
	p.accept("WHERE")
	x, err := p.enclosed()
	if err != nil {
		return nil, err
	}
	return x, p.expect(")")
}

func (p *exprParser) arg() (*Arg, error) {
	start := p.offset()
	arg := &Arg{}
	if p.at("AXIS") && p.ahead(1).Value == "=" {
		p.Next()
		p.Next()
		arg.Name = "axis"
	}
	var err error
	if arg.Value, err = p.expr(); err == nil && arg.Name == "" && p.accept(":") {
		arg.If = arg.Value
		arg.Value, err = p.expr()
	}
	arg.Span = p.since(start)
	return arg, err
}

func (p *exprParser) subscript(start int, x Expr) (Expr, error) {
	p.Next()
	if p.at("]") {
		return nil, p.expected("an index or a slice")
	}
	indexes, err := listUntil(p, "]", true, p.index)
	return &Subscript{Span: p.since(start), X: x, Indexes: indexes}, err
}

func (p *exprParser) index() (Expr, error) {
	start := p.offset()
	if p.accept("...") {
		return &Ellipsis{p.since(start)}, nil
	}
	var from Expr
	var err error
	if !p.at(":") {
		if from, err = p.expr(); err != nil || !p.at(":") {
			return from, err
		}
	}
	slice := &Slice{From: from}
	for _, part := range []*Expr{&slice.To, &slice.Step} {
		if p.accept(":") && !p.at(":") && !p.at(",") && !p.at("]") {
			if *part, err = p.expr(); err != nil {
				return nil, err
			}
		}
	}
	slice.Span = p.since(start)
	return slice, nil
}

func (p *exprParser) caseExpr(keyword Span) (Expr, error) {
	if p.depth++; p.depth > maxNesting {
		return nil, tooDeep(keyword)
	}
	c := &Case{}
	var err error
	if !p.at("WHEN") {
		if c.Operand, err = p.expr(); err != nil {
			return nil, err
		}
	}
	for len(c.Whens) == 0 || p.at("WHEN") {
		start, branch := p.offset(), &When{}
		if branch.If, err = p.exprAfter("WHEN"); err != nil {
			return nil, err
		}
		if branch.Then, err = p.exprAfter("THEN"); err != nil {
			return nil, err
		}
		branch.Span = p.since(start)
		c.Whens = append(c.Whens, branch)
	}
	if p.accept("ELSE") {
		if c.Else, err = p.expr(); err != nil {
			return nil, err
		}
	}
	err = p.expect("END")
	p.depth--
	c.Span = p.since(keyword.Start)
	return c, err
}

func (p *exprParser) exprAfter(keyword string) (Expr, error) {
	if err := p.expect(keyword); err != nil {
		return nil, err
	}
	return p.expr()
}
