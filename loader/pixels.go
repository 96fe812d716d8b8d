package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/transform"
)

// size is an image's height and width.
type size struct{ h, w int }

// sizes are those of a portion's images. A NULL image has the one that the schema fixes, or else zero.
type sizes []size

func (s *sizes) set(f *field, v *column.Vector) {
	*s = (*s)[:0]
	for row := range v.Len {
		shape := f.in.Shape
		if !v.Nulls.Get(row) {
			shape = v.Shape(row)
		} else if slices.Contains(shape[:2], column.Varies) {
			shape = []int{0, 0}
		}
		*s = append(*s, size{shape[0], shape[1]})
	}
}

func (s sizes) at(row int) size {
	if len(s) == 0 {
		return size{}
	}
	return s[row]
}

// placeImages decodes and transforms the images, masks or boxes of v into c, from row at on.
func (s *scratch) placeImages(ctx context.Context, p portion, c *Column, at int, v *column.Vector) error {
	f := c.field
	for row := range v.Len {
		if v.Nulls.Get(row) {
			c.setNull(at + row)
			continue
		}
		err := ctx.Err()
		if err != nil {
			return err
		}
		dst := c.span(at+row, at+row+1)
		if f.transform == nil {
			err = f.decode(dst, v, row)
		} else {
			err = s.transformRow(dst, p, f, v, row)
		}
		if err != nil {
			return sampleError{err, row}
		}
	}
	return nil
}

func (f *field) decode(dst []byte, v *column.Vector, row int) error {
	shape := v.Shape(row)
	return imagecodec.Decode(dst, column.StringBytes(v.Strs[row]), expr.ImageTarget(f.in, []int{shape[0], shape[1], f.channels}))
}

func (s *scratch) transformRow(dst []byte, p portion, f *field, v *column.Vector, row int) error {
	if !f.in.Encoded && v.Elems.Nulls != nil && v.Elems.Nulls.AnyIn(v.Offset(row), v.Offset(row+1)) {
		if f.role == asBoxes {
			return errors.New("cannot move a box that has a NULL coordinate")
		}
		return errors.New("cannot transform an image that has NULL pixels")
	}
	key, leading := p.order.Key(p.place(p.from+row), f.key), s.sizes[f.leader][row]
	if f.role == asBoxes {
		return s.moveBoxes(column.As[float32](dst), f, v, row, key, leading)
	}
	shape := v.Shape(row)
	in := transform.Image{H: shape[0], W: shape[1], Channels: f.channelsIn(shape), DType: f.in.DType}
	frame := f.frame(shape, leading)
	if leading != (size{}) && leading != frame {
		return fmt.Errorf("it is %d pixels high and %d wide, so it cannot follow column %q, which is %d and %d; give it a transform of its own",
			in.H, in.W, p.loader.fields[f.leader].name, leading.h, leading.w)
	}
	if leading != (size{in.H, in.W}) && len(shape) == 3 && leading == (size{shape[1], shape[2]}) {
		return fmt.Errorf("the mask has shape %s, with the image's size last; its axes must be height, width and channels", column.FormatShape(shape))
	}
	plan, err := f.transform.Draw(key, frame.h, frame.w)
	if err != nil || column.Volume(shape) == 0 {
		clear(dst)
		return err
	}
	if f.in.Encoded && f.role == asImage {
		return plan.File(dst, column.StringBytes(v.Strs[row]), f.in.Upright, in, f.out.DType, &s.transform)
	}
	src, err := s.pixelsOf(f, v, row, in)
	switch {
	case err != nil:
		return err
	case f.role == asMask:
		plan.Mask(dst, src, in.H, in.W, in.Channels, in.DType.Size(), &s.transform)
	default:
		plan.Pixels(dst, src, in, f.out.DType, &s.transform)
	}
	return nil
}

func (s *scratch) pixelsOf(f *field, v *column.Vector, row int, in transform.Image) ([]byte, error) {
	bytes := in.H * in.W * in.Channels * in.DType.Size()
	if !f.in.Encoded {
		return v.Elems.Data[v.Offset(row)*in.DType.Size():][:bytes], nil
	}
	s.pixels = slices.Grow(s.pixels[:0], bytes)[:bytes]
	return s.pixels, f.decode(s.pixels, v, row)
}
