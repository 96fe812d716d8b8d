package querytest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// selectedQueries take their rows from one version. KEEP(id) is id % 3 != 0, and no column needs it.
var selectedQueries = []string{
	"SELECT *",
	"SELECT * WHERE KEEP(id) AND id > 100",
	"SELECT id, v * 2 WHERE KEEP(id)",
	"SELECT id WHERE KEEP(id) ORDER BY KEEP(score), RANDOM() LIMIT 7 OFFSET 2",
	"SELECT id, RANDOM(), ROW_NUMBER(), ROW_ID(), DATA(score, 3) WHERE KEEP(id) AND RANDOM() < 0.8",
	"SELECT id SAMPLE BY MAX_WEIGHT(KEEP(id): 2, TRUE: 1) LIMIT 50",
	"SELECT DISTINCT label WHERE KEEP(id)",
	"SELECT id WHERE NOT KEEP(id) EXPAND BY 1 2 ARRANGE BY label",
	"SELECT id WHERE KEEP(id) SUMMARIZE BY v LIMIT 3",
	"SELECT id, BM25_SIMILARITY(words, 'a w1') WHERE KEEP(id)",
	"SELECT score - (SELECT AVG(score) WHERE KEEP(id)), id IN (SELECT score WHERE KEEP(id)) WHERE id IN (SELECT score WHERE KEEP(score))",
	"SELECT (SELECT v WHERE id = 4), (SELECT label WHERE id = 1), (SELECT words WHERE id < 0) LIMIT 2",
	"SELECT id FROM (SELECT * WHERE KEEP(id) ORDER BY score) WHERE ROW_NUMBER() % 2 = 0",
	"SELECT id, n, ROW_NUMBER(), DATA(n, 0) FROM (SELECT id, ROW_NUMBER() AS n FROM (SELECT * WHERE KEEP(id)) ORDER BY score) WHERE id > 4",
	"WITH w AS (SELECT * WHERE KEEP(id)) SELECT id, RANDOM() FROM (SELECT * FROM w WHERE RANDOM() < 0.9 EXCEPT SELECT * FROM w WHERE id < 5)",
	"SELECT score WHERE KEEP(id) EXCEPT SELECT AVG(id) GROUP BY label",
	"SELECT id FROM dataset AT 'moving' WHERE KEEP(id)",
}

var computedQueries = []string{
	"SELECT label, COUNT(*), AVG(score), AVG(v, axis=0) GROUP BY label",
	"SELECT * WHERE RANDOM() < 0.7 GROUP BY label",
	"SELECT v, id GROUP BY label UNGROUP BY SPLIT",
	"SELECT v, id UNGROUP BY SPLIT",
	"SELECT a.id, b.v, ROW_ID() FROM dataset a FULL JOIN dataset AT 'moving' b ON a.id = b.score + 5",
	"SELECT id, DATA(id, 1) FROM (SELECT id UNION ALL SELECT score) ORDER BY RANDOM()",
	"SELECT id, w, ROW_NUMBER() WHERE id % 7 = 0 EXPAND BY 1 1 AS w",
}

// register adds KEEP(id), which is true unless id is a multiple of what every returns.
func (s *shelf) register(every func() int64) {
	check(s.t, s.session.Functions.Register(&function.Def{Name: "KEEP", Group: "Registered", Bind: func([]function.Arg) (function.Bound, error) {
		return function.Bound{Type: column.Type{DType: column.Bool}, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
			out := column.New(column.Bool, n)
			for i := range n {
				out.SetInt(i, min(1, args[0].Int(i)%every()))
			}
			return out, nil
		}}, nil
	}}))
}

func TestSavedViewsOutliveAllChanges(t *testing.T) {
	t.Chdir(t.TempDir())
	s := shelfAt(t, "data", numbers(t, 24))
	s.register(func() int64 { return 3 })
	s.do("DELETE WHERE id IN (7, 20, 21, 22)")
	s.name(tensorstore.BranchName, "moving")
	s.do("UPDATE SET words = 'b' WHERE id = 1")
	want := map[string]naive.Table{}
	for i, text := range append(selectedQueries, computedQueries...) {
		name, v := fmt.Sprint("v", i), s.do(text)
		s.save(name, v)
		want[name] = s.rows(v)
	}
	reopened(t, "data", "moving").do("DELETE WHERE id > 2")
	check(t, s.d.DeleteName(t.Context(), tensorstore.BranchName, "moving"))
	s.do("DELETE WHERE id % 2 = 0", "UPDATE SET score = 0", "ALTER RENAME COLUMN id TO old", "ALTER DROP COLUMN v")
	if cleaned := s.tidy(); len(cleaned.Objects) == 0 {
		t.Fatal("the cleanup removed nothing")
	}
	check(t, os.Rename("data", "moved"))

	later := reopened(t, "moved", "") // where KEEP is unknown
	for name, rows := range want {
		if v := later.holds(name, rows); v.SeedDrawn {
			t.Errorf("the seed of %s counts as drawn", v.Origin.Text)
		}
		check(t, sameRows(later.rows(later.do("SELECT * FROM "+name)), rows))
	}
}

func TestViewsOverSavedViews(t *testing.T) {
	t.Chdir(t.TempDir())
	s := shelfAt(t, "data", numbers(t, 20))
	s.register(func() int64 { return 3 })
	s.do("CREATE VIEW base AS SELECT id, label, score + 1 AS s, RANDOM() AS r WHERE KEEP(id) ORDER BY score")

	s = reopened(t, "data", "")
	s.do("CREATE VIEW middle AS SELECT id, label, s, r, ROW_NUMBER() AS n FROM base WHERE id > 2")
	loaded, err := s.session.Load(t.Context(), s.d, "middle")
	check(t, err)
	views := map[string]*view.View{
		"again":   loaded,
		"chain":   s.over(s.over(loaded, "SELECT * WHERE n != ?", paramOf(column.Type{DType: column.Int64}, int64(3))), "SELECT *, RANDOM() ORDER BY id"),
		"grouped": s.over(loaded, "SELECT label, SUM(r), MAX(n) GROUP BY label"),
		"joined":  s.do("SELECT base.r, middle.n FROM base LEFT JOIN middle USING (id)"),
		"checked": s.do("SELECT id WHERE id NOT IN (SELECT id FROM base)"),
	}
	want := map[string]naive.Table{}
	for name, v := range views {
		s.save(name, v)
		want[name] = s.rows(v)
	}
	s.do("DROP VIEW middle", "CREATE OR REPLACE VIEW base AS SELECT 1 AS other LIMIT 1", "DELETE WHERE TRUE")
	s.tidy()
	s = reopened(t, "data", "")
	for name, rows := range want {
		s.holds(name, rows)
	}
	s.wants("SELECT id FROM checked", "0; 3; 6; 9; 12; 15; 18")
	s.wants("SELECT COUNT(*) FROM (SELECT * FROM grouped)", "2")
}

func TestRandomQueriesAreSaved(t *testing.T) {
	selected, computed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{T: t}
		d := randomDataset(t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "data"), 0)), everyType, draw(g, 12, 40, 1, 0), 3)
		s := shelfOf(t, d.store(t, objstore.NewMemory(), tensorstore.Options{PageRows: 4, SegmentRows: 15}))
		first := g.query(wholeOf(d), 2)
		s.save("first", s.do(first.text))
		second := g.query(first, 1)
		s.save("second", s.over(s.holds("first", first.rows), second.text))
		s.do("DROP VIEW first")
		if s.holds("second", second.rows).Origin.Outcome.Selection != nil {
			selected++
		} else {
			computed++
		}
	})
	if !t.Failed() && (selected == 0 || computed == 0) {
		t.Errorf("%d views kept their rows, and %d a fingerprint", selected, computed)
	}
}

func TestLoadingReadsNoSample(t *testing.T) {
	s := shelfOf(t, pictures(t, "", "png", 8).inMemory(t))
	s.do("CREATE VIEW bright AS SELECT id, image WHERE AVG(image) > 5 ORDER BY SUM(image) DESC",
		"CREATE VIEW pairs AS SELECT a.image, b.image FROM dataset a JOIN dataset b ON a.id = b.id + 1")
	for name, decoded := range map[string]bool{"bright": true, "pairs": false} {
		var meter tensorstore.Meter
		v, err := s.session.Load(tensorstore.WithMeter(t.Context(), &meter), s.d, name)
		check(t, err)
		if n := meter.Usage().TensorBytes["image"]; n > 0 || v.Len() == 0 || (v.Origin.Decoder != "") != decoded {
			t.Errorf("%s has %d rows and the decoder %q, and read %d bytes of images", name, v.Len(), v.Origin.Decoder, n)
		}
	}
}

func TestAnotherDecoderIsReported(t *testing.T) {
	s := shelfOf(t, pictures(t, "", "png", 8).inMemory(t))
	for text, warnings := range map[string]int{"SELECT AVG(image)": 1, "SELECT id WHERE AVG(image) > 5": 0} {
		v := s.do(text)
		v.Origin.Decoder = "older"
		s.save("w", v)
		if got := s.do("SELECT * FROM w").Warnings; len(got) != warnings {
			t.Errorf("%s has the warnings %q", text, got)
		}
	}
}

func TestComputedViewsAreNeverSilentlyDifferent(t *testing.T) {
	s, every := shelfOf(t, numbers(t, 4).inMemory(t)), int64(0)
	s.register(func() int64 { return every })
	for _, text := range []string{
		"SELECT SUM(id) WHERE KEEP(id)", "SELECT v WHERE KEEP(id) GROUP BY id > 9", "SELECT id WHERE KEEP(id) UNION ALL SELECT id",
		"SELECT b.v FROM dataset a JOIN dataset b ON KEEP(b.id) AND a.id = 0", "SELECT v WHERE KEEP(id) UNGROUP BY SPLIT",
	} {
		every = 2 // ids 1 and 3
		v := s.do(text)
		s.save("w", v)
		s.holds("w", s.rows(v))
		every = 3 // as many rows: ids 1 and 2
		_ = s.refuses("SELECT * FROM w", "no longer gives the rows that were saved")
		s.blames(s.session.Save(t.Context(), s.d, "w", v, true), "other rows each time")
	}
}

func TestSavedParameters(t *testing.T) {
	s := shelfOf(t, numbers(t, 3).inMemory(t))
	d := randomDataset(t, rand.New(rand.NewPCG(5, 0)), everyType, 10, 1)
	for _, row := range d.rows {
		for col, f := range d.fields {
			if !f.Encoded {
				s.save("w", s.over(nil, "SELECT ? LIMIT 1", paramOf(f.Type, row[col])))
				s.holds("w", naive.Table{{row[col]}})
			}
		}
	}
	target := paramOf(column.Type{DType: column.Float32, Shape: []int{2}}, []naive.Value{2.0, 1.0})
	s.over(nil, "CREATE VIEW near AS SELECT id, L1_NORM(v - ?) AS far ORDER BY far LIMIT 2", target)
	s.wants("SELECT id FROM near WHERE far < 0.5", "2")
}

func TestViewStatements(t *testing.T) {
	t.Chdir(t.TempDir())
	s := shelfAt(t, "data", numbers(t, 6))
	shelfAt(t, "other", numbers(t, 2))
	if got := s.do("CREATE VIEW Cats AS SELECT id WHERE label = 'cat'").Report; got != `Saved view "Cats" of 3 rows` {
		t.Errorf("the report is %q", got)
	}
	s.wants("SELECT cats.id FROM cats", "0; 2; 4")
	s.wants("DESCRIBE cats", "id generic int64 []")
	s.wants("WITH cats AS (SELECT 9 LIMIT 1) SELECT * FROM cats", "9")
	if err := s.refuses("CREATE VIEW Cats AS SELECT 1", "Cats"); !errors.Is(err, fault.ErrConflict) {
		t.Errorf("%v is not a conflict", err)
	}
	_ = s.refuses("SELECT * FROM cat", `"Cats"`)
	_ = s.refuses("SELECT * FROM Cats AT 'main'", "pinned")
	_ = s.refuses("SELECT * FROM 'Cats'", "for the saved view, write FROM Cats")
	_ = s.refuses("CREATE VIEW Dataset AS SELECT 1", "cannot be called")
	_ = s.refuses("CREATE VIEW w AS SELECT * FROM 'other'", "tql export --format dataset")
	_ = s.refuses("CREATE VIEW w AS SELECT * WHERE id IN (SELECT id FROM 'other')", "another dataset")

	// A view cannot take the place of a path, and the dataset's own path is never opened again.
	s.do("CREATE VIEW other AS SELECT id FROM './data' WHERE id = 5", "CREATE OR REPLACE VIEW Cats AS SELECT id + 1 FROM Cats")
	s.wants("SELECT COUNT(*) FROM 'other'", "2")
	check(t, os.Rename("data", "moved"))
	s = reopened(t, "moved", "")
	s.wants(`SELECT * FROM "other" UNION ALL SELECT * FROM Cats`, "5; 1; 3; 5")

	s.do("DROP VIEW cats", "DROP VIEW IF EXISTS cats")
	if err := s.refuses("DROP VIEW cats", `no view "cats"`); !errors.Is(err, fault.ErrNotFound) {
		t.Errorf("%v is not ErrNotFound", err)
	}
}

func TestUncommittedViewsCannotBeSaved(t *testing.T) {
	s := shelfOf(t, numbers(t, 6).inMemory(t))
	w := s.d.NewWriter(t.Context())
	defer w.Abort()
	inside := func(text string) (*view.View, error) {
		version, err := w.Version()
		check(t, err)
		return s.session.Query(t.Context(), exec.Request{Text: text, Input: view.OfVersion(version), Dataset: s.d, Writer: w})
	}
	_, err := inside("DELETE WHERE id > 1")
	check(t, err)
	v, err := inside("SELECT * FROM dataset AT 'main' EXCEPT SELECT *")
	if check(t, err); v.Len() != 4 {
		t.Errorf("the transaction differs from its base in %d rows, not 4", v.Len())
	}
	s.blames(s.session.Save(t.Context(), s.d, "w", v, false), "uncommitted")
	_, err = inside("CREATE VIEW w AS SELECT *")
	s.blames(err, "transaction")
}

func TestSavedViewOfTenMillionRowsIsSmall(t *testing.T) {
	const rows = 10_000_000
	d, err := tensorstore.Prepare(t.Context(), objstore.NewMemory(), []column.Field{{Name: "x", Type: column.Type{DType: column.Uint8}}}, tensorstore.Options{})
	check(t, err)
	t.Cleanup(func() { _ = d.Close() })
	w := d.NewWriter(t.Context())
	check(t, w.Append([]*column.Vector{column.New(column.Uint8, rows)}))
	version, err := w.Commit("")
	check(t, err)
	s := shelfOf(t, view.OfVersion(version))
	s.do("CREATE VIEW tenth AS SELECT ROW_NUMBER() AS n WHERE RANDOM() < 0.1")
	record, err := d.LoadView(t.Context(), "tenth")
	check(t, err)
	kept := s.do("SELECT * FROM tenth").Len()
	if t.Logf("%d rows in %d bytes", kept, record.Bytes()); record.Bytes() >= 2_000_000 || kept < 990_000 || kept > 1_010_000 {
		t.Error("want a tenth of the rows, in under 2 MB")
	}
}
