package tensorstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/foreign"
	"github.com/tensorql/tensorql/internal/objstore"
)

// ownFolders are all that a dataset has at its top.
var ownFolders = []string{chunkFolder, versionFolder, viewFolder, cleanupFolder, logFolder}

// Exists reports whether a store holds a dataset, without opening it.
func Exists(ctx context.Context, store objstore.Store) bool {
	return store.ReadAt(ctx, entryKey(1), make([]byte, 1), 0) == nil
}

// whyNoDataset explains a store that has no log.
func whyNoDataset(ctx context.Context, store objstore.Store) error {
	names, err := topNames(ctx, store)
	if errors.Is(err, syscall.ENOTDIR) {
		advice := cmp.Or(foreign.File(headOf(store.String())), "a file, and a dataset is a folder made by tql import")
		return fault.New(fault.ErrNotFound, "no dataset at %q: it is %s", store, advice)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return fault.New(fault.ErrNotFound, "no dataset at %q: the server has no %s there", store, entryKey(1))
	}
	if err != nil {
		return err
	}
	has := func(name string) bool { return slices.Contains(names, name) }
	read := func(name string) []byte {
		data, _ := store.Get(ctx, name)
		return data
	}
	if advice := foreign.Folder(has, read); advice != "" {
		return fault.New(fault.ErrNotFound, "no dataset at %q: it is %s", store, advice)
	}
	switch {
	case slices.ContainsFunc(names, isClaim):
		return fault.New(fault.ErrNotFound, "no dataset at %q: a copy to it is under way, or was cut short and can be run again", store)
	case len(names) == 0:
		return fault.New(fault.ErrNotFound, "no dataset at %q: the folder is missing or empty", store)
	case !slices.ContainsFunc(names, isForeign):
		return fault.New(fault.ErrNotFound, "no dataset at %q: nothing was committed there, as when its first import is cut short", store)
	}
	return fault.New(fault.ErrNotFound, "no dataset at %q: the folder holds other files; make a dataset of them with tql import", store)
}

// headOf gives the first bytes of a regular file, if they can be read.
func headOf(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close() //nolint:errcheck // only read
	head, _ := io.ReadAll(io.LimitReader(f, foreign.HeadBytes))
	return head
}

// checkVacant keeps a new dataset out of a folder that holds someone's files.
func checkVacant(ctx context.Context, store objstore.Store) error {
	names, err := topNames(ctx, store)
	if err != nil {
		return fmt.Errorf("cannot create a dataset at %q: %w", store, err)
	}
	if i := slices.IndexFunc(names, isForeign); i >= 0 {
		return fault.New(fault.ErrConflict, "cannot create a dataset at %q: the folder holds other files, such as %q", store, names[i])
	}
	return nil
}

func topNames(ctx context.Context, store objstore.Store) ([]string, error) {
	objects, err := store.List(ctx, "")
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.Key
	}
	return names, err
}

func isForeign(name string) bool {
	return !strings.HasPrefix(name, ".") && !slices.Contains(ownFolders, name) && name != "lost+found"
}
