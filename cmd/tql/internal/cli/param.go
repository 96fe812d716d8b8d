package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/ingest/array"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/view"
)

// params gathers every --param as it was typed, also a negative number or an empty text.
type params []string

func (p *params) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() {
		return errors.New("expected a value")
	}
	*p = append(*p, token.String())
	return nil
}

// parseParam turns the text of a --param into a value for a query.
func parseParam(ctx context.Context, text string) (any, error) {
	if path, ok := strings.CutPrefix(text, "@"); ok && strings.HasSuffix(strings.ToLower(path), ".npy") {
		return readTensor(ctx, path)
	}
	if !utf8.ValidString(text) {
		return nil, usage("%.40q is not UTF-8", text)
	}
	if !json.Valid([]byte(text)) {
		return text, nil
	}
	value, err := paramReader{}.read([]byte(strings.TrimSpace(text)), 0)
	if err != nil { // perhaps for an integer that only uint64 holds, which the rest of its list must then be too
		if unsigned, err := (paramReader{unsigned: true}).read([]byte(strings.TrimSpace(text)), 0); err == nil {
			return unsigned, nil
		}
	}
	return value, err
}

// paramReader reads valid JSON, keeping integers exact and objects as they are.
type paramReader struct{ unsigned bool }

func (p paramReader) read(text json.RawMessage, depth int) (value any, err error) {
	switch c := text[0]; {
	case c == '{':
		return text, nil
	case c == '-' || c >= '0' && c <= '9':
		return p.number(string(text))
	case c != '[':
		err = json.Unmarshal(text, &value)
		return value, err
	case depth == column.MaxRank:
		return nil, usage("lists are nested past the limit of %d axes", column.MaxRank)
	}
	var items []json.RawMessage
	if err := json.Unmarshal(text, &items); err != nil {
		return nil, err
	}
	values := make([]any, len(items))
	for i, item := range items {
		if values[i], err = p.read(item, depth+1); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (p paramReader) number(text string) (value any, err error) {
	switch {
	case strings.ContainsAny(text, ".eE"):
		value, err = strconv.ParseFloat(text, 64)
	case p.unsigned:
		value, err = strconv.ParseUint(text, 10, 64)
	default:
		value, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil {
		return nil, usage("%.40s does not fit a 64-bit type; to pass text, give it as a JSON string, in double quotes", text)
	}
	return value, nil
}

// readTensor passes the array through a view of one row, which is how the library makes Go values.
func readTensor(ctx context.Context, path string) (any, error) {
	t, tensor, err := array.ReadTensor(ctx, path)
	if err != nil {
		return nil, err
	}
	one := view.Of(&view.Values{Rows: 1, Vectors: []*column.Vector{tensor}}, []column.Field{{Name: path, Type: t}}, 1)
	row, err := inside.New[tensorql.View](one, exec.Engine{}, nil).Row(ctx, 0)
	return row[path], err
}
