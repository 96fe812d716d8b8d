package columnar

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/fromarrow"
	"github.com/tensorql/tensorql/internal/ingest/frompath"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// rowBits is where a batch's Next has the index of its file. Below it is the row, so no file's rows need counting first.
const rowBits = 40

// table is files with the same columns, one after another.
type table struct {
	job   *importer.Job
	open  Opener
	files []source.File

	json    map[string]bool         // the columns of uneven lists
	media   map[string]media.Column // by the name of the column of their bytes
	stored  []column.Field          // what the files' columns become
	derived []frompath.Column       // the columns that their paths give
	fields  []column.Field
}

// Open makes a table of files.
func Open(ctx context.Context, j *importer.Job, files []source.File, open Opener) (importer.Table, error) {
	t := &table{job: j, open: open, json: map[string]bool{}, media: map[string]media.Column{}}
	var err error
	if t.files, err = dataFiles(ctx, j, files); err != nil {
		return nil, err
	}
	plans, err := t.plans(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.survey(ctx, plans); err != nil {
		return nil, err
	}
	if err := t.unify(plans); err != nil {
		return nil, err
	}
	t.fields = slices.Clone(t.stored)
	if err := importer.NameClasses(t.fields, j.ClassNames); err != nil {
		return nil, err
	}
	t.derived = frompath.Columns(ctx, j, t.files, t.stored)
	t.fields = append(t.fields, frompath.Fields(t.derived)...)
	return t, nil
}

func (t *table) Schema() []column.Field { return t.fields }

func (t *table) Extent() (bytes int64) {
	for _, f := range t.files {
		bytes += f.Size
	}
	return bytes
}

// Read decodes the next batch while the last is written.
func (t *table) Read(ctx context.Context, from int64, emit func(importer.Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan importer.Batch, 1)
	var decoding errgroup.Group
	decoding.Go(func() error {
		defer close(batches)
		return t.decode(ctx, from, batches)
	})
	for b := range batches {
		if err := emit(b); err != nil {
			cancel()
			_ = decoding.Wait()
			return importer.InFile(t.files[b.Next>>rowBits].Path, err)
		}
	}
	return decoding.Wait()
}

func (t *table) decode(ctx context.Context, from int64, batches chan<- importer.Batch) error {
	var before int64 // bytes
	for i, f := range t.files {
		start := int64(i) << rowBits
		if before += f.Size; from>>rowBits > int64(i) {
			continue
		}
		var refusal error // it names the file already
		err := t.withFile(ctx, f, func(file File, plan *fromarrow.Plan) error {
			c, err := t.newConverter(i, plan)
			if err != nil {
				return err
			}
			return file.Read(ctx, slices.Repeat([]bool{true}, file.Schema().NumFields()), max(from-start, 0), func(p Piece) error {
				next := start + p.First + int64(p.Rows.Len)
				if next <= from {
					return nil
				}
				var b importer.Batch
				if b, refusal = c.batch(p); refusal != nil {
					return refusal
				}
				b.Next, b.Done = next, before-f.Size+max(p.Done, 1)
				select {
				case batches <- b:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
		})
		if refusal != nil {
			return refusal
		}
		if err != nil {
			return importer.InFile(f.Path, err)
		}
	}
	return nil
}
