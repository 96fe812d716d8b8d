package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/view"
)

const (
	maxStretch  = 256      // rows in one answer
	maxText     = 64 << 10 // bytes of one value in a sample's detail
	maxElements = 4096     // of a tensor that is written out there
)

// cell is a value as text. Numbers are text too, so that JavaScript rounds none.
type cell struct {
	Text  string `json:"text"`
	Note  string `json:"note,omitempty"`
	Error string `json:"error,omitempty"`
}

// stretch returns the rows that a request asks for.
func stretch(r *http.Request, held *result) (from, to int64, err error) {
	if from, err = number(r, "from", 0, held.Len()); err != nil {
		return 0, 0, err
	}
	count, err := number(r, "count", 1, maxStretch)
	return from, min(from+count, held.Len()), err
}

// cellsOf summarises a column as the command's table does. A value that cannot be read spoils only its own cell.
func cellsOf(ctx context.Context, v *view.View, col int, from, to int64) []cell {
	cells := make([]cell, to-from)
	texts, err := export.Cells(ctx, v.WithRows(v.Rows.Slice(from, to)), col)
	for i := range cells {
		switch row := from + int64(i); {
		case err == nil:
			cells[i].Text = texts[i]
		case len(cells) == 1 || ctx.Err() != nil:
			cells[i].Error = messageOf(err)
		default:
			cells[i] = cellsOf(ctx, v, col, row, row+1)[0]
		}
	}
	return cells
}

// rows returns a stretch of the table, row by row.
func rows(ctx context.Context, r *http.Request, held *result) (any, error) {
	from, to, err := stretch(r, held)
	if err != nil {
		return nil, err
	}
	table := make([][]cell, to-from)
	for col := range shown(held) {
		for i, c := range cellsOf(ctx, inside.View(held.View), col, from, to) {
			table[i] = append(table[i], c)
		}
	}
	return table, ctx.Err()
}

// sample returns one row's values, in full where they are small enough to read.
func sample(ctx context.Context, r *http.Request, held *result) (any, error) {
	row, err := number(r, "row", 0, held.Len()-1)
	if err != nil {
		return nil, err
	}
	core := inside.View(held.View)
	var cells []cell
	for col := range shown(held) {
		one := core.WithRows(core.Rows.Slice(row, row+1))
		one.Fields, one.Exprs = one.Fields[col:col+1], one.Exprs[col:col+1]
		c := cellsOf(ctx, one, 0, 0, 1)[0]
		if text, ok, err := inFull(ctx, one); err != nil {
			c = cell{Error: messageOf(err)}
		} else if len(text) > maxText {
			c = cell{Text: strings.ToValidUTF8(text[:maxText], "") + "…", Note: fmt.Sprintf("the first %s of %s", export.Size(maxText), export.Size(int64(len(text))))}
		} else if ok {
			c.Text = text
		}
		cells = append(cells, c)
	}
	return cells, ctx.Err()
}

// inFull writes out the only value of a view: text as it is, and anything else as JSON. It declines where a summary says as much, or enough.
func inFull(ctx context.Context, v *view.View) (text string, ok bool, err error) {
	t := v.Fields[0].Type
	if t.Encoded || t.DType == column.Bytes || t.Kind == column.Image || t.Kind == column.Mask || t.Rank() == 0 && !t.DType.IsString() {
		return "", false, nil
	}
	detail := column.Shapes
	if t.Rank() == 0 {
		detail = column.Values
	}
	err = v.Use(func() error {
		value, err := v.Read(ctx, 0, column.Range(0, 1), detail, nil)
		if ok = err == nil && !value.Nulls.Get(0) && column.Volume(value.Shape(0)) <= maxElements; ok && t.Rank() == 0 {
			text = value.Strs[0]
		}
		return err
	})
	if !ok || t.Rank() == 0 {
		return text, text != "", err
	}
	text, err = asJSON(ctx, v)
	return spaced(text), true, err
}

// spaced puts a space after JSON's commas, where a line can then break.
func spaced(compact string) string {
	var out strings.Builder
	quoted, escaped := false, false
	for _, c := range []byte(compact) {
		if out.WriteByte(c); c == ',' && !quoted {
			out.WriteByte(' ')
		}
		quoted, escaped = quoted != (c == '"' && !escaped), c == '\\' && !escaped
	}
	return out.String()
}

// asJSON returns the only value of a view.
func asJSON(ctx context.Context, v *view.View) (string, error) {
	var line bytes.Buffer
	if err := export.JSONL(ctx, &line, v); err != nil {
		return "", err
	}
	var row map[string]json.RawMessage
	err := json.Unmarshal(line.Bytes(), &row)
	for _, value := range row {
		return string(value), nil
	}
	return "", err
}
