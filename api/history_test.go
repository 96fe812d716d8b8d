package api_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tensorql/tensorql"
)

// This file states how history.tql was made, and what each of its versions and saved views holds.

type (
	row   = tensorql.Row
	table []row
)

const firstRows, stagedRows = 1100, 16

var classes = []string{"cat", "dog", "bird"}

func idOf(r row) int { return int(r["id"].(int64)) }

func records(from, n int) table {
	return each(n, func(i int) row {
		id := from + i
		r := row{
			"id": int64(id), "label": int64(id % 3), "score": float32(id*37%101) / 4,
			"caption":   fmt.Sprintf("a %s, a number %d", classes[id%300%3], id%300),
			"embedding": array(func(k int) float32 { return float32(id*(k*k*k+7)*(id+k)%(997+2*k)) - 500 }, 4),
		}
		if id%50 == 49 {
			r["score"], r["caption"], r["embedding"] = nil, nil, nil
		}
		return r
	})
}

func (t table) where(keep func(id int) bool) table {
	return slices.DeleteFunc(slices.Clone(t), func(r row) bool { return !keep(idOf(r)) })
}

func (t table) edit(change func(r row, id int)) table {
	return each(len(t), func(i int) row {
		r := maps.Clone(t[i])
		change(r, idOf(r))
		return r
	})
}

func (t table) only(columns ...string) table {
	return t.edit(func(r row, _ int) {
		maps.DeleteFunc(r, func(name string, _ any) bool { return !slices.Contains(columns, name) })
	})
}

// step is one commit: its message, which unless there is a case for it in TestWriteFixture is a statement, and its effect.
type step struct {
	message string
	effect  func(table) table
}

func unchanged(t table) table { return t }

func relabelled(t table) table {
	return t.edit(func(r row, id int) {
		if id < 5 {
			r["label"] = int64(3)
		}
	})
}

func rescored(t table) table {
	return t.edit(func(r row, id int) {
		if id == 10 || id == 14 {
			r["score"] = float32(-id)
		}
	})
}

const (
	expired  = "Append rows that will expire"
	onBranch = "Relabel, with a new class"
)

var steps = []step{
	{"Create the dataset", unchanged},
	{expired, func(table) table { return records(9000, 3) }},
	{"DELETE WHERE id >= 9000", func(table) table { return nil }},
	{"Append", func(table) table { return records(0, firstRows) }},
	{"CREATE INDEX ON caption USING text", unchanged},
	{"CREATE INDEX ON caption USING value", unchanged},
	{"CREATE INDEX ON embedding USING vector", unchanged},
	{"UPDATE SET caption = 'a fox' WHERE id = 30", func(t table) table {
		return t.edit(func(r row, id int) {
			if id == 30 {
				r["caption"] = "a fox"
			}
		})
	}},
	{"DELETE WHERE id % 100 = 7", func(t table) table { return t.where(func(id int) bool { return id%100 != 7 }) }},
	{"Merge review into main", relabelled},
	{"DROP INDEX ON embedding", unchanged},
	{"Include rows", func(t table) table { return slices.Concat(t, records(firstRows, stagedRows)) }},
	{"ALTER DROP COLUMN embedding", func(t table) table { return t.only("id", "label", "score", "caption") }},
	{"Compact", unchanged},
	{"Include values", rescored},
	{"ALTER ADD COLUMN twice AS id * 2", func(t table) table { return t.edit(func(r row, id int) { r["twice"] = int64(2 * id) }) }},
	{"ALTER RENAME COLUMN twice TO even", func(t table) table {
		return t.edit(func(r row, _ int) { r["even"] = r["twice"]; delete(r, "twice") })
	}},
}

// versions returns the rows of each commit, by its message.
func versions() map[string]table {
	all := map[string]table{}
	var t table
	for _, s := range steps {
		t = s.effect(t)
		all[s.message] = t
	}
	all[onBranch] = relabelled(all["UPDATE SET caption = 'a fox' WHERE id = 30"])
	return all
}

// mix is number i of the SplitMix64 sequence that starts at key.
func mix(key uint64, i int) uint64 {
	z := key + uint64(i+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

const seed = 42

// chance is number i of the first use of chance in a query with that seed.
func chance(i int) float64 { return float64(mix(mix(mix(seed, 0), 0), i)>>11) / (1 << 53) }

type savedView struct {
	name, query string
	args        []any
	rows        table
}

// savedViews are of the tag merged.
func savedViews() []savedView {
	all := versions()["Merge review into main"]
	ids := all.only("id")
	first := func(n int) table { return ids.where(func(id int) bool { return id < n }) }
	sorted := func(t table, key func(id int) float64) table {
		return slices.SortedStableFunc(slices.Values(t), func(a, b row) int { return cmp.Compare(key(idOf(a)), key(idOf(b))) })
	}
	backwards := sorted(ids, func(id int) float64 { return float64(-id) })
	birds := ids.where(func(id int) bool { return id%3 == 2 && id >= 5 })
	few := first(7) // whose ids are their positions
	return []savedView{
		{"span", "SELECT id LIMIT 5 OFFSET 2", nil, ids[2:7]},
		{"bitmap", "SELECT id WHERE label = ?", []any{"bird"}, birds},
		{"steps", "SELECT id ORDER BY id DESC", nil, backwards},
		{"list", "SELECT id WHERE id < 7 ORDER BY RANDOM()", nil, sorted(few, chance)},
		{"../not a path", "SELECT id FROM bitmap LIMIT 2", nil, birds[:2]},
		{"empty", "SELECT id WHERE id < 0", nil, nil},
		{"constants", "SELECT id, ? AS p, ? AS none, (SELECT MAX(id)) AS most WHERE id IN ?", []any{[][]float32{{1, 2}}, nil, []int{1, 3}}, each(2, func(i int) row {
			return row{"id": int64(1 + 2*i), "p": tensorql.Array{Shape: []int{1, 2}, Data: []float32{1, 2}}, "none": nil, "most": int64(firstRows - 1)}
		})},
		{"numbered", "SELECT id, ROW_NUMBER() AS n FROM (SELECT id ORDER BY id DESC) LIMIT 3", nil, each(3, func(i int) row {
			return row{"id": backwards[i]["id"], "n": int64(i)}
		})},
		{"random", "SELECT id, RANDOM() AS r LIMIT 7", nil, few.edit(func(r row, id int) { r["r"] = chance(id) })},
		{"drawn", "SELECT id WHERE id < 7 SAMPLE BY 1 LIMIT 9", nil, each(9, func(i int) row { return few[int(7*chance(i))] })},
		{"drawn_once", "SELECT id WHERE id < 7 SAMPLE BY id + 1 REPLACE FALSE LIMIT 4", nil, sorted(few, func(id int) float64 {
			return -math.Log1p(-chance(id)) / float64(id+1)
		})[:4]},
		{"groups", "SELECT id % 2 AS odd, id AS ids WHERE id < 4 GROUP BY odd", nil, each(2, func(i int) row {
			return row{"odd": int64(i), "ids": tensorql.Array{Shape: []int{2}, Data: []int64{int64(i), int64(i + 2)}}}
		})},
		{"ungrouped", "SELECT id WHERE id < 4 GROUP BY id % 2 UNGROUP BY SPLIT", nil, table{ids[0], ids[2], ids[1], ids[3]}},
		{"aggregate", "SELECT COUNT(*) AS n, AVG(score) AS mean WHERE id < 2", nil, table{{"n": int64(2), "mean": 37.0 / 8}}},
		{"joined", "SELECT a.id, b.id AS other FROM span a LEFT JOIN bitmap b ON a.id = b.id", nil, ids[2:7].edit(func(r row, id int) {
			if r["other"] = nil; id == 5 {
				r["other"] = int64(5)
			}
		})},
		{"appended", "SELECT id FROM span UNION ALL SELECT id + 1 FROM span", nil, slices.Concat(ids[2:7], ids[2:7].edit(func(r row, id int) { r["id"] = int64(id + 1) }))},
	}
}
