package querytest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// TestMain makes the random tests repeatable. For a longer run, as in make stress, pass -rapid.checks=N, -rapid.seed=N and -rounds=N.
func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // the heap is small and nearly all garbage
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// trial runs queries and compares their results with the naive ones.
type trial struct {
	session *exec.Session
	meter   tensorstore.Meter

	queries, withRows int
	indexUses         map[string]int // by tensor
}

func (tr *trial) run(t tester, s setting, input *view.View, want relation) *view.View {
	t.Helper()
	defer s.enter()()
	v, err := s.query(tensorstore.WithMeter(t.Context(), &tr.meter), tr.session, exec.Request{Text: want.text, Input: input})
	if err == nil {
		got, failed := readAll(t.Context(), v)
		if err = failed; err == nil {
			err = sameRows(got, want.rows)
		}
	}
	if err == nil {
		err = reread(t.Context(), v, want.rows)
	}
	if err != nil {
		t.Fatalf("%s\nwith %s: %v", want.text, s, err)
	}
	if tr.queries++; len(want.rows) > 0 {
		tr.withRows++
	}
	return v
}

var indexUse = regexp.MustCompile(`index on (\w+): saved reading [1-9]`)

// noteIndexes counts the indexes that answer a query.
func (tr *trial) noteIndexes(t tester, input *view.View, want relation) {
	t.Helper()
	if tr.indexUses == nil {
		tr.indexUses = map[string]int{}
	}
	for _, use := range indexUse.FindAllStringSubmatch(fmt.Sprint(answer(t, input, "EXPLAIN ANALYZE "+want.text)), -1) {
		tr.indexUses[use[1]]++
	}
}

func (tr *trial) checkIndexed(t *testing.T, fields []column.Field) {
	t.Logf("queries that an index answered: %v", tr.indexUses)
	for _, f := range fields {
		if tr.indexUses[f.Name] == 0 {
			t.Errorf("the index on %s answered no query", f.Name)
		}
	}
}

// checkReach fails if the queries were too dull to prove much, or if statistics were never used for one of the columns.
func (tr *trial) checkReach(t *testing.T, pruned []column.Field) {
	t.Logf("%d queries, %d with rows; pages pruned: %v", tr.queries, tr.withRows, tr.meter.Usage().PagesPruned)
	if tr.withRows < tr.queries/3 {
		t.Errorf("only %d of %d queries gave rows", tr.withRows, tr.queries)
	}
	for _, f := range pruned {
		if tr.meter.Usage().PagesPruned[f.Name] == 0 {
			t.Errorf("statistics settled no page of %s", f.Name)
		}
	}
}

func wholeOf(d dataset) relation {
	return relation{text: "dataset", fields: d.fields, rows: d.rows, whole: true}
}

// ids selects the first column, which is enough to tell stored rows apart.
func (g *generator) ids(r relation) relation { return g.project(r, g.scopeOf(r).columns[:1]) }

var randomSizes = []tensorstore.Options{{}, {PageRows: 4, SegmentRows: 50, LeafBytes: 100, PageCacheBytes: 2000}, {PageRows: 70, SegmentRows: 200}}

func TestRandomQueries(t *testing.T) {
	tr := &trial{session: newSession(t)}
	var d dataset
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{T: t}
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "data"), 0))
		d = randomDataset(t, r, everyType, draw(g, 12, 40, 40, 150, 300, 1, 0), draw(g, 3, 20, 100))
		l := layout{draw(g, randomSizes...), draw(g, 0, r.Uint64())}
		if g.oneIn(2) {
			l.sizes = withIndexes(l.sizes)
		}
		stored := l.store(t, d, objstore.NewMemory())
		run := func(input *view.View, query relation) *view.View {
			tr.run(t, draw(g, settings()[1:]...), input, query)
			return tr.run(t, settings()[0], input, query)
		}
		for range 6 {
			query := g.ids(g.where(wholeOf(d)))
			if run(stored, query); l.sizes.Indexer != nil {
				tr.noteIndexes(t, stored, query)
			}
		}
		for range 2 {
			first := g.query(wholeOf(d), 2)
			run(run(stored, first), g.query(first, 1))
		}
	})
	if !t.Failed() {
		tr.checkReach(t, d.fields)
		tr.checkIndexed(t, d.fields[:len(d.fields)-1])
	}
}

var rounds = flag.Int("rounds", 1, "how many random queries of each kind to run on the large dataset")

// The large dataset has several morsels, and a segment whose bitmaps have several containers.
func TestRandomQueriesOnManyRows(t *testing.T) {
	d := randomDataset(t, rand.New(rand.NewPCG(3, 0)), fewTypes, 330_000, 12_000)
	sizes := tensorstore.Options{SegmentRows: 290_000, PageRows: 3000}
	inputs := []*view.View{d.store(t, objstore.NewMemory(), sizes), layout{withIndexes(sizes), 1}.store(t, d, objstore.NewMemory())}
	tr, all := &trial{session: newSession(t)}, wholeOf(d)
	filter := func(g *generator) relation { return g.ids(g.where(all)) }
	kinds := []func(g *generator) relation{
		filter, filter, filter,
		func(g *generator) relation {
			return g.ids(g.where(nested(star(limit(g.where(all), 200_000, 70_000, nil)))))
		},
		func(g *generator) relation { return g.ids(g.orderBy(g.where(all))) },
		func(g *generator) relation { return g.ids(limit(g.orderBy(all), 100, 5, nil)) },
		func(g *generator) relation { return g.ids(limit(all, 9, 1, g.values(g.scopeOf(all), 1, isAny))) },
		func(g *generator) relation { return g.group(g.where(all)) },
		func(g *generator) relation { return g.ids(g.where(g.join(all, g.where(all)))) },
		func(g *generator) relation { return g.ids(nested(g.setOp(all, 0))) },
	}
	for seed := range *rounds * len(kinds) {
		query := rapid.Custom(func(t *rapid.T) relation { return kinds[seed%len(kinds)](&generator{T: t}) }).
			Filter(func(r relation) bool { return len(r.rows) > 0 || seed >= len(kinds) }).Example(seed)
		t.Log(len(query.rows), "rows:", query.text)
		for _, stored := range inputs {
			tr.run(t, setting{name: "3 threads", threads: 3}, stored, query)
		}
	}
	for _, stored := range inputs {
		tr.run(t, settings()[0], stored, relation{text: "SELECT * WHERE id BETWEEN 262100 AND 262199", rows: d.rows[262_100:262_200]})
	}
	tr.checkReach(t, d.fields[:1])
}
