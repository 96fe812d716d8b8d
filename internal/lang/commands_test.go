package lang

import (
	"strings"
	"testing"
)

// commands are as typed, and as printed if that differs.
var commands = [][2]string{
	{"INSERT SELECT a"},
	{"insert into dataset by name (select a) limit 1;", "INSERT INTO dataset SELECT a LIMIT 1"},
	{"INSERT INTO dataset (a, \"b c\") WITH t AS (SELECT 1) SELECT * FROM t"},
	{"INSERT INTO dataset (values) VALUES (1), ((SELECT 2))"},
	{"INSERT VALUES (1, 'a', [1, 2], ?)"},
	{"DELETE WHERE TRUE"},
	{"delete from dataset d where d.a", "DELETE FROM dataset AS d WHERE d.a"},
	{"UPDATE SET set = 1, b = a = 2"},
	{"update dataset d set a == d.b where c", "UPDATE dataset AS d SET a = d.b WHERE c"},
	{"UPDATE dataset SET set = 1"},
	{"ALTER ADD COLUMN a AS b * 2"},
	{"alter table dataset add a float[][4] default []", "ALTER TABLE dataset ADD COLUMN a FLOAT[][4] AS []"},
	{"ALTER ADD IF NOT EXISTS a DOUBLE PRECISION", "ALTER ADD COLUMN IF NOT EXISTS a DOUBLE PRECISION"},
	{"ALTER ADD column AS 1", "ALTER ADD COLUMN column AS 1"},
	{"ALTER ADD class TEXT", "ALTER ADD COLUMN class TEXT"},
	{"ALTER ADD CLASS 'a', ? TO label"},
	{"ALTER DROP IF EXISTS a", "ALTER DROP COLUMN IF EXISTS a"},
	{"ALTER RENAME column TO a", "ALTER RENAME COLUMN column TO a"},
	{"ALTER RENAME COLUMN to TO a"},
	{"CREATE OR REPLACE VIEW \"my view\" AS SELECT * WHERE a"},
	{"DROP VIEW IF EXISTS if"},
	{"show branches", "SHOW BRANCHES"},
	{"SELECT * FROM dataset a AT 'v1' JOIN 'b' AT ? b ON c", "SELECT * FROM dataset AT 'v1' AS a JOIN 'b' AT ? AS b ON c"},
	{"DESCRIBE dataset AT 'main~1'"},
}

func TestCommands(t *testing.T) {
	for _, c := range commands {
		s, want := mustParse(t, c[0]), c[1]
		if want == "" {
			want = c[0]
		}
		if got := Format(s); got != want {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, want)
		}
		checkRoundTrip(t, s)
	}
}

func TestViewKeepsItsText(t *testing.T) {
	for _, query := range []string{"select a -- why\n  where b", "((SELECT 1 LIMIT 1))", "(SELECT 1) UNION (SELECT 2)"} {
		if got := mustParse(t, "CREATE VIEW v AS /* x */ "+query+" ; -- end").(*CreateView).Text; got != query {
			t.Errorf("got %q, want %q", got, query)
		}
	}
}

func TestParametersOfEditsAreInOrder(t *testing.T) {
	s := mustParse(t, "UPDATE SET a = (SELECT ? FROM dataset AT ?), b = ? WHERE ?").(*Update)
	if b, where := s.Set[1].Value.(*Param).Index, s.Where.(*Param).Index; b != 2 || where != 3 {
		t.Errorf("got %d and %d, want 2 and 3", b, where)
	}
}

func TestManyRowsOfValues(t *testing.T) {
	if s := mustParse(t, "INSERT VALUES (0)"+strings.Repeat(", (1)", 20_000)).(*Insert); len(s.Values) != 20_001 {
		t.Errorf("got %d rows", len(s.Values))
	}
}

var commandMistakes = []expectedError{
	{"«DELET» WHERE a", `expected SELECT or another statement, found "DELET"`, "did you mean DELETE?"},
	{"«DELETE FROM dataset»;", "DELETE needs WHERE", "to delete every row, write: DELETE WHERE TRUE"},
	{"DELETE «*» FROM dataset", `expected WHERE, found "*"`, "write DELETE WHERE"},
	{"DELETE FROM dataset «WERE» a", `expected WHERE, found "WERE"`, "did you mean WHERE?"},
	{"DELETE FROM dataset «AT» 'v1' WHERE a", `unexpected "AT"`, "past versions cannot be changed"},
	{"DELETE WHERE a «LIMIT» 1", "LIMIT in an edit is not supported", "pick the rows in a subquery"},
	{"DELETE WHERE a «RETURNING» *", "RETURNING is not supported", "an edit returns"},
	{"«TRUNCATE» dataset", "TRUNCATE statements are not supported", "write DELETE WHERE TRUE"},
	{"UPDATE a «=» 1", `expected SET, found "="`, "write UPDATE SET"},
	{"UPDATE SET a«[»0] = 1", `expected "=", found "["`, "SET replaces a whole sample"},
	{"UPDATE SET a = 1 «WERE» b", `expected the end of the statement, found "WERE"`, "did you mean WHERE?"},
	{"UPDATE SET a = 1 «FROM» b", "UPDATE with FROM is not supported", "other sources"},
	{"INSERT «dataset» VALUES (1)", `expected SELECT or VALUES, found "dataset"`, "write INSERT SELECT"},
	{"INSERT VALUES («)»", `unexpected ")"`, "the list cannot be empty"},
	{"INSERT VALUES «1»", `expected "(", found "1"`, ""},
	{"INSERT SELECT * LIMIT 1 «WHERE» a", "WHERE is out of place or repeated", "clauses go"},
	{"ALTER «dataset» ADD a INT", `expected ADD, DROP or RENAME, found "dataset"`, "write ALTER ADD"},
	{"ALTER TABLE dataset «ALTER» a TYPE INT", `expected ADD, DROP or RENAME, found "ALTER"`, "to change a column's type"},
	{"ALTER ADD COLUMN a«»", "expected AS or a type, found the end of the query", "write ADD COLUMN"},
	{"ALTER ADD a INT[2«,»3]", `expected "]", found ","`, "give each axis"},
	{"ALTER ADD a INT[«1.5»]", `expected a length or "]", found "1.5"`, "give each axis"},
	{"ALTER ADD a INT «NOT» NULL", "a constraint is not supported", "any column can hold NULL"},
	{"ALTER DROP a«,» b", "more than one change in an ALTER is not supported", "write a statement for each"},
	{"ALTER RENAME a «b»", `expected TO, found "b"`, "write ALTER RENAME"},
	{"ALTER ADD CLASS 'a'«»", "expected TO, found the end of the query", "write ALTER ADD CLASS"},
	{"CREATE INDEX «i» ON dataset (a)", `expected ON, found "i"`, "an index has no name"},
	{"CREATE INDEX ON dataset (a«,» b)", `unexpected ","`, "an index is on one column"},
	{"DROP INDEX ON a USING «vectr»", `expected value, text or vector, found "vectr"`, "did you mean VECTOR"},
	{"«CREATE UNIQUE» INDEX ON a", "CREATE UNIQUE is not supported", "an index does not keep"},
	{"«CREATE TABLE» t AS SELECT 1", "CREATE TABLE is not supported", "CREATE VIEW saves"},
	{"CREATE VIEW v «SELECT» 1", "expected AS, found SELECT", ""},
	{"SHOW «VIEW»", `expected VIEWS, INDEXES, VERSIONS, BRANCHES or TAGS, found "VIEW"`, "did you mean VIEWS?"},
	{"EXPLAIN ANALYZE «DELETE» WHERE a", "EXPLAIN takes a query, not DELETE", "an edit finds its rows"},
	{"WITH t AS (SELECT 1) «DELETE» WHERE a", `expected SELECT, found "DELETE"`, "in an edit, WITH goes inside"},
	{"SELECT * FROM dataset AT «main»", `expected a branch, tag or commit in single quotes, found "main"`, "AT follows"},
	{"SELECT * «AT» 'v1'", `expected the end of the query, found "AT"`, "AT follows"},
	{"SELECT * FROM (SELECT 1) «AT» 'v1'", `expected the end of the query, found "AT"`, "AT follows"},
}

func (g *generator) target() *Table {
	return maybe(g, func() *Table {
		name := g.name()
		return &Table{Name: name.Name, Quoted: name.Quoted}
	})
}

func (g *generator) aliasedTarget() *Table {
	t := g.target()
	if t != nil {
		t.Alias = maybe(g, g.anyName)
	}
	return t
}

func (g *generator) textOrParam() Expr {
	return oneOf[Expr](g, &Param{}, &Literal{Kind: String, Text: g.anyName()})
}

func (g *generator) command() Statement {
	expr := func() Expr { return g.expr(2) }
	switch g.pick(10) {
	case 0:
		return &Insert{Table: g.target(), Columns: some(g, 0, g.name), Query: g.query(2)}
	case 1:
		return &Insert{Table: g.target(), Columns: some(g, 0, g.name), Values: some(g, 1, func() *List { return &List{Items: some(g, 1, expr)} })}
	case 2:
		return &Delete{Table: g.aliasedTarget(), Where: expr()}
	case 3:
		set := some(g, 1, func() *Assignment { return &Assignment{Column: g.name(), Value: expr()} })
		return &Update{Table: g.aliasedTarget(), Set: set, Where: maybe(g, expr)}
	case 4:
		s := &AddColumn{Table: g.target(), IfNotExists: g.flag(), Column: g.name(), Value: expr()}
		if g.flag() {
			s.Type = &ColumnType{Name: oneOf(g, "INT", "DOUBLE PRECISION"), Shape: some(g, 0, func() int { return oneOf(g, -1, 0, 28) })}
			s.Value = maybe(g, expr)
		}
		return s
	case 5:
		return &DropColumn{Table: g.target(), IfExists: g.flag(), Column: g.name()}
	case 6:
		return &RenameColumn{Table: g.target(), From: g.name(), To: g.name()}
	case 7:
		return &AddClasses{Table: g.target(), Names: some(g, 1, g.textOrParam), Column: g.name()}
	case 8:
		return &CreateView{Replace: g.flag(), Name: g.name(), Query: g.query(2)}
	}
	return &DropView{IfExists: g.flag(), Name: g.name()}
}
