package lang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/scanner"
)

const (
	pathHint   = "a path or URL needs quotes, as in: FROM 'data/train'"
	atHint     = "AT follows a dataset's name or path, as in: SELECT * FROM dataset AT 'main~1'"
	clauseHint = "clauses go in this order: SELECT, FROM, WHERE, EXPAND BY, GROUP BY, HAVING, UNGROUP BY, " +
		"UNION, ORDER BY, ARRANGE BY, LIMIT, OFFSET, SAMPLE BY, SUMMARIZE BY"
)

var editWords = []string{"INSERT", "DELETE", "UPDATE", "ALTER"}

// mistake is a [tql.Error] in the making.
type mistake struct {
	Span          Span
	Message, Hint string
	Limit         bool
}

func (e *mistake) Error() string { return e.Message }

func (e *mistake) orHint(hint string) *mistake {
	e.Hint = cmp.Or(e.Hint, hint)
	return e
}

// describe names a token in a message.
func describe(t *token) string {
	const longest = 40
	text := written(t)
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		text = short + "..."
	}
	switch {
	case t.EOF():
		return "the end of the query"
	case t.Type == tokString:
		return "the string " + text
	case t.Type == tokQuoted:
		return text
	case t.Type == tokKeyword && scanner.IsReserved(t.Value):
		return t.Value
	}
	return `"` + text + `"`
}

func unclosed(t *token) error {
	e := &mistake{Span: spanOf(t)}
	switch t.Value[0] {
	case '\'':
		e.Message, e.Hint = "unterminated string", "close it with '; a quote inside a string is written twice, as in: 'it''s'"
	case '"':
		e.Message, e.Hint = "unterminated quoted name", `close it with "`
	default:
		e.Message, e.Hint = "unterminated comment", "close it with */"
	}
	return e
}

func invalid(t *token) error {
	e := &mistake{Span: spanOf(t), Message: "unexpected " + describe(t)}
	switch t.Value {
	case "&&", "&":
		e.Hint = "write AND"
	case "|":
		e.Hint = "write OR, or || to join texts"
	case "!", "~":
		e.Hint = "write NOT, != to compare, or REGEXP_MATCHES(text, pattern)"
	case "^", "**":
		e.Hint = "write POW(x, y)"
	case "->":
		e.Hint = "read JSON with subscripts, as in: meta['key']"
	case "`":
		e.Hint = `put names in double quotes, as in: "my column"`
	case "‘", "’", "“", "”":
		e.Hint = `use straight quotes: 'text' or "name"`
	case "#":
		e.Hint = "a comment starts with --"
	case "$", "@":
		e.Hint = "a parameter is written ?"
	case `\`:
		e.Hint = "backslashes escape nothing; a quote inside a string is written twice"
	default:
		if t.Value[0] == '.' || scanner.DigitAt(t.Value, 0) {
			e.Message = "malformed number " + describe(t)
			e.Hint = "numbers look like 1000, 0.5 or 1e-3; a name that starts with a digit needs double quotes"
		}
	}
	return e
}

func (c cursor) unexpected() *mistake {
	return &mistake{Span: spanOf(c.Peek()), Message: "unexpected " + describe(c.Peek())}
}

func (c cursor) expected(what string) *mistake {
	return c.blameDialect(&mistake{Span: spanOf(c.Peek()), Message: fmt.Sprintf("expected %s, found %s", what, describe(c.Peek()))})
}

func reservedHint(t *token) string {
	return when(t.Type == tokKeyword && scanner.IsReserved(t.Value),
		fmt.Sprintf("%s is reserved; as a name it needs quotes: %s", t.Value, scanner.Quote(written(t), `"`)))
}

func (c cursor) expectedName() error {
	return c.expected("a name").
		orHint(when(c.Peek().Type == tokString, "put names in double quotes")).
		orHint(reservedHint(c.Peek()))
}

func (c cursor) expectedExpr() error {
	e := c.expected("an expression")
	t, next := c.Peek(), c.ahead(1)
	switch {
	case e.Hint != "":
	case t.Type == tokKeyword && (next.Value == "," || next.Value == "FROM" || infixPrecedence(next.Value) == precCompare):
		e.Hint = reservedHint(t)
	case c.at("SELECT") || c.at("WITH"):
		e.Hint = "a subquery needs parentheses of its own"
	case c.at("*"):
		e.Hint = "* stands alone in a select list or in COUNT(*)"
	case c.behind(1).Value == "," && (t.EOF() || t.Type == tokKeyword || c.at(")") || c.at("]") || c.at(";")):
		e.Hint = "remove the comma before it"
	case c.behind(1).Value == "SELECT":
		e.Hint = "list the columns, or write * for all of them"
	}
	return e
}

func (c cursor) expectedQuery() error {
	if word := c.Peek().Value; slices.Contains(editWords, word) && (c.behind(1).Value == "EXPLAIN" || c.behind(2).Value == "EXPLAIN") {
		return &mistake{Span: spanOf(c.Peek()), Message: "EXPLAIN takes a query, not " + word,
			Hint: "an edit finds its rows as a SELECT does; for that plan write: EXPLAIN SELECT * WHERE ..."}
	}
	if c.Cursor() > 0 {
		return c.expected("SELECT").
			orHint(when(slices.Contains(editWords, c.Peek().Value) && c.behind(1).Value == ")", "in an edit, WITH goes inside the query that uses it")).
			orHint(when(c.behind(3).Value == "*" && c.behind(2).Value == "EXCEPT", "to leave out columns, write: * EXCLUDE (a, b)")).
			orHint(suggest(c.Peek(), "SELECT", "ANALYZE"))
	}
	if c.Peek().EOF() || c.at(";") && c.ahead(1).EOF() {
		return &mistake{Span: spanOf(c.Peek()), Message: "the query is empty"}
	}
	return c.expected("SELECT or another statement").
		orHint(suggest(c.Peek(), "SELECT", "WITH", "EXPLAIN", "DESCRIBE", "SHOW", "CREATE", "DROP")).
		orHint(suggest(c.Peek(), editWords...)).
		orHint(when(c.at("FROM") || c.at("WHERE"), "start with SELECT *"))
}

// missingKeyword explains a grammar rule that began and could not go on. The last token tells which.
func (c cursor) missingKeyword() error {
	last := c.behind(1).Value
	switch before := c.behind(2).Value; {
	case before == "WITH" && last == "RECURSIVE":
		return &mistake{Span: spanOf(c.behind(1)), Message: "recursive queries are not supported"}
	case before == "WITH" || before == "," && c.behind(3).Value == ")":
		return c.expected("AS")
	}
	switch last {
	case "EXPAND", "GROUP", "UNGROUP", "ORDER", "ARRANGE", "SAMPLE", "SUMMARIZE":
		return c.expected("BY after " + last)
	case "INNER", "LEFT", "RIGHT", "FULL", "OUTER", "CROSS":
		return c.expected("JOIN after " + last)
	case "AS", "USING":
		return c.expected(`"(" after ` + last)
	case "BY":
		return c.expected("SPLIT after UNGROUP BY")
	case "NULLS":
		return c.expected("FIRST or LAST after NULLS")
	}
	return c.expected(`")"`)
}

// leftover explains a token after what would be a whole query.
func (c cursor) leftover(wanted string) error {
	t, last := c.Peek(), c.behind(1)
	byClauses := []string{"EXPAND", "GROUP", "UNGROUP", "ORDER", "ARRANGE", "SAMPLE", "SUMMARIZE"}
	keywords := append([]string{"FROM", "WHERE", "HAVING", "LIMIT", "OFFSET", "UNION", "INTERSECT", "EXCEPT"}, byClauses...)
	switch {
	case slices.Contains(keywords, t.Value):
		name := t.Value + when(slices.Contains(byClauses, t.Value), " BY")
		return &mistake{Span: spanOf(t), Message: name + " is out of place or repeated", Hint: clauseHint}
	case isForeign(t.Value):
		return &mistake{Span: spanOf(t), Message: t.Value + " is not supported", Hint: "as an alias it needs AS before it"}
	case t.EOF() || c.at(";"):
		return c.expected(wanted)
	}
	e := c.expected(wanted)
	if e.Hint != "" {
		return e
	}
	keywords = append(keywords, "JOIN", "AND", "BETWEEN", "LIKE", "DESC", "PERCENT", "REPLACE", "APPROXIMATE", "EFFORT")
	if e.Hint = suggest(t, keywords...); e.Hint != "" {
		return e
	}
	// A mistyped keyword passes for an alias, and the mistake shows one token later.
	if last.Type == tokWord && c.behind(2).Type != tokKeyword && infixPrecedence(c.behind(2).Value) == precNone {
		if slices.Contains(byClauses, last.Value) {
			e.Hint = "did you mean " + last.Value + " BY?"
		} else if hint := suggest(last, keywords...); hint != "" {
			return &mistake{Span: spanOf(last), Message: "unexpected " + describe(last), Hint: hint}
		}
	}
	switch {
	case c.at("AT") || last.Value == "AT":
		e.Hint = atHint
	case c.at(")"):
		e.Hint = `no "(" matches it`
	case c.at("AS") && last.Value == "*":
		e.Hint = "* stands for several columns, so it cannot have an alias"
	case c.at(",") && c.behind(2).Value == "LIMIT":
		e.Hint = "write LIMIT count OFFSET skipped"
	case c.at("(") && c.behind(2).Value == "FROM":
		e.Hint = "there are no table functions; tql import makes a dataset of a file, and FROM 'path' reads one"
	case c.at("JOIN") || c.at("ON"):
		e.Hint = "a join is written: FROM a JOIN b ON a.id = b.id"
	case t.Type == tokWord || t.Type == tokQuoted || t.Type == tokString || t.Type == tokNumber:
		return e.orHint("is a comma or an operator missing before it?")
	}
	return e
}

// suggest offers the keyword that t is one slip of the finger away from.
func suggest(t *token, keywords ...string) string {
	if t.Type != tokWord && t.Type != tokKeyword || slices.Contains(keywords, t.Value) || scanner.IsReserved(t.Value) {
		return ""
	}
	for _, keyword := range keywords {
		if oneSlipApart(t.Value, keyword) {
			return "did you mean " + keyword + "?"
		}
	}
	return ""
}

// oneSlipApart reports whether adding, dropping or changing a letter, or swapping two, turns a into b.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && strings.HasSuffix(a, b[len(b)-1:]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
