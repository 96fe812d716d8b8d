package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/loader/internal/transform"
)

// field says how a column of the view becomes a column of a batch.
type field struct {
	index        int
	name, tensor string // in the view, and in the dataset if it is stored
	in, out      column.Type
	inBytes      float64 // a row's, roughly
	channels     int     // what an encoded image is decoded to
	transform    *transform.Pipeline
	ragged       bool
	shapesLate   bool // ragged, and finding the shapes may cost as much as computing the values
}

func fieldsOf(v *view.View, spec string) ([]field, error) {
	fields := make([]field, len(v.Fields))
	for i := range fields {
		fields[i] = newField(v, i)
	}
	if strings.TrimSpace(spec) != "" {
		if err := addTransform(fields, spec); err != nil {
			return nil, err
		}
	}
	for i := range fields {
		f := &fields[i]
		f.ragged = !f.out.Fixed()
		f.shapesLate = f.ragged && !f.in.Encoded && v.Stored(v.Exprs[i]) == nil
	}
	return fields, nil
}

func newField(v *view.View, i int) field {
	in := v.Fields[i]
	f := field{index: i, name: in.Name, tensor: in.Name, in: in.Type, inBytes: v.RowBytes(i)}
	f.out = column.Type{DType: in.DType, Shape: slices.Clone(in.Shape)}
	if c, plain := v.Exprs[i].(*expr.Column); plain {
		f.tensor = c.Name
	}
	switch {
	case in.Encoded:
		f.channels = channelsOf(in.Type)
		f.out.Shape[2] = f.channels
	case in.Kind == column.Label && in.DType.IsInteger():
		f.out.DType = column.Int64
	case in.DType == column.Null:
		f.out.DType = column.Bool
	}
	return f
}

func channelsOf(encoded column.Type) int {
	switch {
	case encoded.Shape[2] != column.Varies:
		return encoded.Shape[2]
	case encoded.Kind == column.Mask:
		return 1
	}
	return 3
}

// outBytes is about the size of a row in a batch.
func (f *field) outBytes() float64 {
	if f.out.Fixed() && !f.out.DType.IsString() {
		return float64(column.Volume(f.out.Shape)) * float64(f.out.DType.Size())
	}
	return f.inBytes
}

// appendShape appends the shape that a sample of the given one has in a batch.
func (f *field) appendShape(dst, shape []int) ([]int, error) {
	dst = append(dst, shape...)
	out := dst[len(dst)-len(shape):]
	if f.in.Encoded {
		out[2] = f.channels
	}
	if f.transform != nil {
		if err := f.transform.Check(shape[0], shape[1]); err != nil {
			return nil, err
		}
		out[0], out[1] = f.transform.Shape(shape[0], shape[1])
	}
	return dst, nil
}

func addTransform(fields []field, spec string) error {
	pipeline, err := transform.Parse(spec)
	if err != nil {
		return err
	}
	images, err := imagesAmong(fields)
	if err != nil {
		return err
	}
	for _, f := range fields {
		if f.in.Kind == column.Box {
			return fmt.Errorf("the transform would move the images but not the boxes in column %q; leave out that column or the transform", f.name)
		}
	}
	for _, f := range images {
		if err := f.setTransform(pipeline); err != nil {
			return fmt.Errorf("cannot transform column %q: %w", f.name, err)
		}
	}
	return nil
}

// imagesAmong finds the columns that a transform applies to.
func imagesAmong(fields []field) ([]*field, error) {
	var images, arrays []*field
	for i := range fields {
		switch f := &fields[i]; {
		case f.in.Rank() != 2 && f.in.Rank() != 3:
		case f.in.Kind == column.Image || f.in.Kind == column.Mask:
			images = append(images, f)
		case f.in.Kind == column.Generic && f.in.DType == column.Uint8:
			arrays = append(arrays, f)
		}
	}
	switch {
	case len(images) > 0:
		return images, nil
	case len(arrays) == 0:
		return nil, errors.New("the transform has nothing to apply to: the view has no image, mask or uint8 tensor with 2 or 3 axes")
	case len(arrays) > 1:
		return nil, fmt.Errorf("the transform could apply to column %q or to %q, as neither is an image; select only one of them", arrays[0].name, arrays[1].name)
	}
	if f := arrays[0]; f.in.Rank() == 3 && (f.in.Shape[2] > 4 || f.in.Shape[2] == column.Varies) {
		return nil, fmt.Errorf("cannot transform column %q: %s is not height, width and 1 to 4 channels", f.name, f.in)
	}
	return arrays, nil
}

func (f *field) setTransform(p *transform.Pipeline) error {
	switch {
	case f.in.DType.IsString():
		return fmt.Errorf("it is %s, which has no pixels", f.in)
	case f.in.Kind == column.Mask:
	case f.in.Encoded || f.in.DType == column.Uint8:
		f.out.DType = column.Uint8
	default:
		return fmt.Errorf("it is %s, and images must be uint8", f.in)
	}
	f.transform = p
	h, w, fixed := p.Fixed()
	if size := f.in.Shape[:2]; !slices.Contains(size, column.Varies) {
		if err := p.Check(size[0], size[1]); err != nil {
			return err
		}
		h, w = p.Shape(size[0], size[1])
	} else if !fixed {
		h, w = column.Varies, column.Varies
	}
	f.out.Shape[0], f.out.Shape[1] = h, w
	return nil
}
