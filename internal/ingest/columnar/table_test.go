package columnar_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/arrowipc"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
	"github.com/tensorql/tensorql/internal/ingest/parquet"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/view"
)

func openTable(t *testing.T, paths ...string) importer.Table {
	format, files := arrowipc.Format(), []source.File{}
	for _, path := range paths {
		if filepath.Ext(path) == ".parquet" {
			format = parquet.Format()
		}
		files = append(files, source.File{Path: path, Source: path, Size: int64(len(importtest.ReadFile(t, path)))})
	}
	table, err := format.Open(t.Context(), &importer.Job{}, files, nil)
	importtest.Check(t, err)
	return table
}

// readAll reads files without writing a dataset.
func readAll(t *testing.T, from int64, paths ...string) (d importtest.Imported) {
	table := openTable(t, paths...)
	d.Fields = table.Schema()
	for _, f := range d.Fields {
		d.Vectors = append(d.Vectors, column.Empty(f.Type))
	}
	importtest.Check(t, table.Read(t.Context(), from, func(b importer.Batch) error {
		for i, v := range b.Vectors {
			d.Vectors[i].Append(v, 0, v.Len)
		}
		return nil
	}))
	d.TotalRows = int64(d.Vectors[0].Len)
	return d
}

// save exports one column, called x.
func save(t *testing.T, dir, name string, of column.Type, v *column.Vector) string {
	write := map[string]func(context.Context, io.Writer, *view.View) error{".parquet": export.Parquet, ".arrow": export.ArrowFile}[filepath.Ext(name)]
	var file bytes.Buffer
	of.DType = v.DType
	importtest.Check(t, write(t.Context(), &file, view.Of(&view.Values{Rows: int64(v.Len), Vectors: []*column.Vector{v}}, []column.Field{{Name: "x", Type: of}}, 1)))
	return importtest.Write(t, dir, name, file.Bytes())
}

func numbered(t *testing.T, names string) string {
	dir := t.TempDir()
	for i, name := range strings.Fields(names) {
		save(t, dir, name, column.Type{}, column.Of(column.Int8, []int8{int8(i)}))
	}
	return dir
}

func TestBatchesAreBoundedAndResumable(t *testing.T) {
	// The large values come after many small ones, so that no mean foretells them.
	values := make([]string, 3000)
	for i := range values {
		if values[i] = fmt.Sprint(i); i >= 2900 {
			values[i] = strings.Repeat(values[i], 25_000)
		}
	}
	for _, extension := range []string{".parquet", ".arrow"} {
		dir := t.TempDir()
		paths := []string{
			save(t, dir, "a"+extension, column.Type{}, column.OfStrings(column.Text, values)),
			save(t, dir, "b"+extension, column.Type{}, column.OfStrings(column.Text, values[:5])),
		}
		want := slices.Concat(values, values[:5])
		var last importer.Batch
		table, rows := openTable(t, paths...), 0
		importtest.Check(t, table.Read(t.Context(), 0, func(b importer.Batch) error {
			if b.Next <= last.Next || b.Done < last.Done || b.Done > table.Extent() || b.Vectors[0].MemSize() > 2*importer.BatchBytes+200_000 {
				t.Errorf("%s: a batch of %d bytes ends at %d, after one at %d", extension, b.Vectors[0].MemSize(), b.Next, last.Next)
			}
			last, rows = b, rows+b.Vectors[0].Len
			if rest := readAll(t, b.Next, paths...).Vectors[0].Strs; !slices.Equal(rest, want[rows:]) {
				t.Errorf("%s: resuming after row %d gives %d rows", extension, rows, len(rest))
			}
			return nil
		}))
		if rows != len(want) {
			t.Errorf("%s: read %d rows", extension, rows)
		}
	}
}

func TestSplits(t *testing.T) {
	for names, want := range map[string]string{
		"data/test-00000-of-00001.parquet data/train-00000-of-00002-9f.parquet data/train-00001-of-00002-9f.parquet": "test,train,train",
		"train-00000-of-00001.parquet unsupervised-00000-of-00001.parquet":                                           "train,unsupervised",
		"train-00000-of-00001.parquet":                            "train",
		"test/0000.parquet train/0000.parquet":                    "test,train",
		"test.arrow train.arrow":                                  "test,train",
		"test.parquet":                                            "absent",
		"a.parquet train.parquet":                                 "absent",
		"part-00000-of-00002.parquet part-00001-of-00002.parquet": "absent",
	} {
		importtest.New(t, ingest.Options{}, numbered(t, names)).Want(t, "split", want)
	}
	importtest.New(t, ingest.Options{}, numbered(t, "de/train-00000-of-00001.parquet en/train-00000-of-00001.parquet")).WantWarning(t, "different configurations")
}

func TestSavedFolders(t *testing.T) {
	dir := numbered(t, "easy/data-00000-of-00001.arrow hard/data-00000-of-00001.arrow hard/cache-5f.arrow")
	importtest.Write(t, dir, "dataset_dict.json", []byte(`{"splits": ["easy", "hard"]}`))
	importtest.Write(t, dir, "hard/dataset_info.json", []byte(`{"features": {}}`))
	state := func(files string) {
		importtest.Write(t, dir, "hard/state.json", []byte(`{"_data_files": [`+files+`]}`))
	}
	state(`{"filename": "data-00000-of-00001.arrow"}`)
	options := ingest.Options{}
	d := importtest.New(t, options, dir)
	d.Want(t, "x", "0,1")
	d.Want(t, "split", "easy,hard")
	state(`{"filename": "data-00000-of-00001.arrow"}, {"filename": "data-00001-of-00002.arrow"}`)
	importtest.WantKind(t, importtest.Refuse(t, options, []string{dir}, `"data-00001-of-00002.arrow", which is missing`), fault.ErrCorrupt)
}

func TestPartitions(t *testing.T) {
	dir := numbered(t, "lr=1/n=-3/zip=007/a.parquet lr=1/n=__HIVE_DEFAULT_PARTITION__/zip=a%2Fb/x=9/a.parquet")
	d := importtest.New(t, ingest.Options{}, filepath.Join(dir, "lr=1"))
	for name, want := range map[string]string{"x": "0,1", "n": "-3,NULL", "zip": "007,a/b", "lr": "absent"} {
		d.Want(t, name, want)
	}
	if n := d.Fields[importer.FieldIndex(d.Fields, "n")]; n.DType != column.Int64 {
		t.Errorf("n is %s", n)
	}
}

func TestFilesMatchClassesByName(t *testing.T) {
	dir, ids := t.TempDir(), column.Of(column.Uint8, []uint8{0, 1})
	save(t, dir, "a.parquet", column.Type{Kind: column.Label, Classes: []string{"cat", "dog"}}, ids)
	save(t, dir, "b.parquet", column.Type{Kind: column.Label, Classes: []string{"eel", "cat"}}, ids)
	importtest.New(t, ingest.Options{}, dir).Want(t, "x", "0=cat,1=dog,2=eel,0=cat")
	save(t, dir, "c.parquet", column.Type{Kind: column.Label}, ids)
	_ = importtest.Refuse(t, ingest.Options{}, []string{dir}, "c.parquet", "class names only")
}

func TestAColumnOfNullsTakesTheOthersType(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "a.arrow", column.Type{}, column.AllNull(column.Type{}, 1))
	save(t, dir, "b.arrow", column.Type{Shape: []int{2}}, column.Tensors(1, column.Uniform(2), column.Of(column.Int8, []int8{1, 2})))
	last := save(t, dir, "c.arrow", column.Type{}, column.AllNull(column.Type{}, 1))
	d := importtest.New(t, ingest.Options{}, dir)
	d.WantWarning(t, "")
	importtest.Into(t, d.Path, ingest.Options{Append: true}, last).Want(t, "x", "NULL,[2] 1 2,NULL,NULL")
}

func TestParquetRefusesSecondsThatOverflow(t *testing.T) {
	values := &view.Values{Rows: 2, Vectors: []*column.Vector{column.Of(column.Timestamp, []int64{0, 1 << 62})}}
	err := export.Parquet(t.Context(), io.Discard, view.Of(values, []column.Field{{Name: "t", Type: column.Type{DType: column.Timestamp, Unit: 1e9}}}, 1))
	if importtest.WantError(t, err, `column "t", row 1`); !errors.Is(err, fault.ErrLimit) {
		t.Errorf("%v is not a limit", err)
	}
}

func TestBoxConventionsDoNotMix(t *testing.T) {
	dir, paths := t.TempDir(), map[string]string{}
	for _, format := range []string{"xywh", "xyxy"} {
		box := column.Tensors(1, column.Uniform(4), column.Of(column.Float32, []float32{1, 2, 3, 4}))
		paths[format] = save(t, dir, format+".parquet", column.Type{Shape: []int{4}, Kind: column.Box, BoxFormat: format}, box)
	}
	_ = importtest.Refuse(t, ingest.Options{}, []string{dir}, "(xyxy boxes) in this file", "(xywh boxes) in")
	d := importtest.New(t, ingest.Options{}, paths["xywh"])
	_, err := ingest.Import(t.Context(), d.Path, []string{paths["xyxy"]}, ingest.Options{Append: true})
	importtest.WantError(t, err, "(xyxy boxes) in the source", "(xywh boxes) in the dataset")
	importtest.Into(t, d.Path, ingest.Options{Append: true}, paths["xywh"]).Want(t, "x", "[4] 1 2 3 4,[4] 1 2 3 4")
}
