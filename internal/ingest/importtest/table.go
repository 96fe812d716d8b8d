package importtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Files gives the files that match an absolute pattern, as if each had been named.
func Files(t testing.TB, pattern string) (files []source.File) {
	paths, err := filepath.Glob(pattern)
	Check(t, err)
	for _, path := range paths {
		info, err := os.Stat(path)
		Check(t, err)
		files = append(files, source.File{Path: path, Source: path, Size: info.Size()})
	}
	return files
}

// WantResumable expects a number of batches, and the same later ones when reading starts after any of them.
func WantResumable(t *testing.T, f importer.Format, batches int, files, beside []source.File) {
	t.Helper()
	table, err := f.Open(t.Context(), skipping(), files, beside)
	Check(t, err)
	read := func(from int64) (sums []string, nexts []int64) {
		Check(t, table.Read(t.Context(), from, func(b importer.Batch) error {
			sum := crc32.NewIEEE()
			for _, v := range b.Vectors {
				_, _ = sum.Write(v.Flat().Data)
				fmt.Fprint(sum, v.Len, v.Flat().Strs)
			}
			sums, nexts = append(sums, fmt.Sprint(b.Next, sum.Sum32(), b.Skipped)), append(nexts, b.Next)
			return nil
		}))
		return sums, nexts
	}
	all, nexts := read(0)
	if len(all) != batches {
		t.Fatalf("got the batches %q, want %d", all, batches)
	}
	for i, next := range nexts {
		if rest, _ := read(next); !slices.Equal(rest, all[i+1:]) {
			t.Errorf("from %d the batches are %q, want %q", next, rest, all[i+1:])
		}
	}
}

func skipping() *importer.Job { return &importer.Job{Options: importer.Options{SkipErrors: true}} }

// Drain is the body of a fuzz test: the files may be refused, but what an importer makes of them must be fit to store.
func Drain(t *testing.T, f importer.Format, files, beside []source.File) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	data := ReadFile(t, files[0].Path)
	f.Sniff(data[:min(len(data), importer.HeadBytes)], io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	table, err := f.Open(ctx, skipping(), files, beside)
	if err == nil {
		fields := table.Schema()
		err = table.Read(ctx, 0, func(b importer.Batch) error {
			fields = append(fields, b.Added...)
			wantStorable(t, fields, b.Vectors)
			return nil
		})
	}
	if errors.Is(err, fault.ErrInternal) {
		t.Fatal(err)
	}
}

func wantStorable(t *testing.T, fields []column.Field, vectors []*column.Vector) {
	if vectors != nil && len(vectors) != len(fields) {
		t.Fatalf("%d vectors for %d columns", len(vectors), len(fields))
	}
	for i, v := range vectors {
		f := fields[i]
		if _, err := tensorstore.CheckRows(f.Type, v); err != nil || v.Len != vectors[0].Len || v.DType != f.DType || v.Rank != f.Rank() {
			t.Fatalf("column %q of %s has %d of %d rows, of %s with %d axes: %v", f.Name, f.Type, v.Len, vectors[0].Len, v.DType, v.Rank, err)
		}
	}
}
