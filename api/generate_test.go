package api_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/s3test"
	"github.com/tensorql/tensorql/internal/store"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	fixture  = "testdata/v1/"
	csv      = "id,animal\n1,dog\n2,cat\n"
	exported = "SELECT id WHERE id < ? ORDER BY RANDOM()"
)

var (
	imageFiles = []string{"grey.jpg", "rgb.png", "lossless.webp", "palette.gif", "bilevel.bmp", "bilevel.tiff"}
	importing  = tensorql.ImportOptions{Resume: true, Columns: tensorql.ImportColumnOptions{Labels: []string{"animal"}}}
)

var writeFixture = flag.Bool("write-fixture", false, "write "+fixture+", which must not exist")

// What a release has written must open for ever, so the fixture is never written over.
func TestWriteFixture(t *testing.T) {
	if !*writeFixture {
		t.Skip("needs -write-fixture")
	}
	must(os.MkdirAll("testdata", 0o777))
	if err := os.Mkdir(fixture, 0o777); err != nil {
		t.Fatalf("%v; once its format has been released, a fixture must stay as it is", err)
	}
	ctx, bucket := t.Context(), serveSources(t)
	writeTypes(t)
	history := writeHistory(t)

	files := get(tensorql.Create(ctx, fixture+"files.tql", []tensorql.Tensor{{Name: "image", Encoded: true}}))
	w := files.NewWriter(ctx)
	for _, name := range imageFiles {
		file := get(os.ReadFile("../internal/imagecodec/testdata/" + name))
		must(os.WriteFile(fixture+name, file, 0o666))
		must(w.Append(row{"image": file}))
	}
	must(w.Commit("Append a file of each format"))

	// Sources on S3 keep this machine's paths out of the notes.
	get(tensorql.Import(ctx, fixture+"imported.tql", []string{bucket.URL("animals.csv")}, importing))
	get(history.Copy(ctx, bucket.URL("history")))
	get(get(open(t, bucket.URL("history"), "merged").Query(ctx, exported, 7, seeded)).Export(ctx, fixture+"exported.tql"))

	var runs []loaderRun
	for _, c := range loaderCases {
		runs = append(runs, c.record(t))
	}
	must(os.WriteFile(fixture+"loader.json", get(json.Marshal(runs)), 0o666))
}

// serveSources puts on S3 what the fixture links to and was imported from.
func serveSources(t *testing.T) *s3test.Server {
	bucket := s3test.Fake(t)
	bucket.Put("animals.csv", []byte(csv))
	for i := range typeRows {
		bucket.Put(fmt.Sprint("targets/", i, ".png"), get(os.ReadFile(linkTarget(i))))
		bucket.Put(fmt.Sprint("targets/", i, ".bin"), fmt.Append(nil, "clip ", i))
	}
	return bucket
}

// linkTarget is a file, since a link needs the very bytes again and an encoder may change.
func linkTarget(i int) string {
	path := fmt.Sprint(fixture, "targets/", i, ".png")
	if *writeFixture {
		must(os.MkdirAll(filepath.Dir(path), 0o777))
		must(os.WriteFile(path, pngOf(picture(i)), 0o666))
	}
	return path
}

func appendRows(ctx context.Context, d *tensorql.Dataset, rows table) *tensorql.Writer {
	w := d.NewWriter(ctx)
	for _, r := range rows {
		must(w.Append(r))
	}
	return w
}

// writeTypes copies the rows into small pages, leaves, chunks and tiles, for which programs have no option.
func writeTypes(t *testing.T) {
	ctx, tensors := t.Context(), typedTensors()
	schema := each(len(tensors), func(i int) tensorql.Tensor { return tensors[i].Tensor })
	draft := get(tensorql.Create(ctx, t.TempDir(), schema, tensorql.OpenOptions{AllowLinks: []string{targets}}))
	must(appendRows(ctx, draft, typedRows(true)).Commit(""))
	v := inside.View(get(draft.Query(ctx, "SELECT *")))
	fields := each(len(schema), func(i int) column.Field { return get(store.Declare(v, i)) })
	small := tensorstore.Options{Indexer: index.Builder{}, PageRows: 6, LeafBytes: 50, ChunkBytes: 4096, TiledFrom: 1000, TileBytes: 256}
	w := get(tensorstore.Prepare(ctx, get(objstore.NewDisk(fixture+"types.tql")), fields, small)).NewWriter(ctx)
	must(store.Append(ctx, w, v, nil))
	get(w.Commit("Append a tensor of each type"))
}

func writeHistory(t *testing.T) *tensorql.Dataset {
	const location = fixture + "history.tql"
	ctx, atOnce := t.Context(), tensorql.GCOptions{Retention: new(time.Duration)}
	d := get(tensorql.Create(ctx, location, []tensorql.Tensor{
		{Name: "id", DType: tensorql.Int64},
		{Name: "label", Kind: tensorql.ClassLabel, Classes: classes},
		{Name: "score", DType: tensorql.Float32},
		{Name: "caption", DType: tensorql.Text},
		{Name: "embedding", DType: tensorql.Float32, Kind: tensorql.Embedding, Shape: []int{4}},
	}))
	commit := func(message string, staged ...tensorql.Staged) {
		w := d.NewWriter(ctx)
		must(w.Include(staged...))
		must(w.Commit(message))
	}
	stageValues := func(where, tensor string, values any) tensorql.Staged {
		w := d.NewWriter(ctx)
		get(w.SetColumn(get(d.Query(ctx, "SELECT id WHERE "+where)), tensor, values))
		return get(w.Stage())
	}
	for _, s := range steps[1:] {
		switch s.message {
		case expired:
			must(appendRows(ctx, d, s.effect(nil)).Commit(s.message))
		case "Append":
			get(d.GC(ctx, atOnce))
			get(appendRows(ctx, d, records(0, 1)).Stage()) // for a second cleanup to find
			get(d.GC(ctx, atOnce))
			must(appendRows(ctx, d, s.effect(nil)).Commit(s.message))
		case "Merge review into main":
			must(d.CreateBranch(ctx, "review", "HEAD~1"))
			w := open(t, location, "review").NewWriter(ctx)
			get(w.SetColumn(get(w.Query("SELECT id WHERE id < 5")), "label", slices.Repeat([]string{"fox"}, 5)))
			must(w.Commit(onBranch))
			get(d.Merge(ctx, "review"))
			must(d.CreateTag(ctx, "merged", ""))
			for _, v := range savedViews() {
				must(get(d.Query(ctx, v.query, append(v.args, seeded)...)).Save(ctx, v.name))
			}
		case "Include rows":
			commit(s.message, each(stagedRows, func(i int) tensorql.Staged { return get(appendRows(ctx, d, records(firstRows+i, 1)).Stage()) })...)
		case "Compact":
			get(d.Compact(ctx))
		case "Include values":
			staged := stageValues("id IN (10, 14)", "score", []float32{-10, -14})
			must(os.WriteFile(fixture+"included.staged", staged, 0o666))
			commit(s.message, staged)
		default:
			get(d.Query(ctx, s.message))
		}
	}
	must(os.WriteFile(fixture+"rows.staged", get(appendRows(ctx, d, pendingRows).Stage()), 0o666))
	must(os.WriteFile(fixture+"values.staged", stageValues("id IN (1, 4)", "even", []int{-1, -4}), 0o666))
	return d
}
