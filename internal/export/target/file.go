// Package target makes the files and folders of an export, on disk or in S3, so that a failed one leaves nothing.
package target

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// File has write fill a file or an object, which appears, or is replaced, only if write succeeds. A device or a pipe is simply written to.
func File(ctx context.Context, location string, o objstore.Options, write func(io.Writer) error) error {
	if objstore.IsRemote(location) {
		slash := strings.LastIndexByte(location, '/')
		if slash == len(location)-1 || slash < len("s3://") {
			return notWritable(location)
		}
		store, err := openBucket(location[:slash], location, o)
		if err != nil {
			return err
		}
		defer store.Close() //nolint:errcheck // the object is durable by then
		return upload(ctx, store, location[slash+1:], write)
	}
	old, err := os.Stat(location)
	descriptor := location == "/dev/stdout" || location == "/dev/stderr" || strings.HasPrefix(location, "/dev/fd/") || strings.HasPrefix(location, "/proc/")
	if !descriptor && (err != nil || old.Mode().IsRegular()) {
		return replace(ctx, location, old, write)
	}
	return stream(ctx, location, write)
}

// stream writes to a device or a pipe. A pipe waits for its reader, both to open and to take more, and ctx ends either wait.
func stream(ctx context.Context, path string, write func(io.Writer) error) error {
	opened := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { // only a reader ends the wait to open, so be one
		if r, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			<-opened
			_ = r.Close()
		}
	})
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	stop()
	close(opened)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer context.AfterFunc(ctx, func() { _ = f.SetWriteDeadline(time.Now()) })()
	err = errors.Join(then(ctx.Err(), func() error { return write(f) }), f.Close())
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func notWritable(location string) error {
	return fault.New(fault.ErrBadQuery, "cannot write %q: give a local path, or s3://BUCKET/NAME", objstore.Redact(location))
}

func openBucket(prefix, location string, o objstore.Options) (objstore.Store, error) {
	if !strings.HasPrefix(prefix, "s3://") {
		return nil, notWritable(location)
	}
	o.Anonymous = false // that is for the data that is read
	return objstore.Open(prefix, o)
}

type writerFunc func([]byte) error

func (f writerFunc) Write(p []byte) (int, error) {
	if err := f(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func upload(ctx context.Context, store objstore.Store, key string, write func(io.Writer) error) error {
	object, err := store.Create(ctx, key)
	if err != nil {
		return err
	}
	if err := cmp.Or(write(writerFunc(object.Write)), ctx.Err()); err != nil {
		object.Abort()
		return err
	}
	return object.Commit()
}

func temporaryIn(folder string) string { return filepath.Join(folder, ".tql-"+rand.Text()) }

func replace(ctx context.Context, path string, old fs.FileInfo, write func(io.Writer) error) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	temporary := temporaryIn(filepath.Dir(target))
	discard := func() { _ = os.Remove(temporary) }
	defer discard()
	defer context.AfterFunc(ctx, discard)() // in case the process is ended before write returns
	if err := create(temporary, path, old, write); err != nil {
		return err
	}
	return cannotWrite(path, then(ctx.Err(), func() error { return os.Rename(temporary, target) }))
}

func then(err error, next func() error) error {
	if err != nil {
		return err
	}
	return next()
}

// create writes a new file durably, with the permissions of any old one. Errors call it by the name that the user knows.
func create(path, name string, old fs.FileInfo, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return cannotWrite(name, err)
	}
	defer f.Close() //nolint:errcheck // only after a failure is it still open
	if old != nil {
		if err := f.Chmod(old.Mode().Perm()); err != nil {
			return cannotWrite(name, err)
		}
	}
	err = write(writerFunc(func(p []byte) error {
		_, err := f.Write(p)
		return cannotWrite(name, err)
	}))
	return then(err, func() error { return cannotWrite(name, cmp.Or(f.Sync(), f.Close())) })
}

// cannotWrite leaves out the error's own path, which may be that of a temporary file.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	folder := filepath.Dir(filepath.Clean(path))
	if _, missing := os.Stat(folder); errors.Is(err, fs.ErrNotExist) && missing != nil {
		return fmt.Errorf("cannot write %q: %w; make the folder %q first", path, err, folder)
	}
	return fmt.Errorf("cannot write %q: %w", path, err)
}
