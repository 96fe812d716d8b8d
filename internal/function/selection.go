package function

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

const zeroStep = "the step of a slice cannot be zero"

func maskMismatch(own, axes []int) error {
	return fmt.Errorf("a mask of shape %s cannot select from axes of shape %s", column.FormatShape(own), column.FormatShape(axes))
}

// bounds clips a slice to an axis, as Python does. A step of zero comes back as it is.
func (s selector) bounds(args []*column.Vector, row, length int) (start, count, step int) {
	if step = 1; s.step > 0 {
		step = positionAt(args[s.step], row)
	}
	low, high := 0, length
	start, stop := low, high
	if step < 0 {
		low, high = -1, length-1
		start, stop = high, low
	}
	clip := func(arg int) int {
		at := positionAt(args[arg], row)
		if at < 0 {
			at += length
		}
		return min(max(at, low), high)
	}
	if s.from > 0 {
		start = clip(s.from)
	}
	if s.to > 0 {
		stop = clip(s.to)
	}
	if step != 0 && stop != start && (stop > start) == (step > 0) {
		size := max(step, -step)
		count = (max(stop-start, start-stop) + size - 1) / size
	}
	return start, count, step
}

// windowFinder works out a selection row by row, reusing its memory.
type windowFinder struct {
	selection
	args []*column.Vector

	source, stretched []axis
	arrays            []pickArray
	offsets, picks    []int
	spreadOffsets     []int
	picked            []int
}

// pickArray is one tensor index, as offsets into the sample.
type pickArray struct {
	shape []int // nil for a mask, which counts as one axis
	start int   // in windowFinder.offsets
	count int
}

func (f *windowFinder) find(row int, w *window) error {
	if w.null = slices.ContainsFunc(f.args, func(v *column.Vector) bool { return isNull(v, row) }); w.null {
		return nil
	}
	shape := shapeAt(f.args[0], row)
	f.source, f.arrays, f.offsets = appendAxes(f.source[:0], shape), f.arrays[:0], f.offsets[:0]
	at := 0
	for _, s := range f.selectors {
		source, index := f.source[at+s.axes-1], f.args[s.index]
		start := len(f.offsets)
		switch {
		case s.index == 0:
			first, count, step := s.bounds(f.args, row, source.n)
			if step == 0 {
				return errors.New(zeroStep)
			}
			w.from += first * source.stride
			w.axes, w.shape = append(w.axes, axis{n: count, stride: step * source.stride}), append(w.shape, count)
		case !s.array:
			offset := source.pick(positionAt(index, row))
			if w.null = offset == missing; w.null {
				return nil
			}
			w.from += offset
		case index.DType == column.Bool:
			if !slices.Equal(shapeAt(index, row), shape[at:at+s.axes]) {
				return maskMismatch(shapeAt(index, row), shape[at:at+s.axes])
			}
			f.offsets = appendTrue(f.offsets, index, row, source.stride)
			f.arrays = append(f.arrays, pickArray{nil, start, len(f.offsets) - start})
		default:
			for i, end := span(index, row); i < end; i++ {
				offset := missing
				if !index.Elems.Nulls.Get(i) {
					offset = source.pick(positionAt(index.Elems, i))
				}
				f.offsets = append(f.offsets, offset)
			}
			f.arrays = append(f.arrays, pickArray{shapeAt(index, row), start, len(f.offsets) - start})
		}
		at += s.axes
	}
	if f.place < 0 {
		return nil
	}
	return f.combine(w)
}

// pick is the offset of an index, which may count from the end.
func (a axis) pick(index int) int {
	if index < 0 {
		index += a.n
	}
	if index < 0 || index >= a.n {
		return missing
	}
	return index * a.stride
}

// appendTrue appends the position, times stride, of each element of a row that is true. NULL is not.
func appendTrue(positions []int, v *column.Vector, row, stride int) []int {
	from, to := span(v, row)
	flat := v.Flat()
	for i, value := range flat.Data[from:to] {
		if value != 0 && !flat.Nulls.Get(from+i) {
			positions = append(positions, i*stride)
		}
	}
	return positions
}

// combine broadcasts the tensor indexes into one axis of picks.
func (f *windowFinder) combine(w *window) error {
	var one [1]int
	shapeOf := func(a pickArray) []int {
		if one[0] = a.count; a.shape == nil {
			return one[:]
		}
		return a.shape
	}
	f.picked = f.picked[:0]
	for _, a := range f.arrays {
		var ok bool
		if f.picked, ok = broadcast(f.picked, shapeOf(a)); !ok {
			return shapeMismatch("a subscript", f.picked, slices.Clone(shapeOf(a)))
		}
	}
	if err := checkSample(column.Int64, f.picked); err != nil {
		return err
	}
	count := column.Volume(f.picked)
	f.picks = slices.Grow(f.picks[:0], count)[:count]
	f.spreadOffsets = slices.Grow(f.spreadOffsets[:0], count)[:count]
	clear(f.picks)
	for _, a := range f.arrays {
		if count == 0 {
			break
		}
		f.stretched = appendStretched(f.stretched[:0], shapeOf(a), f.picked)
		copyAlong(f.spreadOffsets, f.offsets, a.start, f.stretched)
		for i, offset := range f.spreadOffsets {
			if offset == missing || f.picks[i] == missing {
				f.picks[i] = missing
			} else {
				f.picks[i] += offset
			}
		}
	}
	w.axes = slices.Insert(w.axes, f.place, axis{n: count, picks: f.picks})
	w.shape = slices.Insert(w.shape, f.place, f.picked...)
	return nil
}
