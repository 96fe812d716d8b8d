package lang

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/tql"
)

func mustParse(t testing.TB, text string) Statement {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// dump shows a tree without its zero fields and what depends on layout. It relies on neither Format nor Walk.
func dump(n Node) string { return dumpValue(reflect.ValueOf(n)) }

func dumpValue(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return dumpValue(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dumpValue(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			layout := field.Name == "Span" || field.Name == "Text" && v.Type() == reflect.TypeFor[CreateView]()
			if !layout && !value.IsZero() {
				parts = append(parts, field.Name+":"+dumpValue(value))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

func firstExpr(t *testing.T, text string) Expr {
	t.Helper()
	return mustParse(t, "SELECT "+text).(*Query).Body.(*Select).Items[0].Expr
}

func TestExpressionTrees(t *testing.T) {
	a, b := &Name{Name: "a"}, &Name{Name: "b"}
	integer := func(s string) Expr { return &Literal{Kind: Integer, Text: s} }
	index := func(indexes ...Expr) Expr { return &Subscript{X: a, Indexes: indexes} }
	for text, want := range map[string]Expr{
		"1e-3":                      &Literal{Kind: Float, Text: "1e-3"},
		".5":                        &Literal{Kind: Float, Text: ".5"},
		"-1.":                       &Literal{Kind: Float, Text: "-1."},
		"-9223372036854775808":      integer("-9223372036854775808"),
		"-(1)":                      &Unary{Op: "-", X: integer("1")},
		"a -1":                      &Binary{Op: "-", X: a, Y: integer("1")},
		"'it''s'":                   &Literal{Kind: String, Text: "it's"},
		"true":                      &Literal{Kind: Bool, Text: "TRUE"},
		`"T"."a ""b"""`:             &Name{Table: "T", Name: `a "b"`, Quoted: true},
		"t.From":                    &Name{Table: "t", Name: "From"},
		"diſtinct":                  &Name{Name: "diſtinct"},
		"t.*":                       &Star{Table: "t"},
		"*[0:10]":                   &Subscript{X: &Star{}, Indexes: []Expr{&Slice{From: integer("0"), To: integer("10")}}},
		"a[1:]":                     index(&Slice{From: integer("1")}),
		"a[::2]":                    index(&Slice{Step: integer("2")}),
		"a[b::2]":                   index(&Slice{From: b, Step: integer("2")}),
		"a[..., 0]":                 index(&Ellipsis{}, integer("0")),
		"a[(b::int)]":               index(&Cast{X: b, Type: "INT"}),
		"[b::int]":                  &Array{Items: []Expr{&Cast{X: b, Type: "INT"}}},
		"date '2020-01-02'":         &Cast{X: &Literal{Kind: String, Text: "2020-01-02"}, Type: "DATE"},
		"count(*)":                  &Call{Name: "COUNT", Args: []*Arg{{Value: &Star{}}}},
		"avg(a, AXIS=0)":            &Call{Name: "AVG", Args: []*Arg{{Value: a}, {Name: "axis", Value: integer("0")}}},
		"ALL(a=b)":                  &Call{Name: "ALL", Args: []*Arg{{Value: &Binary{Op: "=", X: a, Y: b}}}},
		"max_weight(a: b)":          &Call{Name: "MAX_WEIGHT", Args: []*Arg{{If: a, Value: b}}},
		"a OR (b OR a) OR b":        &Logical{Op: "OR", Terms: []Expr{a, b, a, b}},
		"? NOT IN ?":                &In{X: &Param{}, Not: true, Set: &Param{Index: 1}},
		"a IN (-1, .5, '''', null)": &In{X: a, Set: &List{Items: []Expr{integer("-1"), &Literal{Kind: Float, Text: ".5"}, &Literal{Kind: String, Text: "'"}, &Literal{}}}},
		"a IN (1, 2 + b)":           &In{X: a, Set: &List{Items: []Expr{integer("1"), &Binary{Op: "+", X: integer("2"), Y: b}}}},
		"a IN ()":                   &In{X: a, Set: &List{}},
		"a IN ((SELECT b))":         &In{X: a, Set: &Subquery{Query: &Query{Body: &Select{Items: []*Item{{Expr: b}}}}}},
	} {
		if got := dump(firstExpr(t, text)); got != dump(want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, dump(want))
		}
	}
}

// The groupings are those of DuckDB's parser.
func TestPrecedence(t *testing.T) {
	for text, grouped := range map[string]string{
		"a OR b AND NOT c":                          "a OR (b AND (NOT c))",
		"NOT a IS NULL":                             "NOT (a IS NULL)",
		"a = b IS NULL":                             "(a = b) IS NULL",
		"a IS NULL = b":                             "(a IS NULL) = b",
		"a IS DISTINCT FROM b = c":                  "a IS DISTINCT FROM (b = c)",
		"a = b BETWEEN c AND d AND e":               "(a = (b BETWEEN c AND d)) AND e",
		"a = NOT b < c":                             "a = (NOT (b < c))",
		"a || b LIKE c || d":                        "(a || b) LIKE (c || d)",
		"a || b + c":                                "a || (b + c)",
		"a - b - c * d // e % f":                    "(a - b) - (((c * d) // e) % f)",
		"-a[0] * b":                                 "(-(a[0])) * b",
		"-1::INT":                                   "-(1::INT)",
		"1 UNION SELECT 2 INTERSECT SELECT 3":       "1 UNION (SELECT 2 INTERSECT SELECT 3)",
		"(SELECT 1 EXCEPT SELECT 2 UNION SELECT 3)": "((SELECT 1 EXCEPT SELECT 2) UNION SELECT 3)",
		"* FROM a, b JOIN c ON x":                   "* FROM a CROSS JOIN (b JOIN c ON x)",
	} {
		if got, want := dump(mustParse(t, "SELECT "+text)), dump(mustParse(t, "SELECT "+grouped)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// canonical pairs a query with what Format makes of it, which is left out when it is the same.
var canonical = [][2]string{
	{"select * where label==3 and a<>b;", "SELECT * WHERE label = 3 AND a != b"},
	{"SELECT /* a /* nested */ comment */ 1 -- more", "SELECT 1"},
	{"SELECT COUNT(*), COUNT(DISTINCT a), AVG(image, axis=0), image[4:24, 4:24], x[:, ::-1], RANDOM()"},
	{"SELECT split, index, key, time, date, sample, text, values, column, end, left, order, offset, array, cast"},
	{`SELECT a b, c "d", e AS "from", f AS left, g sample`, `SELECT a AS b, c AS d, e AS "from", f AS left, g AS sample`},
	{"SELECT ALL - a, ALL(x > 0) FROM t", "SELECT -a, ALL(x > 0) FROM t"},
	{"SELECT ((a + b)) * (c * d), (a * b) + c, - - 1, -(-a), (-1)[0]", "SELECT (a + b) * (c * d), a * b + c, - -1, - -a, (-1)[0]"},
	{"SELECT F((axis = 1)), (array)[0]"},
	{"SELECT ARRAY[[1, 2], []], a IN ARRAY[1]", "SELECT [[1, 2], []], a IN [1]"},
	{"SELECT a::double precision p, cast(b as varchar(10)), c::decimal(9,2)", "SELECT CAST(a AS DOUBLE PRECISION) AS p, CAST(b AS VARCHAR(10)), CAST(c AS DECIMAL(9, 2))"},
	{"SELECT CASE a WHEN 1 THEN end ELSE NULL END, CASE WHEN a IS NOT TRUE THEN 1 END"},
	{"SELECT a NOT LIKE 'x!%' ESCAPE '!', a ILIKE b, a GLOB '*', a NOT BETWEEN 1 AND 2, a IS NOT DISTINCT FROM b"},
	{"SELECT a SAMPLE BY w REPLACE TRUE", "SELECT a SAMPLE BY w"},
	{"SELECT * FROM t SAMPLE BY SUM_WEIGHT(a = 1: 2, TRUE: 1) REPLACE FALSE LIMIT 10 PERCENT SEED 7"},
	{"SELECT * LIMIT 5 SUMMARIZE BY embedding LIMIT 1 PERCENT"},
	{"SELECT * EXPAND BY 2 (3) OVERLAP AS w", "SELECT * EXPAND BY 2 3 AS w"},
	{"SELECT * EXPAND BY ? -1 OVERLAP FALSE GROUP BY a, b HAVING c UNGROUP BY SPLIT"},
	{"SELECT effort ORDER BY effort approximate effort 2.5 LIMIT 3", "SELECT effort ORDER BY effort APPROXIMATE EFFORT 2.5 LIMIT 3"},
	{"SELECT * ORDER BY a ASC NULLS LAST, b DESC NULLS FIRST APPROXIMATE ARRANGE BY c", "SELECT * ORDER BY a, b DESC NULLS FIRST APPROXIMATE ARRANGE BY c"},
	{"SELECT * LIMIT 10% PER a, b OFFSET ?", "SELECT * LIMIT 10 PERCENT PER a, b OFFSET ?"},
	{"SELECT * LIMIT 10 %", "SELECT * LIMIT 10 PERCENT"},
	{"SELECT * LIMIT 10%3", "SELECT * LIMIT 10 % 3"},
	{`SELECT * FROM "a view" v`, `SELECT * FROM "a view" AS v`},
	{`SELECT * FROM 's3://b/k' a INNER JOIN b ON x FULL OUTER JOIN (SELECT 1) c USING (x, y), d`, "SELECT * FROM 's3://b/k' AS a JOIN b ON x FULL JOIN (SELECT 1) AS c USING (x, y) CROSS JOIN d"},
	{"WITH a AS (SELECT 1), b AS (SELECT 2) (SELECT 3 LIMIT 1) UNION ALL SELECT 4 ORDER BY 1"},
	{"((SELECT 1)) UNION DISTINCT (SELECT 2)", "SELECT 1 UNION SELECT 2"},
	{"SELECT ((SELECT 1) + 1), ((SELECT 1) LIMIT 1), F((SELECT 1))", "SELECT (SELECT 1) + 1, (SELECT 1 LIMIT 1), F((SELECT 1))"},
	{"explain analyze (select 1)", "EXPLAIN ANALYZE SELECT 1"},
	{"SELECT * EXCLUDE a, t.* EXCLUDE (b, c)[0] GROUP BY ALL", "SELECT * EXCLUDE (a), t.* EXCLUDE (b, c)[0] GROUP BY ALL"},
	{"SELECT count(*) filter (a), SUM(b) FILTER (WHERE c) filter", "SELECT COUNT(*) FILTER (WHERE a), SUM(b) FILTER (WHERE c) AS filter"},
	{"DESCRIBE"},
	{"DESCRIBE 'a/b'"},
	{"DESCRIBE SELECT 1", "DESCRIBE (SELECT 1)"},
}

func TestFormat(t *testing.T) {
	for _, c := range canonical {
		text, want := c[0], c[1]
		if want == "" {
			want = text
		}
		if got := Format(mustParse(t, text)); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestWalkOrderAndSpans(t *testing.T) {
	const text = " SELECT (a + 1) * -2 x, f(skipped) FROM t u LIMIT 3 PER k[:1] ; "
	var got []string
	Walk(mustParse(t, text), func(n Node) bool {
		got = append(got, text[n.Pos().Start:n.Pos().End])
		_, call := n.(*Call)
		return !call
	})
	want := []string{
		"SELECT (a + 1) * -2 x, f(skipped) FROM t u LIMIT 3 PER k[:1]", "SELECT (a + 1) * -2 x, f(skipped) FROM t u",
		"(a + 1) * -2 x", "(a + 1) * -2", "a + 1", "a", "1", "-2", "f(skipped)", "f(skipped)", "t u",
		"LIMIT 3 PER k[:1]", "3", "k[:1]", "k", ":1", "1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestQuoteName(t *testing.T) {
	for name, want := range map[string]string{
		"label": "label", "größe_2": "größe_2", "a/b": `"a/b"`, "2d": `"2d"`, "From": `"From"`, `a"b`: `"a""b"`,
	} {
		if got := tql.QuoteName(name); got != want {
			t.Errorf("tql.QuoteName(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestSQLLogicTestQueriesParse(t *testing.T) {
	corpus := os.Getenv("TQL_CORPUS")
	if corpus == "" {
		t.Skip("TQL_CORPUS is not set")
	}
	script, err := os.ReadFile(filepath.Join(corpus, "sqllogictest", "commute.test"))
	if err != nil {
		t.Fatal(err)
	}
	records := strings.Split(strings.ReplaceAll(string(script), "\r", ""), "\nquery ")[1:]
	if len(records) < 10_000 {
		t.Fatalf("found only %d queries", len(records))
	}
	for _, record := range records {
		_, record, _ = strings.Cut(record, "\n")
		query, _, _ := strings.Cut(record, "\n----")
		if s := mustParse(t, query); Format(mustParse(t, Format(s))) != Format(s) {
			t.Fatalf("the text of %s does not settle", query)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	in := func(format string) string {
		ids := make([]string, 100_000)
		for i := range ids {
			ids[i] = fmt.Sprintf(format, i*7)
		}
		return "SELECT * WHERE id IN (" + strings.Join(ids, ", ") + ")"
	}
	for _, c := range [][2]string{
		{"small", "SELECT image, label WHERE label = 3 ORDER BY AVG(image) DESC LIMIT 10"},
		{"in100000", in("%d")},
		{"in100000negative", in("-%d")},
		{"in100000strings", in("'images/%d.jpg'")},
		{"subqueries250", strings.Repeat("SELECT (", 250) + "1" + strings.Repeat(")", 250)},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustParse(b, c[1])
			}
		})
	}
}

func BenchmarkBuildGrammar(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		buildGrammar()
	}
}
