package aggregate

import (
	"fmt"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/function"
)

// spread feeds the elements of a batch of tensors to a state of scalars, a cache-sized block at a time.
type spread struct{ slots []int32 }

// add puts the elements of row i in slot first(i) if step is 0, or in the slots from there on if it is 1.
func (s *spread) add(to State, v *column.Vector, first func(row int) int32, step int32) error {
	const block = 4096
	s.slots = s.slots[:0]
	flush := func(end int) error {
		slots := s.slots
		s.slots = s.slots[:0]
		return to.Add(slots, v.Elems.Slice(end-len(slots), end))
	}
	for row := range v.Len {
		slot := first(row)
		for at, end := v.Offset(row), v.Offset(row+1); at < end; {
			for n := min(end-at, block-len(s.slots)); n > 0; n-- {
				s.slots = append(s.slots, slot)
				slot += step
				at++
			}
			if len(s.slots) == block {
				if err := flush(at); err != nil {
					return err
				}
			}
		}
	}
	return flush(v.Elems.Len)
}

// allElements folds every element of a group's samples into one value.
type allElements struct {
	State
	spread
}

func (a *allElements) Add(groups []int32, v *column.Vector) error {
	return a.add(a.State, v, func(row int) int32 { return groups[row] }, 0)
}

func (a *allElements) Merge(groups []int32, other State) error {
	return a.State.Merge(groups, other.(*allElements).State)
}

type sample struct {
	shape []int // nil until the group has a sample
	first int32
}

// elementwise folds a group's samples, which must share a shape, into one of that shape.
type elementwise struct {
	cells[sample]
	slots  State
	used   int
	rank   int
	spread spread
}

// claim gives a group its slots, or checks that a further sample fits them.
func (e *elementwise) claim(group int32, shape []int) error {
	c := &e.at[group]
	if c.shape != nil {
		if !slices.Equal(c.shape, shape) {
			return fmt.Errorf("a group has samples of shapes %s and %s, which cannot be stacked", column.FormatShape(c.shape), column.FormatShape(shape))
		}
		return nil
	}
	if e.used+column.Volume(shape) > math.MaxInt32 {
		return fault.New(fault.ErrLimit, "the results have more than %d elements", math.MaxInt32)
	}
	*c = sample{slices.Clone(shape), int32(e.used)}
	e.used += column.Volume(shape)
	e.slots.Grow(e.used)
	return nil
}

func (e *elementwise) Add(groups []int32, v *column.Vector) error {
	for row, g := range groups {
		if v.Nulls.Get(row) {
			continue
		}
		if err := e.claim(g, v.Shape(row)); err != nil {
			return &function.RowError{Row: row, Err: err}
		}
	}
	return e.spread.add(e.slots, v, func(row int) int32 { return e.at[groups[row]].first }, 1)
}

func (e *elementwise) Merge(groups []int32, state State) error {
	other := state.(*elementwise)
	slots := make([]int32, other.used)
	for i, c := range other.at {
		if c.shape == nil {
			continue
		}
		if err := e.claim(groups[i], c.shape); err != nil {
			return err
		}
		for k := range int32(column.Volume(c.shape)) {
			slots[c.first+k] = e.at[groups[i]].first + k
		}
	}
	return e.slots.Merge(slots, other.slots)
}

func (e *elementwise) Result() (*column.Vector, error) {
	flat, err := e.slots.Result()
	if err != nil {
		return nil, err
	}
	out := column.Tensors(0, column.Layout{Rank: e.rank}, flat.Like())
	for _, c := range e.at {
		if c.shape == nil {
			out.AppendNull()
			continue
		}
		elems := flat.Slice(int(c.first), int(c.first)+column.Volume(c.shape))
		out.Append(column.Tensors(1, column.Uniform(c.shape...), elems), 0, 1)
	}
	return out, nil
}

func (e *elementwise) MemSize() int64 { return e.cells.MemSize() + e.slots.MemSize() }
