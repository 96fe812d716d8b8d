package repl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/tql"
)

// maxPending bounds the input that is held while waiting for the end of a statement or a line.
const maxPending = 32 << 20

// Script runs each statement of r as soon as its line has arrived, and stops at the first error.
// The last statement needs no semicolon.
func Script(r io.Reader, run func(statement string) error) error {
	var pending []byte
	linesBefore := 0 // the pending input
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
		text := string(pending[:whole])
		statements, rest := tql.Split(text)
		if pending = append([]byte(rest), pending[whole:]...); ended && rest != "" {
			statements = append(statements, rest)
		}
		for i, statement := range statements {
			if err := run(statement); err != nil {
				return atLine(err, linesBefore+strings.Count(text[:startOfLast(text, statements[:i+1])], "\n")+1)
			}
		}
		if ended {
			return nil
		}
		linesBefore += strings.Count(text[:len(text)-len(rest)], "\n")
	}
}

// startOfLast returns the offset of the last of some statements, which are the first that text was split into.
func startOfLast(text string, statements []string) (start int) {
	end := 0
	for _, statement := range statements {
		for start = end; ; start++ {
			start += strings.Index(text[start:], statement)
			if _, rest := tql.Split(text[end:start] + "x"); rest == "x" { // not a copy in a comment
				break
			}
		}
		end = start + len(statement)
	}
	return start
}

// atLine makes the error of a statement that starts on a line of the script count lines as the script does.
func atLine(err error, line int) error {
	placed, ok := errors.AsType[*tql.Error](err)
	if !ok {
		return fmt.Errorf("line %d: %w", line, err)
	}
	placed.Text = strings.Repeat("\n", line-1) + placed.Text
	placed.Span.Start += line - 1
	placed.Span.End += line - 1
	return err
}
