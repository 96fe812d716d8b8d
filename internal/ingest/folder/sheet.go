package folder

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/declare"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/ingest/text"
)

// sheet is the metadata files as one table. It is in memory, since rows go in the order of their files' paths.
type sheet struct {
	fields  []column.Field
	vectors []*column.Vector
	origins []*source.File // of each row
}

func (s *sheet) has(name string) bool { return importer.FieldIndex(s.fields, name) >= 0 }

func (s *sheet) drop(name string) {
	i := importer.FieldIndex(s.fields, name)
	s.fields, s.vectors = slices.Delete(s.fields, i, i+1), slices.Delete(s.vectors, i, i+1)
}

func readSheet(ctx context.Context, j *importer.Job, files []source.File) (s sheet, skipped []importer.Skip, err error) {
	inner := &importer.Job{Options: j.Options, Existing: j.Existing}
	inner.Columns.Images = append([]string{fileName}, j.Columns.Images...) // so that a name such as 001 stays text
	defer passWarnings(inner, j)
	plain, err := text.Open(ctx, inner, files)
	if err != nil {
		return s, nil, err
	}
	table, err := withLabel(ctx, inner, plain)
	if err != nil {
		return s, nil, err
	}
	s.fields = slices.Clone(table.Schema())
	for _, f := range s.fields {
		s.vectors = append(s.vectors, column.Empty(f.Type))
	}
	err = table.Read(ctx, 0, func(b importer.Batch) error {
		skipped = append(skipped, b.Skipped...)
		for i, v := range b.Vectors {
			kept := s.vectors[i].Flat()
			before := len(kept.Strs)
			s.vectors[i].Append(v, 0, v.Len)
			for k := before; k < len(kept.Strs); k++ {
				kept.Strs[k] = strings.Clone(kept.Strs[k])
			}
		}
		for len(s.vectors) > 0 && len(s.origins) < s.vectors[0].Len {
			s.origins = append(s.origins, &files[text.FileOf(plain, b)])
		}
		return nil
	})
	return s, skipped, err
}

// withLabel makes a class label of a column called label that holds names or integers, also if they are written as 1.0.
func withLabel(ctx context.Context, inner *importer.Job, table importer.Table) (importer.Table, error) {
	fields := table.Schema()
	i := importer.FieldIndex(fields, "label")
	if i < 0 {
		return table, nil
	}
	if d := fields[i].DType; d.IsFloat() {
		old, appending := inner.ExistingField("label")
		if _, asked := inner.Text.Types["label"]; asked || appending && old.Kind != column.Label || fields[i].Rank() > 0 {
			return table, nil
		}
	} else if d != column.Text && !d.IsInteger() {
		return table, nil
	}
	j := &importer.Job{Existing: inner.Existing}
	j.ClassNames, j.Columns.Labels = inner.ClassNames, []string{"label"}
	labelled, err := declare.Apply(ctx, j, table, nil)
	if errors.Is(err, declare.ErrNotInteger) {
		return table, nil
	}
	passWarnings(j, inner)
	return labelled, err
}

func passWarnings(from, to *importer.Job) {
	warnings, _ := from.Noted()
	for _, w := range warnings {
		to.Warn("%s", w)
	}
}
