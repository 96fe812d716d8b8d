package lang

// item parses one entry of a select list.
func (p *exprParser) item() (*Item, error) {
	start := p.offset()
	if star := p.star(); star != nil {
		x, err := Expr(star), p.exclusions(star)
		for err == nil && p.at("[") {
			x, err = p.subscript(start, x)
		}
		return &Item{Span: p.since(start), Expr: x}, err
	}
	x, err := p.expr()
	if err != nil {
		return nil, err
	}
	alias, err := p.alias()
	return &Item{Span: p.since(start), Expr: x, Alias: alias}, err
}

// star parses * or table.*, and returns nil if neither is next.
func (p *exprParser) star() *Star {
	first := p.Peek()
	if p.accept("*") {
		return &Star{Span: spanOf(first)}
	}
	if first.Type != tokWord && first.Type != tokQuoted || p.ahead(1).Value != "." || p.ahead(2).Value != "*" {
		return nil
	}
	for range 3 {
		p.Next()
	}
	return &Star{Span: p.since(first.Pos.Offset), Table: nameOf(first).Name}
}

// exclusions parses the "EXCLUDE (a, b)" or "EXCLUDE a" that may follow a star.
func (p *exprParser) exclusions(star *Star) error {
	if !p.accept("EXCLUDE") {
		return nil
	}
	listed := p.accept("(")
	for more := true; more; more = listed && p.accept(",") {
		name, err := p.name()
		if err != nil {
			return err
		}
		star.Exclude = append(star.Exclude, name)
	}
	var err error
	if listed {
		err = p.expect(")")
	}
	star.Span = p.since(star.Start)
	return err
}
