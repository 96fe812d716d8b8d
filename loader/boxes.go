package loader

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// moveBoxes leaves the boxes of an image of no known size where they are.
func (s *scratch) moveBoxes(dst []float32, f *field, v *column.Vector, row int, key uint64, image size) error {
	if shape := v.Shape(row); len(dst) > 0 && shape[len(shape)-1] != 4 {
		return fmt.Errorf("the sample has shape %s, and a box is 4 numbers", column.FormatShape(shape))
	}
	s.boxes = s.boxes[:0]
	for i := v.Offset(row); i < v.Offset(row+1); i++ {
		s.boxes = append(s.boxes, float32(v.Elems.Float(i)))
	}
	if image == (size{}) {
		copy(dst, s.boxes)
		return nil
	}
	if f.transform.Moves() && min(image.h, image.w) > 2 && areFractions(s.boxes) {
		return fmt.Errorf("its boxes, such as %v, look like fractions of the image, and a transform moves pixels; "+
			"scale them in the query, as in boxes * SHAPE(image)[[1, 0, 1, 0]] AS boxes", s.boxes[:4])
	}
	plan, err := f.transform.Draw(key, image.h, image.w)
	if err == nil {
		plan.Boxes(dst, s.boxes, cmp.Or(f.in.BoxFormat, "xywh"))
	}
	return err
}

// areFractions recognises the boxes of YOLO and of NORMALIZE, which nothing in the schema tells from pixels.
// Whole numbers prove nothing: zeros often stand for no box.
func areFractions(boxes []float32) bool {
	return !slices.ContainsFunc(boxes, func(x float32) bool { return x < -1 || x > 1 }) &&
		slices.ContainsFunc(boxes, func(x float32) bool { return x > 0 && x < 1 })
}
