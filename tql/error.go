package tql

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Span is a range of bytes in a query.
type Span struct{ Start, End int }

// Error is a mistake at a place in a query.
type Error struct {
	Text    string // the whole query
	Span    Span
	Message string
	Hint    string // what to do about it, if known
	Limit   bool   // a limit on size or nesting was passed
}

// Error returns the message, the line at fault with carets under the span, and the hint.
func (e *Error) Error() string {
	s := printable(e.Message)
	if strings.TrimSpace(e.Text) != "" {
		s += "\n" + e.excerpt()
	}
	if e.Hint != "" {
		s += "\n" + printable(e.Hint)
	}
	return s
}

func (e *Error) excerpt() string {
	const (
		wholeLine = 120 // characters; a longer line is shown only around the span
		context   = 36
	)
	start := min(max(e.Span.Start, 0), len(e.Text))
	lineStart := strings.LastIndexByte(e.Text[:start], '\n') + 1
	tail, _, _ := strings.Cut(e.Text[start:], "\n")
	tail = strings.TrimSuffix(tail, "\r")
	length := min(max(e.Span.End, start)-start, len(tail))
	before, marked, after := e.Text[lineStart:start], tail[:length], tail[length:]

	if line := e.Text[lineStart : start+len(tail)]; headOf(line, wholeLine) != line {
		if short := tailOf(before, context); short != before {
			before = "..." + short
		}
		if short := headOf(marked, context); short != marked {
			marked, after = short, "..."
		} else if short := headOf(after, context); short != after {
			after = short + "..."
		}
	}
	margin := "  "
	if lineStart > 0 || strings.Contains(strings.TrimSpace(e.Text), "\n") {
		margin = fmt.Sprintf("  line %d: ", strings.Count(e.Text[:start], "\n")+1)
	}
	before, marked = margin+printable(before), printable(marked)
	return before + marked + printable(after) + "\n" +
		strings.Repeat(" ", runewidth.StringWidth(before)) + strings.Repeat("^", max(runewidth.StringWidth(marked), 1))
}

// headOf returns the first n characters of s.
func headOf(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

// tailOf returns the last n characters of s.
func tailOf(s string, n int) string {
	i := len(s)
	for range n {
		_, size := utf8.DecodeLastRuneInString(s[:i])
		i -= size
	}
	return s[i:]
}

// printable escapes whatever a terminal would act on. Tabs become spaces, whose width is known.
func printable(s string) string {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\t':
			b.WriteString("    ")
		case !unicode.IsGraphic(r) || r == utf8.RuneError && size == 1:
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}
