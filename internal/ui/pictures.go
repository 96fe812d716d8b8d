package ui

import (
	"context"
	"fmt"
	"image"
	"net/http"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/inspect"
)

const (
	maxSide  = 2048
	maxBoxes = 500 // drawn over one picture
)

// card is what stands on and under a thumbnail.
type card struct {
	Width   int    `json:"width"`
	Height  int    `json:"height"`
	Caption string `json:"caption,omitempty"`
	Figure  string `json:"figure,omitempty"` // the first number that the query computed, such as a similarity
	Boxes   []box  `json:"boxes,omitempty"`
	Hidden  int    `json:"hidden,omitempty"` // boxes past maxBoxes
	Error   string `json:"error,omitempty"`
}

type box struct {
	Place  [4]float64 `json:"place"` // x, y, width and height, in pixels
	Label  string     `json:"label,omitempty"`
	Colour string     `json:"colour"`
}

func cards(ctx context.Context, r *http.Request, held *result) (any, error) {
	from, to, err := stretch(r, held)
	if err != nil {
		return nil, err
	}
	core, all := inside.View(held.View), make([]card, to-from)
	for i := range all {
		notes, err := inspect.Annotations(ctx, held.View, r.FormValue("column"), from+int64(i))
		if err != nil {
			all[i].Error = messageOf(err)
			continue
		}
		all[i] = card{Width: notes.Width, Height: notes.Height, Caption: notes.Caption, Hidden: max(0, len(notes.Boxes)-maxBoxes)}
		for _, b := range notes.Boxes[:min(len(notes.Boxes), maxBoxes)] {
			c := inspect.Colour(b.Class)
			all[i].Boxes = append(all[i].Boxes, box{[4]float64{b.X, b.Y, b.W, b.H}, b.Label, fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)})
		}
	}
	for col, f := range core.Fields {
		if f.Rank() == 0 && f.DType.IsNumber() && f.Kind != column.Label && core.Stored(core.Exprs[col]) == nil {
			for i, c := range cellsOf(ctx, core, col, from, to) {
				all[i].Figure = c.Text
			}
			break
		}
	}
	return all, ctx.Err()
}

// imageFile is always encoded here, so no stored byte reaches a browser as a file.
type imageFile struct {
	mediaType string
	content   []byte
}

func picture(ctx context.Context, r *http.Request, held *result) (any, error) {
	row, err := number(r, "row", 0, held.Len()-1)
	if err != nil {
		return nil, err
	}
	side, err := number(r, "side", 1, maxSide)
	if err != nil {
		return nil, err
	}
	name := r.FormValue("column")
	pixels, err := inspect.Picture(ctx, held.View, name, row, int(side))
	if err != nil {
		return nil, err
	}
	if pixels == nil {
		return nil, fault.New(fault.ErrNotFound, "the sample is NULL or empty")
	}
	if r.FormValue("masks") == "true" {
		notes, err := inspect.Annotations(ctx, held.View, name, row)
		if err == nil {
			err = notes.DrawMasks(ctx, pixels)
		}
		if err != nil {
			return nil, err
		}
	}
	return encode(pixels)
}

// encode keeps transparency, and the exact pixels of a picture so small that it will be magnified.
func encode(pixels *image.NRGBA) (imageFile, error) {
	const small, quality = 128, 90
	w, h := pixels.Rect.Dx(), pixels.Rect.Dy()
	if max(w, h) <= small || !pixels.Opaque() {
		return imageFile{"image/png", imagecodec.EncodePNG(pixels.Pix, h, w, 4, false)}, nil
	}
	rgb := make([]byte, 0, 3*w*h)
	for pixel := range slices.Chunk(pixels.Pix, 4) {
		rgb = append(rgb, pixel[0], pixel[1], pixel[2])
	}
	content, err := imagecodec.EncodeJPEG(rgb, h, w, 3, quality)
	return imageFile{"image/jpeg", content}, err
}
