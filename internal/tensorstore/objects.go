package tensorstore

import (
	"context"
	"path"
	"strconv"

	"github.com/tensorql/tensorql/internal/objstore"
)

// listOwnFolders lists all that lies in a dataset's folders, other people's files included.
func listOwnFolders(ctx context.Context, store objstore.Store) ([]objstore.Object, error) {
	var all []objstore.Object
	for _, folder := range ownFolders {
		objects, err := store.List(ctx, folder)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// isOurs reports whether an object at the top of a dataset, or in one of its folders, has a name that we give.
func isOurs(o objstore.Object) bool {
	_, named := objectID(o)
	_, numbered := entryNumber(o.Key)
	return !o.Folder && (named || numbered || o.Key == hintKey || isTemporary(o))
}

func isTemporary(o objstore.Object) bool {
	return objstore.IsTemporary(o.Key) || isClaim(o.Key)
}

// objectID returns the id of an object that refs can point into.
func objectID(o objstore.Object) (id, bool) {
	folder := path.Dir(o.Key)
	object, ok := parseID(path.Base(o.Key))
	return object, ok && folder != logFolder && folder != "."
}

func entryNumber(key string) (int64, bool) {
	number, err := strconv.ParseInt(path.Base(key), 10, 64)
	return number, err == nil && number > 0 && key == entryKey(number)
}

func deleteAll(ctx context.Context, store objstore.Store, objects []objstore.Object) error {
	return inParallel(ctx, objects, func(ctx context.Context, o objstore.Object) error { return store.Delete(ctx, o.Key) })
}
