package fromarrow

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// Convert returns a vector for each of Fields, which may share the array's memory.
// Errors count rows from firstRow.
func (p *Plan) Convert(a arrow.Array, firstRow int64) ([]*column.Vector, error) {
	vectors := make([]*column.Vector, len(p.leaves))
	for i, l := range p.leaves {
		v, row, err := l.vector(a, p.Fields[i].Rank())
		if err != nil {
			return nil, fmt.Errorf("column %q, row %d: %w", p.Fields[i].Name, firstRow+int64(row), err)
		}
		vectors[i] = v
	}
	return vectors, nil
}

// level is one depth of lists.
type level struct {
	lists array.ListLike
	nulls column.Bits // its own, and those of the structs around it
	axes  []int
}

// vector converts one column, or returns the row that cannot be.
func (l leaf) vector(a arrow.Array, rank int) (*column.Vector, int, error) {
	var levels []level
	a = storageOf(a)
	rows, nulls := a.Len(), nullsOf(a)
	for _, s := range l.steps {
		if s.axes == nil {
			a = a.(*array.Struct).Field(s.field)
		} else {
			lists := a.(array.ListLike)
			levels = append(levels, level{lists, nulls, s.axes})
			a, nulls = lists.ListValues(), nil
		}
		a = storageOf(a)
		nulls = column.Union(nulls, nullsOf(a))
	}
	flat, at, err := l.convert(a, nulls)
	switch {
	case err != nil:
		return nil, rowOf(levels, at), err
	case levels == nil:
		return flat, 0, nil
	}
	return cut(flat, levels, rows, rank)
}

// cut makes tensors of the elements under the lists.
func cut(flat *column.Vector, levels []level, rows, rank int) (*column.Vector, int, error) {
	v := column.Tensors(rows, column.Layout{Rank: rank}, flat.Like())
	shape := make([]int, 0, rank)
	var start, end int // elements that follow each other and are not yet copied
	for row := range rows {
		if levels[0].nulls.Get(row) {
			v.Nulls.Set(row)
			v.Push(row, nil)
			continue
		}
		shape = shape[:0]
		from, to := row, row+1
		for _, l := range levels {
			var err error
			if shape, from, to, err = l.descend(shape, from, to); err != nil {
				return nil, row, err
			}
		}
		v.Push(row, shape)
		if from == to {
			continue
		}
		if from != end {
			v.Elems.Append(flat, start, end)
			start = from
		}
		end = to
	}
	if v.Elems.Len == 0 {
		v.Elems = flat.Slice(start, end)
	} else {
		v.Elems.Append(flat, start, end)
	}
	return v, 0, nil
}

// descend adds the axes of the lists from..to to a shape, and returns the range of their items.
func (l level) descend(shape []int, from, to int) (_ []int, start, end int, err error) {
	length := 0
	for i := from; i < to; i++ {
		first, last := l.lists.ValueOffsets(i)
		switch {
		case l.nulls.Get(i):
			return nil, 0, 0, fault.New(errors.ErrUnsupported, "a list inside it is NULL, so it is not rectangular, as a tensor must be")
		case i == from:
			start, length = int(first), int(last-first)
		case int(last-first) != length:
			return nil, 0, 0, fault.New(errors.ErrUnsupported,
				"it holds lists of %d and of %d items, so it is not rectangular, as a tensor must be", length, last-first)
		}
		end = int(last)
	}
	if l.axes[0] == column.Varies {
		return append(shape, length), start, end, nil
	}
	return append(shape, l.axes...), start, end, nil
}

// rowOf finds the row that holds an element.
func rowOf(levels []level, at int) int {
	for i := len(levels) - 1; i >= 0; i-- {
		list := 0
		for ; list < levels[i].lists.Len()-1; list++ {
			if _, end := levels[i].lists.ValueOffsets(list); int64(at) < end {
				break
			}
		}
		at = list
	}
	return at
}

func storageOf(a arrow.Array) arrow.Array {
	if e, ok := a.(array.ExtensionArray); ok {
		return e.Storage()
	}
	return a
}

func nullsOf(a arrow.Array) column.Bits {
	if a.NullN() == 0 {
		return nil
	}
	nulls := column.NewBits(a.Len())
	if a.DataType().ID() == arrow.NULL {
		nulls.Fill(a.Len())
		return nulls
	}
	for i := range a.Len() {
		if a.IsNull(i) {
			nulls.Set(i)
		}
	}
	return nulls
}
