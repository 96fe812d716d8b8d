package stress

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

var schema = []column.Field{{Name: "key", Type: column.Type{DType: column.Text}}, {Name: "value", Type: column.Type{DType: column.Text}}}

type row struct{ key, value string }

// batch is n rows whose keys start with a name. Each value follows from its key.
func batch(name string, n int) (rows []row) {
	for i := range n {
		key := fmt.Sprint(name, "/", i)
		rows = append(rows, row{key, strings.Repeat(key, 40)})
	}
	return rows
}

func texts(values ...string) *column.Vector {
	return &column.Vector{DType: column.Text, Len: len(values), Strs: values}
}

func appendRows(w *tensorstore.Writer, rows []row) error {
	var keys, values []string
	for _, r := range rows {
		keys, values = append(keys, r.key), append(values, r.value)
	}
	return w.Append([]*column.Vector{texts(keys...), texts(values...)})
}

func readTensor(ctx context.Context, v *tensorstore.Version, index int) (values []string, err error) {
	err = tensorstore.Use([]*tensorstore.Dataset{v.Dataset()}, func() error {
		vector, err := v.Columns()[index].Read(ctx, column.Range(0, v.Rows()), column.Values, nil)
		for i := 0; err == nil && i < vector.Len; i++ {
			if values = append(values, ""); !vector.Nulls.Get(i) {
				values[i] = strings.Clone(vector.Strs[i])
			}
		}
		return err
	})
	return values, err
}

func readRows(ctx context.Context, v *tensorstore.Version) (rows []row, err error) {
	keys, err := readTensor(ctx, v, 0)
	if err != nil {
		return nil, err
	}
	values, err := readTensor(ctx, v, 1)
	for i := range values {
		rows = append(rows, row{keys[i], values[i]})
	}
	return rows, err
}

func commit(ctx context.Context, d *tensorstore.Dataset, message string, edit func(*tensorstore.Writer) error) (*tensorstore.Version, error) {
	w := d.NewWriter(ctx)
	defer w.Abort()
	if err := edit(w); err != nil {
		return nil, err
	}
	return w.Commit(message)
}

func stage(w *tensorstore.Writer, edit func(*tensorstore.Writer) error) ([]byte, error) {
	defer w.Abort()
	if err := edit(w); err != nil {
		return nil, err
	}
	return w.Stage()
}

func compact(w *tensorstore.Writer) error {
	_, err := w.Compact()
	return err
}

func create(ctx context.Context, dir string, rows []row) {
	d := get(tensorstore.Prepare(ctx, get(objstore.NewDisk(dir)), schema, tensorstore.Options{}))
	get(commit(ctx, d, "create", func(w *tensorstore.Writer) error { return appendRows(w, rows) }))
	must(d.Close())
}

func open(ctx context.Context, dir, at string) (*tensorstore.Dataset, error) {
	return tensorstore.Open(ctx, get(objstore.NewDisk(dir)), tensorstore.Options{At: at})
}

func clean(ctx context.Context, dir string) (*tensorstore.Cleaned, error) {
	d := get(open(ctx, dir, ""))
	defer func() { must(d.Close()) }()
	return d.Clean(ctx, tensorstore.CleanOptions{})
}

func files(dir string) (keys []string) {
	must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			keys = append(keys, filepath.ToSlash(get(filepath.Rel(dir, path))))
		}
		return err
	}))
	return keys
}

// watchedStore notes the objects that are read.
type watchedStore struct {
	objstore.Store
	read sync.Map
}

func (s *watchedStore) Get(ctx context.Context, key string) ([]byte, error) {
	s.read.Store(key, true)
	return s.Store.Get(ctx, key)
}

func (s *watchedStore) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	s.read.Store(key, true)
	return s.Store.ReadAt(ctx, key, p, offset)
}

// verify checks the whole dataset, and returns the files that it had no need of.
func verify(t *testing.T, dir string) (orphans []string) {
	t.Helper()
	store := &watchedStore{Store: get(objstore.NewDisk(dir))}
	if found, err := tensorstore.Verify(t.Context(), store, tensorstore.VerifyOptions{}); err != nil || len(found.Damage) > 0 {
		t.Fatalf("verify gives %+v, %v", found, err)
	}
	must(store.Close())
	return slices.DeleteFunc(files(dir), func(key string) bool {
		_, read := store.read.Load(key)
		return read
	})
}

func cleanAndVerify(t *testing.T, dir string) {
	t.Helper()
	get(clean(t.Context(), dir))
	if orphans := verify(t, dir); len(orphans) > 0 {
		t.Fatalf("gc has left %q", orphans)
	}
}
