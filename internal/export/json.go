package export

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/view"
)

// JSONL writes each row as an object on a line of its own.
func JSONL(ctx context.Context, w io.Writer, v *view.View) error {
	keys := make([][]byte, len(v.Fields))
	for i, f := range v.Fields {
		keys[i] = append(appendJSONString(nil, f.Name), ':')
	}
	formats := make([]*jsonLines, max(v.Threads, 1))
	for i := range formats {
		formats[i] = &jsonLines{fields: v.Fields, keys: keys}
	}
	return writeLines(ctx, w, v, formats)
}

// JSONLine writes a Go value, such as a command's report, as a line of JSON that is safe on a terminal.
func JSONLine(w io.Writer, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(append(appendEscaped(nil, string(text), false), '\n'))
	}
	return err
}

type jsonLines struct {
	jsonEncoder
	fields []column.Field
	keys   [][]byte
}

func (j *jsonLines) appendLine(dst []byte, vectors []*column.Vector, row int) ([]byte, error) {
	dst = append(dst, '{')
	for i, v := range vectors {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = j.appendSample(append(dst, j.keys[i]...), &j.fields[i], v, row)
	}
	return append(dst, '}', '\n'), j.err
}

// jsonEncoder writes samples as JSON text.
type jsonEncoder struct {
	plain   plain
	compact bytes.Buffer
	err     error // a JSON value that was not JSON
}

func (e *jsonEncoder) appendSample(dst []byte, f *column.Field, v *column.Vector, row int) []byte {
	if v.Rank == 0 || v.Nulls.Get(row) {
		return e.appendElement(dst, f, v, row)
	}
	elems := v.Elems
	pixels := elems.DType == column.Uint8 && elems.Nulls == nil && len(f.Classes) == 0
	return appendNested(dst, v.Shape(row), v.Offset(row), ",", func(dst []byte, from, to int) []byte {
		if from == to {
			return dst
		}
		if pixels {
			for _, b := range elems.Data[from:to] {
				dst = append(appendByte(dst, b), ',')
			}
		} else {
			for i := from; i < to; i++ {
				dst = append(e.appendElement(dst, f, elems, i), ',')
			}
		}
		return dst[:len(dst)-1]
	})
}

func (e *jsonEncoder) appendElement(dst []byte, f *column.Field, v *column.Vector, i int) []byte {
	if isNull(v, i) {
		return append(dst, "null"...)
	}
	if name, ok := className(&f.Type, v, i); ok {
		return appendJSONString(dst, name)
	}
	switch d := v.DType; {
	case d == column.Text:
		return appendJSONString(dst, v.Strs[i])
	case d == column.Bytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), column.StringBytes(v.Strs[i])), '"')
	case d == column.JSON:
		e.compact.Reset()
		if err := json.Compact(&e.compact, column.StringBytes(v.Strs[i])); err != nil {
			e.err = fault.New(fault.ErrCorrupt, "column %q holds %.40q, which is not JSON", f.Name, v.Strs[i])
		}
		return appendEscaped(dst, column.BytesString(e.compact.Bytes()), false)
	case d == column.Timestamp || d.IsFloat() && !isFinite(v.Float(i)):
		return append(e.plain.append(append(dst, '"'), &f.Type, v, i), '"')
	}
	return e.plain.append(dst, &f.Type, v, i)
}

func appendJSONString(dst []byte, s string) []byte {
	return append(appendEscaped(append(dst, '"'), s, true), '"')
}

// appendEscaped copies s with JSON's escapes for whatever a terminal would act on, and if asked for quotes and backslashes.
func appendEscaped(dst []byte, s string, quotes bool) []byte {
	done := 0
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c <= '~' && (!quotes || c != '"' && c != '\\') {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if i += size; size > 1 && !unicode.IsControl(r) && !steersLine(r) {
			continue
		}
		dst, done = append(dst, s[done:i-size]...), i
		switch r {
		case '"', '\\':
			dst = append(dst, '\\', byte(r))
		case '\n':
			dst = append(dst, `\n`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		}
	}
	return append(dst, s[done:]...)
}

// steersLine reports whether r breaks a line or changes its direction.
func steersLine(r rune) bool {
	return r == '\u061c' || r == '\u200e' || r == '\u200f' || r >= '\u2028' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}
