package exec

import (
	"context"

	"github.com/tensorql/tensorql/internal/diskcache"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Access is how a session reaches storage.
type Access struct {
	Store objstore.Options
	Cache *diskcache.Cache   // may be nil
	Links *tensorstore.Links // nil follows none
}

// Open opens the dataset at a location. An empty ref is the branch main.
func (a Access) Open(ctx context.Context, location, ref string) (*tensorstore.Dataset, error) {
	store, err := objstore.Open(location, a.Store)
	if err != nil {
		return nil, err
	}
	return tensorstore.Open(ctx, store, tensorstore.Options{Indexer: index.Builder{}, Links: a.Links, At: ref, Cache: a.Cache})
}

// Target returns the store that a copy or an export is written to. Anonymous access is for the public source, not for that.
func (a Access) Target(location string) (objstore.Store, error) {
	a.Store.Anonymous = false
	return objstore.Open(location, a.Store)
}

// Engine is what stands behind a root package's dataset or view.
type Engine struct {
	Session *Session
	Dataset *tensorstore.Dataset // nil if none is open
}
