package lang

import "github.com/alecthomas/participle/v2"

// exprParser parses expressions by precedence climbing. A grammar rule for each level would
// send every item of a long list through all of them, by reflection.
type exprParser struct {
	cursor
	queries     *participle.Parser[queryRule]
	depth       int  // of prefix operators and CASE, which nest without the brackets that the tokenizer counts
	inSubscript bool // where "::" is two colons
}

func (p *exprParser) expr() (Expr, error) { return p.climb(precOr) }

// climb parses an expression whose operators bind at least as tightly as loosest.
func (p *exprParser) climb(loosest precedence) (Expr, error) {
	start := p.offset()
	x, err := p.prefixed()
	for count := 0; err == nil; count++ {
		level := infixPrecedence(p.Peek().Value)
		switch {
		case level < loosest:
			return x, nil
		case count > maxChain+maxNesting:
			return nil, tooLong(spanOf(p.Peek()))
		case level <= precAnd:
			x, err = p.logical(start, x, level)
		case level == precIs:
			x, err = p.is(start, x)
		case level == precMatch:
			x, err = p.match(start, x)
		default:
			x, err = p.binary(start, x, p.Next().Value)
		}
	}
	return nil, err
}

func (p *exprParser) prefixed() (Expr, error) {
	if !p.at("NOT") && !p.at("-") && !p.at("+") {
		return p.suffixed()
	}
	op := p.Next()
	if p.depth++; p.depth > maxNesting {
		return nil, tooDeep(spanOf(op))
	}
	first := p.Peek()
	x, err := p.climb(prefixPrecedence(op.Value))
	if err != nil {
		return nil, err
	}
	p.depth--
	if number, ok := x.(*Literal); ok && op.Value == "-" && first.Type == tokNumber {
		number.Start, number.Text = op.Pos.Offset, "-"+number.Text
		return number, nil
	}
	return &Unary{Span: p.since(op.Pos.Offset), Op: op.Value, X: x}, nil
}

// rightOperand parses what follows an operator of the given level.
func (p *exprParser) rightOperand(level precedence) (Expr, error) {
	x, err := p.climb(level + 1)
	if err == nil && !level.chains() && infixPrecedence(p.Peek().Value) == level {
		return nil, &mistake{
			Span:    spanOf(p.Peek()),
			Message: "comparisons cannot be chained",
			Hint:    "join them with AND, as in: 0 < x AND x < 5",
		}
	}
	return x, err
}

func (p *exprParser) binary(start int, x Expr, op string) (Expr, error) {
	y, err := p.rightOperand(infixPrecedence(op))
	return &Binary{Span: p.since(start), Op: op, X: x, Y: y}, err
}

func (p *exprParser) logical(start int, term Expr, level precedence) (Expr, error) {
	chain := &Logical{Op: p.Peek().Value}
	for {
		if inner, ok := term.(*Logical); ok && inner.Op == chain.Op {
			chain.Terms = append(chain.Terms, inner.Terms...)
		} else {
			chain.Terms = append(chain.Terms, term)
		}
		if !p.accept(chain.Op) {
			chain.Span = p.since(start)
			return chain, nil
		}
		var err error
		if term, err = p.rightOperand(level); err != nil {
			return nil, err
		}
	}
}

func (p *exprParser) is(start int, x Expr) (Expr, error) {
	if op := p.Next().Value; op != "IS" {
		return &Is{Span: p.since(start), X: x, Not: op == "NOTNULL", What: "NULL"}, p.endOfTest()
	}
	not := p.accept("NOT")
	switch what := p.Peek().Value; {
	case p.accept("NULL") || p.accept("TRUE") || p.accept("FALSE"):
		return &Is{Span: p.since(start), X: x, Not: not, What: what}, p.endOfTest()
	case p.accept("DISTINCT"):
		if err := p.expect("FROM"); err != nil {
			return nil, err
		}
		return p.binary(start, x, "IS "+when(not, "NOT ")+"DISTINCT FROM")
	}
	return nil, p.expected("NULL, TRUE, FALSE or DISTINCT FROM").orHint("compare values with = or !=")
}

func (p *exprParser) match(start int, x Expr) (Expr, error) {
	not := p.accept("NOT")
	switch op := p.Peek().Value; {
	case p.accept("IN"):
		set, err := p.set()
		if err != nil {
			return nil, err
		}
		return &In{Span: p.since(start), X: x, Not: not, Set: set}, p.endOfTest()
	case p.accept("BETWEEN"):
		low, err := p.climb(precMatch + 1)
		if err != nil {
			return nil, err
		}
		if err := p.expect("AND"); err != nil {
			return nil, err
		}
		high, err := p.rightOperand(precMatch)
		return &Between{Span: p.since(start), X: x, Low: low, High: high, Not: not}, err
	case p.accept("LIKE") || p.accept("ILIKE") || p.accept("GLOB"):
		pattern, err := p.rightOperand(precMatch)
		var escape Expr
		if err == nil && p.accept("ESCAPE") {
			escape, err = p.rightOperand(precMatch)
		}
		return &Like{Span: p.since(start), Op: op, Not: not, X: x, Pattern: pattern, Escape: escape}, err
	}
	return nil, p.expected("IN, BETWEEN, LIKE, ILIKE or GLOB").orHint(when(p.at("NULL"), "write IS NOT NULL"))
}

// endOfTest refuses an operator that binds more tightly than the IS or IN before it, as dialects group that differently.
func (p *exprParser) endOfTest() error {
	if infixPrecedence(p.Peek().Value) <= precCompare {
		return nil
	}
	return p.unexpected().orHint("put the test before it in parentheses, as in: (x IS NULL) + 1")
}

// set parses what follows IN.
func (p *exprParser) set() (Expr, error) {
	start := p.offset()
	switch {
	case p.Peek().Type == tokQueryParen || p.at("?") || p.atArray():
		return p.operand()
	case p.accept("("):
		if p.Peek().Type == tokConstants {
			items := constantsOf(p.Next())
			err := p.expect(")")
			return &List{Span: p.since(start), Items: items}, err
		}
		items, err := listUntil(p, ")", false, p.expr)
		return &List{Span: p.since(start), Items: items}, err
	}
	return nil, p.expected("a list in parentheses, a subquery or ?").orHint("to look inside a tensor or text, write CONTAINS(column, value)")
}
