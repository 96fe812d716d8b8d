package tensorstore

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
)

// Prefetch starts the disk on rows that will soon be read, if the column's samples are large enough to have a page each.
// It is only a hint, and leaves any error for the read to find.
func (c *Column) Prefetch(ctx context.Context, rows column.Rows) {
	d := c.version.dataset
	if d.mapper == nil || !c.large() {
		return
	}
	cur, err := c.open(ctx)
	if err == nil {
		rows, err = c.version.storedRows(ctx, rows)
	}
	for i := 0; err == nil && i < rows.Len(); i++ {
		if rows.At(i) < 0 { // the missing side of a join
			continue
		}
		last := cur.page
		if err = cur.seek(rows.At(i)); err == nil && cur.page != last && cur.page.length > 0 && cur.page.mapped.Load() == nil {
			d.mapper.Prefetch(cur.chunk().key(chunkFolder), cur.page.offset, cur.page.padded())
		}
	}
}

// large reports whether the column's samples tend to have a page each.
func (c *Column) large() bool {
	return c.Summary.Bytes >= c.version.stored*int64(c.version.dataset.options.PageBytes/largeShare)
}
