package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/foreign"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// folder is one that a walk has reached.
type folder struct {
	File
	want    *pattern // nil for all that it holds
	trail   []string // on disk, the resolved paths of the folders that led to it, and last its own
	entries func() ([]entry, error)
}

// walk is the search of one source.
type walk struct {
	*Set
	destination string // resolved
	listing     sync.WaitGroup
}

// addFolder adds the files under a folder, or those that match.
func (s *Set) addFolder(ctx context.Context, f File, want *pattern) error {
	w := &walk{Set: s, destination: resolve(s.Destination)}
	defer w.listing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	top := &folder{File: f, want: want, entries: func() ([]entry, error) { return f.at.list(ctx, f.Path) }}
	if f.at.root == "" {
		top.trail = []string{resolve(f.Path)}
	}
	return w.search(ctx, top, true)
}

func (w *walk) search(ctx context.Context, dir *folder, top bool) error {
	entries, err := dir.entries()
	dir.entries = nil
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && (top || dir.at.root != ""):
		return inFile(dir.Path, err)
	case err != nil:
		return w.Unreadable(dir.Path, err)
	case len(entries) == 0:
		w.Ignored++
	}
	switch err := w.checkOwner(ctx, dir, entries); {
	case err == nil:
	case top:
		return err
	default:
		if w.Ignored++; errors.Is(err, errors.ErrUnsupported) {
			w.Passed = append(w.Passed, err)
		}
		return nil
	}
	slices.SortFunc(entries, byPath)
	entries, below := w.sift(ctx, dir, entries)
	w.Files = slices.Grow(w.Files, len(entries)-len(below))
	for started, next := 0, 0; len(entries) > 0; entries = entries[1:] {
		switch e := entries[0]; {
		case e.mode.IsDir():
			for ; started < min(next+Requests, len(below)); started++ {
				list := below[started].entries
				w.listing.Go(func() { _, _ = list() })
			}
			err = w.search(ctx, below[next], false)
			next++
		case errors.Is(e.err, fs.ErrPermission):
			err = w.Unreadable(dir.child(e).Path, e.err)
		default: // a broken link too, which matters if its name promises data
			w.Files = append(w.Files, dir.child(e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// byPath orders entries as the paths of the files in and among them.
func byPath(a, b entry) int {
	key := func(e entry) string {
		if e.mode.IsDir() {
			return e.name + "/"
		}
		return e.name
	}
	return strings.Compare(key(a), key(b))
}

// sift keeps the entries that are wanted, and readies the folders among them.
func (w *walk) sift(ctx context.Context, dir *folder, entries []entry) (kept []entry, below []*folder) {
	kept = entries[:0]
	for _, e := range entries {
		want, ok := dir.want.step(e)
		switch {
		case !ok:
			continue
		case isClutter(e.name) || !e.regular() && !e.mode.IsDir():
			w.Ignored++
			continue
		case e.mode.IsDir():
			f := dir.child(e)
			trail, ok := w.extend(dir.trail, f, e)
			if !ok {
				w.Ignored++
				continue
			}
			below = append(below, &folder{f, want, trail, sync.OnceValues(func() ([]entry, error) { return f.at.list(ctx, f.Path) })})
		}
		kept = append(kept, e)
	}
	return kept, below
}

func isClutter(name string) bool {
	return name == "" || name[0] == '.' || name == "__MACOSX" || name == "@eaDir"
}

// extend adds a folder to a trail, unless it leads back up the tree or is the destination.
func (w *walk) extend(trail []string, f File, e entry) ([]string, bool) {
	if trail == nil {
		return nil, f.Path != strings.TrimRight(w.Destination, "/")
	}
	resolved := filepath.Join(trail[len(trail)-1], e.name)
	if e.mode&fs.ModeSymlink != 0 {
		resolved = resolve(f.Path)
	}
	const separator = string(filepath.Separator)
	loops := slices.ContainsFunc(trail, func(passed string) bool {
		return strings.HasPrefix(passed+separator, strings.TrimSuffix(resolved, separator)+separator)
	})
	return append(slices.Clip(trail), resolved), !loops && resolved != w.destination
}

func (dir *folder) child(e entry) File {
	f := File{Source: dir.Source, Size: e.size, Stamp: e.stamp, at: dir.at}
	if dir.at.root == "" {
		f.Path = filepath.Join(dir.Path, e.name)
	} else {
		f.Path = strings.TrimSuffix(dir.Path, "/") + "/" + e.name
	}
	if f.Inner = e.name; dir.Inner != "" {
		f.Inner = dir.Inner + "/" + e.name
	}
	if strings.HasSuffix(f.Path, f.Inner) {
		f.Inner = f.Path[len(f.Path)-len(f.Inner):] // one string serves for both
	}
	return f
}

// checkOwner refuses a folder that is a dataset, of ours or of another system.
func (w *walk) checkOwner(ctx context.Context, dir *folder, entries []entry) error {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
	}
	if has("log") && dir.Location() != "" && w.isDataset(ctx, dir.Path) {
		return fault.New(fault.ErrUsage, "%q is a TensorQL dataset already", dir.Path)
	}
	if w.Foreign || dir.want != nil {
		return nil
	}
	advice := foreign.Folder(has, func(name string) []byte {
		s, err := dir.child(entries[slices.IndexFunc(entries, func(e entry) bool { return e.name == name })]).Stream(ctx)
		if err != nil {
			return nil
		}
		defer closeRead(s)
		data, _ := io.ReadAll(io.LimitReader(s, 1<<20))
		return data
	})
	if advice != "" && advice != foreign.HuggingFace {
		return fault.New(errors.ErrUnsupported, "%q is %s", dir.Path, advice)
	}
	return nil
}

func (w *walk) isDataset(ctx context.Context, location string) bool {
	store, err := objstore.Open(location, w.Store)
	if err != nil {
		return false
	}
	defer closeRead(store)
	return tensorstore.Exists(ctx, store)
}
