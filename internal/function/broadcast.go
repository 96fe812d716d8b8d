package function

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// nullRule says what a NULL scalar does to the tensors beside it. A NULL tensor has no shape, so it always gives NULL.
type nullRule bool

const (
	nullsWin    nullRule = false // the whole row is NULL
	nullsSpread nullRule = true  // it meets each element, and the flat kernel decides
)

// blockElements bounds what a flat kernel is given at once, and with that its temporaries.
const blockElements = 1 << 20

// elementwise binds a kernel that is written for scalars to arguments of any shapes that broadcast.
func (c *call) elementwise(d column.DType, rule nullRule, flat Kernel) (Bound, error) {
	t := scalarOf(d)
	for i, arg := range c.args {
		before := slices.Clone(t.Shape)
		var ok bool
		if t.Shape, ok = broadcast(t.Shape, arg.Type.Shape); !ok {
			return Bound{}, &ArgError{Index: i, Message: shapeMismatch(c.name, before, arg.Type.Shape).Error()}
		}
	}
	for _, arg := range c.args {
		// Scaled or shifted boxes must not fall back to the default convention.
		if arg.Type.Kind == column.Box && d.IsNumber() && t.Kind != column.Box {
			t.Kind, t.BoxFormat = column.Box, arg.Type.BoxFormat
		}
	}
	return Bound{Type: t, Eval: lift(c.name, d, rule, flat)}, nil
}

func shapeMismatch(name string, a, b []int) error {
	return fmt.Errorf("%s cannot pair the elements of shapes %s and %s", name, column.FormatShape(a), column.FormatShape(b))
}

// broadcast widens shape, in place, to cover other. Lengths may be unknown.
func broadcast(shape, other []int) ([]int, bool) {
	for len(shape) < len(other) {
		shape = slices.Insert(shape, 0, 1)
	}
	tail := shape[len(shape)-len(other):]
	for i, length := range other {
		switch {
		case length == 1:
		case tail[i] == 1 || tail[i] == column.Varies:
			tail[i] = length
		case differ(tail[i], length):
			return shape, false
		}
	}
	return shape, true
}

// lift turns a kernel over scalars, which gives dtype d, into one over tensors too.
func lift(name string, d column.DType, rule nullRule, flat Kernel) Kernel {
	return func(args []*column.Vector, n int) (*column.Vector, error) {
		rank := 0
		for _, v := range args {
			rank = max(rank, v.Rank)
		}
		if rank == 0 {
			return flat(args, n)
		}
		t := column.Type{DType: d, Shape: varying(rank)}
		rows, err := layOut(t, n, steady(args...), broadcaster(name, rule, args))
		if err != nil {
			return nil, err
		}
		total := rows.Offset(n)
		if total == 0 {
			return withElements(rows, column.New(d, 0)), nil
		}
		flats := make([]*column.Vector, len(args))
		for i, v := range args {
			if flats[i], err = spread(v, rows); err != nil {
				return nil, err
			}
		}
		elems, err := inBlocks(flat, d, flats, total)
		if err != nil {
			return nil, blameRow(err, rows)
		}
		return withElements(rows, elems), nil
	}
}

func broadcaster(name string, rule nullRule, args []*column.Vector) shaper {
	var shape, before []int
	return func(row int) ([]int, bool, error) {
		for _, v := range args {
			if isNull(v, row) && (v.Rank > 0 || rule == nullsWin) {
				return nil, true, nil
			}
		}
		shape = shape[:0]
		for _, v := range args {
			before = append(before[:0], shape...)
			var ok bool
			if shape, ok = broadcast(shape, shapeAt(v, row)); !ok {
				return nil, false, shapeMismatch(name, before, shapeAt(v, row))
			}
		}
		return shape, false, nil
	}
}

// spread returns one element of v for each element of rows, or just one if that serves for all.
func spread(v, rows *column.Vector) (*column.Vector, error) {
	n := rows.Len
	if v.Len == 1 && v.Flat().Len == 1 || v.Len == n && sameSizes(v, rows) {
		return v.Flat(), nil
	}
	if err := checkBatch(rows.Offset(n), width(v.DType)); err != nil {
		return nil, err
	}
	out := column.New(v.DType, rows.Offset(n))
	if !rows.Ragged() && !v.Ragged() {
		batch := axis{n: n, stride: v.Offset(1) & mask(v)}
		gather(out, 0, v.Flat(), 0, appendStretched([]axis{batch}, v.Shape(0), rows.Shape(0)))
		return out, nil
	}
	var axes []axis
	for row := range n {
		from, _ := span(v, row)
		axes = appendStretched(axes[:0], shapeAt(v, row), rows.Shape(row))
		gather(out, rows.Offset(row), v.Flat(), from, axes)
	}
	return out, nil
}

func sameSizes(a, b *column.Vector) bool {
	if !a.Ragged() && !b.Ragged() {
		return a.Offset(1) == b.Offset(1)
	}
	for row := range a.Len {
		if a.Offset(row+1) != b.Offset(row+1) {
			return false
		}
	}
	return true
}

// appendStretched appends the loops that read a sample of the given shape as if it had the wider one.
func appendStretched(axes []axis, shape, wider []int) []axis {
	added := len(wider) - len(shape)
	for _, length := range wider[:added] {
		axes = append(axes, axis{n: length})
	}
	axes = appendAxes(axes, shape)
	own := axes[len(axes)-len(shape):]
	for i, length := range wider[added:] {
		if own[i].n != length {
			own[i] = axis{n: length}
		}
	}
	return axes
}

func inBlocks(flat Kernel, d column.DType, args []*column.Vector, n int) (*column.Vector, error) {
	if n <= blockElements {
		return flat(args, n)
	}
	out := &column.Vector{DType: d, Data: make([]byte, 0, n*d.Size())}
	return appendParts(out, flat, args, n, blockElements)
}

// appendParts runs a kernel on so many rows at a time, and appends the results to out.
func appendParts(out *column.Vector, eval Kernel, args []*column.Vector, n, rows int) (*column.Vector, error) {
	part := slices.Clone(args)
	for from := 0; from < n; from += rows {
		to := min(from+rows, n)
		for i, v := range args {
			if v.Len > 1 {
				part[i] = v.Slice(from, to)
			}
		}
		result, err := eval(part, to-from)
		if err != nil {
			return nil, moveError(err, func(row int) int { return from + row })
		}
		out.Append(result, 0, result.Len)
	}
	return out, nil
}
