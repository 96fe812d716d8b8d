// Package frompath makes the columns that the names and folders of a table's files give: Hive's partitions, and the split.
package frompath

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// Column has one value for each file.
type Column struct {
	column.Field
	values *column.Vector
}

// Rows repeats the value of one of the files.
func (c Column) Rows(file, n int) *column.Vector { return c.values.Slice(file, file+1).Repeat(n) }

// table is the files of an import, and the columns that they hold themselves.
type table struct {
	job     *importer.Job
	files   []source.File
	stored  []column.Field
	derived []Column
}

// Columns finds those that the files do not hold themselves, as they do the stored ones.
func Columns(ctx context.Context, j *importer.Job, files []source.File, stored []column.Field) []Column {
	t := &table{job: j, files: files, stored: stored}
	t.derived = t.partitions()
	if split, ok := t.splits(ctx); ok {
		return append(t.derived, split)
	}
	return t.derived
}

// Fields gives the columns' names and types.
func Fields(columns []Column) (fields []column.Field) {
	for _, c := range columns {
		fields = append(fields, c.Field)
	}
	return fields
}
