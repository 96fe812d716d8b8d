package bridge

import (
	"bytes"
	"context"
	"image/png"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/inspect"
)

const (
	previewRows   = 10
	thumbnailSide = 96 // pixels
)

func init() { method("view.preview", preview) }

type previewCell struct {
	Text string
	PNG  []byte `json:",omitempty"`
}

// preview returns the cells of a view's first rows, by column.
func preview(c *call, v *tensorql.View, _ none) (any, error) {
	core := inside.View(v)
	if !core.IsPlan {
		core = core.WithRows(core.Rows.Slice(0, min(core.Len(), previewRows)))
	}
	columns := make([][]previewCell, len(core.Fields))
	for i, f := range core.Fields {
		texts, err := export.Cells(c.ctx, core, i)
		if err != nil {
			return nil, err
		}
		columns[i] = make([]previewCell, len(texts))
		for row, text := range texts {
			columns[i][row].Text = text
			if f.Kind == column.Image || f.Kind == column.Mask {
				columns[i][row].PNG = thumbnail(c.ctx, v, f.Name, int64(row))
			}
		}
	}
	return columns, c.ctx.Err()
}

// thumbnail returns a PNG. A sample that is huge or cannot be read, such as a link that is not allowed, has none.
func thumbnail(ctx context.Context, v *tensorql.View, name string, row int64) []byte {
	var file bytes.Buffer
	if picture, _ := inspect.Picture(ctx, v, name, row, thumbnailSide); picture == nil || png.Encode(&file, picture) != nil {
		return nil
	}
	return file.Bytes()
}
