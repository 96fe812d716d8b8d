package source

import (
	"errors"
	"fmt"
	"os"
)

// ErrScratch is a failure to write a temporary copy.
var ErrScratch = errors.New("cannot keep a copy in the temporary folder (TMPDIR names another)")

// ScratchError marks an error, if there is one, as [ErrScratch].
func ScratchError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrScratch, err)
}

// Temp is a temporary file. Where the system allows, it has no name, so that a crash leaves nothing.
type Temp struct{ *os.File }

// NewTemp makes an empty one, which must be discarded.
func NewTemp() (*Temp, error) {
	f, err := os.CreateTemp("", "tql-import-")
	if err != nil {
		return nil, ScratchError(err)
	}
	_ = os.Remove(f.Name())
	return &Temp{f}, nil
}

// Discard closes and removes the file, if there is one.
func (t *Temp) Discard() {
	if t != nil {
		_, _ = t.Close(), os.Remove(t.Name())
	}
}
