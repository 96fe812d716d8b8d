package lang

import "strconv"

func (p *exprParser) alter(start int) (_ command, err error) {
	var table *Table
	if p.accept("TABLE") {
		if table, err = p.target(); err != nil {
			return nil, err
		}
	}
	switch {
	case p.at("ADD") && p.ahead(1).Value == "CLASS" && (p.ahead(2).Type == tokString || p.ahead(2).Value == "?"):
		return p.addClasses(start, table)
	case p.accept("ADD"):
		return p.addColumn(start, table)
	case p.accept("DROP"):
		p.columnKeyword()
		s := &DropColumn{Table: table, IfExists: p.acceptAll("IF", "EXISTS")}
		s.Column, err = p.name()
		s.Span = p.since(start)
		return s, err
	case p.at("RENAME") && p.ahead(1).Value == "CLASS" && (p.ahead(2).Type == tokString || p.ahead(2).Value == "?"):
		p.Next()
		return nil, p.expected("COLUMN").orHint("a class cannot be renamed, but its rows can move to a new one: " +
			"ALTER ADD CLASS 'new' TO label; UPDATE SET label = IF(label = 'old', 'new', label)")
	case p.accept("RENAME"):
		return p.renameColumn(start, table)
	}
	return nil, p.expected("ADD, DROP or RENAME").
		orHint(suggest(p.Peek(), "ADD", "DROP", "RENAME", "TABLE")).
		orHint(when(p.at("ALTER") || p.at("COLUMN"), "to change a column's type, add a column AS CAST(...), drop the old one and rename the new")).
		orHint("write ALTER ADD COLUMN ..., or ALTER TABLE dataset ADD COLUMN ...")
}

// columnKeyword takes the optional word COLUMN, unless that is the column's name.
func (c cursor) columnKeyword() {
	next := c.ahead(1).Value
	if renamed := c.behind(1).Value == "RENAME" && next == "TO" && c.ahead(2).Value != "TO"; !renamed && next != "AS" {
		c.accept("COLUMN")
	}
}

func (p *exprParser) addColumn(start int, table *Table) (_ command, err error) {
	p.columnKeyword()
	s := &AddColumn{Table: table, IfNotExists: p.acceptAll("IF", "NOT", "EXISTS")}
	if s.Column, err = p.name(); err != nil {
		return nil, err
	}
	switch {
	case p.at("AS") || p.at("DEFAULT"):
	case p.Peek().Type != tokWord:
		return nil, p.expected("AS or a type").orHint("write ADD COLUMN area AS w * h, or ADD COLUMN score FLOAT")
	default:
		if s.Type, err = p.columnType(); err != nil {
			return nil, err
		}
	}
	if p.accept("AS") || p.accept("DEFAULT") {
		s.Value, err = p.expr()
	}
	s.Span = p.since(start)
	return s, err
}

func (p *exprParser) columnType() (_ *ColumnType, err error) {
	start, t := p.offset(), &ColumnType{}
	if t.Name, err = p.typeName(false); err != nil {
		return nil, err
	}
	for p.accept("[") {
		length := int64(-1)
		if !p.at("]") {
			if length, err = strconv.ParseInt(p.Peek().Value, 10, 32); err != nil {
				return nil, p.expected(`a length or "]"`).orHint("give each axis its own brackets, as in: FLOAT[][4]")
			}
			p.Next()
		}
		if !p.accept("]") {
			return nil, p.expected(`"]"`).orHint("give each axis its own brackets, as in: FLOAT[][4]")
		}
		t.Shape = append(t.Shape, int(length))
	}
	t.Span = p.since(start)
	return t, nil
}

func (p *exprParser) renameColumn(start int, table *Table) (_ command, err error) {
	p.columnKeyword()
	s := &RenameColumn{Table: table}
	if s.From, err = p.name(); err != nil {
		return nil, err
	}
	if !p.accept("TO") {
		return nil, p.expected("TO").orHint("write ALTER RENAME COLUMN old TO new")
	}
	s.To, err = p.name()
	s.Span = p.since(start)
	return s, err
}

func (p *exprParser) addClasses(start int, table *Table) (_ command, err error) {
	p.acceptAll("ADD", "CLASS")
	s := &AddClasses{Table: table}
	for more := true; more; more = p.accept(",") {
		name := p.textOrParam()
		if name == nil {
			return nil, p.expected("a class name in single quotes")
		}
		s.Names = append(s.Names, name)
	}
	if !p.accept("TO") {
		return nil, p.expected("TO").orHint("write ALTER ADD CLASS 'name' TO column")
	}
	s.Column, err = p.name()
	s.Span = p.since(start)
	return s, err
}
