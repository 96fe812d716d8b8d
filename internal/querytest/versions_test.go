package querytest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

func TestAtReadsOldVersions(t *testing.T) {
	t.Chdir(t.TempDir())
	s := shelfAt(t, "data", numbers(t, 6))
	first := s.d.Head().ID()
	s.name(tensorstore.TagName, "v1")
	s.do("DELETE WHERE id < 2", "ALTER RENAME COLUMN score TO points")
	for _, source := range []string{"dataset AT 'v1'", "dataset AT 'HEAD~2'", "dataset AT '" + first[:8] + "'", "'data' AT 'v1'", "'data' AT 'main~2'"} {
		s.wants("SELECT COUNT(*), SUM(score) FROM "+source, "6 45")
		s.wants("SELECT id FROM "+source+" AS old WHERE old.id NOT IN (SELECT id)", "0; 1")
	}
	s.wants("DESCRIBE dataset AT 'v1'", "id generic int64 []; label class_label int32 []; score generic int64 []; v generic float32 [2]; words generic text []")

	v := s.over(nil, "SELECT id FROM dataset AT ?", paramOf(column.Type{DType: column.Text}, "v1"))
	if read := v.Origin.Versions(); v.Len() != 6 || len(read) != 1 || read[0].Commit != first || read[0].At != "v1" {
		t.Errorf("got %d rows of %+v", v.Len(), read)
	}
	_, err := s.try(nil, "SELECT * FROM dataset AT ?", paramOf(column.Type{DType: column.Int64}, int64(1)))
	s.blames(err, "AT needs the text")
	_, err = s.try(v, "SELECT * FROM dataset AT 'v1'")
	s.blames(err, "stands for a view")
	_ = s.refuses("SELECT * FROM dataset AT ''", "empty")
	_ = s.refuses("WITH w AS (SELECT *) SELECT * FROM w AT 'v1'", "has no versions")
	if err := s.refuses("SELECT * FROM dataset AT 'v2'", "v2"); !errors.Is(err, fault.ErrNotFound) {
		t.Errorf("%v is not ErrNotFound", err)
	}

	worker := reopened(t, "data", first)
	s.do("DELETE WHERE id = 5")
	check(t, worker.d.Refresh(t.Context()))
	worker.wants("SELECT COUNT(*)", "6")
}

func TestSetOperationsAcrossVersions(t *testing.T) {
	t.Chdir(t.TempDir())
	twins := generated(t, "x int64", 4, func(i int64) naive.Row { return naive.Row{i / 2} })
	s := shelfAt(t, "data", twins)
	s.name(tensorstore.TagName, "v1")
	// One commit goes by identity, however it is named, and so keeps equal rows apart.
	s.wants("SELECT * UNION SELECT * FROM dataset AT 'v1'", "0; 0; 1; 1")
	s.wants("SELECT * FROM 'data' AT 'main' INTERSECT SELECT * FROM dataset AT 'v1' WHERE x = 1", "1; 1")

	check(t, os.CopyFS("copy", os.DirFS("data")))
	s.do("UPDATE SET x = 5 WHERE ROW_NUMBER() = 3")
	// Two commits go by value.
	s.wants("SELECT * UNION SELECT * FROM dataset AT 'v1'", "0; 1; 5")
	s.wants("SELECT * UNION SELECT * FROM './data' AT 'v1'", "0; 1; 5")
	s.wants("SELECT * EXCEPT SELECT * FROM dataset AT 'v1'", "5")
	// Another dataset is appended, even one whose rows have the same ids.
	s.wants("SELECT * FROM 'copy' UNION SELECT *", "0; 0; 1; 1; 0; 0; 1; 5")
	s.wants("SELECT * FROM 'copy' UNION SELECT * UNION SELECT *", "0; 0; 1; 1; 0; 0; 1; 5")
}

// Compaction makes segments of many runs of identities, here from several writers.
func TestRowsAreFoundByIdentity(t *testing.T) {
	s := shelfOf(t, numbers(t, 40).inMemory(t))
	s.do("INSERT INTO dataset (id) SELECT id + 40 LIMIT 5", "INSERT INTO dataset (id) VALUES (45), (46)")
	before := s.rows(s.do("SELECT ROW_ID(), id"))
	s.do("DELETE WHERE id % 3 = 1")
	for _, state := range []string{"with holes", "compacted"} {
		for _, row := range before {
			want := fmt.Sprint(row[1])
			if row[1].(int64)%3 == 1 {
				want = ""
			}
			s.wants(fmt.Sprintf("SELECT id WHERE ROW_ID() = '%s' -- %s", row[0], state), want)
		}
		plan := s.rows(s.do(fmt.Sprintf("EXPLAIN ANALYZE SELECT id WHERE ROW_ID() = '%s'", before[0][0])))
		if !strings.Contains(fmt.Sprint(plan), "found by identity") {
			t.Errorf("%s, the plan is %v", state, plan)
		}
		s.tidy()
	}
}

func TestShow(t *testing.T) {
	s := shelfAt(t, filepath.Join(t.TempDir(), "data"), numbers(t, 6))
	s.wants("SHOW VIEWS", "")
	s.wants("SHOW TAGS", "")
	first := s.d.Head().ID()
	s.name(tensorstore.TagName, "v1")
	s.name(tensorstore.BranchName, "side")
	s.do("CREATE VIEW cats AS SELECT id WHERE label = 'cat'", "DELETE WHERE id = 0")
	second := s.d.Head().ID()
	s.wants("SHOW TAGS", "v1 "+first)
	s.wants("SHOW BRANCHES", fmt.Sprintf("main %s; side %s", second, first))

	versions := s.over(s.do("SHOW VERSIONS"), `SELECT version, "rows", message, parents, expired WHERE time > CAST('2020-01-01' AS TIMESTAMP)`)
	check(t, sameRows(s.rows(versions), naive.Table{{second, int64(5), "DELETE WHERE id = 0", first, false}, {first, int64(6), "", "", false}}))
	views := s.over(s.do("SHOW VIEWS"), `SELECT name, "rows", version, seed, bytes > 0, query`)
	check(t, sameRows(s.rows(views), naive.Table{{"cats", int64(3), first, nil, true, "SELECT id WHERE label = 'cat'"}}))
	s.blames(s.session.Save(t.Context(), s.d, "log", versions, false), "not a query")

	_, err := s.session.Query(t.Context(), exec.Request{Text: "SHOW VERSIONS"})
	s.blames(err, "no dataset is open")
}

func TestReadOnlyRequestsChangeNothing(t *testing.T) {
	s := shelfOf(t, numbers(t, 4).inMemory(t))
	s.do("CREATE VIEW kept AS SELECT *")
	for _, text := range []string{"DELETE WHERE id = 1", "CREATE VIEW w AS SELECT *", "DROP VIEW kept"} {
		_, err := s.session.Query(t.Context(), exec.Request{Text: text, Input: view.OfVersion(s.d.Head()), Dataset: s.d, ReadOnly: true})
		s.blames(err, "only a query")
	}
	s.wants("SELECT COUNT(*) UNION ALL SELECT COUNT(*) FROM kept", "4; 4")
	_ = s.refuses("SELECT * FROM w", "no table")
}

// Statistics still cover deleted rows, so a page's best value may be gone.
func TestTopRowsAfterEachPageLosesItsBest(t *testing.T) {
	d := generated(t, "x int64", 40, func(i int64) naive.Row { return naive.Row{[]int64{100 + i, i, i, -100 - i}[i%4]} })
	s := shelfOf(t, d.store(t, objstore.NewMemory(), tensorstore.Options{PageRows: 4}))
	s.do("DELETE WHERE ABS(x) >= 100")
	s.wants("SELECT x ORDER BY x DESC LIMIT 3", "38; 37; 34")
	s.wants("SELECT x ORDER BY x LIMIT 3", "1; 2; 5")
	s.wants("SELECT MIN(x), MAX(x), COUNT(x)", "1 38 20")
}
