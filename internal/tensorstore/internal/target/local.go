package target

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tensorql/tensorql/internal/objstore"
)

// openFlags keep a pipe that takes a file's place from blocking the open.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

var errNotRegular = errors.New("it is not a regular file")

// readFile reads a file under a prefix, which no symbolic link may lead out of.
func readFile(prefix, file address, limit int) ([]byte, error) {
	name, stat, open := file.path(), os.Stat, os.OpenFile
	if below := file.segments[len(prefix.segments):]; len(below) > 0 {
		root, err := os.OpenRoot(prefix.path())
		if err != nil {
			return nil, err
		}
		defer root.Close() //nolint:errcheck // it was only read
		name, stat, open = filepath.Join(below...), root.Stat, root.OpenFile
	}
	// Merely opening a device can have effects, so look first as well.
	if err := checkFile(limit)(stat(name)); err != nil {
		return nil, err
	}
	f, err := open(name, openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	info, err := f.Stat()
	if err := checkFile(limit)(info, err); err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

func checkFile(limit int) func(fs.FileInfo, error) error {
	return func(info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return errNotRegular
		case info.Size() > int64(limit):
			return objstore.ErrTooLarge
		}
		return nil
	}
}
