package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/loader/internal/transform"
)

// scratch is one goroutine's working memory.
type scratch struct {
	spares    []*column.Vector // by field
	shape     []int
	pixels    []byte // a decoded image on its way to the transform
	transform transform.Scratch
}

func newScratch(fields []field) *scratch {
	s := &scratch{}
	for _, f := range fields {
		s.spares = append(s.spares, column.Empty(f.in))
	}
	return s
}

// load reads rows of the source, inside its Use, into c from row at on.
func (s *scratch) load(ctx context.Context, source *view.View, c *Column, at int, rows column.Rows) error {
	f, spare := c.field, s.spares[c.field.index]
	pixels := f.in.Encoded || f.transform != nil
	if !pixels && !f.shapesLate && f.in.DType == f.out.DType {
		spare.Flat().Data = c.span(at, at+rows.Len()) // so that stored samples are gathered straight into the batch
	}
	v, err := source.Read(ctx, f.index, rows, column.Values, spare)
	if err == nil && f.shapesLate {
		err = c.layOutRagged(v)
	}
	if err == nil {
		err = s.checkShapes(c, at, v)
	}
	switch {
	case err != nil:
		return err
	case pixels:
		return s.placeImages(ctx, c, at, v)
	}
	c.place(at, v)
	return nil
}

// checkShapes sees that each sample fits the place that it was given.
func (s *scratch) checkShapes(c *Column, at int, v *column.Vector) (err error) {
	for row := range v.Len {
		if v.Nulls.Get(row) {
			continue
		}
		if s.shape, err = c.field.appendShape(s.shape[:0], v.Shape(row)); err != nil {
			return sampleError{err, row}
		}
		if want := c.RowShape(at + row); !slices.Equal(s.shape, want) || v.DType != c.field.in.DType {
			got, want := column.Type{DType: v.DType, Shape: s.shape}, column.Type{DType: c.field.in.DType, Shape: want}
			return sampleError{fmt.Errorf("the sample is %s, where %s was expected", got, want), row}
		}
		if !v.Ragged() && !c.Ragged() {
			break
		}
	}
	return nil
}

// place copies the rows of v, which may already lie at the start of their place, without gaps for NULL samples.
func (c *Column) place(at int, v *column.Vector) {
	if !v.Nulls.Any() {
		c.copyRows(at, v, 0, v.Len)
		return
	}
	// Going backwards overwrites nothing that is still to move.
	for row := v.Len - 1; row >= 0; row-- {
		if v.Nulls.Get(row) {
			c.setNull(at + row)
		} else {
			c.copyRows(at, v, row, row+1)
		}
	}
}

// copyRows copies rows from..to of v, none of them NULL, to those that are at rows further on in c.
func (c *Column) copyRows(at int, v *column.Vector, from, to int) {
	flat, first, end, shift := v.Flat(), v.Offset(from), v.Offset(to), c.offset(at+from)-v.Offset(from)
	dst, size := c.span(at+from, at+to), v.DType.Size()
	switch {
	case first == end:
	case size == 0:
		copy(c.strs[first+shift:], flat.Strs[first:end])
	case size != c.field.out.DType.Size():
		widen(column.As[int64](dst), flat.Data[first*size:], v.DType)
	case &dst[0] != &flat.Data[first*size]:
		copy(dst, flat.Data[first*size:])
	}
	if flat == v || flat.Nulls == nil || !flat.Nulls.AnyIn(first, end) {
		return
	}
	flags := c.flags(&c.elemNulls, c.offset(c.rows))
	for i := first; i < end; i++ {
		if flat.Nulls.Get(i) {
			flags[i+shift] = true
			c.zero(i+shift, i+shift+1)
		}
	}
}

func widen(dst []int64, src []byte, from column.DType) {
	switch from {
	case column.Int8:
		widenFrom[int8](dst, src)
	case column.Int16:
		widenFrom[int16](dst, src)
	case column.Int32:
		widenFrom[int32](dst, src)
	case column.Uint8:
		widenFrom[uint8](dst, src)
	case column.Uint16:
		widenFrom[uint16](dst, src)
	case column.Uint32:
		widenFrom[uint32](dst, src)
	}
}

func widenFrom[T column.Number](dst []int64, src []byte) {
	for i, n := range column.As[T](src)[:len(dst)] {
		dst[i] = int64(n)
	}
}

func (s *scratch) placeImages(ctx context.Context, c *Column, at int, v *column.Vector) error {
	for row := range v.Len {
		if v.Nulls.Get(row) {
			c.setNull(at + row)
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.placeImage(c.field, c.span(at+row, at+row+1), v, row); err != nil {
			return sampleError{err, row}
		}
	}
	return nil
}

func (s *scratch) placeImage(f *field, dst []byte, v *column.Vector, row int) error {
	shape, size := v.Shape(row), f.out.DType.Size()
	h, w, channels := shape[0], shape[1], column.Volume(shape[2:])
	var src []byte
	if f.in.Encoded {
		channels = f.channels
		target := expr.ImageTarget(column.Type{DType: f.out.DType, Kind: f.in.Kind}, []int{h, w, channels})
		file := column.StringBytes(v.Strs[row])
		if f.transform == nil {
			return imagecodec.Decode(dst, file, target)
		}
		s.pixels = slices.Grow(s.pixels[:0], h*w*channels*size)
		src = s.pixels[:h*w*channels*size]
		if err := imagecodec.Decode(src, file, target); err != nil {
			return err
		}
	} else {
		if v.Elems.Nulls != nil && v.Elems.Nulls.AnyIn(v.Offset(row), v.Offset(row+1)) {
			return errors.New("cannot transform an image that has NULL pixels")
		}
		src = v.Elems.Data[v.Offset(row)*size:]
	}
	if f.in.Kind == column.Mask {
		f.transform.ApplyNearest(dst, src, h, w, channels, size, &s.transform)
	} else {
		f.transform.Apply(dst, src, h, w, channels, &s.transform)
	}
	return nil
}
