package querytest

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/querytest/naive"
)

func TestSortSpills(t *testing.T) {
	d := counting(t, 100_000)
	want := d.rows.OrderBy(naive.SortKey{Expr: func(row naive.Row) naive.Value { return row[1] }, Desc: true})
	session := newSession(t)
	request := exec.Request{Text: "SELECT * ORDER BY w DESC", Input: d.inMemory(t), MemoryBudget: 64 << 10, TempDir: t.TempDir()}
	v, err := session.Query(t.Context(), request)
	check(t, err)
	got, err := readAll(t.Context(), v)
	check(t, errors.Join(err, sameRows(got, want), reread(t.Context(), v, want)))
	check(t, sameRows(answer(t, v, "SELECT * WHERE id < 4"), naive.Table{d.rows[3], d.rows[2], d.rows[1], d.rows[0]}))

	// That it needs the folder shows that it spilled.
	request.TempDir = filepath.Join(request.TempDir, "missing")
	if _, err := session.Query(t.Context(), request); err == nil || !strings.Contains(err.Error(), "missing") {
		t.Errorf("with no folder to spill to, got error %v", err)
	}
}

// Nearly every query would hold at least 500 MB. What it may allocate is a few morsels' worth.
func TestOperatorsStopAtTheBudget(t *testing.T) {
	const budget, mostAllocated = 10 << 20, 250 << 20
	session := newSession(t)
	many := counting(t, 1<<16).inMemory(t)
	for range 10 {
		var err error
		many, err = session.Query(t.Context(), exec.Request{Text: "SELECT * UNION ALL SELECT *", Input: many})
		check(t, err)
	}
	const few = "(SELECT * LIMIT 20000)"
	for _, c := range []struct{ operator, text string }{
		{"DISTINCT", "SELECT DISTINCT ROW_NUMBER()"},
		{"GROUP BY", "SELECT COUNT(*) GROUP BY ROW_NUMBER()"},
		{"GROUP BY", "SELECT id GROUP BY w"},
		{"DISTINCT", "SELECT COUNT(DISTINCT ROW_NUMBER())"},
		{"ARRANGE BY", "SELECT * ARRANGE BY w"},
		{"LIMIT PER", "SELECT * LIMIT 1e9 PER w"},
		{"LIMIT PER", "SELECT * LIMIT 50 PERCENT PER ROW_NUMBER()"},
		{"EXPAND BY", "SELECT * FROM " + few + " EXPAND BY 9999 9999"},
		{"UNGROUP", "SELECT [id, w] UNGROUP BY SPLIT"},
		{"SAMPLE BY", "SELECT * SAMPLE BY w LIMIT 1"},
		{"SAMPLE BY", "SELECT * FROM " + few + " SAMPLE BY w LIMIT 1e12"},
		{"SUMMARIZE BY", "SELECT * SUMMARIZE BY id LIMIT 2"},
		{"JOIN", "SELECT * FROM " + few + " a, " + few + " b"},
		{"JOIN", "SELECT * FROM " + few + " a JOIN " + few + " b USING (w)"},
		{"JOIN", "SELECT * FROM " + few + " a JOIN dataset USING (id)"},
		{"JOIN", "SELECT * FROM dataset LEFT JOIN (SELECT * LIMIT 0) USING (id)"},
		{"JOIN", "SELECT * FROM (SELECT * LIMIT 0) a RIGHT JOIN dataset ON a.id < dataset.id"},
		{"UNION", "SELECT * UNION ALL SELECT *"},
		{"UNION", "SELECT ROW_NUMBER() UNION (SELECT 1 LIMIT 1)"},
		{"INTERSECT", "SELECT id INTERSECT SELECT ROW_NUMBER()"},
		{"EXCEPT", "SELECT id EXCEPT ALL (SELECT id LIMIT 1)"},
		{"a subquery", "SELECT 1 IN (SELECT id)"},
		{"a subquery", "SELECT 'a' IN (SELECT id || '" + strings.Repeat("x", 100) + "' LIMIT 200000)"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := session.Query(t.Context(), exec.Request{Text: c.text, Input: many, MemoryBudget: budget, Threads: 1})
		runtime.ReadMemStats(&after)
		if !errors.Is(err, fault.ErrLimit) || !strings.Contains(err.Error(), c.operator+" needs more") {
			t.Errorf("%s: got error %v, want %s to pass the budget", c.text, err, c.operator)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > mostAllocated {
			t.Errorf("%s allocated %d MB under a budget of %d MB", c.text, allocated>>20, budget>>20)
		}
	}
}

func TestDistinctAggregatesGiveTheirMemoryBack(t *testing.T) {
	text := "SELECT " + strings.Repeat("COUNT(DISTINCT -id) + ", 40) + "0"
	v, err := newSession(t).Query(t.Context(), exec.Request{Text: text, Input: counting(t, 1000).inMemory(t), MemoryBudget: 150 << 10})
	check(t, err)
	got, err := readAll(t.Context(), v)
	check(t, errors.Join(err, sameRows(got, naive.Table{{int64(40_000)}})))
}
