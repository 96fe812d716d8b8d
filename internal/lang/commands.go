package lang

import (
	"slices"

	"github.com/alecthomas/participle/v2"
)

// A command is a statement that is no query. Nearly every word of one may also be a name, so they are parsed by hand.
type command Statement

func (p *exprParser) command() (command, error) {
	start := p.offset()
	switch {
	case p.accept("INSERT"):
		return p.insert(start)
	case p.accept("DELETE"):
		return p.delete(start)
	case p.accept("UPDATE"):
		return p.update(start)
	case p.accept("ALTER"):
		return p.alter(start)
	case p.acceptAll("CREATE", "INDEX"):
		return p.createIndex(start)
	case p.acceptAll("DROP", "INDEX"):
		return p.dropIndex(start)
	case p.accept("CREATE"):
		return p.createView(start)
	case p.accept("DROP"):
		return p.dropView(start)
	case p.accept("SHOW"):
		return p.show(start)
	}
	return nil, participle.NextMatch
}

func (p *exprParser) query() (*Query, error) {
	rule, err := match(p.queries, p.cursor)
	if err != nil {
		return nil, err
	}
	return rule.build(), nil
}

func (c cursor) atEnd() bool { return c.Peek().EOF() || c.at(";") }

// acceptAll takes the words only if they all come next.
func (c cursor) acceptAll(words ...string) bool {
	for i, word := range words {
		if c.ahead(i).Value != word {
			return false
		}
	}
	for range words {
		c.Next()
	}
	return true
}

// target parses the table that an edit names.
func (c cursor) target() (*Table, error) {
	if t := c.Peek(); t.Type != tokWord && t.Type != tokQuoted && t.Type != tokString && t.Value != "DATASET" { // a keyword before BY NAME
		return nil, c.expected("dataset")
	}
	path := c.Peek().Type == tokString
	name := nameOf(c.Next())
	if c.at("AT") {
		return nil, c.unexpected().orHint("past versions cannot be changed; open the dataset at a branch to edit that branch")
	}
	return &Table{Span: name.Span, Name: name.Name, Quoted: name.Quoted, Path: path}, nil
}

func (c cursor) aliasedTarget() (*Table, error) {
	table, err := c.target()
	if err != nil || c.at("SET") || !c.at("AS") && c.ahead(1).Value != "SET" && c.ahead(1).Value != "WHERE" {
		return table, err
	}
	table.Alias, err = c.alias()
	table.Span = c.since(table.Start)
	return table, err
}

func (p *exprParser) insert(start int) (_ command, err error) {
	s := &Insert{}
	if p.accept("INTO") {
		if s.Table, err = p.target(); err != nil {
			return nil, err
		}
	}
	byName := p.acceptAll("BY", "NAME")
	if !byName && p.at("(") && p.Peek().Type != tokQueryParen {
		if s.Columns, err = nonEmptyList(p, p.name); err != nil {
			return nil, err
		}
	}
	switch {
	case !byName && p.accept("VALUES"):
		s.Values, err = p.rows()
	case byName || p.at("SELECT") || p.at("WITH") || p.at("("):
		s.Query, err = p.query()
	default:
		err = p.expected("SELECT or VALUES").
			orHint(suggest(p.Peek(), "SELECT", "VALUES", "INTO")).
			orHint("write INSERT SELECT ..., or INSERT INTO dataset (a, b) VALUES (1, 2)")
	}
	s.Span = p.since(start)
	return s, err
}

// nonEmptyList parses "(item, ...)".
func nonEmptyList[T any](p *exprParser, item func() (T, error)) ([]T, error) {
	if err := p.expect("("); err != nil {
		return nil, err
	}
	if p.at(")") {
		return nil, p.unexpected().orHint("the list cannot be empty")
	}
	return listUntil(p, ")", false, item)
}

func (p *exprParser) rows() (rows []*List, err error) {
	for more := true; more; more = p.accept(",") {
		start, row := p.offset(), &List{}
		if row.Items, err = nonEmptyList(p, p.expr); err != nil {
			return nil, err
		}
		row.Span = p.since(start)
		rows = append(rows, row)
	}
	return rows, nil
}

func (p *exprParser) delete(start int) (_ command, err error) {
	s := &Delete{}
	if p.accept("FROM") {
		if s.Table, err = p.aliasedTarget(); err != nil {
			return nil, err
		}
	}
	switch {
	case p.atEnd():
		return nil, &mistake{Span: p.since(start), Message: "DELETE needs WHERE", Hint: "to delete every row, write: DELETE WHERE TRUE"}
	case !p.accept("WHERE"):
		return nil, p.expected("WHERE").
			orHint(suggest(p.Peek(), "WHERE", "FROM")).
			orHint("write DELETE WHERE ..., or DELETE FROM dataset WHERE ...")
	}
	s.Where, err = p.expr()
	s.Span = p.since(start)
	return s, err
}

func (p *exprParser) update(start int) (_ command, err error) {
	s := &Update{}
	if !p.at("SET") || p.ahead(1).Value == "AS" || p.ahead(1).Value == "SET" && p.ahead(2).Value != "=" {
		if s.Table, err = p.aliasedTarget(); err != nil {
			return nil, err
		}
	}
	if !p.accept("SET") {
		return nil, p.expected("SET").orHint("write UPDATE SET column = value WHERE ...")
	}
	for more := true; more; more = p.accept(",") {
		a, err := p.assignment()
		if err != nil {
			return nil, err
		}
		s.Set = append(s.Set, a)
	}
	if p.accept("WHERE") {
		s.Where, err = p.expr()
	}
	s.Span = p.since(start)
	return s, err
}

func (p *exprParser) assignment() (*Assignment, error) {
	column, err := p.name()
	if err != nil {
		return nil, err
	}
	if !p.accept("=") {
		return nil, p.expected(`"="`).
			orHint(when(p.at("["), "SET replaces a whole sample: write SET x = IF(condition, new, x), or by position x[:2] || [new] || x[3:]")).
			orHint(when(p.at("."), "name the column without its table"))
	}
	value, err := p.expr()
	return &Assignment{Span: p.since(column.Start), Column: column, Value: value}, err
}

// viewKeyword takes the VIEW after CREATE or DROP.
func (c cursor) viewKeyword(start int, verb string) error {
	if c.accept("VIEW") {
		return nil
	}
	if hint := foreignObject(verb, c.Peek().Value); hint != "" {
		return &mistake{Span: Span{start, spanOf(c.Peek()).End}, Message: verb + " " + c.Peek().Value + " is not supported", Hint: hint}
	}
	return c.expected("VIEW or INDEX after " + verb).orHint(suggest(c.Peek(), "VIEW", "INDEX"))
}

func (p *exprParser) createView(start int) (_ command, err error) {
	s := &CreateView{Replace: p.acceptAll("OR", "REPLACE")}
	if err := p.viewKeyword(start, "CREATE"); err != nil {
		return nil, err
	}
	if p.at("IF") && p.ahead(1).Value == "NOT" {
		return nil, p.unexpected().orHint("CREATE OR REPLACE VIEW works whether the view exists or not")
	}
	if s.Name, err = p.name(); err != nil {
		return nil, err
	}
	if err := p.expect("AS"); err != nil {
		return nil, err
	}
	from := p.offset()
	if s.Query, err = p.query(); err != nil {
		return nil, err
	}
	s.Span = p.since(start)
	s.Query.Span = p.since(from) // with any parentheses around it
	return s, nil
}

func (p *exprParser) dropView(start int) (_ command, err error) {
	if err := p.viewKeyword(start, "DROP"); err != nil {
		return nil, err
	}
	s := &DropView{IfExists: p.acceptAll("IF", "EXISTS")}
	s.Name, err = p.name()
	s.Span = p.since(start)
	return s, err
}

func (p *exprParser) show(start int) (command, error) {
	lists := []string{"VIEWS", "INDEXES", "VERSIONS", "BRANCHES", "TAGS"}
	what := p.Peek().Value
	if slices.Contains(lists, what) {
		p.Next()
		return &Show{Span: p.since(start), What: what}, nil
	}
	if hint := foreignObject("SHOW", what); hint != "" {
		return nil, &mistake{Span: Span{start, spanOf(p.Peek()).End}, Message: "SHOW " + what + " is not supported", Hint: hint}
	}
	return nil, p.expected("VIEWS, INDEXES, VERSIONS, BRANCHES or TAGS").orHint(suggest(p.Peek(), lists...))
}

// afterCommand explains a token after what would be a whole statement.
func (c cursor) afterCommand(s Statement) error {
	if name, hint := foreignEditClause(c.Peek().Value, s); name != "" {
		return &mistake{Span: spanOf(c.Peek()), Message: name + " is not supported", Hint: hint}
	}
	switch s := s.(type) {
	case *CreateView:
		return c.leftover("the end of the query")
	case *Insert:
		if s.Query != nil {
			return c.leftover("the end of the query")
		}
	case *Update, *Delete:
		return c.expected("the end of the statement").orHint(suggest(c.Peek(), "WHERE", "AND"))
	}
	return c.expected("the end of the statement")
}
