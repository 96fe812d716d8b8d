package lang

import (
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar of statements and clauses. The first token decides every choice, so parsing takes linear time.
// Participle fills each Tokens field with what its rule matched. Expressions are left to exprParser.

type statementRule struct {
	Explain  *explainRule  `parser:"  @@"`
	Describe *describeRule `parser:"| @@"`
	Command  command       `parser:"| @@"`
	Query    *queryRule    `parser:"| @@"`
}

type explainRule struct {
	Tokens  []token
	Analyze bool       `parser:"'EXPLAIN' @'ANALYZE'?"`
	Query   *queryRule `parser:"@@"`
}

type describeRule struct {
	Tokens []token
	Query  *queryRule  `parser:"'DESCRIBE' ( (?= 'SELECT' | 'WITH') @@"`
	Source *sourceRule `parser:"           | @@ )?"`
}

type queryRule struct {
	Tokens      []token
	With        []*bindingRule  `parser:"('WITH' @@ (',' @@)*)?"`
	First       *operandRule    `parser:"@@"`
	Rest        []*setOpRule    `parser:"@@*"`
	OrderBy     []*orderKeyRule `parser:"('ORDER' 'BY' @@ (',' @@)*"`
	Approximate bool            `parser:"  (@'APPROXIMATE'"`
	Effort      Expr            `parser:"   ('EFFORT' @@)?)?)?"`
	ArrangeBy   []Expr          `parser:"('ARRANGE' 'BY' @@ (',' @@)*)?"`
	Limit       *limitRule      `parser:"( (?= 'LIMIT' 'ALL':Keyword) 'LIMIT' 'ALL' | @@"`
	Per         *perRule        `parser:"  @@?)?"`
	Offset      Expr            `parser:"('OFFSET' @@)?"`
	Sample      *sampleRule     `parser:"@@?"`
	Summarize   *summarizeRule  `parser:"@@?"`
}

type bindingRule struct {
	Tokens []token
	Name   nameRule       `parser:"@@ 'AS'"`
	Query  *enclosedQuery `parser:"@@"`
}

type enclosedQuery struct {
	Query *queryRule `parser:"'(' @@"`
	Close queryEnd   `parser:"@@"`
}

type operandRule struct {
	Tokens   []token
	Select   *selectRule    `parser:"  @@"`
	Enclosed *enclosedQuery `parser:"| @@"`
	Missing  *missingQuery  `parser:"| @@"`
}

type setOpRule struct {
	Op      string       `parser:"@('UNION' | 'INTERSECT' | 'EXCEPT')"`
	All     bool         `parser:"(@'ALL' | 'DISTINCT')?"`
	Operand *operandRule `parser:"@@"`
}

type selectRule struct {
	Tokens   []token
	Distinct bool         `parser:"'SELECT' (@'DISTINCT' | 'ALL':Keyword)?"`
	Top      topRule      `parser:"@@"`
	Items    []selectItem `parser:"@@ (',' @@)*"`
	From     *fromRule    `parser:"('FROM' @@)?"`
	Where    Expr         `parser:"('WHERE' @@)?"`
	Expand   *expandRule  `parser:"@@?"`
	GroupAll bool         `parser:"('GROUP' 'BY' ( @'ALL':Keyword"`
	GroupBy  []Expr       `parser:"  | @@ (',' @@)* ) ('ACROSS' ('TIME' | 'SPACE'))?)?"`
	Having   Expr         `parser:"('HAVING' @@)?"`
	Ungroup  bool         `parser:"@('UNGROUP' 'BY' 'SPLIT')?"`
}

type fromRule struct {
	Chains []*joinChainRule `parser:"@@ (',' @@)*"`
}

type joinChainRule struct {
	Tokens []token
	First  *sourceRule `parser:"@@"`
	Joins  []*joinRule `parser:"@@*"`
}

type joinRule struct {
	Tokens  []token
	Cross   *sourceRule       `parser:"  'CROSS' 'JOIN' @@"`
	Kind    string            `parser:"| ('JOIN' | 'INNER' 'JOIN' | @('LEFT' | 'RIGHT' | 'FULL') 'OUTER'? 'JOIN')"`
	Source  *sourceRule       `parser:"  @@"`
	On      Expr              `parser:"  ( 'ON' @@"`
	Using   []nameRule        `parser:"  | 'USING' '(' @@ (',' @@)* ')'"`
	Missing *missingCondition `parser:"  | @@ )"`
}

type sourceRule struct {
	Tokens []token
	Query  *enclosedQuery `parser:"  (?= QueryParen) @@"`
	Alias  aliasRule      `parser:"  @@"`
	Joined *joinChainRule `parser:"| '(' @@ ')'"`
	Table  *tableRule     `parser:"| @@"`
}

type expandRule struct {
	Tokens    []token
	Before    rowCount  `parser:"'EXPAND' 'BY' @@"`
	After     rowCount  `parser:"@@?"`
	NoOverlap bool      `parser:"('OVERLAP' ('TRUE' | @'FALSE')?)?"`
	Name      *nameRule `parser:"('AS' @@)?"`
}

type orderKeyRule struct {
	Tokens     []token
	Expr       Expr `parser:"@@"`
	Desc       bool `parser:"('ASC' | @'DESC')?"`
	NullsFirst bool `parser:"('NULLS' (@'FIRST' | 'LAST'))?"`
}

type limitRule struct {
	Tokens  []token
	Count   Expr `parser:"'LIMIT' @@"`
	Percent bool `parser:"@'PERCENT'?"`
}

type perRule struct {
	Tokens []token
	Keys   []Expr `parser:"'PER' @@ (',' @@)*"`
}

type sampleRule struct {
	Tokens    []token
	Weight    Expr       `parser:"'SAMPLE' 'BY' @@"`
	NoReplace bool       `parser:"('REPLACE' ('TRUE' | @'FALSE')?)?"`
	Limit     *limitRule `parser:"@@?"`
	Seed      Expr       `parser:"('SEED' @@)?"`
}

type summarizeRule struct {
	Tokens    []token
	Embedding Expr          `parser:"'SUMMARIZE' 'BY' @@"`
	Limit     *limitRule    `parser:"( @@"`
	Missing   *missingLimit `parser:"| @@ )"`
}

// Participle picks a parse function by interface type, so each entry into exprParser has its own.
type (
	selectItem Node // an *Item
	rowCount   Expr
)

type nameRule struct{ *Name }

func (r *nameRule) Parse(lex *lexer.PeekingLexer) (err error) {
	r.Name, err = cursor{lex}.name()
	return err
}

// aliasRule also matches nothing.
type aliasRule struct{ name string }

func (r *aliasRule) Parse(lex *lexer.PeekingLexer) (err error) {
	r.name, err = cursor{lex}.alias()
	return err
}

func (c cursor) alias() (string, error) {
	t := c.Peek()
	if bare := t.Type == tokQuoted || t.Type == tokWord && !needsAs(t.Value); !bare && !c.accept("AS") {
		return "", nil
	}
	name, err := c.name()
	if err != nil {
		return "", err
	}
	return name.Name, nil
}

// topRule is Deep Lake's "SELECT TOP n", another spelling of LIMIT. It also matches nothing.
type topRule struct{ limit *Limit }

func (r *topRule) Parse(lex *lexer.PeekingLexer) error {
	c := cursor{lex}
	if t := c.Peek(); t.Type != tokKeyword || t.Value != "TOP" || c.ahead(1).Type != tokNumber {
		return nil
	}
	start, count := c.Next().Pos.Offset, c.Next()
	if strings.Trim(count.Value, "0123456789") != "" {
		return &mistake{Span: spanOf(count), Message: "TOP needs a whole number"}
	}
	r.limit = &Limit{Span: c.since(start), Count: &Literal{Span: spanOf(count), Kind: Integer, Text: count.Value}}
	return c.refuseLimit()
}

// refuseLimit fails if the rest of this SELECT has a LIMIT of its own. It leaves the cursor where it is.
func (c cursor) refuseLimit() error {
	defer c.LoadCheckpoint(c.MakeCheckpoint())
	for depth := 0; depth >= 0 && !c.Peek().EOF(); {
		switch t := c.Next(); {
		case t.Value == "(":
			depth++
		case t.Value == ")":
			depth--
		case depth > 0 || t.Type != tokKeyword:
		case t.Value == "LIMIT":
			return &mistake{Span: spanOf(t), Message: "a SELECT cannot have both TOP and LIMIT", Hint: "leave out TOP"}
		case t.Value == "SELECT" || t.Value == "SAMPLE" || t.Value == "SUMMARIZE":
			return nil
		}
	}
	return nil
}

type tableRule struct{ table *Table }

func (r *tableRule) Parse(lex *lexer.PeekingLexer) error {
	c := cursor{lex}
	if t := c.Peek(); t.Type != tokWord && t.Type != tokQuoted && t.Type != tokString {
		return c.expected("a dataset, a view, a quoted path or a subquery").orHint(when(c.at(".") || c.at("/"), pathHint))
	}
	path := c.Peek().Type == tokString
	name := nameOf(c.Next())
	t := &Table{Name: name.Name, Quoted: name.Quoted, Path: path}
	if next := c.ahead(1).Type; c.at(".") && !path && name.Name != "" && (next == tokWord || next == tokQuoted) {
		c.Next()
		t = &Table{Dataset: name.Name, Name: nameOf(c.Next()).Name}
	}
	if c.at("/") || c.at(".") || c.at(":") || c.at("-") {
		return c.unexpected().orHint(pathHint)
	}
	err := c.version(t)
	if err == nil {
		t.Alias, err = c.alias()
	}
	if err == nil && t.At == nil {
		err = c.version(t)
	}
	t.Span, r.table = c.since(name.Start), t
	return err
}

// version parses the "AT 'ref'" that may come before or after a table's alias.
func (c cursor) version(t *Table) error {
	if !c.accept("AT") {
		return nil
	}
	if t.At = c.textOrParam(); t.At == nil {
		return c.expected("a branch, tag or commit in single quotes").orHint(atHint)
	}
	return nil
}

// textOrParam returns nil if neither a string nor a parameter is next.
func (c cursor) textOrParam() Expr {
	switch {
	case c.Peek().Type == tokString:
		return c.stringLiteral()
	case c.at("?"):
		return &Param{Span: spanOf(c.Next())}
	}
	return nil
}

type queryEnd struct{}

func (*queryEnd) Parse(lex *lexer.PeekingLexer) error {
	if c := (cursor{lex}); !c.accept(")") {
		return c.leftover(`")"`)
	}
	return nil
}

// These never match. Each is the last of its alternatives, and says what the others wanted.
type (
	missingQuery     struct{}
	missingCondition struct{}
	missingLimit     struct{}
)

func (*missingQuery) Parse(lex *lexer.PeekingLexer) error { return cursor{lex}.expectedQuery() }

func (*missingCondition) Parse(lex *lexer.PeekingLexer) error {
	return cursor{lex}.expected("ON or USING").orHint("to pair every row with every other, write CROSS JOIN")
}

func (*missingLimit) Parse(lex *lexer.PeekingLexer) error {
	return cursor{lex}.expected("LIMIT").orHint("say how many rows to pick, as in: SUMMARIZE BY embedding LIMIT 100")
}
