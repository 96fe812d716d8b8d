package importer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/tensorql/tensorql/internal/fault"
)

// Usage is an error in the call.
func Usage(format string, args ...any) error { return fault.New(fault.ErrUsage, format, args...) }

// Corrupt is an error for a damaged file.
func Corrupt(format string, args ...any) error { return fault.New(fault.ErrCorrupt, format, args...) }

// Unsupported is an error for a sound file that cannot be imported.
func Unsupported(format string, args ...any) error {
	return fault.New(errors.ErrUnsupported, format, args...)
}

// InFile names the file of an error. The name is quoted, so that it cannot act on a terminal.
func InFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%q: %w", path, withoutPath(err))
}

func withoutPath(err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has context worth keeping
		return e.Err
	}
	return err
}

// Close closes something that was only read, which cannot lose anything.
func Close(c io.Closer) { _ = c.Close() }
