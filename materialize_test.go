package tensorql_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/tensorql/tensorql"
)

func errOf[T any](_ T, err error) error { return err }

func materialized(t *testing.T, v *tensorql.View) *tensorql.Dataset {
	t.Helper()
	target := t.TempDir()
	succeed(t, errOf(v.Export(t.Context(), target)))
	return open(t, target, "")
}

func TestMaterializedViewsReadTheSame(t *testing.T) {
	ds := newDataset(t, scalar(tensorql.Int64), tensorql.Tensor{Name: "label", Kind: tensorql.ClassLabel}, tensorql.Tensor{Name: "image", Encoded: true},
		tensorql.Tensor{Name: "boxes", Kind: tensorql.BBox, BoxFormat: "xyxy", DType: tensorql.Int16, Shape: []int{tensorql.Varies, 4}})
	w, file := ds.NewWriter(t.Context()), append(greyPNG(t), "a trailer that encoding again would lose"...)
	succeed(t, w.AppendColumns(map[string]any{
		"x": []int{0, 1, 2}, "label": []any{"cat", "dog", "dog"}, "image": []any{file, file, file}, "boxes": []any{nil, [][]int{{1, 2, 3, 4}}, []int{}},
	}))
	succeed(t, w.Commit(""))
	for _, text := range []string{
		"SELECT * ORDER BY x DESC",
		"SELECT * WHERE x > 5",
		"SELECT image[:, 1:] / 2 AS half, RANDOM() AS r, BOX_AREA(boxes) SAMPLE BY x LIMIT 7",
		"SELECT label, x, image, COUNT(*) GROUP BY label",
		"SELECT a.x, b.label, b.image FROM dataset AS a LEFT JOIN dataset AS b ON a.x = b.x + 1",
		"SELECT label UNION ALL SELECT label",
	} {
		v := run(t, ds, text)
		copied := run(t, materialized(t, v), "SELECT *")
		same(t, text, copied.Len(), v.Len())
		for i := range v.Len() {
			for _, c := range v.Schema() {
				same(t, text, valueIn(t, copied, i, c.Name), valueIn(t, v, i, c.Name))
			}
		}
	}
	whole := materialized(t, run(t, ds, "SELECT *"))
	same(t, "the schema", whole.Schema(), ds.Schema())
	hashes := "SELECT HASH(image) AS h"
	same(t, "the files", valueIn(t, run(t, whole, hashes), 0, "h"), valueIn(t, run(t, ds, hashes), 0, "h"))
}

func TestOriginNamesEveryQueryAndOutlivesEdits(t *testing.T) {
	ctx, ds := t.Context(), counting(t, 100)
	source := ds.Version()
	succeed(t, run(t, ds, "SELECT x WHERE x IN ? OR x IN ?", make([]int, 50), []int{1, 2}).Save(ctx, "few"))
	run(t, ds, "DELETE WHERE x = 0")
	v, err := run(t, ds, "SELECT * FROM few WHERE ? != ''", "<a>").Query(ctx, "SELECT x ORDER BY RANDOM()", tensorql.QueryOptions{Seed: new(uint64(7))})
	succeed(t, err)
	made := materialized(t, v)
	run(t, made, "DELETE WHERE x = 1")
	origin, err := made.Origin()
	succeed(t, err)
	same(t, "the origin", *origin, tensorql.Origin{
		Sources: []tensorql.OriginSource{{Location: ds.Location(), Commit: source}},
		Queries: []tensorql.OriginQuery{
			{Text: "SELECT x WHERE x IN ? OR x IN ?", Params: []string{"int64[50]", "[1,2]"}, View: "few"},
			{Text: "SELECT * FROM few WHERE ? != ''", Params: []string{`"<a>"`}},
			{Text: "SELECT x ORDER BY RANDOM()", Seed: new(uint64(7))},
		},
	})
	if origin, err := ds.Origin(); origin != nil || err != nil {
		t.Errorf("a written dataset has the origin %v, with error %v", origin, err)
	}
}

func TestFailedMaterializingLeavesNothing(t *testing.T) {
	ds, target := counting(t, 3000), filepath.Join(t.TempDir(), "new")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	is(t, errOf(run(t, ds, "SELECT x").Export(ctx, target, tensorql.ExportOptions{Progress: func(_, _ int64) { cancel() }})), context.Canceled)
	failWith(t, errOf(run(t, ds, "SELECT CAST(x AS int8) AS small").Export(t.Context(), target)), "128")
	failWith(t, errOf(run(t, ds, "SELECT NULL AS nothing").Export(t.Context(), target)), "no type")
	if _, err := os.Stat(target); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the target is there: %v", err)
	}
	failWith(t, errOf(run(t, ds, "SELECT x").Export(t.Context(), filepath.Join(ds.Location(), "log", "new"))), "inside")
	is(t, errOf(run(t, ds, "SELECT x").Export(t.Context(), ds.Location())), tensorql.ErrConflict)
}
