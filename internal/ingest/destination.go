package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// destination writes a table's batches to a dataset, matching columns and classes by name.
type destination struct {
	store   objstore.Store
	dataset *tensorstore.Dataset // nil until begin, if the dataset is new
	writer  *tensorstore.Writer

	fields  []column.Field // the table's
	targets []int          // for each of them, its index in the dataset
	classes [][]int64      // and the dataset's id for each of its classes
}

func (d *destination) open(ctx context.Context, o Options) (err error) {
	if !tensorstore.Exists(ctx, d.store) {
		if o.Branch != "" && o.Branch != "main" {
			return importer.Usage("there is no dataset at %q yet, and a new one starts on the branch main; leave out --at", d.store)
		}
		return nil
	}
	if d.dataset, err = tensorstore.Open(ctx, d.store, tensorstore.Options{At: o.Branch, Indexer: index.Builder{}}); err == nil && d.dataset.Branch() == "" {
		return importer.Usage("%q is not a branch, so nothing can be added to it; start one there with: tql branch NAME --at REF", o.Branch)
	}
	return err
}

// schema is that of the existing dataset, or nil.
func (d *destination) schema() []column.Field {
	if d.dataset == nil {
		return nil
	}
	return d.dataset.Head().Schema()
}

// begin starts a commit. Columns and classes are matched anew for each, since other writers may have come between.
func (d *destination) begin(ctx context.Context, fields []column.Field) (err error) {
	if d.dataset == nil {
		if d.dataset, err = tensorstore.Prepare(ctx, d.store, fields, tensorstore.Options{Indexer: index.Builder{}}); err != nil {
			return err
		}
	}
	d.writer, d.fields = d.dataset.NewWriter(ctx), slices.Clip(fields)
	return d.match()
}

func (d *destination) match() (err error) {
	schema := d.writer.Schema()
	widened := slices.Clone(d.fields)
	for i, f := range widened {
		if k := importer.FieldIndex(schema, f.Name); k >= 0 && converts(f.Type, schema[k].Type) {
			widened[i].DType, widened[i].Unit = schema[k].DType, schema[k].Unit
		}
	}
	if d.targets, err = importer.MatchSchema(widened, schema, "the source", "the dataset"); err != nil {
		return fmt.Errorf("cannot append to %q: %w", d.store, err)
	}
	d.classes = make([][]int64, len(d.fields))
	for i, f := range d.fields {
		for _, name := range f.Classes {
			id, err := d.writer.ClassID(d.targets[i], name)
			if err != nil {
				return fmt.Errorf("cannot append to %q: %w", d.store, err)
			}
			d.classes[i] = append(d.classes[i], int64(id))
		}
	}
	return nil
}

// add takes the columns that a table comes upon late.
func (d *destination) add(fields []column.Field) error {
	if len(fields) == 0 {
		return nil
	}
	for _, f := range fields {
		if err := d.writer.AddTensor(f, nil); err != nil {
			return err
		}
	}
	d.fields = append(d.fields, fields...)
	return d.match()
}

func (d *destination) append(vectors []*column.Vector) (err error) {
	ordered := make([]*column.Vector, len(vectors))
	for i, v := range vectors {
		from, to := d.fields[i].Type, d.writer.Field(d.targets[i]).Type
		switch {
		case d.classes[i] != nil:
			v, err = renumber(v, d.classes[i], to.DType)
		case from.DType != to.DType || from.Unit != to.Unit:
			v, err = convert(v, from, to)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", d.fields[i].Name, err)
		}
		ordered[d.targets[i]] = v
	}
	return d.writer.Append(ordered)
}

// close drops whatever was not committed. It has no error to give: a commit is already durable.
func (d *destination) close() {
	if d.writer != nil {
		d.writer.Abort()
	}
	if d.dataset != nil {
		_ = d.dataset.Close()
	} else {
		_ = d.store.Close()
	}
}
