package function

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

func boxFunctions() []builtin {
	const formats = " Boxes are read by their column's convention, and any other tensor as `[x, y, w, h]`."
	return []builtin{{
		name: "BOX_AREA", min: 1, max: 1, bind: bindBoxArea,
		signature: "BOX_AREA(boxes)",
		doc:       "The area of each box; 0 for one that is inside out." + formats,
		example:   "BOX_AREA([[0, 0, 2.5, 3], [5, 5, 1, 0.5]])", result: "[7.5,0.5]",
	}, {
		name: "IOU", min: 2, max: 2, bind: bindIOU,
		signature: "IOU(a, b)",
		doc:       "The mean, over the boxes of `a`, of each one's best intersection over union with a box of `b`. NULL if `a` is empty, and 0 if only `b` is." + formats,
		example:   "IOU([[0, 0, 2, 2]], [[0, 0, 2, 1], [9, 9, 1, 1]])", result: "0.5",
	}, {
		name: "NORMALIZE", min: 2, max: 2, bind: bindNormalize,
		signature: "NORMALIZE(boxes, [x, y, w, h])",
		doc:       "The boxes relative to a crop, scaled so that it runs from 0 to 1. They keep their convention, and are not clipped." + formats,
		example:   "NORMALIZE([[20, 20, 10, 5]], [10, 10, 40, 20])", result: "[[0.25,0.5,0.25,0.25]]",
	}}
}

type boxFormat string

const (
	cornerAndSize boxFormat = "xywh"
	twoCorners    boxFormat = "xyxy"
	centreAndSize boxFormat = "cxcywh"
)

func boxFormatOf(t column.Type) boxFormat { return cmp.Or(boxFormat(t.BoxFormat), cornerAndSize) }

// KeepBoxes returns the type of a reduction that leaves the last axis of x alone.
// The mean of some boxes is a box, and must not fall back to the default convention.
func KeepBoxes(reduction string, x, result column.Type) column.Type {
	if x.Kind == column.Box && slices.Contains([]string{"AVG", "MIN", "MAX"}, reduction) {
		result.Kind, result.BoxFormat = x.Kind, x.BoxFormat
	}
	return result
}

type box struct{ x, y, w, h float64 }

func (f boxFormat) read(v []float64) box {
	switch f {
	case twoCorners:
		return box{v[0], v[1], v[2] - v[0], v[3] - v[1]}
	case centreAndSize:
		return box{v[0] - v[2]/2, v[1] - v[3]/2, v[2], v[3]}
	}
	return box{v[0], v[1], v[2], v[3]}
}

func (b box) area() float64 { return float64(max(b.w, 0) * max(b.h, 0)) }

func (b box) overlap(other box) float64 {
	common := box{
		w: min(b.x+b.w, other.x+other.w) - max(b.x, other.x),
		h: min(b.y+b.h, other.y+other.h) - max(b.y, other.y),
	}.area()
	if common == 0 {
		return 0
	}
	return min(common/(b.area()+other.area()-common), 1)
}

// boxes checks that argument i may hold boxes along its last axis, and makes it float64.
func (c *call) boxes(i int) (boxFormat, error) {
	t := c.args[i].Type
	format := boxFormatOf(t)
	if t.Rank() == 0 || differ(lastLength(t.Shape), 4) && staticVolume(t.Shape) != 0 {
		return "", c.needs(i, "boxes of 4 numbers each", "")
	}
	if format != cornerAndSize && format != twoCorners && format != centreAndSize {
		return "", &ArgError{Index: i, Message: "boxes of the convention " + quote(t.BoxFormat) + " cannot be read"}
	}
	if err := c.numbers(i); err != nil {
		return "", err
	}
	return format, c.convert(i, scalarOf(column.Float64))
}

// checkBoxes takes an empty sample of any shape as no boxes.
func checkBoxes(shape []int) error {
	if lastLength(shape) != 4 && column.Volume(shape) > 0 {
		return fmt.Errorf("a box is 4 numbers, and this sample has shape %s", column.FormatShape(shape))
	}
	return nil
}

func bindBoxArea(c *call) (Bound, error) {
	t := scalarOf(column.Float64)
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	format, err := c.boxes(0)
	if err != nil {
		return Bound{}, err
	}
	t.Shape = slices.Clone(c.args[0].Type.Shape[:c.args[0].Type.Rank()-1])
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		x := args[0]
		if _, err := fill(newResult(column.Bool, n, x), func(row int) error { return checkBoxes(x.Shape(row)) }); err != nil {
			return nil, err
		}
		return foldTrailing(t, x, infallible(func(r runs) *column.Vector {
			out, numbers := column.New(column.Float64, r.n), values[float64](r.flat)
			out.Nulls = r.holed()
			for i, areas := 0, column.As[float64](out.Data); i < r.n; i++ {
				if from, to := r.at(i); from < to {
					areas[i] = format.read(numbers[from:to]).area()
				} else {
					out.Nulls.Set(i)
				}
			}
			return out
		}))
	}}, nil
}

func bindIOU(c *call) (Bound, error) {
	t := scalarOf(column.Float64)
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	var formats [2]boxFormat
	for i := range formats {
		var err error
		if formats[i], err = c.boxes(i); err != nil {
			return Bound{}, err
		}
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		a, b := args[0], args[1]
		out := column.New(column.Float64, n)
		out.Nulls = holedRows(n, a, b)
		results, x, y := column.As[float64](out.Data), values[float64](a.Elems), values[float64](b.Elems)
		return fill(out, func(row int) error {
			if err := cmp.Or(checkBoxes(shapeAt(a, row)), checkBoxes(shapeAt(b, row))); err != nil {
				return err
			}
			start, end := span(a, row)
			from, to := span(b, row)
			for i := start; i < end; i += 4 {
				own, best := formats[0].read(x[i:]), 0.0
				for j := from; j < to; j += 4 {
					best = max(best, own.overlap(formats[1].read(y[j:])))
				}
				results[row] += best
			}
			if results[row] /= float64((end - start) / 4); start == end {
				out.Nulls.Set(row)
			}
			return nil
		})
	}}, nil
}

func bindNormalize(c *call) (Bound, error) {
	x, crop := c.args[0].Type, c.args[1].Type
	t := column.Type{DType: column.Float64, Shape: x.Shape}
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	format, err := c.boxes(0)
	if err != nil {
		return Bound{}, err
	}
	cropFormat, err := c.boxes(1)
	if err != nil || crop.Rank() != 1 {
		return Bound{}, c.needs(1, "one crop, as [x, y, w, h]", "")
	}
	if t.Kind, t.BoxFormat = column.Box, string(format); fitsFloat32(x.DType) {
		t.DType = column.Float32
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		boxes, crops := args[0], args[1]
		holed := holedRows(n, crops)
		wide := column.Type{DType: column.Float64, Shape: t.Shape}
		out, err := allocate(wide, n, steady(boxes) && !holed.Any(), func(row int) ([]int, bool, error) {
			if holed.Get(row) || isNull(boxes, row) {
				return nil, true, nil
			}
			return shapeAt(boxes, row), false, checkBoxes(shapeAt(boxes, row))
		})
		if err != nil {
			return nil, err
		}
		results, numbers, frames := column.As[float64](out.Elems.Data), values[float64](boxes.Elems), values[float64](crops.Elems)
		if _, err := fill(out, func(row int) error {
			from, to := span(crops, row)
			if to-from != 4 {
				return fmt.Errorf("a crop is 4 numbers, not %d", to-from)
			}
			frame := cropFormat.read(frames[from:to])
			if frame.w <= 0 || frame.h <= 0 {
				return fmt.Errorf("a crop needs a positive width and height, not %v by %v", frame.w, frame.h)
			}
			shift, scale := [4]float64{frame.x, frame.y}, [4]float64{frame.w, frame.h, frame.w, frame.h}
			if format == twoCorners {
				shift[2], shift[3] = frame.x, frame.y
			}
			from, to = span(boxes, row)
			for i, at := 0, out.Offset(row); i < to-from; i++ {
				if results[at+i] = (numbers[from+i] - shift[i%4]) / scale[i%4]; boxes.Elems.Nulls.Get(from + i) {
					out.Elems.Nulls.Set(at + i)
				}
			}
			return nil
		}); err != nil {
			return nil, err
		}
		return withElements(out, recastTo(out.Elems, t.DType)), nil
	}}, nil
}
