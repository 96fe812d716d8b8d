package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/parallel"
)

const (
	defaultExpansion = 200
	freeExpansion    = 256 << 20 // up to this size, data may have been compressed by any factor

	// Requests is how many are worth having under way for small remote reads.
	Requests = 16
)

// Options say how to find files.
type Options struct {
	Store        objstore.Options
	MaxExpansion int    // the factor by which data may grow when unpacked; 0 for the default
	Destination  string // a folder that is never searched
	// Foreign has the folders of other systems, such as Lance's, searched like any other.
	Foreign bool
	// Unreadable is told of a folder that cannot be searched. Its error ends the search.
	Unreadable func(path string, why error) error
}

// Set is the files of one import, which can be read until it is closed.
type Set struct {
	Options
	Files   []File
	Ignored int     // hidden files, empty folders and the like
	Passed  []error // says what each folder of another system is

	disk    *place
	fetcher *objstore.Fetcher
	scratch scratch
	ahead   atomic.Int64 // bytes that remote files hold in memory

	mu       sync.Mutex
	archives []io.Closer
	packed   float64 // the stored bytes of all that has been unpacked
	unpacked int64
}

// NewSet returns an empty set.
func NewSet(o Options) *Set {
	s := &Set{Options: o, fetcher: objstore.NewFetcher(o.Store, func(*url.URL) error { return nil })}
	s.disk = &place{volume: disk{}, set: s, swell: 1}
	return s
}

// Close frees the connections, archives and temporary copies.
func (s *Set) Close() {
	for _, a := range s.archives {
		closeRead(a)
	}
	s.scratch.file.Discard()
	s.fetcher.Close()
}

// Add finds the files of each source in turn, a folder's or a pattern's in the order of their paths.
func (s *Set) Add(ctx context.Context, sources []string) error {
	var names []string
	for _, source := range sources {
		if _, err := os.Lstat(source); err == nil {
			names = append(names, source)
			continue
		}
		expanded, err := expandBraces(source)
		if err != nil {
			return inFile(source, err)
		}
		names = append(names, expanded...)
	}
	type named struct {
		File
		entry
	}
	next := 0
	return parallel.Ordered(ctx, Requests, len(names), func(_, i int) (named, error) {
		f, err := s.locate(names[i])
		if err != nil || names[i] == "-" {
			return named{File: f}, inFile(names[i], err)
		}
		e, err := f.at.stat(ctx, f.Path)
		e.err = err
		return named{f, e}, nil
	}, func(n named) error {
		next++
		return s.addNamed(ctx, names[next-1], n.File, n.entry)
	})
}

// locate places a path or URL, without touching it.
func (s *Set) locate(name string) (File, error) {
	if objstore.IsRemote(name) {
		return s.locateRemote(name)
	}
	absolute, err := filepath.Abs(name)
	return File{Path: name, Source: absolute, at: s.disk}, err
}

func (s *Set) addNamed(ctx context.Context, name string, f File, e entry) (err error) {
	switch {
	case name == "-":
		f, err = s.readStdin(ctx)
	case e.err != nil && hasWildcard(f):
		return s.addMatches(ctx, f)
	case errors.Is(e.err, fs.ErrNotExist):
		err = fault.Mark(fault.ErrNotFound, withoutPath(e.err))
	case e.err != nil:
		err = e.err
	case e.mode.IsDir():
		return s.addFolder(ctx, f, nil)
	case e.regular():
		f, err = f.described(ctx, e)
	case e.mode&fs.ModeNamedPipe != 0:
		f, err = s.readPipe(ctx, name, func() (io.ReadCloser, error) { return os.Open(name) })
	default:
		err = fault.New(fault.ErrUsage, "it is neither a file, a folder nor a pipe")
	}
	if err == nil {
		s.Files = append(s.Files, f)
	}
	return inFile(name, err)
}

// checkExpansion refuses a decompression bomb.
func (s *Set) checkExpansion(packed float64, unpacked int64) error {
	limit := cmp.Or(s.MaxExpansion, defaultExpansion)
	if unpacked <= freeExpansion || float64(unpacked) <= packed*float64(limit) {
		return nil
	}
	return fault.New(fault.ErrLimit, "unpacking makes %d bytes of %.0f, and the limit against decompression bombs is %d times as many; "+
		"if you trust the file, raise it with --max-expansion", unpacked, packed, limit)
}

// expanded checks an archive or a copy, and then all of them together, as a bomb may come in many small parts.
func (s *Set) expanded(packed float64, unpacked int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packed, s.unpacked = s.packed+packed, s.unpacked+unpacked
	return cmp.Or(s.checkExpansion(packed, unpacked), s.checkExpansion(s.packed, s.unpacked))
}

// inFile names the file of an error, unless the error does so itself.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	quoted := fmt.Sprintf("%q", objstore.Redact(path))
	if err = withoutPath(err); strings.Contains(err.Error(), quoted) {
		return err
	}
	return fmt.Errorf("%s: %w", quoted, err)
}

func withoutPath(err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has context worth keeping
		return e.Err
	}
	return err
}
