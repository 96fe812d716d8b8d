// Package rows reads a segment's rows for the builder of an index.
package rows

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	batchBytes = 8 << 20
	batchRows  = 1 << 16
)

// Each visits all of a column in order, a few megabytes at a time. The values are valid during the visit only.
func Each(ctx context.Context, c *tensorstore.Column, visit func(first int, values *column.Vector) error) error {
	n, spare := c.Version().Rows(), column.Empty(c.Type)
	step := max(1, min(batchRows, batchBytes*n/max(c.Summary.Bytes, 1)))
	for from := int64(0); from < n; from += step {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := tensorstore.Use([]*tensorstore.Dataset{c.Version().Dataset()}, func() error {
			values, err := c.Read(ctx, column.Range(from, min(n, from+step)), column.Values, spare)
			if err != nil {
				return err
			}
			return visit(int(from), values)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
