package tensorstore

import (
	"context"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
)

// Hold keeps remote pages in their datasets' caches for a read that is to come. It is safe for concurrent use.
type Hold struct {
	mu     sync.Mutex
	pinned map[*Dataset][]*cachedBlock
}

// Load fetches the pages and tiles of some rows of a remote column, as far as the cache has room.
// It is only a hint, and leaves any error for the read to find.
func (h *Hold) Load(ctx context.Context, c *Column, rows column.Rows) {
	if !c.version.dataset.Remote() || c.LoadTables(ctx, rows) != nil {
		return
	}
	d, seen := c.version.dataset, map[ref]bool{}
	var refs []ref
	_ = c.eachBlock(ctx, rows, 0, func(key blockKey) {
		if at := (ref{key.chunk, key.extent}); !seen[at] {
			refs, seen[at] = append(refs, at), true
		}
	})
	blocks := d.secure(ctx, refs, true)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pinned == nil {
		h.pinned = map[*Dataset][]*cachedBlock{}
	}
	h.pinned[d] = append(h.pinned[d], blocks...)
}

// Release lets the caches drop what has been loaded.
func (h *Hold) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for d, blocks := range h.pinned {
		d.blocks.unpin(blocks)
	}
	h.pinned = nil
}
