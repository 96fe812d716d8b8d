package repl

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/tql"
)

// maxPending bounds the input that is held while waiting for the end of a statement or a line.
const maxPending = 32 << 20

// Script runs each statement of r as soon as its line has arrived, and stops at the first error.
// The last statement needs no semicolon.
func Script(r io.Reader, run func(statement string) error) error {
	var pending []byte
	chunk := make([]byte, 256<<10)
	for {
		n, err := r.Read(chunk)
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return fmt.Errorf("cannot read the script: %w", err)
		}
		pending = append(pending, chunk[:n]...)
		// Only whole lines are split, or half of a -- comment would be taken for all of it.
		whole := len(pending)
		if !ended {
			if whole > maxPending {
				return fault.New(fault.ErrBadQuery, "the script has a statement or a line of over %d MiB", maxPending>>20)
			}
			newline := bytes.LastIndexByte(chunk[:n], '\n')
			if newline < 0 {
				continue
			}
			whole -= n - newline - 1
		}
		statements, rest := tql.Split(string(pending[:whole]))
		if pending = append([]byte(rest), pending[whole:]...); ended && rest != "" {
			statements = append(statements, rest)
		}
		for _, statement := range statements {
			if err := run(statement); err != nil {
				return err
			}
		}
		if ended {
			return nil
		}
	}
}
