package ingest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tensorql/tensorql/internal/column"
)

func sniffParquet(head []byte, _ *io.SectionReader) bool {
	return bytes.HasPrefix(head, []byte("PAR1"))
}

// parquetTable is files with the same columns, one after another.
type parquetTable struct {
	paths  []string
	fields []column.Field
	notes  []string
	total  int64
}

func openParquet(ctx context.Context, j *job, files []file) (table, error) {
	t := &parquetTable{}
	partitioned := ""
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// Spark and Dask leave summaries beside the data, which list the rows of all files again.
		if name := path.Base(f.inner); name == "_metadata" || name == "_common_metadata" {
			j.report.Ignored++
			continue
		}
		if dir := path.Dir(f.inner); strings.Contains(dir, "=") {
			partitioned = dir
		}
		t.paths = append(t.paths, f.path)
		err := withParquet(f.path, func(p *parquetFile) error {
			if len(t.paths) == 1 {
				t.fields, t.notes = p.fields, p.notes
			}
			t.total += p.file.NumRows()
			_, err := t.match(p)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	j.report.Warnings = append(j.report.Warnings, t.notes...)
	if partitioned != "" {
		j.warn("the values in folder names such as %q do not become columns", partitioned)
	}
	return t, nameClasses(t.fields, j.ClassNames)
}

// match returns the table's index for each column of a file.
func (t *parquetTable) match(p *parquetFile) ([]int, error) {
	targets, err := matchSchema(p.fields, t.fields, "this file", fmt.Sprintf("%q", t.paths[0]))
	if err != nil {
		return nil, err
	}
	for _, note := range slices.Concat(p.notes, t.notes) { // they tell apart, say, durations of different units
		if slices.Contains(p.notes, note) != slices.Contains(t.notes, note) {
			return nil, fmt.Errorf("in only one of this file and %q, %s", t.paths[0], note)
		}
	}
	return targets, nil
}

func (t *parquetTable) schema() []column.Field { return t.fields }

func (t *parquetTable) rows() int64 { return t.total }

type parquetBatch struct {
	path    string
	vectors []*column.Vector
}

// read decodes the next batch while the last is written.
func (t *parquetTable) read(ctx context.Context, emit emitFunc) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan parquetBatch, 2)
	var decoding errgroup.Group
	decoding.Go(func() error {
		defer close(batches)
		for _, path := range t.paths {
			if err := withParquet(path, func(p *parquetFile) error { return t.decode(ctx, p, path, batches) }); err != nil {
				return err
			}
		}
		return nil
	})
	for b := range batches {
		if err := emit(b.vectors); err != nil {
			cancel()
			_ = decoding.Wait()
			return inFile(b.path, err)
		}
	}
	return decoding.Wait()
}

func (t *parquetTable) decode(ctx context.Context, p *parquetFile, path string, batches chan<- parquetBatch) error {
	targets, err := t.match(p)
	if err != nil {
		return err
	}
	return p.read(ctx, func(vectors []*column.Vector) error {
		b := parquetBatch{path, make([]*column.Vector, len(vectors))}
		for i, v := range vectors {
			b.vectors[targets[i]] = v
		}
		select {
		case batches <- b:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}
