package querytest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/querytest/naive"
)

// aliasChain defines a1 to an, each by a step in which @ is the one before, and selects the last for the row with id 1.
func aliasChain(n int, step string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, ", %s AS a%d", strings.ReplaceAll(step, "@", fmt.Sprint("a", i)), i+1)
	}
	return fmt.Sprintf("SELECT a%d FROM (SELECT id AS a0%s WHERE a%[1]d IS NOT NULL) WHERE a0 = 1", n, &b)
}

// withChain is aliasChain for queries, which start from that one row.
func withChain(n int, step, last string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, ", t%d AS (%s)", i+1, strings.ReplaceAll(step, "@", fmt.Sprint("t", i)))
	}
	return fmt.Sprintf("WITH t0 AS (SELECT id, w WHERE id = 1)%s SELECT %s FROM t%d", &b, last, n)
}

// nestedIn puts core inside n steps.
func nestedIn(n int, step, core string) string {
	before, after, _ := strings.Cut(step, "@")
	return strings.Repeat(before, n) + core + strings.Repeat(after, n)
}

// Each of these would take 2^60 steps if a shared part were planned, explained or computed at each use.
func TestSharedPartsAreWorkedOnce(t *testing.T) {
	input := counting(t, 4).inMemory(t)
	for name, c := range map[string]struct {
		text string
		want naive.Value
	}{
		"aliases":             {aliasChain(60, "@ + @"), int64(1 << 60)},
		"aliased conditions":  {aliasChain(60, "@::BOOL AND @::BOOL OR NOT @::BOOL"), true},
		"aliases in CASE":     {aliasChain(60, "CASE WHEN @ < 0 THEN @ ELSE @ END"), int64(1)},
		"columns of WITH":     {withChain(60, "SELECT id + id AS id FROM @ WHERE id > 0", "id"), int64(1 << 60)},
		"renumbered columns":  {withChain(60, "SELECT id + id + ROW_NUMBER() AS id FROM @ ORDER BY id", "id"), int64(1 << 60)},
		"pairs of columns":    {withChain(60, "SELECT id * w AS id, w * id AS w FROM @ ORDER BY id", "id"), int64(1)},
		"joins of WITH":       {withChain(60, "SELECT a.id FROM @ a JOIN @ b USING (id)", "id"), int64(1)},
		"unions of WITH":      {withChain(60, "SELECT id FROM @ UNION SELECT id FROM @", "BM25_SIMILARITY(id::TEXT, 'x')"), 0.0},
		"empty unions":        {withChain(60, "SELECT * FROM @ UNION ALL SELECT * FROM @ WHERE FALSE", "id"), int64(1)},
		"subqueries of WITH":  {withChain(60, "SELECT (SELECT id FROM @) + id AS id FROM @", "id"), int64(1 << 60)},
		"BETWEEN":             {"SELECT id WHERE id = 1 AND " + nestedIn(60, "(@ BETWEEN 0 AND 1)::INT", "id") + " = 1", int64(1)},
		"IN":                  {"SELECT " + nestedIn(60, "(@ IN (w, 1, 2.5))::INT", "id") + " WHERE id = 1", int64(1)},
		"CASE":                {"SELECT " + nestedIn(60, "CASE @ WHEN 0 THEN 0 WHEN 1 THEN 1 END", "id") + " WHERE id = 1", int64(1)},
		"aggregate subquery":  {"SELECT " + nestedIn(60, "(SELECT @ + MIN(w))", "1") + " LIMIT 1", int64(1)},
		"reduced aggregates":  {"SELECT " + nestedIn(60, "MAX([@])", "COUNT(*)"), int64(4)},
		"long WITH":           {withChain(990, "SELECT id + 1 AS id FROM @", "id"), int64(991)},
		"long run of aliases": {aliasChain(200, "@ + 1"), int64(201)},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, sameRows(answer(t, input, c.text), naive.Table{{c.want}}))
			answer(t, input, "EXPLAIN "+c.text)
		})
	}
}

func TestOversizedQueriesAreRefused(t *testing.T) {
	input, session := counting(t, 100).inMemory(t), newSession(t)
	for name, text := range map[string]string{
		"parentheses":      "SELECT " + nestedIn(100_000, "(@)", "id"),
		"subqueries":       "SELECT " + nestedIn(1000, "(SELECT @)", "id"),
		"WITH names":       withChain(1001, "SELECT id FROM @", "id"),
		"deep aliases":     aliasChain(100, "@"+strings.Repeat("+1", 900)),
		"doubled columns":  withChain(60, "SELECT *, * FROM @", "id"),
		"joined columns":   withChain(60, "SELECT * FROM @ a, @ b", "id"),
		"renumbered pairs": withChain(60, "SELECT id + w * ROW_NUMBER() AS id, w * id AS w FROM @ ORDER BY id", "id"),
		"grouped pairs":    withChain(60, "SELECT id * w AS id, w + id AS w FROM @ GROUP BY 1, 2", "id"),
		"joined pairs":     withChain(60, "SELECT a.id * b.id AS id FROM @ a, @ b", "id"),
		"doubled text":     strings.Replace(aliasChain(30, "@ || @"), "id AS", "'x' AS", 1),
		"doubled rows":     withChain(70, "SELECT * FROM @ UNION ALL SELECT * FROM @", "id"),
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := session.Query(t.Context(), exec.Request{Text: text, Input: input}); !errors.Is(err, fault.ErrLimit) {
				t.Errorf("got error %.300v", err)
			}
		})
	}
}

// longIn asks for the first 100,000 multiples of 7, as constants or as a parameter.
func longIn(parameter bool) exec.Request {
	ids := make([]naive.Value, 100_000)
	for i := range ids {
		ids[i] = int64(7 * i)
	}
	if parameter {
		list := paramOf(column.Type{DType: column.Int64, Shape: []int{column.Varies}}, ids)
		return exec.Request{Text: "SELECT COUNT(*) WHERE id IN ?", Params: []expr.Const{list}}
	}
	return exec.Request{Text: "SELECT COUNT(*) WHERE id IN (" + formatValues(ids, ", ") + ")"}
}

func TestLongIn(t *testing.T) {
	input := counting(t, 7000).inMemory(t)
	for _, request := range []exec.Request{longIn(false), longIn(true)} {
		for _, s := range settings()[:2] {
			request.Input = input
			v, err := s.query(t.Context(), newSession(t), request)
			check(t, err)
			got, err := readAll(t.Context(), v)
			check(t, errors.Join(err, sameRows(got, naive.Table{{int64(1000)}})))
		}
	}
}

func TestInOverALargeSubquery(t *testing.T) {
	input := counting(t, 300_000).inMemory(t)
	for _, text := range []string{
		"SELECT COUNT(*) WHERE id IN (SELECT 2099993 - id * 7)",
		"SELECT COUNT(*) WHERE id::TEXT IN (SELECT (2099993 - id * 7)::TEXT)",
	} {
		check(t, sameRows(answer(t, input, text), naive.Table{{int64(42_858)}}))
	}
}

// The dataset has one row, so the time is that of parsing and planning.
func BenchmarkPlanLongIn(b *testing.B) {
	input, session := counting(b, 1).inMemory(b), newSession(b)
	for _, form := range []string{"constants", "negatives", "strings", "parameter"} {
		b.Run(form, func(b *testing.B) {
			request := longIn(form == "parameter")
			switch form {
			case "negatives":
				request.Text = strings.ReplaceAll(request.Text, ", ", ", -")
			case "strings":
				request.Text = strings.NewReplacer("id IN (0", "id::TEXT IN ('0", ", ", "', '", "3)", "3')").Replace(request.Text)
			}
			request.Input = input
			b.ReportAllocs()
			for b.Loop() {
				_, err := session.Query(b.Context(), request)
				check(b, err)
			}
		})
	}
}
