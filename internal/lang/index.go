package lang

import (
	"slices"
	"strings"
)

// CreateIndex gives a column an index.
type CreateIndex struct {
	Span
	Table  *Table
	Column *Name
	Using  string // value, text or vector; "" leaves the choice to the engine
}

// DropIndex removes a column's indexes.
type DropIndex struct {
	Span
	Table    *Table
	IfExists bool
	Column   *Name
	Using    string // "" for all
}

// Target implements [Edit].
func (s *CreateIndex) Target() *Table { return s.Table }

// Target implements [Edit].
func (s *DropIndex) Target() *Table { return s.Table }

func (*CreateIndex) statement() {}
func (*DropIndex) statement()   {}

func (p *exprParser) createIndex(start int) (_ command, err error) {
	p.acceptAll("IF", "NOT", "EXISTS") // as it is anyway
	s := &CreateIndex{}
	s.Table, s.Column, s.Using, err = p.indexOn("CREATE")
	s.Span = p.since(start)
	return s, err
}

func (p *exprParser) dropIndex(start int) (_ command, err error) {
	s := &DropIndex{IfExists: p.acceptAll("IF", "EXISTS")}
	s.Table, s.Column, s.Using, err = p.indexOn("DROP")
	s.Span = p.since(start)
	return s, err
}

// indexOn parses "ON column" or "ON table (column)", and any "USING kind".
func (p *exprParser) indexOn(verb string) (table *Table, column *Name, using string, err error) {
	if !p.accept("ON") {
		return nil, nil, "", p.expected("ON").orHint("an index has no name; write " + verb + " INDEX ON column")
	}
	if p.ahead(1).Value == "(" {
		if table, err = p.target(); err != nil {
			return nil, nil, "", err
		}
	}
	enclosed := p.accept("(")
	if column, err = p.name(); err != nil {
		return nil, nil, "", err
	}
	if p.at(",") {
		return nil, nil, "", p.unexpected().orHint("an index is on one column; a condition on several combines their indexes")
	}
	if enclosed {
		err = p.expect(")")
	}
	if err != nil || !p.accept("USING") {
		return table, column, "", err
	}
	kinds := []string{"VALUE", "TEXT", "VECTOR"}
	if !slices.Contains(kinds, p.Peek().Value) {
		return nil, nil, "", p.expected("value, text or vector").orHint(suggest(p.Peek(), kinds...))
	}
	return table, column, strings.ToLower(p.Next().Value), nil
}

func (p *printer) indexOn(table *Table, column *Name, using string) {
	p.write(" ON ")
	clause(p, "", table)
	clause(p, when(table != nil, " ("), column)
	p.write(when(table != nil, ")"), when(using != "", " USING "+using))
}
