package rowlist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/tensorql/tensorql/internal/fault"
)

// File is a temporary file with no name, so that nothing is left however the process ends.
// It is freed by Close, or once it is unreachable. Reads may run concurrently, but not beside a write.
type File struct {
	*handle
	dir     string
	size    int64
	cleanup runtime.Cleanup
}

// handle is what must be freed. It is apart from File because a cleanup cannot refer to its own object.
type handle struct {
	os     *os.File
	mapped []byte
	named  bool // Windows cannot remove an open file
}

// NewFile creates a temporary file in dir, or in the system's folder if that is empty.
func NewFile(dir string) (*File, error) {
	f := &File{dir: cmp.Or(dir, os.TempDir())}
	file, err := os.CreateTemp(f.dir, "tql-spill-*")
	if err != nil {
		return nil, f.describe("create", err)
	}
	f.handle = &handle{os: file, named: os.Remove(file.Name()) != nil}
	f.cleanup = runtime.AddCleanup(f, (*handle).free, f.handle)
	return f, nil
}

// Size is the number of bytes written.
func (f *File) Size() int64 { return f.size }

// Write appends to the file.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.os.Write(p)
	f.size += int64(n)
	return n, f.describe("write", err)
}

// ReadAt fills p from the given offset.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	defer runtime.KeepAlive(f)
	n, err := f.os.ReadAt(p, offset)
	return n, f.describe("read", err)
}

// Close frees the file's space.
func (f *File) Close() {
	f.cleanup.Stop()
	f.free()
}

// mapAll spares random reads a system call each. Where mapping fails they still work.
func (f *File) mapAll() { f.mapped = mapFile(f.os, f.size) }

// view lends the mapped bytes to use.
func (f *File) view(use func([]byte) error) error {
	defer runtime.KeepAlive(f)
	return fault.Guard(
		func(uintptr) error { return f.describe("read", errors.New("input/output error")) },
		func() error { return use(f.mapped) })
}

func (f *File) describe(verb string, err error) error {
	if err == nil {
		return nil
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err // the file's own name would mean nothing to the user
	}
	return fmt.Errorf("cannot %s a temporary file in %s, for rows past the memory budget: %w", verb, f.dir, err)
}

// free ignores errors, since nobody wants the contents any more.
func (h *handle) free() {
	if h.mapped != nil {
		unmap(h.mapped)
		h.mapped = nil
	}
	_ = h.os.Close()
	if h.named {
		_ = os.Remove(h.os.Name())
		h.named = false
	}
}
