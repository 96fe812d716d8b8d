package lang

import "strconv"

// command prints the statements that are no queries, and their parts.
func (p *printer) command(n Node) {
	switch n := n.(type) {
	case *Insert:
		p.write("INSERT")
		clause(p, " INTO ", n.Table)
		clause(p, " (", n.Columns...)
		p.write(when(n.Columns != nil, ")"))
		clause(p, " ", n.Query)
		clause(p, " VALUES ", n.Values...)
	case *Delete:
		p.write("DELETE")
		clause(p, " FROM ", n.Table)
		clause(p, " WHERE ", n.Where)
	case *Update:
		p.write("UPDATE")
		clause(p, " ", n.Table)
		clause(p, " SET ", n.Set...)
		clause(p, " WHERE ", n.Where)
	case *Assignment:
		p.node(n.Column)
		clause(p, " = ", n.Value)
	case *AddColumn:
		p.alter(n.Table)
		clause(p, " ADD COLUMN "+when(n.IfNotExists, "IF NOT EXISTS "), n.Column)
		clause(p, " ", n.Type)
		clause(p, " AS ", n.Value)
	case *ColumnType:
		p.write(n.Name)
		for _, length := range n.Shape {
			p.write("[", when(length >= 0, strconv.Itoa(length)), "]")
		}
	case *DropColumn:
		p.alter(n.Table)
		clause(p, " DROP COLUMN "+when(n.IfExists, "IF EXISTS "), n.Column)
	case *RenameColumn:
		p.alter(n.Table)
		clause(p, " RENAME COLUMN ", n.From)
		clause(p, " TO ", n.To)
	case *AddClasses:
		p.alter(n.Table)
		clause(p, " ADD CLASS ", n.Names...)
		clause(p, " TO ", n.Column)
	case *CreateIndex:
		p.write("CREATE INDEX")
		p.indexOn(n.Table, n.Column, n.Using)
	case *DropIndex:
		p.write("DROP INDEX", when(n.IfExists, " IF EXISTS"))
		p.indexOn(n.Table, n.Column, n.Using)
	case *CreateView:
		clause(p, "CREATE "+when(n.Replace, "OR REPLACE ")+"VIEW ", n.Name)
		clause(p, " AS ", n.Query)
	case *DropView:
		clause(p, "DROP VIEW "+when(n.IfExists, "IF EXISTS "), n.Name)
	case *Show:
		p.write("SHOW ", n.What)
	}
}

func (p *printer) alter(table *Table) {
	p.write("ALTER")
	clause(p, " TABLE ", table)
}
