package column

import "slices"

// Layout gives the shape of each sample and its place among the elements of a batch.
//
// It is uniform, with one shape for all rows and no Offsets, or ragged. A NULL row has no elements
// and a shape of zeros. The zero Layout describes scalars, with one element a row.
type Layout struct {
	Rank    int
	Shapes  []int // one shape, or one for each row
	Offsets []int // nil, or where each row's elements start, from 0, and then their total
}

// Uniform is the layout of rows that all have the given shape.
func Uniform(shape ...int) Layout { return Layout{Rank: len(shape), Shapes: shape} }

// Ragged reports whether rows have shapes of their own.
func (l *Layout) Ragged() bool { return l.Offsets != nil }

// Shape returns the shape of a row, which must not be changed.
func (l *Layout) Shape(row int) []int {
	if l.Offsets == nil {
		return l.Shapes
	}
	return l.Shapes[row*l.Rank : (row+1)*l.Rank]
}

// Offset is the number of elements before a row, which may be one past the last.
func (l *Layout) Offset(row int) int {
	if l.Offsets == nil {
		return row * Volume(l.Shapes)
	}
	return l.Offsets[row]
}

// Slice returns the layout of rows from..to.
func (l *Layout) Slice(from, to int) Layout {
	if l.Offsets == nil {
		return *l
	}
	offsets := make([]int, to-from+1)
	for i := range offsets {
		offsets[i] = l.Offsets[from+i] - l.Offsets[from]
	}
	return Layout{Rank: l.Rank, Shapes: l.Shapes[from*l.Rank : to*l.Rank : to*l.Rank], Offsets: offsets}
}

var zeroShape [MaxRank]int

// Push adds a row after the given number of rows, staying uniform while it can. A nil shape is a NULL row's.
func (l *Layout) Push(rows int, shape []int) {
	if shape == nil {
		shape = zeroShape[:l.Rank]
	}
	if l.Offsets == nil {
		if rows == 0 {
			l.Shapes = append(l.Shapes[:0], shape...)
			return
		}
		if slices.Equal(l.Shapes, shape) {
			return
		}
		l.Offsets = make([]int, rows+1, 2*(rows+1))
		for i, volume := 0, Volume(l.Shapes); i <= rows; i++ {
			l.Offsets[i] = i * volume
		}
		l.Shapes = slices.Repeat(l.Shapes, rows)
	}
	l.Shapes = append(l.Shapes, shape...)
	l.Offsets = append(l.Offsets, l.Offsets[rows]+Volume(shape))
}
