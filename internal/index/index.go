// Package index builds and searches the value, text and vector indexes of one segment, as docs/format-indexes.md lays them out.
//
// Storage keeps an index's blocks and knows which of its rows are void. Everything here counts stored rows.
package index

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index/internal/text"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

type kind struct {
	suits func(column.Type) bool
	takes string // what it suits, for a message
	build func(context.Context, *tensorstore.Column, *tensorstore.IndexWriter) (head []byte, err error)
}

var kinds = map[tensorstore.IndexKind]kind{
	tensorstore.ValueIndex:  {suitsValue, "a scalar number, boolean, timestamp or text, or a list of integers or labels", buildValue},
	tensorstore.TextIndex:   {suitsText, "one text a row", text.Build},
	tensorstore.VectorIndex: {suitsVector, "one vector a row, of floats, int8 or uint8", buildVector},
}

// Check says why a kind of index cannot be made on a tensor, if it cannot.
func Check(k tensorstore.IndexKind, f column.Field) error {
	if suits := kinds[k].suits; suits != nil && suits(f.Type) {
		return nil
	}
	return fmt.Errorf("a %s index needs %s, and %q is %s", k, kinds[k].takes, f.Name, f.Type)
}

// Builder is the [tensorstore.Indexer].
type Builder struct{}

// Build implements [tensorstore.Indexer].
func (Builder) Build(ctx context.Context, k tensorstore.IndexKind, c *tensorstore.Column, out *tensorstore.IndexWriter) ([]byte, error) {
	if err := Check(k, c.Field); err != nil {
		return nil, err
	}
	return kinds[k].build(ctx, c, out)
}

// Filter is a condition that an index can answer.
type Filter interface {
	Kind() tensorstore.IndexKind
	// Costs guesses, from the head alone, the nanoseconds that Find would take, and a scan of the same rows.
	Costs(x *tensorstore.Index) (find, scan float64, err error)
	// Find returns the rows that pass, and apart from them those of which the index cannot tell, or nil.
	// It must be called inside Use, and its results are the caller's.
	Find(ctx context.Context, x *tensorstore.Index) (passing, unsure *roaring.Bitmap, err error)
}

// Ranking is an order whose first rows an index can find.
type Ranking interface {
	Kind() tensorstore.IndexKind
	// Shortlist returns, for each segment, distinct allowed rows among which are the best k of them all. They number at least k,
	// unless fewer rows have a value to rank by. It must be called inside Use.
	Shortlist(ctx context.Context, segments []Searched, k int) ([][]uint32, error)
}

// Searched is an index, and the rows that a search may return.
type Searched struct {
	*tensorstore.Index
	Allowed column.Bits // nil for all
	Count   int
}
