package scan

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
)

// maxCells is the most that a record may have.
const maxCells = 100_000

// The ways in which a record can be bad. It is then taken to end with the line on which the bad cell starts.
var (
	ErrQuote = errors.New("a cell starts with a quote and does not end with one")
	errWide  = fmt.Errorf("the row has over %d cells, which is the limit", maxCells)
)

// Dialect is how a file sets its cells apart.
type Dialect struct {
	Delimiter byte
	NoQuotes  bool
}

// Cell is one field of a record, without its quotes.
type Cell struct {
	Text   string
	Quoted bool
}

// Records reads CSV as RFC 4180 has it. Spaces may lie around a quoted cell, and a quote inside an unquoted one is a character.
type Records struct {
	Dialect
	Lines
	At int // where the next record starts

	cells    []Cell
	unquoted []byte // only ever appended to, as cells point into it
}

// Records starts to read text.
func (d Dialect) Records(text string) *Records { return &Records{Dialect: d, Lines: Lines{Text: text}} }

// More reports whether a record is left.
func (r *Records) More() bool { return r.At < len(r.Text) }

// Read returns the next record. The slice is reused, and its strings are not.
func (r *Records) Read() ([]Cell, error) {
	text, at, cells := r.Text, r.At, r.cells[:0]
	for end := r.End(at); ; at++ {
		if len(cells) == maxCells {
			r.At = r.Next(at)
			return nil, errWide
		}
		if open := r.skipSpaces(text, at); open < end && text[open] == '"' && !r.NoQuotes {
			closing, after, ok := r.closeQuote(text, open)
			if !ok {
				r.At = r.Next(at)
				return nil, ErrQuote
			}
			cells = append(cells, Cell{r.unquote(text[open+1 : closing]), true})
			at, end = after, r.End(after)
		} else {
			after := indexFrom(text[:end], at, r.Delimiter)
			cells = append(cells, Cell{Text: text[at:after]})
			at = after
		}
		if at == end {
			r.At, r.cells = r.Next(at), cells
			return cells, nil
		}
	}
}

func (r *Records) unquote(s string) string {
	if strings.IndexByte(s, '"') < 0 {
		return s
	}
	start := len(r.unquoted)
	for s != "" {
		n := min(indexFrom(s, 0, '"')+1, len(s))
		r.unquoted, s = append(r.unquoted, s[:n]...), s[min(n+1, len(s)):]
	}
	return column.BytesString(r.unquoted[start:])
}

func (d Dialect) isSpace(c byte) bool { return (c == ' ' || c == '\t') && c != d.Delimiter }

func (d Dialect) endsCell(c byte) bool { return c == d.Delimiter || c == '\n' || c == '\r' }

func (d Dialect) skipSpaces(s string, at int) int {
	for at < len(s) && d.isSpace(s[at]) {
		at++
	}
	return at
}

// closeQuote finds the quote that closes the one at open, what follows it, and whether the cell ends there.
func (d Dialect) closeQuote(s string, open int) (closing, after int, ok bool) {
	for closing = open + 1; ; closing += 2 {
		if closing = indexFrom(s, closing, '"'); closing == len(s) {
			return closing, closing, false
		}
		if closing+1 == len(s) || s[closing+1] != '"' {
			after = d.skipSpaces(s, closing+1)
			return closing, after, after == len(s) || d.endsCell(s[after])
		}
	}
}

// Whole returns the length of the records in s that more text could not change. It looks only at quotes, which is quick.
func (d Dialect) Whole(s string) int {
	if d.NoQuotes {
		return WholeLines(s)
	}
	lines := Lines{Text: s}
	whole, outside := 0, 0 // no quoted cell lies between outside and at
	for at := 0; ; {
		if at = indexFrom(s, at, '"'); at == len(s) {
			break
		}
		before := at
		for before > 0 && d.isSpace(s[before-1]) {
			before--
		}
		if before > 0 && !d.endsCell(s[before-1]) {
			at++
			continue
		}
		if lines.End(outside) < at {
			whole = outside + WholeLines(s[outside:at+1])
		}
		_, after, ok := d.closeQuote(s, at)
		switch {
		case after == len(s):
			return whole
		case ok:
			at = after
		default:
			at = lines.End(at)
		}
		outside = at
	}
	if n := WholeLines(s[outside:]); n > 0 {
		return outside + n
	}
	return whole
}
