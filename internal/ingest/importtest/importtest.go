// Package importtest has what the tests of importers share. It imports all formats, so tests that use it are in a package X_test.
package importtest

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ReadFile reads a file.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Check(t, err)
	return data
}

// Write makes a file and its folders, and returns its path.
func Write(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	Check(t, os.WriteFile(path, data, 0o666))
	return path
}

// Corpus is a path in the public test files. Without them it skips the test.
func Corpus(t *testing.T, folder string) string {
	t.Helper()
	root := os.Getenv("TQL_CORPUS")
	if root == "" {
		t.Skip("TQL_CORPUS is not set")
	}
	return filepath.Join(root, folder)
}

// Imported is a dataset read back whole.
type Imported struct {
	ingest.Report
	Path    string
	Fields  []column.Field
	Vectors []*column.Vector
}

// New imports into a new dataset.
func New(t *testing.T, o ingest.Options, sources ...string) Imported {
	t.Helper()
	return Into(t, filepath.Join(t.TempDir(), "out.tql"), o, sources...)
}

// Into imports into the dataset at path.
func Into(t *testing.T, path string, o ingest.Options, sources ...string) Imported {
	t.Helper()
	report, err := ingest.Import(t.Context(), path, sources, o)
	Check(t, err)
	store, err := objstore.Open(path, objstore.Options{})
	Check(t, err)
	dataset, err := tensorstore.Open(t.Context(), store, tensorstore.Options{})
	Check(t, err)
	defer importer.Close(dataset)
	head := dataset.Head()
	if report.Version != head.ID() || report.TotalRows != head.Rows() {
		t.Fatalf("the report is %+v, and the dataset is version %s with %d rows", report, head.ID(), head.Rows())
	}
	d := Imported{Report: report, Path: path, Fields: head.Schema()}
	for _, c := range head.Columns() {
		v, err := c.Read(t.Context(), column.Range(0, head.Rows()), column.Values, nil)
		Check(t, err)
		d.Vectors = append(d.Vectors, v.Clone())
	}
	return d
}

// cell spells a row as the scripts in testdata do. A class is given as id=name.
func cell(t column.Type, v *column.Vector, row int) string {
	switch {
	case v.Nulls.Get(row):
		return "NULL"
	case v.Rank > 0:
		parts := []string{column.FormatShape(v.Shape(row))}
		for i := v.Offset(row); v.Elems != nil && i < v.Offset(row+1); i++ {
			parts = append(parts, cell(t, v.Elems, i))
		}
		return strings.Join(parts, " ")
	case len(t.Classes) > 0:
		return fmt.Sprintf("%d=%s", v.Int(row), t.Classes[v.Int(row)])
	case v.DType == column.Bytes:
		return hex.EncodeToString([]byte(v.Strs[row]))
	case v.DType.IsString():
		return v.Strs[row]
	case v.DType.IsFloat():
		return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%.17g", v.Float(row)), "+"))
	case v.DType == column.Uint64:
		return strconv.FormatUint(uint64(v.Int(row)), 10)
	}
	return strconv.FormatInt(v.Int(row), 10)
}

// Columns gives each column's heading and then its rows.
func (d Imported) Columns() (all [][]string) {
	for i, f := range d.Fields {
		cells := []string{f.Name + " " + importer.Describe(f.Type)}
		for row := range d.Vectors[i].Len {
			cells = append(cells, cell(f.Type, d.Vectors[i], row))
		}
		all = append(all, cells)
	}
	return all
}

// Want compares a column's rows, joined by commas. A missing column reads as "absent".
func (d Imported) Want(t *testing.T, name, want string) {
	t.Helper()
	got := "absent"
	if i := importer.FieldIndex(d.Fields, name); i >= 0 {
		got = strings.Join(d.Columns()[i][1:], ",")
	}
	if got != want {
		t.Errorf("%s is %s, want %s", name, got, want)
	}
}

// WantWarning expects a warning with the given words, or for "" none.
func (d Imported) WantWarning(t *testing.T, part string) {
	t.Helper()
	if got := strings.Join(d.Warnings, "\n"); !strings.Contains(got, part) || part == "" && got != "" {
		t.Errorf("the warnings are %q, want %q", got, part)
	}
}

// MatchFixtures imports each file that a script in testdata described.
func MatchFixtures(t *testing.T, folder string) {
	var expected map[string][][]string
	Check(t, json.Unmarshal(ReadFile(t, folder+".json"), &expected))
	if len(expected) == 0 {
		t.Fatal("no fixtures")
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			got := New(t, ingest.Options{}, filepath.Join(folder, name)).Columns()
			if len(got) != len(want) {
				t.Fatalf("got %q, want %q", got, want)
			}
			for i := range want {
				if !slices.Equal(got[i], want[i]) {
					t.Errorf("got  %q\nwant %q", got[i], want[i])
				}
			}
		})
	}
}

// WantError expects an error with all the given words.
func WantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// Refuse expects an import to fail with the given words and to leave nothing behind.
func Refuse(t *testing.T, o ingest.Options, sources []string, parts ...string) error {
	t.Helper()
	parent := filepath.Join(t.TempDir(), "new")
	_, err := ingest.Import(t.Context(), filepath.Join(parent, "out.tql"), sources, o)
	WantError(t, err, parts...)
	if _, statErr := os.Stat(parent); !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("the failed import left %q", Listing(t, parent))
	}
	return err
}

// WantKind expects an error of a kind.
func WantKind(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("%v is not of the kind %q", err, kind)
	}
}

// Listing gives the paths under root.
func Listing(t *testing.T, root string) (paths []string) {
	t.Helper()
	Check(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

// EncodePNG makes a PNG file.
func EncodePNG(t testing.TB, picture image.Image) []byte {
	var out bytes.Buffer
	Check(t, png.Encode(&out, picture))
	return out.Bytes()
}

// GreyPNG is a black image, two pixels high.
func GreyPNG(t testing.TB, width int) []byte {
	return EncodePNG(t, image.NewGray(image.Rect(0, 0, width, 2)))
}

// Tree makes a folder with an image at each of the space-separated paths.
func Tree(t *testing.T, paths string) string {
	root, data := t.TempDir(), GreyPNG(t, 3)
	for path := range strings.FieldsSeq(paths) {
		Write(t, root, path, data)
	}
	return root
}

// Gzip compresses data.
func Gzip(t *testing.T, data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	Check(t, errors.Join(err, w.Close()))
	return out.Bytes()
}
