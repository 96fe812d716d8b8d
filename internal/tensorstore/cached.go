package tensorstore

import (
	"context"

	"github.com/tensorql/tensorql/internal/diskcache"
)

type metadataKey struct{}

// asMetadata marks reads of blocks that have a place in the disk cache even when it is full.
func asMetadata(ctx context.Context) context.Context {
	return context.WithValue(ctx, metadataKey{}, true)
}

func isMetadata(ctx context.Context) bool { return ctx.Value(metadataKey{}) != nil }

func (e extent) cacheKey(object string, metadata bool) diskcache.Key {
	return diskcache.Key{Object: object, Offset: e.offset, Length: e.length, Sum: e.sum, Metadata: metadata}
}

// fromCache fills the pieces that the disk cache has, and returns the others.
func (d *Dataset) fromCache(ctx context.Context, key string, pieces []*piece) (missing []*piece) {
	if d.shelf == nil {
		return pieces
	}
	meter, metadata := meterOf(ctx), isMetadata(ctx)
	for _, p := range pieces {
		if d.shelf.Get(p.cacheKey(key, metadata), p.into[:p.length]) {
			p.cached = true
			clear(p.into[p.length:])
			meter.cacheHit(p.length)
		} else {
			missing = append(missing, p)
			meter.cacheMiss()
		}
	}
	return missing
}

// admit offers the disk cache those of some pieces that arrived sound.
func (d *Dataset) admit(ctx context.Context, key string, pieces []*piece) {
	if d.shelf == nil {
		return
	}
	for _, p := range pieces {
		if p.err == nil {
			d.shelf.Put(p.cacheKey(key, isMetadata(ctx)), p.into[:p.length])
		}
	}
}
