package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// claimPrefix starts the name of an object at the top of a copy in progress.
// It keeps new datasets out, and tells a later copy that what lies there may be thrown away.
const claimPrefix = "unfinished-copy-"

func isClaim(key string) bool {
	rest, ok := strings.CutPrefix(key, claimPrefix)
	_, named := parseID(rest)
	return ok && named
}

// copyTarget is a store that a copy has claimed.
type copyTarget struct {
	objstore.Store
	claim string
}

// claimTarget takes a store that is vacant, or that holds an unfinished copy.
func claimTarget(ctx context.Context, store objstore.Store) (*copyTarget, error) {
	t := &copyTarget{store, claimPrefix + newID().String()}
	names, err := topNames(ctx, store)
	if err != nil {
		return nil, fmt.Errorf("cannot copy to %q: %w", store, err)
	}
	if err := t.checkNoDataset(ctx); err != nil {
		return nil, err
	}
	claims := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isClaim(name) })
	others := slices.DeleteFunc(names, func(name string) bool { return isClaim(name) || !isForeign(name) })
	objects, err := listOwnFolders(ctx, store)
	if err != nil {
		return nil, fmt.Errorf("cannot copy to %q: %w", store, err)
	}
	for _, o := range objects {
		if !strings.HasPrefix(path.Base(o.Key), ".") && (len(claims) == 0 || !isOurs(o)) {
			others = append(others, o.Key)
		}
	}
	if len(others) > 0 {
		return nil, fault.New(fault.ErrConflict, "cannot copy to %q: the folder holds other files, such as %q", store, others[0])
	}
	if err := store.PutIfAbsent(ctx, t.claim, nil); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
		defer cancel()
		_ = store.Delete(ctx, t.claim)
		return nil, fmt.Errorf("cannot copy to %q: %w", store, err)
	}
	for _, claim := range claims {
		if err := store.Delete(ctx, claim); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// releaseIfComplete ends a copy as of the given entry that was cut short with nothing left to do but drop its claim.
func releaseIfComplete(ctx context.Context, store objstore.Store, source entry) bool {
	names, _ := topNames(ctx, store)
	i := slices.IndexFunc(names, isClaim)
	if i < 0 {
		return false
	}
	newest, err := (&Dataset{store: store}).findNewest(ctx, entry{})
	return err == nil && newest.id == source.id && store.Delete(ctx, names[i]) == nil
}

// checkNoDataset looks at the hint too, which is all that marks a dataset whose first entry is lost.
func (t *copyTarget) checkNoDataset(ctx context.Context) error {
	for _, key := range []string{entryKey(1), hintKey} {
		if _, err := t.Get(ctx, key); err == nil {
			return errExists(t.Store)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (t *copyTarget) checkClaim(ctx context.Context) error {
	_, err := t.Get(ctx, t.claim)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.ErrConflict, "cannot copy to %q: another copy to it has started", t.Store)
	}
	return err
}

// clear removes what an attempt at copying wrote, unless that has become a dataset or another copy's.
func (t *copyTarget) clear(ctx context.Context) error {
	objects, err := listOwnFolders(ctx, t.Store)
	if err == nil {
		err = t.checkClaim(ctx)
	}
	if err == nil {
		err = t.checkNoDataset(ctx)
	}
	if err != nil {
		return err
	}
	return deleteAll(ctx, t.Store, slices.DeleteFunc(objects, func(o objstore.Object) bool { return !isOurs(o) }))
}
