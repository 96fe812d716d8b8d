package querytest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// TestRandomEdits keeps plain rows beside a dataset, makes the same edits to both, and queries the result.
func TestRandomEdits(t *testing.T) {
	tr := &trial{session: newSession(t)}
	affected := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{T: t}
		if !g.oneIn(3) {
			return // a third of the checks are enough
		}
		d := randomDataset(t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "data"), 0)), everyType, draw(g, 12, 40, 150), draw(g, 3, 20))
		sizes := draw(g, randomSizes...)
		if g.oneIn(4) {
			sizes.TiledFrom, sizes.TileBytes = 8, 8
		}
		if g.oneIn(2) {
			sizes = withIndexes(sizes)
		}
		stored := d.store(t, objstore.NewMemory(), sizes).Versions[0].Dataset()
		request := exec.Request{Dataset: stored}
		if g.oneIn(2) {
			request.Writer = stored.NewWriter(t.Context())
			defer request.Writer.Abort()
		}
		now := wholeOf(d)
		for range 4 {
			var rows int
			request.Text, rows, now = g.edit(now)
			result, err := draw(g, settings()[:2]...).query(t.Context(), tr.session, request)
			if err != nil {
				t.Fatalf("%s: %v", request.Text, err)
			}
			if got, err := readAll(t.Context(), result); err != nil || got[0][0] != int64(rows) {
				t.Fatalf("%s gave %v, %v, want %d rows", request.Text, got, err, rows)
			}
			affected[strings.Fields(request.Text)[0]] += rows
			input := newest(t, stored, request.Writer)
			tr.run(t, settings()[0], input, star(now))
			query := g.ids(g.where(now))
			if tr.run(t, settings()[0], input, query); sizes.Indexer != nil {
				tr.noteIndexes(t, input, query)
			}
		}
		if request.Writer != nil {
			_, err := request.Writer.Commit("")
			check(t, err)
			tr.run(t, settings()[0], newest(t, stored, nil), star(now))
		}
	})
	if len(tr.indexUses) < 10 && !t.Failed() {
		t.Errorf("indexes answered only %v", tr.indexUses)
	}
	for _, verb := range []string{"INSERT", "DELETE", "UPDATE", "ALTER"} {
		if affected[verb] < 100 && !t.Failed() {
			t.Errorf("%s touched only %d rows", verb, affected[verb])
		}
	}
}

// newest returns what a transaction holds or, if there is none, the last commit.
func newest(t tester, d *tensorstore.Dataset, w *tensorstore.Writer) *view.View {
	if w == nil {
		return view.OfVersion(d.Head())
	}
	version, err := w.Version()
	check(t, err)
	return view.OfVersion(version)
}

// edit returns a statement, the number of rows that it affects, and the dataset after it.
func (g *generator) edit(before relation) (text string, rows int, after relation) {
	s := g.scopeOf(before)
	where := s.condition(1)
	matches := func(row naive.Row) bool { return where.eval(row) == true }
	matched := before.rows.Where(where.eval)
	after = before
	switch g.upTo(59) % 6 {
	case 0:
		after.rows = slices.Concat(before.rows, matched)
		return "INSERT SELECT * WHERE " + where.text, len(matched), after
	case 1, 2:
		after.rows = slices.DeleteFunc(slices.Clone(before.rows), matches)
		return "DELETE WHERE " + where.text, len(matched), after
	case 3:
		value := draw(g, s.columns...)
		_, added := g.items([]term{value})
		after.fields, after.rows = slices.Concat(before.fields, added), before.rows.Select(append(meanings(s.columns), value.eval)...)
		return "ALTER ADD COLUMN " + added[0].Name + " AS " + value.text, len(before.rows), after
	}
	// Each of two columns takes its value in another row, so both must be read before either is written.
	var set []string
	first, shift := g.upTo(len(s.columns)-2), 1+g.upTo(3)
	after.rows = slices.Clone(before.rows)
	for _, col := range []int{first, first + 1} {
		set = append(set, fmt.Sprintf("%[1]s = DATA(%[1]s, ROW_NUMBER() + %[2]d)", s.columns[col].text, shift))
		for i, row := range before.rows {
			if matches(row) {
				after.rows[i] = slices.Clone(after.rows[i])
				if after.rows[i][col] = nil; i+shift < len(before.rows) {
					after.rows[i][col] = before.rows[i+shift][col]
				}
			}
		}
	}
	return "UPDATE SET " + strings.Join(set, ", ") + " WHERE " + where.text, len(matched), after
}

// Several morsels are written before the row that fails, or the check that cancels, is reached.
func TestFailedEditsLeaveNothing(t *testing.T) {
	const n = 600_000
	d := generated(t, "id int32 | label int16 classes=a", n, func(i int64) naive.Row { return naive.Row{i, int64(0)} })
	stored, session := d.store(t, objstore.NewMemory(), tensorstore.Options{SegmentRows: 100_000}).Versions[0].Dataset(), newSession(t)
	w := stored.NewWriter(t.Context())
	defer w.Abort()
	const bad = "CASE WHEN id = 599999 THEN 0.5 ELSE id + 1 END"
	for _, text := range []string{
		"INSERT SELECT " + bad + " AS id, 'new' AS label",
		"UPDATE SET id = " + bad + ", label = CAST(id % 3 AS TEXT)",
		"ALTER ADD COLUMN x INT AS " + bad,
	} {
		request := exec.Request{Text: text, Dataset: stored, Writer: w}
		if _, err := session.Query(t.Context(), request); !errors.Is(err, fault.ErrBadQuery) || !strings.Contains(err.Error(), "row 599999: 0.5 is not") {
			t.Errorf("%s: got error %v", text, err)
		}
		if _, err := session.Query(newFuse(t, 12), request); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: got error %v", text, err)
		}
		after := newest(t, stored, w)
		check(t, sameRows(answer(t, after, "SELECT COUNT(*), SUM(id), MAX(label + 0)"), naive.Table{{int64(n), int64(n * (n - 1) / 2), int64(0)}}))
		if w.Changed() || len(after.Fields) != 2 || len(after.Fields[1].Classes) != 1 {
			t.Errorf("%s left a change, and the tensors %v", text, after.Fields)
		}
	}
}

func TestEditsRunOnTheNewestVersion(t *testing.T) {
	dir := t.TempDir()
	disk, err := objstore.NewDisk(dir)
	check(t, err)
	stale := generated(t, "id int64", 3, func(i int64) naive.Row { return naive.Row{i} }).store(t, disk, tiny)
	again, err := objstore.NewDisk(dir)
	check(t, err)
	other, err := tensorstore.Open(t.Context(), again, tiny)
	check(t, err)
	defer other.Close() //nolint:errcheck // its commit is already durable
	session, stored := newSession(t), stale.Versions[0].Dataset()
	_, err = session.Query(t.Context(), exec.Request{Text: "INSERT VALUES (3)", Dataset: other, Message: "One more"})
	check(t, err)
	result, err := session.Query(t.Context(), exec.Request{Text: "/* all */ UPDATE\n  SET id = id * 10;", Dataset: stored, Input: stale})
	check(t, err)
	check(t, sameRows(answer(t, result, "SELECT *"), naive.Table{{int64(4), stored.Head().ID()}}))
	check(t, sameRows(answer(t, newest(t, stored, nil), "SELECT SUM(id)"), naive.Table{{int64(60)}}))
	if got := []string{other.Head().Message(), stored.Head().Message()}; !slices.Equal(got, []string{"One more", "UPDATE SET id = id * 10"}) {
		t.Errorf("the messages are %q", got)
	}
}

func TestRandomEditsFollowTheSeed(t *testing.T) {
	input := counting(t, 1000).inMemory(t)
	stored, want := input.Versions[0].Dataset(), answer(t, input, "SELECT id WHERE NOT RANDOM() < 0.3")
	_, err := setting{}.query(t.Context(), newSession(t), exec.Request{Text: "DELETE WHERE RANDOM() < 0.3", Dataset: stored})
	check(t, err)
	check(t, sameRows(answer(t, newest(t, stored, nil), "SELECT id"), want))
}

func TestEditsNeedADatasetThatMayBeChanged(t *testing.T) {
	stored := counting(t, 3).inMemory(t).Versions[0].Dataset()
	before := stored.Head()
	for want, request := range map[string]exec.Request{"no dataset to edit": {}, "only a query": {Dataset: stored, ReadOnly: true}} {
		request.Text = "DELETE WHERE TRUE"
		if _, err := newSession(t).Query(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) || stored.Head() != before {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
