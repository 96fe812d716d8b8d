package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/tensorql/tensorql/internal/fault"
)

func usage(format string, args ...any) error { return fault.New(ErrUsage, format, args...) }

func corrupt(format string, args ...any) error { return fault.New(fault.ErrCorrupt, format, args...) }

func unsupported(format string, args ...any) error {
	return fault.New(errors.ErrUnsupported, format, args...)
}

// inFile names the file of an error. The name is quoted, so that it cannot act on a terminal.
func inFile(path string, err error) error {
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

// closeRead closes something that was only read, which cannot lose anything.
func closeRead(c io.Closer) { _ = c.Close() }

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
