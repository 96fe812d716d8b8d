package inspect

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/transform"
)

// ImageColumns lists the columns that make pictures: images, then raw tensors that look like them, then masks.
func ImageColumns(schema []tensorql.Tensor) []string {
	var names []string
	for _, kind := range []tensorql.Kind{tensorql.Image, tensorql.Generic, tensorql.Mask} {
		for _, t := range schema {
			dtype, _ := column.ParseDType(string(t.DType))
			if t.Kind == kind && drawable(column.Type{DType: dtype, Shape: t.Shape}) && (kind != tensorql.Generic || looksLikeImage(t)) {
				names = append(names, t.Name)
			}
		}
	}
	return names
}

func drawable(t column.Type) bool {
	return (t.DType.IsNumber() || t.DType == column.Bool) && t.Rank() >= 2 && t.Rank() <= 4
}

// looksLikeImage tells pixels from lists of points or of vectors, which have a short axis, or one that varies beside one that does not.
func looksLikeImage(t tensorql.Tensor) bool {
	const shortest, widest = 8, 4
	sides := t.Shape
	switch rank := len(sides); {
	case rank >= 3 && (sides[rank-1] == 1 || sides[rank-1] == 3 || sides[rank-1] == 4):
		sides = sides[rank-3 : rank-1]
	case rank == 3 && (sides[0] == 1 || sides[0] == 3 || t.DType == tensorql.Uint8):
		sides = sides[1:]
	case rank > 2:
		return false
	}
	if slices.Contains(sides, tensorql.Varies) {
		return sides[0] == sides[1] && (t.DType == tensorql.Uint8 || t.DType == tensorql.Uint16 || len(t.Shape) > 2)
	}
	return slices.Min(sides) >= shortest && slices.Max(sides) <= widest*slices.Min(sides)
}

// raster says where a picture lies among a sample's elements.
type raster struct {
	h, w, channels int
	planar         bool // channels come first
}

// rasterOf reads a sample's shape as a picture. Of a stack, such as frames or a group, that is the first.
func rasterOf(t column.Type, shape []int) raster {
	switch rank := len(shape); {
	case column.Volume(shape) == 0:
		return raster{}
	case rank == 2:
		return raster{h: shape[0], w: shape[1], channels: 1}
	case shape[rank-1] <= 4:
		return raster{h: shape[rank-3], w: shape[rank-2], channels: shape[rank-1]}
	case t.Shape[rank-3] == 3:
		return raster{h: shape[rank-2], w: shape[rank-1], channels: 3, planar: true}
	case t.Kind == column.Mask && rank == 3 && shape[2] < shape[0]: // a layer for each object
		return raster{h: shape[0], w: shape[1], channels: shape[2]}
	}
	return raster{h: shape[len(shape)-2], w: shape[len(shape)-1], channels: 1}
}

// Picture returns a sample fitted within side x side pixels, and never enlarged. It is nil for NULL and for an empty sample.
func Picture(ctx context.Context, v *tensorql.View, name string, row int64, side int) (*image.NRGBA, error) {
	s, col, err := locate(v, name, row)
	if err != nil {
		return nil, err
	}
	t := s.Fields[col].Type
	if !drawable(t) {
		return nil, fault.New(fault.ErrBadQuery, "column %q is %s, and a picture needs numbers on 2 to 4 axes", name, t)
	}
	value, err := s.value(ctx, col)
	if value == nil || value.Elems.Len == 0 {
		return nil, err
	}
	r := rasterOf(t, value.Shape(0))
	pixels := levels(value.Elems, t, r)
	if r.channels > 4 {
		pixels, r.channels = flatten(pixels, r.channels), 1
	}
	return fit(pixels, r, max(side, 1))
}

// levels returns a picture's values as bytes, with channels last. Masks, and all but bytes, are stretched over their range and zero.
func levels(elems *column.Vector, t column.Type, r raster) []byte {
	n := r.h * r.w * r.channels
	low, high := 0.0, 255.0
	if t.Kind == column.Mask || t.DType != column.Uint8 {
		high = 0
		for i := range n {
			if f := elems.Float(i); finite(f) && !elems.Nulls.Get(i) {
				low, high = min(low, f), max(high, f)
			}
		}
	} else if !r.planar && !elems.Nulls.Any() {
		return elems.Data[:n]
	}
	out := make([]byte, n)
	for i := range out {
		from := i
		if r.planar {
			from = i%r.channels*r.h*r.w + i/r.channels
		}
		if level := (elems.Float(from)/2 - low/2) / (high/2 - low/2); level > 0 && !elems.Nulls.Get(from) {
			out[i] = uint8(math.Round(255 * min(level, 1)))
		}
	}
	return out
}

func finite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// flatten keeps the greatest of each pixel's layers.
func flatten(pixels []byte, layers int) []byte {
	out := make([]byte, len(pixels)/layers)
	for i := range out {
		out[i] = slices.Max(pixels[i*layers : (i+1)*layers])
	}
	return out
}

func fit(pixels []byte, r raster, side int) (*image.NRGBA, error) {
	h, w := r.h, r.w
	if longest := max(h, w); longest > side {
		h, w = max(1, h*side/longest), max(1, w*side/longest)
		pipeline, err := transform.Parse(fmt.Sprintf("resize(%d,%d)", h, w))
		if err != nil {
			return nil, err
		}
		plan, err := pipeline.Draw(0, r.h, r.w)
		if err != nil {
			return nil, err
		}
		small := make([]byte, h*w*r.channels)
		plan.Pixels(small, pixels, transform.Image{H: r.h, W: r.w, Channels: r.channels, DType: column.Uint8}, column.Uint8, new(transform.Scratch))
		pixels = small
	}
	out := image.NewNRGBA(image.Rect(0, 0, w, h))
	for i := range h * w {
		from, to := pixels[i*r.channels:(i+1)*r.channels], out.Pix[4*i:4*i+4]
		to[0], to[1], to[2], to[3] = from[0], from[0], from[0], 255
		if r.channels >= 3 {
			to[1], to[2] = from[1], from[2]
		}
		if r.channels%2 == 0 {
			to[3] = from[r.channels-1]
		}
	}
	return out, nil
}
