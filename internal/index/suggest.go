package index

import (
	"context"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	samples    = 8
	sampleRows = 16
)

// Suggest returns the kind of index that a tensor most likely wants: for text, a text index if most values have several words.
func Suggest(ctx context.Context, c *tensorstore.Column) (tensorstore.IndexKind, error) {
	if c.Rank() > 0 && c.DType.IsFloat() || c.Kind == column.Embedding {
		return tensorstore.VectorIndex, nil
	}
	if !suitsText(c.Type) {
		return tensorstore.ValueIndex, nil
	}
	n, lead := c.Version().Rows(), 0
	err := tensorstore.Use([]*tensorstore.Dataset{c.Version().Dataset()}, func() error {
		for i := range int64(samples) {
			v, err := c.Read(ctx, column.Range(n*i/samples, min(n*i/samples+sampleRows, n*(i+1)/samples)), column.Values, nil)
			if err != nil {
				return err
			}
			for row, text := range v.Strs[:v.Len] {
				if strings.ContainsAny(strings.TrimSpace(text), " \n") && !v.Nulls.Get(row) {
					lead++
				} else if !v.Nulls.Get(row) {
					lead--
				}
			}
		}
		return nil
	})
	if lead > 0 {
		return tensorstore.TextIndex, err
	}
	return tensorstore.ValueIndex, err
}
