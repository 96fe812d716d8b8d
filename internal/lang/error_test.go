package lang

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/tql"
)

func parseError(t *testing.T, text string) *tql.Error {
	t.Helper()
	_, err := Parse(text)
	e, ok := errors.AsType[*tql.Error](err)
	if !ok {
		t.Fatalf("%.80s: got %v, want an *tql.Error", text, err)
	}
	return e
}

// An expectedError marks the span at fault with « and ». Its hint is matched by its start.
type expectedError struct{ text, message, hint string }

var mistakes = []expectedError{
	{"«» -- nothing", "the query is empty", ""},
	{"«SELCT» *", `expected SELECT or another statement, found "SELCT"`, "did you mean SELECT?"},
	{"EXPLAIN «analyse» SELECT 1", `expected SELECT, found "analyse"`, "did you mean ANALYZE?"},
	{"SELECT * «FORM» t", `expected the end of the query, found "FORM"`, "did you mean FROM?"},
	{"SELECT a «FORM» t", `unexpected "FORM"`, "did you mean FROM?"},
	{"SELECT * FROM t «WERE» a = 1", `unexpected "WERE"`, "did you mean WHERE?"},
	{"SELECT * FROM t SAMPLE «10»", `expected the end of the query, found "10"`, "did you mean SAMPLE BY?"},
	{"SELECT a b «c»", `expected the end of the query, found "c"`, "is a comma"},
	{"SELECT a, «FROM» t", "expected an expression, found FROM", "remove the comma"},
	{"SELECT f(a,«)»", `expected an expression, found ")"`, "remove the comma"},
	{"SELECT a IN (1, 2,«)»", `expected an expression, found ")"`, "remove the comma"},
	{"SELECT «FROM» t", "expected an expression, found FROM", "list the columns"},
	{"SELECT * WHERE «on» = 1", "expected an expression, found ON", `ON is reserved; as a name it needs quotes: "on"`},
	{"SELECT a AS «'b'»", "expected a name, found the string 'b'", "put names in double quotes"},
	{"SELECT * WHERE«» ", "expected an expression, found the end of the query", ""},
	{"SELECT «'abc»", "unterminated string", "close it with '"},
	{`SELECT «"abc»`, "unterminated quoted name", `close it with "`},
	{"SELECT «/* a»", "unterminated comment", "close it with */"},
	{`SELECT «""»`, "a name cannot be empty", "the empty string"},
	{"SELECT a «&&» b", `unexpected "&&"`, "write AND"},
	{"SELECT «`»a`", "unexpected \"`\"", "put names in double quotes"},
	{"SELECT «0x1F»", `malformed number "0x1F"`, "numbers look like"},
	{"SELECT '«\xff»'", "the query is not valid UTF-8", ""},
	{"SELECT 0 < x «<» 5", "comparisons cannot be chained", "join them with AND"},
	{"SELECT a IS NULL «+» 1", `unexpected "+"`, "put the test before it in parentheses"},
	{"SELECT a IS «3»", `expected NULL, TRUE, FALSE or DISTINCT FROM, found "3"`, "compare values"},
	{"SELECT a NOT «NULL»", "expected IN, BETWEEN, LIKE, ILIKE or GLOB, found NULL", "write IS NOT NULL"},
	{"SELECT 1 IN «labels»", `expected a list in parentheses, a subquery or ?, found "labels"`, "to look inside"},
	{"SELECT (1«»", `expected ")", found the end of the query`, ""},
	{"SELECT (SELECT 1«»", `expected ")", found the end of the query`, ""},
	{"SELECT 1«)»", `expected the end of the query, found ")"`, `no "(" matches it`},
	{"SELECT a[1:2:3«:»4]", `expected "," or "]", found ":"`, ""},
	{"SELECT CASE WHEN a THEN b«»", "expected END, found the end of the query", ""},
	{"SELECT SUM(a) «OVER» ()", "OVER is not supported", "for the best rows"},
	{"SELECT «DISTINCT» ON (a) b", "DISTINCT ON is not supported", "for the first row"},
	{"SELECT * FROM t «USING» SAMPLE 10%", "USING SAMPLE is not supported", "for a random tenth"},
	{"SELECT * FROM t «TABLESAMPLE» (10)", "TABLESAMPLE is not supported", "for a random tenth"},
	{"SELECT * FROM t «QUALIFY» a = 1", "QUALIFY is not supported", "for the best rows"},
	{"SELECT a «FETCH» FIRST 2 ROWS ONLY", "FETCH FIRST is not supported", "write LIMIT"},
	{"SELECT a «UNION» BY NAME SELECT a", "UNION BY NAME is not supported", "list the columns"},
	{"SELECT a «ORDER» BY ALL", "ORDER BY ALL is not supported", "list the keys"},
	{"SELECT * «REPLACE» (1 AS a)", "* REPLACE is not supported", "write: * EXCLUDE"},
	{"SELECT * EXCEPT («a»)", `expected SELECT, found "a"`, "to leave out columns"},
	{"SELECT * WHERE «EXISTS» (SELECT 1)", "EXISTS is not supported", "write x IN"},
	{"SELECT a = «ANY»(SELECT 1)", "a subquery in ANY is not supported", "write x IN"},
	{"SELECT ANY(«,»)", `expected an expression, found ","`, ""},
	{"SELECT «extract»(year FROM t)", "EXTRACT is not supported", "CAST(t AS DATE)"},
	{"SELECT «try_cast»(a AS INT)", "TRY_CAST is not supported", "guard a CAST"},
	{"SELECT t + «INTERVAL» 1 DAY", "INTERVAL is not supported", "compare with a time"},
	{"SELECT * FROM («VALUES» (1))", "VALUES is not supported", "to make rows"},
	{"SELECT * FROM range«(»10)", `expected the end of the query, found "("`, "there are no table functions"},
	{"SELECT * LIMIT 1«,» 2", `expected the end of the query, found ","`, "write LIMIT count OFFSET"},
	{"«COPY» a TO 'b'", "COPY statements are not supported", "tql import"},
	{"«SHOW TABLES»", "SHOW TABLES is not supported", "DESCRIBE lists"},
	{"SELECT * LIMIT 1 «WHERE» a", "WHERE is out of place or repeated", "clauses go in this order"},
	{"SELECT * FROM (SELECT * LIMIT 1 «ORDER» BY a)", "ORDER BY is out of place or repeated", "clauses go in this order"},
	{"SELECT * ORDER «a»", `expected BY after ORDER, found "a"`, ""},
	{"SELECT * ORDER BY a NULLS«»", "expected FIRST or LAST after NULLS, found the end of the query", ""},
	{"SELECT * UNGROUP BY «a»", `expected SPLIT after UNGROUP BY, found "a"`, ""},
	{"SELECT * EXPAND BY «a»", `expected a number of rows, found "a"`, ""},
	{"SELECT * SUMMARIZE BY e«»", "expected LIMIT, found the end of the query", "say how many rows"},
	{"SELECT * FROM «WHERE» a", "expected a dataset, a view, a quoted path or a subquery, found WHERE", ""},
	{"SELECT * FROM «.»/data", `expected a dataset, a view, a quoted path or a subquery, found "."`, "a path or URL needs quotes"},
	{"SELECT * FROM data«/»train", `unexpected "/"`, "a path or URL needs quotes"},
	{"SELECT * FROM a JOIN b «WHERE» c", "expected ON or USING, found WHERE", "to pair every row"},
	{"SELECT * FROM a LEFT «b»", `expected JOIN after LEFT, found "b"`, ""},
	{"SELECT * FROM a JOIN b USING (c «d»)", `expected ")", found "d"`, ""},
	{"SELECT * FROM a «ANTI» JOIN b ON c", "ANTI is not supported", "as an alias"},
	{"WITH a «(»SELECT 1) SELECT 2", `expected AS, found "("`, ""},
	{"WITH a AS «SELECT» 1", `expected "(" after AS, found SELECT`, ""},
	{"WITH «RECURSIVE» a AS (SELECT 1) SELECT 2", "recursive queries are not supported", ""},
	{"SELECT 1 UNION«»", "expected SELECT, found the end of the query", ""},
	{"SELECT 1; «SELECT» 2", "expected one statement, found more after the semicolon", ""},
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range slices.Concat(mistakes, commandMistakes) {
		text := strings.NewReplacer("«", "", "»", "").Replace(c.text)
		e := parseError(t, text)
		marked := text[:e.Span.Start] + "«" + text[e.Span.Start:e.Span.End] + "»" + text[e.Span.End:]
		if marked != c.text || e.Message != c.message || !strings.HasPrefix(e.Hint, c.hint) || c.hint == "" && e.Hint != "" || e.Limit {
			t.Errorf("got  %s | %s | %s\nwant %s | %s | %s", marked, e.Message, e.Hint, c.text, c.message, c.hint)
		}
	}
}

func BenchmarkRefuse(b *testing.B) {
	for name, step := range map[string]string{"NOT": "NOT ", "sum": "1+", "items": "a,"} {
		text := "SELECT " + strings.Repeat(step, 4_000_000) + "1"
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(text); err == nil {
					b.Fatal("it parsed")
				}
			}
		})
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		open, middle, close string
		most                int
	}{
		{"(", "1", ")", 256},
		{"[", "1", "]", 256},
		{"f(", "1", ")", 256},
		{"(SELECT ", "1", ")", 256},
		{"* FROM (SELECT ", "1", ")", 256},
		{"CASE WHEN a THEN ", "1", " END", 256},
		{"NOT ", "a", "", 256},
		{"- ", "a", "", 256},
		{"a = NOT ", "a", "", 128},
		{"", "a", "[0]", 256},
		{"", "a", "::INT", 256},
		{"", "a", " IS NULL", 256},
		{"", "* FROM a", ", a", 256},
		{"", "* FROM a", " JOIN a ON b", 256},
		{"", "1", " UNION SELECT 1", 256},
		{"", "1", " + 1", 1000},
	} {
		text := func(n int) string {
			return "SELECT " + strings.Repeat(c.open, n) + c.middle + strings.Repeat(c.close, n)
		}
		mustParse(t, Format(mustParse(t, text(c.most))))
		for _, n := range []int{c.most + 1, 5000} {
			if e := parseError(t, text(n)); !e.Limit {
				t.Errorf("%d times %q: got %v, want a limit", n, c.open+c.close, e)
			}
		}
	}
	mustParse(t, "SELECT a"+strings.Repeat(" OR NOT a AND b", 20_000))

	if e := parseError(t, "SELECT [1"+strings.Repeat(",1", maxTokens/2)+"]"); !e.Limit {
		t.Errorf("got %v, want a limit on tokens", e)
	}

	largest := "SELECT '" + strings.Repeat("x", 16<<20-9) + "'"
	mustParse(t, largest)
	if e := parseError(t, largest+" "); !e.Limit || len(e.Error()) > 500 {
		t.Errorf("got %.600v, want a short error about a limit", e)
	}
}
