package exec

import (
	"fmt"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/view"
)

func (e *editor) createIndex() (outcome, error) {
	version, kind := e.Input.Whole(), e.Indexes[0]
	c := version.Columns()[e.Tensors[0]]
	done := outcome{version.Rows(), fmt.Sprintf("Created a %s index on %q", kind, c.Name)}
	if c.HasIndex(kind) {
		done = outcome{sentence: fmt.Sprintf("The %s index on %q was there already, and is now in every segment", kind, c.Name)}
	}
	return done, e.w.CreateIndex(e.Tensors[0], kind, e.Progress)
}

func (e *editor) dropIndex() (outcome, error) {
	var kinds []string
	for _, kind := range e.Indexes {
		if err := e.w.DropIndex(e.Tensors[0], kind); err != nil {
			return outcome{}, err
		}
		kinds = append(kinds, kind.String())
	}
	return outcome{sentence: fmt.Sprintf("Dropped the %s index on %q", strings.Join(kinds, " and the "), e.w.Field(e.Tensors[0]).Name)}, nil
}

func (r *run) showIndexes() (*view.View, error) {
	version := r.Dataset.Head()
	if r.Input != nil && r.Input.Whole() != nil {
		version = r.Input.Whole() // which in a transaction is not yet the head
	}
	var names, kinds []string
	var covered, left, bytes []int64
	for _, c := range version.Columns() {
		for _, kind := range c.Indexes() {
			coverage, err := c.Coverage(r.ctx, kind)
			if err != nil {
				return nil, err
			}
			names, kinds, bytes = append(names, c.Name), append(kinds, kind.String()), append(bytes, coverage.Bytes)
			covered, left = append(covered, coverage.Rows), append(left, version.Rows()-coverage.Rows)
		}
	}
	return tableOf([]string{"column", "kind", "indexed_rows", "unindexed_rows", "bytes"}, texts(names), texts(kinds),
		column.Of(column.Int64, covered), column.Of(column.Int64, left), column.Of(column.Int64, bytes)), nil
}
