package api_test

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql"
)

var (
	seeded      = tensorql.QueryOptions{Seed: new(uint64(seed))}
	pendingRows = table{{"id": int64(5000), "label": int64(3), "score": float32(0.5), "caption": "a late fox", "even": nil}}
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func open(t *testing.T, location, at string) *tensorql.Dataset {
	t.Helper()
	d, err := tensorql.Open(t.Context(), location, tensorql.OpenOptions{At: at, AllowLinks: []string{targets}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(d.Close()) })
	return d
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\ngot  %+v\nwant %+v", what, got, want)
	}
}

// spell tells all values apart, also NaN and -0, and passes over what lies under a NULL element.
func spell(value any) string {
	a, ok := value.(tensorql.Array)
	if !ok {
		return fmt.Sprintf("%T %#v", value, value)
	}
	data := reflect.ValueOf(a.Data)
	return fmt.Sprintf("%T%v %v", a.Data, a.Shape, each(data.Len(), func(i int) string {
		if a.Nulls != nil && a.Nulls[i] {
			return "NULL"
		}
		return fmt.Sprintf("%#v", data.Index(i).Interface())
	}))
}

func holds(t *testing.T, d *tensorql.Dataset, want table, query string, args ...any) {
	t.Helper()
	v, err := d.Query(t.Context(), query, args...)
	if err != nil {
		t.Fatal(err)
	}
	if v.Len() != int64(len(want)) {
		t.Fatalf("%s %v: got %d rows, want %d", query, args, v.Len(), len(want))
	}
	for i, w := range want {
		got := get(v.Row(t.Context(), int64(i)))
		if len(got) != len(w) {
			t.Fatalf("%s %v: got the columns %v, want %v", query, args, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(w)))
		}
		for name, value := range w {
			if found, ok := got[name]; !ok || spell(found) != spell(value) {
				t.Fatalf("%s %v, row %d, %s:\ngot  %s\nwant %s", query, args, i, name, spell(found), spell(value))
			}
		}
	}
}

func sound(t *testing.T, location string) {
	t.Helper()
	if result := get(tensorql.Verify(t.Context(), location)); result.Damage != nil || result.Versions == 0 {
		t.Errorf("%s: %+v", location, result)
	}
}

func copyOf(t *testing.T, name string) string {
	dir := t.TempDir()
	must(os.CopyFS(dir, os.DirFS(fixture+name)))
	return dir
}

func TestFixtureIsSound(t *testing.T) {
	for _, name := range []string{"types", "files", "history", "imported", "exported"} {
		sound(t, fixture+name+".tql")
	}
}

func TestEveryType(t *testing.T) {
	serveSources(t)
	d, tensors := open(t, fixture+"types.tql", ""), typedTensors()
	same(t, "the number of tensors", len(d.Schema()), len(tensors))
	for i, got := range d.Schema() {
		want := tensors[i].Tensor
		want.Kind = cmp.Or(want.Kind, tensorql.Generic)
		same(t, "a tensor", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
	holds(t, d, typedRows(false), "SELECT *")
	holds(t, d, table{{"tiled": array(func(i int) uint16 { return uint16(9 + 7*((13*17+7+i)*3+1)) }, 4)}}, "SELECT tiled[13, 7:11, 1] LIMIT 1 OFFSET 9")
}

func hashOf(canonical []byte) row { return row{"h": int64(xxh3.Hash(canonical) & math.MaxInt64)} }

func TestImageFilesAndHashes(t *testing.T) {
	d := open(t, fixture+"files.tql", "")
	holds(t, d, each(len(imageFiles), func(i int) row { return hashOf(get(os.ReadFile(fixture + imageFiles[i]))) }), "SELECT HASH(image) AS h")
	holds(t, d, table{{"n": int64(len(imageFiles))}}, "SELECT COUNT(*) AS n WHERE MAX(image) > 0")

	words := func(all ...uint64) []byte { return get(binary.Append(nil, binary.LittleEndian, all)) }
	for value, canonical := range map[any][]byte{
		"cat": []byte("cat"), true: words(1), -2: words(math.MaxUint64 - 1), 3.0: words(3), 0.5: words(math.Float64bits(0.5)),
		time.Unix(1, 0): words(1e9), [2]int{5, 6}: words(1, 2, 5, 6),
	} {
		holds(t, d, table{hashOf(canonical)}, "SELECT HASH(?) AS h LIMIT 1", value)
	}
}

func TestEveryVersion(t *testing.T) {
	ctx, d, want := t.Context(), open(t, fixture+"history.tql", ""), versions()
	ids := map[string]string{}
	for c, err := range d.Log(ctx) {
		must(err)
		ids[c.Message] = c.ID
		same(t, "whether it has expired: "+c.Message, c.Expired, c.Message == expired)
		same(t, "whether it is a merge: "+c.Message, len(c.Parents) == 2, strings.HasPrefix(c.Message, "Merge"))
		if !c.Expired {
			holds(t, d, want[c.Message], "SELECT * FROM dataset AT ?", c.ID)
		} else if _, err := d.Query(ctx, "SELECT * FROM dataset AT ?", c.ID); !errors.Is(err, tensorql.ErrNotFound) {
			t.Errorf("reading an expired version: %v", err)
		}
	}
	same(t, "the commits", slices.Sorted(maps.Keys(ids)), slices.Sorted(maps.Keys(want)))
	same(t, "the branches", get(d.Branches(ctx)), []tensorql.Ref{{Name: "main", Commit: d.Version()}, {Name: "review", Commit: ids[onBranch]}})
	same(t, "the tags", get(d.Tags(ctx)), []tensorql.Ref{{Name: "merged", Commit: ids["Merge review into main"]}})
	same(t, "the classes", d.Schema()[1].Classes, []string{"cat", "dog", "bird", "fox"})

	// Rows keep their identities through all the edits and the compaction.
	diff := get(d.Diff(ctx, ids["Append"], ""))
	same(t, "the rows added and removed", []uint64{diff.Added.GetCardinality(), diff.Removed.GetCardinality()}, []uint64{stagedRows, firstRows / 100})
}

func TestEverySavedView(t *testing.T) {
	d := open(t, fixture+"history.tql", "")
	for _, v := range savedViews() {
		holds(t, d, v.rows, `SELECT * FROM "`+v.name+`"`)
		holds(t, open(t, fixture+"history.tql", "merged"), v.rows, v.query, append(v.args, seeded)...)
	}
	same(t, "the number of views", get(d.Query(t.Context(), "SHOW VIEWS")).Len(), int64(len(savedViews())))
}

func TestEveryIndex(t *testing.T) {
	d, all := open(t, fixture+"history.tql", "merged"), versions()["Merge review into main"]
	with := func(match func(r row) bool) table {
		return slices.DeleteFunc(slices.Clone(all), func(r row) bool { return !match(r) }).only("id")
	}
	says := func(word string) table {
		return with(func(r row) bool { text, _ := r["caption"].(string); return strings.Contains(text, word) })
	}
	for _, c := range []struct {
		index, clauses string
		args           []any
		want           table
	}{
		{"value index on label", "WHERE label = 'dog'", nil, with(func(r row) bool { return r["label"] == int64(1) })},
		{"value index on caption", "WHERE caption = 'a cat, a number 30'", nil, with(func(r row) bool { return r["caption"] == "a cat, a number 30" })},
		{"text index on caption", "WHERE MATCH(caption, 'BIRD')", nil, says("bird")},
		{"text index on caption", "WHERE MATCH(caption, 'fox')", nil, says("fox")},
		{"vector index on embedding", "ORDER BY L2_NORM(embedding - ?) APPROXIMATE LIMIT 1", []any{all[500]["embedding"]}, all[500:501].only("id")},
	} {
		holds(t, d, c.want, "SELECT id "+c.clauses, c.args...)
		plan := get(d.Query(t.Context(), "EXPLAIN ANALYZE SELECT id "+c.clauses, c.args...))
		if lines := strings.Join(get(tensorql.Column[string](t.Context(), plan, plan.Schema()[0].Name)), "\n"); !strings.Contains(lines, c.index+": saved") {
			t.Errorf("the %s was not read:\n%s", c.index, lines)
		}
	}
}

func TestNotes(t *testing.T) {
	ctx, bucket := t.Context(), serveSources(t)
	d := open(t, fixture+"exported.tql", "")
	holds(t, d, savedViews()[3].rows, "SELECT *")
	same(t, "the origin", *get(d.Origin()), tensorql.Origin{
		Sources: []tensorql.OriginSource{{Location: bucket.URL("history"), Commit: open(t, fixture+"history.tql", "merged").Version()}},
		Queries: []tensorql.OriginQuery{{Text: exported, Params: []string{"7"}, Seed: seeded.Seed}},
	})

	imported := copyOf(t, "imported.tql")
	result := get(tensorql.Import(ctx, imported, []string{bucket.URL("animals.csv")}, importing))
	same(t, "the rows imported now and before", []int64{result.Rows, result.EarlierRows}, []int64{0, 2})
	holds(t, open(t, imported, ""), table{{"id": int64(1), "a": "dog"}, {"id": int64(2), "a": "cat"}}, "SELECT id, CLASS_NAME(animal) AS a")
}

func TestWritingOnTop(t *testing.T) {
	ctx, location := t.Context(), copyOf(t, "history.tql")
	d := open(t, location, "")
	get(d.Query(ctx, "UPDATE SET score = 1 WHERE id = 10")) // which including its old value again would undo
	w := d.NewWriter(ctx)
	for _, name := range []string{"included", "values", "rows"} {
		must(w.Include(get(os.ReadFile(fixture + name + ".staged"))))
	}
	must(w.Commit("Include what was pending"))
	get(open(t, location, "review").Query(ctx, "DELETE WHERE id = 20"))
	get(d.Merge(ctx, "review"))
	get(d.Compact(ctx))
	get(d.GC(ctx, tensorql.GCOptions{Retention: new(time.Duration)}))

	want := slices.Concat(versions()[steps[len(steps)-1].message], pendingRows).where(func(id int) bool { return id != 20 })
	holds(t, open(t, location, ""), want.edit(func(r row, id int) {
		switch id {
		case 1, 4:
			r["even"] = int64(-id)
		case 10:
			r["score"] = float32(1)
		}
	}), "SELECT *")
	holds(t, d, savedViews()[1].rows, "SELECT * FROM bitmap")
	sound(t, location)
}
